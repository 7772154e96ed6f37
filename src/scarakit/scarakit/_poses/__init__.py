"""Pose files: goals or keyframes on any body."""
