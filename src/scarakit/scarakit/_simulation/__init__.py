"""The mock drive with its faults and its physics, and a lock-step run of a plan on it."""
