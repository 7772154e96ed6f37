"""A serial arm as paths and the controller know it: a chain, its limits, and a small protocol."""
