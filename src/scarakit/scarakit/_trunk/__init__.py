"""Trunk robots with spherical actuators: their files, spins, IK and torques."""
