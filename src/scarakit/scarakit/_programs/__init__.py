"""YAML programs, and the one way in for every kind of program file."""
