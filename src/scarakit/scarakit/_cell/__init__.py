"""The cell: one description of a robot and its surroundings, for every command and node."""
