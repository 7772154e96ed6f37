"""A board's motors as arrays: between the joints' values and the positions in its G-code."""

from __future__ import annotations

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import AXES, MOTOR_UNITS
from scarakit._errors import InputError
from scarakit._geometry import Array, Vector

DECIMALS = 4  # of a degree or a millimetre; GRBL's floats hold seven digits


class Motors:
    """The cell's motors, and the linear map from the joints to them: positions = matrix @ q.

    Arrays are in the order of the board's axes, and in the motors' units, deg or mm. `matrix` is
    (motors, joints). `speed` and `acceleration` are the most that a plan can ask of each motor.
    `steps` per unit is NaN where the cell gives none. Raises InputError for a cell without a board.
    """

    def __init__(self, arm: Arm):
        equipment = arm._setup.equipment
        if equipment.board is None:
            raise InputError(
                "the cell has no board; give a --cell with 'board' and 'motors', as "
                "'scarakit init --board grbl' makes one"
            )
        self.board, letters = equipment.board, AXES[equipment.board.firmware]
        self.names = [name for name in letters if name in equipment.motors]
        self.axes = [letters.index(name) for name in self.names]  # places in the board's reports
        self.stated = motors = [equipment.motors[name] for name in self.names]
        self.matrix = np.array(
            [[m.joints.get(j, 0.0) / MOTOR_UNITS[m.unit] for j in arm.joint_names] for m in motors]
        )
        self._inverse = np.linalg.inv(self.matrix)
        sizes = np.abs(self.matrix)
        self.speed = np.minimum([m.max_speed for m in motors], sizes @ arm.max_speed)
        self.acceleration = np.minimum(
            [m.max_acceleration for m in motors], sizes @ arm.max_acceleration
        )
        self.steps = np.array([m.steps_per_unit or np.nan for m in motors])

    def positions(self, q: Vector) -> Array:
        """Return the motors' positions for these joint values, rounded as they are written."""
        positions: Array = (self.matrix @ np.asarray(q, float)).round(DECIMALS)
        return positions

    def joints(self, positions: Array) -> Array:
        """Return the joint values, in rad or m, at these positions of the motors."""
        q: Array = self._inverse @ positions
        return q

    def words(self, positions: Array, before: Array | None = None) -> list[str]:
        """Return a G-code word, such as X12.5, for each motor that was elsewhere `before`."""
        return [
            f"{name}{plain(position)}"
            for index, (name, position) in enumerate(zip(self.names, positions, strict=True))
            if before is None or position != before[index]
        ]


def plain(number: float, decimals: int = DECIMALS) -> str:
    """Format a number for G-code: without an exponent, or zeros that only fill the buffer."""
    return f"{round(float(number), decimals) + 0.0:.{decimals}f}".rstrip("0").rstrip(".")
