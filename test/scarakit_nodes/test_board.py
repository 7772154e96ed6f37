"""The node `board`, on the model of a board."""

import pytest

from support.ros import PATIENT, LiveArm, nodes

# isort: split
from geometry_msgs.msg import TwistStamped
from scarakit_msgs.msg import Code
from scarakit_msgs.srv import Home

from scarakit_nodes import Client
from support import ROOT
from support.grbl import board, joints_of, tool_of

CELL = str(ROOT / "config/cells/plotter.yaml")
CIRCLE = (ROOT / "config/programs/line_and_circle.yaml").read_text()


def test_it_stands_behind_the_same_action_topics_and_client(tmp_path):
    with (
        board(tmp_path) as model,
        nodes("board", cell=CELL, port=model.port, **PATIENT) as (stack, probe),
    ):
        arm = LiveArm(stack, probe)
        arm.wait_for("unhomed")
        assert arm.move(CIRCLE).code == Code.NOT_READY and arm.states == []
        assert probe.call(Home, "board/home").success
        assert arm.position() == pytest.approx(joints_of(model.true), abs=2e-4)

        handle, result = arm.start_and_get_going(CIRCLE)
        handle.cancel_goal_async()
        assert probe.result(result).code == Code.CANCELED
        model.pace = 10
        assert arm.move(CIRCLE).success
        assert tool_of(model.true) == pytest.approx([0.33, 0, 0.15], abs=1e-4)

        twist, twists = TwistStamped(), probe.publisher(TwistStamped, "cmd_twist")
        twist.twist.linear.x = -0.05
        probe.wait(lambda: tool_of(model.true)[0] < 0.32, lambda: twists.publish(twist))
        arm.wait_for("holding")
        assert arm.position() == pytest.approx(joints_of(model.true), abs=2e-4)

        with Client(stack.namespace) as client:
            client.home(joints_of(model.true))
            client.set("tool", True)
            client.line([0.3, 0.02, 0.15])
            assert model.spindle and client.pose()[:3] == pytest.approx(
                tool_of(model.true), abs=1e-4
            )
        model.pace = 0.5
        arm.start_and_get_going(CIRCLE, progress=0.02)
        stack.processes["board"].terminate()
        assert stack.processes["board"].wait(60) == 0
        assert model.state == "Idle" and not model.spindle
