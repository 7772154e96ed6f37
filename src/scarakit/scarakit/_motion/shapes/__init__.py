"""The moves along shapes, one file for each kind, and the pen that strings them together."""
