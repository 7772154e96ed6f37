"""Motion: moves, the paths that they describe, their timing, and the trajectory that results."""
