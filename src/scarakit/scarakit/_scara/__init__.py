"""The SCARA: recognised from its axes, and solved in closed form."""
