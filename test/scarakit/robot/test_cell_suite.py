"""The suite that `Client` also runs, on `Robot`."""

import pytest

from scarakit import MockDrive, Robot
from support.cell_suite import ARM, START, CellSuite


class TestRobot(CellSuite):
    near, late = 1e-5, 0.0005

    @pytest.fixture(params=["position", "velocity"])
    def robot(self, request):
        with Robot(ARM, MockDrive(ARM, request.param, start=START)) as robot:
            yield robot
