"""Finds a way round obstacles, for moves with `avoid`. docs/obstacles.md has the method."""
