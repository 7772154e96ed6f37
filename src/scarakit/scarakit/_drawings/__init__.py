"""G-code, SVG and CSV drawings: read, placed within reach, and turned into moves."""
