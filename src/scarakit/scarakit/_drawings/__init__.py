"""G-code, SVG, DXF, CSV and text drawings: read, placed within reach, and turned into moves."""
