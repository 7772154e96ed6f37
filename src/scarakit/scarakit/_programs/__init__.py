"""Programs and drawings: YAML, G-code, SVG and CSV files to moves."""
