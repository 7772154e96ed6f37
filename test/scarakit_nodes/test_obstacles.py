"""Obstacles on the running stack."""

import pytest

from support.ros import live_arm

# isort: split
from scarakit_msgs.action import Move
from scarakit_msgs.msg import Code, Motion
from scarakit_msgs.srv import SetObstacle, SolveIK
from visualization_msgs.msg import Marker, MarkerArray

from scarakit import RequestFailed
from scarakit_nodes import Client
from scarakit_nodes._node import LATCHED
from support.obstacles import CLEARANCE, Distances

WALL = {"box": [0.2, 1e-4, 0.14], "at": [0.3, 0, 0.07]}
LEFT, RIGHT = [0.3, 0.15, 0.1], [0.3, -0.15, 0.1]


def test_one_that_is_added_stops_a_move_and_reaches_every_node():
    with live_arm(enforce_limits=False) as arm, Client(arm.stack.namespace, timeout=60) as client:
        probe, markers = arm.probe, arm.probe.record(MarkerArray, "obstacle_markers", LATCHED)
        client.go(LEFT, speed=0.5)
        client.add_obstacle("wall", **WALL | {"at": [-0.5, 0, 0]})
        client.speed_scale = 0.01
        move = client.line(RIGHT, wait=False)
        client.move_obstacle("wall", WALL["at"])
        client.speed_scale = 1.0
        with pytest.raises(RequestFailed, match=r"the way is blocked.*obstacle wall"):
            move.wait()
        assert client.pose().y > 0.018 and client.obstacles["wall"]["at"] == WALL["at"]

        probe.wait(lambda: markers and markers[-1].markers[-1].pose.position.x == 0.3)
        shown = markers[-1].markers[-1]
        assert (shown.ns, shown.type, shown.scale.z) == ("wall", Marker.CUBE, 0.14)
        request = SolveIK.Request(position_only=True)
        request.pose.pose.position.x, request.pose.pose.position.z = 0.3, 0.1
        assert "obstacle wall" in probe.call(SolveIK, "inverse_kinematics/solve", request).message

        arm.position()
        since, goal = len(arm.states), Motion(kind=Motion.GO, to=RIGHT, speed=0.2)
        assert arm.move(Move.Goal(moves=[goal])).code == Code.UNREACHABLE
        goal.avoid = True
        assert arm.move(Move.Goal(moves=[goal])).success
        assert Distances({"wall": WALL}).least(arm.positions(since)) > CLEARANCE / 4

        service = "velocity_controller/set_obstacle"
        assert (
            probe.call(
                SetObstacle, service, SetObstacle.Request(name="x", description="{box: 3}")
            ).code
            == Code.BAD_INPUT
        )
        assert probe.call(SetObstacle, service, SetObstacle.Request(name="wall")).success
        client.line([0.3, 0.02, 0.1], speed=0.25)
