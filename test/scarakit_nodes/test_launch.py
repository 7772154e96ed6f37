"""The launch files under the real `ros2 launch`, wherever that is installed."""

import shutil
import subprocess

import pytest

from support.ros import LiveArm, launched

# isort: split
from rcl_interfaces.srv import GetParameters

from scarakit import Cell, Scara
from support import ROOT
from support.robots import four_joint_urdf

pytest.importorskip("launch_ros")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")
HEADLESS = ("gui:=false", "use_robot_state_publisher:=false")


def test_sim_runs_a_program_on_a_reshaped_arm_and_ends_cleanly(tmp_path):
    program = f"program:={ROOT / 'config/programs/line_and_circle.yaml'}"
    with launched(
        tmp_path, "sim", *HEADLESS, "wrist:=true", "a1:=0.25", "prefix:=left_", program
    ) as (_, probe, log):
        arm = LiveArm(None, probe)
        probe.wait(lambda: "[run_program-6]: process has" in log())
        assert Scara.load(wrist=True, a1=0.25).forward(arm.position())[:3] == pytest.approx(
            (0.33, 0, 0.15), abs=5e-4
        )
        assert arm.states[-1].name[3] == "left_theta4"
    assert "assumed" not in log()
    assert log().count("process has finished cleanly") == 6


def test_sim_takes_a_cell_and_an_option_that_overrides_it(tmp_path):
    cell, job = ROOT / "config/cells/bench.yaml", ROOT / "config/programs/two_tools.yaml"
    words = f"cell:={cell}", "a1:=0.25", "speed_scale:=0.3", f"program:={job}"
    with launched(tmp_path, "sim", *HEADLESS, *words) as (_, probe, log):
        arm = LiveArm(None, probe)
        probe.wait(lambda: "[run_program-6]: process has" in log())
        built = Cell.load(cell, a1=0.25, use_tool="pen")
        end = (built.frames["tray"] @ [0.08, 0.04, 0.02, 1])[:3]
        assert built.arm.forward(arm.position())[:3] == pytest.approx(end, abs=5e-4)
    assert log().count("process has finished cleanly") == 6


def test_control_is_slow_sends_positions_and_takes_no_clicks(tmp_path):
    with launched(tmp_path, "control", *HEADLESS, "use_shipped_arm:=true") as (_, probe, log):
        probe.wait(lambda: log().count("ready:") == 4)
        arm = LiveArm(None, probe)
        arm.wait_for("waiting")
        assert arm.statuses[-1].speed_scale == 0.1
        names = ["command_interface"]
        assert (
            probe.call(GetParameters, "velocity_controller/get_parameters", names=names)
            .values[0]
            .string_value
            == "position"
        )
        assert (
            probe.node.count_subscribers(f"{probe.node.get_namespace()}/path_generator/goal_xy")
            == 0
        )


def test_control_warns_of_velocities(tmp_path):
    with launched(
        tmp_path, "control", *HEADLESS, "use_shipped_arm:=true", "command_interface:=velocity"
    ) as (_, probe, log):
        assert probe.wait(lambda: "watchdog" in log() and log().count("ready:") == 4)


def test_control_refuses_an_assumed_speed_limit(tmp_path):
    (tmp_path / "arm.urdf").write_text(four_joint_urdf().replace('"7.85"', '"0"'))
    with launched(tmp_path, "control", *HEADLESS, f"urdf:={tmp_path / 'arm.urdf'}") as (
        process,
        probe,
        log,
    ):
        probe.wait(lambda: process.poll() is not None)
        assert "q1: no speed limit" in log()


@pytest.mark.parametrize(
    ("name", "arguments", "topic"),
    [("pose", HEADLESS[:1], "body_ik/markers"), ("trunk", HEADLESS, "joint_states")],
)
def test_the_other_launch_files_start_their_nodes(tmp_path, name, arguments, topic):
    with launched(tmp_path, name, *arguments) as (_, probe, _):
        assert probe.wait(
            lambda: probe.node.count_publishers(f"{probe.node.get_namespace()}/{topic}")
        )


def test_view_declares_its_arguments():
    command = ["ros2", "launch", "scarakit_bringup", "view.launch.py", "--show-args"]
    assert "'wrist'" in subprocess.run(command, capture_output=True, text=True, check=True).stdout
