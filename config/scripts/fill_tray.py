"""Fills a tray from a feeder whose grip fails now and then, as ../programs/fill_tray.yaml does.

python fill_tray.py           in simulated time
python fill_tray.py --live    on a running stack that has the cell ../cells/feeder.yaml
"""

import math
import sys
from pathlib import Path

import scarakit

CELL = Path(__file__).parent.parent / "cells" / "feeder.yaml"
FEEDER = (0.25, -0.18, 0.10)
SLOTS = [
    (0.20 + column * 0.1 / 3, 0.10 + row * 0.04, 0.10) for row in range(3) for column in range(4)
]
TRAVEL = 0.14  # m, the height at which the tool clears everything
TRIES = 5


def hop(robot, to):
    """Up to the travelling height, across, and down, from wherever the tool is."""
    height = max(TRAVEL - max(robot.pose().z, to[2]), 0)
    robot.jump(to, height, clear=height / 2, speed=math.inf)


def pick(robot):
    """Returns with a part in the cup."""
    hop(robot, FEEDER)
    robot.wait_for("part_ready", timeout=10)
    for _ in range(TRIES):
        robot.set("vacuum", True)
        if robot.wait_for("has_part", timeout=0.1, required=False):
            return
        robot.set("vacuum", False)
        robot.jump(FEEDER, 0.01, speed=math.inf)
    raise scarakit.RequestFailed(scarakit.Code.TIMEOUT, f"no part came in {TRIES} tries")


def fill(robot, empty):
    """Takes each slot off the list `empty` as it is filled. After a stop, call it again."""
    while empty:
        if not robot.output("vacuum") or not robot.input("has_part"):  # a stop keeps its part
            robot.set("vacuum", False)
            pick(robot)
        hop(robot, empty[0])
        robot.set("vacuum", False)
        del empty[0]
        robot.wait_for("has_part", False, timeout=1)
    robot.line((0, 0, 0.04), relative=True)


if __name__ == "__main__":
    if "--live" in sys.argv:
        from scarakit_nodes import Client

        robot = Client()
    else:
        robot = scarakit.Robot(scarakit.Cell.load(CELL))
    with robot:
        began = robot.time
        fill(robot, list(SLOTS))
        print(f"{len(SLOTS)} parts in {robot.time - began:.1f} s")
