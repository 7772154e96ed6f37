"""The controller: source -> tracker -> safety filter -> output, under one table of states."""
