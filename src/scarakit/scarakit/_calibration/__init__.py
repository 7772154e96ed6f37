"""Fits the corrections of a built arm to what its builder has measured."""
