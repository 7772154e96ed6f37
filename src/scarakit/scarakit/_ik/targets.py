"""How a goal is handed to the kernels: as terms, each a kind and a row of numbers."""

# The kinds of term. `kernels/terms.py` has the residual of each.
POSITION, ORIENTATION, ALIGN, LOOK_AT, POLE, CENTER_OF_MASS = range(6)

# Where a row holds the target (a point, a direction or a quaternion), the link's axis and point.
# The centre of mass has its `up` for the axis, and its radius first in the point.
TARGET, AXIS, OFFSET, WEIGHT, STRICT, ROW_SIZE = 0, 4, 7, 10, 11, 12
