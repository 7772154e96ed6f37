"""The stack on a cell file."""

import numpy as np
import pytest

from scarakit import Cell
from support import ROOT
from support.loads import PUBLIC_SCARAS, small_job, three_lines
from support.ros import live_arm, nodes

# isort: split
from geometry_msgs.msg import TwistStamped
from scarakit_msgs.msg import Load
from scarakit_msgs.srv import ComputeFK, SolveIK
from visualization_msgs.msg import MarkerArray

from scarakit_nodes._node import LATCHED

BENCH = ROOT / "config/cells/bench.yaml"


def place(pose):
    return np.array([pose.position.x, pose.position.y, pose.position.z])


def test_programs_jogs_and_services_know_the_tools_and_the_frames():
    cell = Cell.load(BENCH)
    pen, tray = cell.carrying(tool="pen").arm, cell.frames["tray"]
    with live_arm(cell=str(BENCH), use_shipped_arm=False) as arm:
        probe = arm.probe
        markers, loads = (
            probe.record(MarkerArray, "cell_frames", LATCHED),
            probe.record(Load, "load", LATCHED),
        )
        shown = {m.ns: place(m.pose) for m in probe.wait(lambda: markers)[0].markers}
        assert shown["tray"] == pytest.approx([0.2, 0.1, 0.05])

        job = (
            (ROOT / "config/programs/two_tools.yaml")
            .read_text()
            .replace("speed: max", "speed: 0.4")
        )
        result = arm.move(job)
        assert result.success, result.message
        probe.wait(lambda: loads and loads[-1].tool == "pen")
        assert 6 in [load.payload for load in loads]
        end = (tray @ [0.08, 0.04, 0.02, 1])[:3]
        assert pen.forward(arm.position())[:3] == pytest.approx(end, abs=2e-4)

        def asked(**fields):
            return place(probe.call(ComputeFK, "forward_kinematics/compute", **fields).pose.pose)

        probe.wait(lambda: np.allclose(asked(frame="tray"), [0.08, 0.04, 0.02], atol=2e-4))
        assert asked(tool="none")[2] == pytest.approx(0.13, abs=2e-4)

        request = SolveIK.Request(position_only=True, tool="gripper")
        request.pose.header.frame_id, request.pose.pose.position.x = "tray", 0.05
        reply = probe.call(SolveIK, "inverse_kinematics/solve", request)
        reached = cell.arm.forward(list(reply.solutions[0].positions))[:3]
        assert reached == pytest.approx((tray @ [0.05, 0, 0, 1])[:3])

        jogs, twist = probe.publisher(TwistStamped, "cmd_twist"), TwistStamped()
        twist.header.frame_id, twist.twist.linear.x = "tray", -0.03
        probe.wait(
            lambda: np.linalg.norm(pen.forward(arm.positions(-1)[0])[:3] - end) > 0.02,
            lambda: jogs.publish(twist),
        )
        way = pen.forward(arm.position())[:3] - end
        assert way / np.linalg.norm(way) == pytest.approx(-tray[:3, 0], abs=0.03)


def test_the_frames_are_static_transforms():
    message = pytest.importorskip("tf2_msgs.msg").TFMessage
    with nodes("forward_kinematics", cell=str(BENCH)) as (_, probe):
        heard = probe.record(message, "/tf_static", LATCHED)
        transforms = {each.child_frame_id: each for each in probe.wait(lambda: heard)[0].transforms}
    assert transforms["tray"].header.frame_id == "base_link"
    assert transforms["tray"].transform.translation.y == 0.1
    assert transforms["pen"].header.frame_id == "tool0"


# The library's test of this name takes them all. A stack starts too slowly for that.
@pytest.mark.parametrize("row", PUBLIC_SCARAS[::5], ids=lambda row: row["file"])
def test_a_public_scara_runs_from_a_cell_of_three_lines(row, tmp_path):
    (file := tmp_path / "cell.yaml").write_text(three_lines(row))
    names = "mock_hardware", "velocity_controller", "path_generator"
    with live_arm(names, cell=str(file), use_shipped_arm=False) as arm:
        result = arm.move(small_job(Cell.load(file).arm))
        assert result.success, result.message
