"""Boards that take G-code and make the step pulses themselves: GRBL 1.1 and its kin."""
