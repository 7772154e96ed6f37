"""Rigid-body dynamics on the body model, and trunk robots."""
