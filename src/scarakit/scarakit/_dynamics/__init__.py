"""Rigid-body dynamics on the body model."""
