"""Distances between an arm, itself and its obstacles, and the continuous check of a way."""
