"""The inner loops of inverse kinematics. Importing any of these modules imports numba."""
