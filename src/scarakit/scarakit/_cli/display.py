"""How `info`, `fk` and `ik` take and print numbers."""

from __future__ import annotations

import argparse
import json
import math
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._cli.options import add_robot_options
from scarakit._geometry import Array, Vector


def add_display_options(parser: argparse.ArgumentParser) -> None:
    """Add --json, --degrees and the robot options."""
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")
    parser.add_argument("--degrees", action="store_true", help="take and print angles in degrees")
    add_robot_options(parser)


class Display:
    """The units in which a command takes and prints angles and joint values.

    An SI value times `angle`, or times its joint's entry of `scales`, is the value that is shown.
    """

    def __init__(self, arm: Arm, degrees: bool):
        self._names = arm.joint_names
        self.angle_unit, self.angle = ("deg", 180 / math.pi) if degrees else ("rad", 1.0)
        self.units = [self.angle_unit if unit == "rad" else unit for unit in arm._units]
        self.scales = np.array([self.angle if unit == "rad" else 1.0 for unit in arm._units])

    def joints(self, q: Array) -> str:
        """Write joint values, given in rad or m, as one line with their names and units."""
        rows = zip(self._names, q * self.scales, self.units, strict=True)
        return "  ".join(f"{name} {fixed(value)} {unit}" for name, value, unit in rows)


def fixed(value: float) -> str:
    """Write a number with six decimals. Adding 0.0 turns -0.0 into 0.0."""
    return f"{round(float(value), 6) + 0.0:.6f}"


def print_matrix(title: str, matrix: Array | list[Vector]) -> None:
    """Print a matrix under its title, in aligned columns."""
    print(f"\n{title}")
    for row in matrix:
        print("".join(f"{fixed(value):>12}" for value in row))


def print_json(content: dict[str, Any]) -> None:
    """Print JSON, in which an infinite bound is null, as JSON has no infinity."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple | np.ndarray):
            return [plain(item) for item in value]
        return None if isinstance(value, float) and math.isinf(value) else value

    print(json.dumps(plain(content), indent=2))
