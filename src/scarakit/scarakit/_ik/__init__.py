"""Inverse kinematics for any articulated body."""
