"""Drawings without heights: figures -> chosen, hatched, joined and ordered -> a sketch."""
