"""Beside the real ros2_control, on its mock hardware, wherever that is installed."""

import contextlib
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest
import yaml

from support.ros import PATIENT, LiveArm, launched

# isort: split
from scarakit_msgs.msg import Code
from std_msgs.msg import Float64MultiArray

from scarakit import Scara, parse_program, plan
from scarakit._limits.limits import LIVE_RESERVE
from support import ROOT
from support.motion import from_path
from support.robots import four_joint_urdf, shipped_arm

services = pytest.importorskip("controller_manager_msgs.srv")
pytest.importorskip("launch_ros")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")

ARM = shipped_arm()
CONTROLLERS = {
    "trajectory": "joint_trajectory_controller",
    "position": "forward_position_controller",
    "velocity": "forward_velocity_controller",
}
HOME = "{speed: 0.5, moves: [joints: [0, 1.2, 0.02]]}"
CIRCLES = "{speed: 0.2, moves: [circle: {center: [0.27, 0.12], turns: 30}]}"


@contextlib.contextmanager
def on_ros2_control(tmp_path, interface, *arguments, theirs=None):
    """`theirs` are parameters for the interface's controller."""
    files = {"params_file": {"/**": {"ros__parameters": PATIENT}}}
    if theirs:
        files["controllers_file"] = {f"/**/{CONTROLLERS[interface]}": {"ros__parameters": theirs}}
    for name, nodes in files.items():
        (tmp_path / name).write_text(yaml.safe_dump(nodes))
    words = [*(f"{name}:={tmp_path / name}" for name in files), "gui:=false", *arguments]
    with launched(tmp_path, "ros2_control", f"command_interface:={interface}", *words) as (
        process,
        probe,
        log,
    ):
        arm = LiveArm(None, probe)
        arm.log, arm.process, arm.names = log, process, ARM.joint_names
        yield arm


def switch(arm, **lists):
    request = services.SwitchController.Request(strictness=2, **lists)
    assert arm.probe.call(
        services.SwitchController, "controller_manager/switch_controller", request
    ).ok


@pytest.mark.parametrize("interface", CONTROLLERS)
def test_the_pallet_runs_in_the_controllers_own_order_of_joints(tmp_path, interface):
    text = (ROOT / "config/programs/pallet.yaml").read_text()
    with on_ros2_control(tmp_path, interface, theirs={"joints": ["d3", "theta2", "theta1"]}) as arm:
        arm.wait_for("holding")
        assert arm.position() == pytest.approx(ARM.home)
        result = arm.move(text)
        assert result.success, result.message
        points = ARM.forward_many(arm.positions())[:, :3]
        ours = [
            line
            for line in arm.log().splitlines()
            if "WARN" in line and "ros2_control_node" not in line
        ]
    errors = from_path(
        points, plan(ARM, parse_program(text, ARM), start=ARM.home, reserve=LIVE_RESERVE)
    )
    print(
        interface,
        "mm at the median, the 99th percentile, most:",
        np.percentile(errors, [50, 99, 100]) * 1e3,
    )
    assert ours == []
    # Only a trajectory's path is independent of how punctual this machine is.
    assert errors.max() < 1e-4 if interface == "trajectory" else np.median(errors) < 1e-3


@pytest.mark.parametrize("interface", CONTROLLERS)
def test_a_deactivation_fails_the_move_and_the_arm_stays_where_it_is(tmp_path, interface):
    with on_ros2_control(tmp_path, interface) as arm:
        arm.wait_for("holding")
        _, result = arm.start_and_get_going(CIRCLES, 0.01)
        switch(arm, deactivate_controllers=[CONTROLLERS[interface]])
        assert not arm.probe.result(result).success
        arm.probe.wait(lambda: "inactive; activate it" in arm.statuses[-1].message)
        stands = arm.position()
        switch(arm, activate_controllers=[CONTROLLERS[interface]])
        arm.wait_for("holding")
        assert arm.move("moves: [wait: 0.2]").success
        assert arm.position() == pytest.approx(stands, abs=1e-6)
        assert arm.move(HOME).success


def test_a_killed_sender_leaves_the_arm_braked_on_its_path(tmp_path):
    with on_ros2_control(tmp_path, "trajectory") as arm:
        arm.wait_for("holding")
        arm.start_and_get_going(CIRCLES, 0.01)
        ours = ["pgrep", "-P", str(arm.process.pid), "-f", "scarakit_nodes/velocity_controller"]
        controller = int(subprocess.check_output(ours))
        os.kill(controller, signal.SIGSTOP)  # its death would end the whole launch
        try:
            arm.probe.spin(0.6)
            assert arm.stays_still()
        finally:
            os.kill(controller, signal.SIGCONT)
        x, y, _ = ARM.forward_many(arm.positions())[:, :3].T
    assert np.ptp(np.hypot(x - 0.27, y - 0.12)) < 1e-4


@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_the_manager_outlives_the_brake(tmp_path, how):
    with on_ros2_control(tmp_path, "trajectory") as arm:
        arm.wait_for("holding")
        arm.start_and_get_going("{speed: 0.3, moves: [joints: [-2.2, 1.2, 0.02]]}", 0.1)
        if how == "kill":
            ours = ["pgrep", "-P", str(arm.process.pid), "-f", "scarakit_nodes/velocity_controller"]
            os.kill(int(subprocess.check_output(ours)), signal.SIGKILL)
        else:
            os.killpg(arm.process.pid, signal.SIGINT)
        arm.probe.wait(lambda: arm.process.poll() is not None)
        theta1 = arm.positions()[:, 0]
    assert -2.1 < theta1[-1] < -0.1
    assert np.ptp(theta1[-20:]) == 0


def test_a_recorder_does_not_stand_in_for_an_unloaded_controller(tmp_path):
    with on_ros2_control(tmp_path, "position") as arm:
        arm.probe.record(Float64MultiArray, "forward_position_controller/commands")
        arm.wait_for("holding")
        assert arm.move(HOME).success
        switch(arm, deactivate_controllers=[name := CONTROLLERS["position"]])
        unload = services.UnloadController
        assert arm.probe.call(
            unload, "controller_manager/unload_controller", unload.Request(name=name)
        ).ok
        assert f"{name} no longer listens" in arm.move(HOME).message


@pytest.mark.parametrize(
    ("interface", "theirs", "words"),
    [
        ("trajectory", {"interpolate_from_desired_state": False}, "from the measured state"),
        ("position", {"joints": ["theta1", "theta2"]}, "make them agree"),
    ],
)
def test_a_controller_that_does_not_fit_is_refused(tmp_path, interface, theirs, words):
    with on_ros2_control(tmp_path, interface, theirs=theirs) as arm:
        arm.probe.wait(lambda: arm.statuses and words in arm.statuses[-1].message)
        result = arm.move(HOME)
    assert (result.code, words in result.message) == (Code.NOT_READY, True)


def test_a_users_urdf_without_a_hardware_block_moves(tmp_path):
    (tmp_path / "arm.urdf").write_text(urdf := four_joint_urdf())
    with on_ros2_control(tmp_path, "trajectory", f"urdf:={tmp_path / 'arm.urdf'}") as arm:
        arm.wait_for("holding")
        assert arm.move("{speed: 0.5, moves: [go: [0.4, 0.1, 0.05, 0.3]]}").success
        arm.names = ["q1", "q2", "q3", "q4"]
        tool = Scara.from_urdf(urdf).forward(arm.position())
    assert tool == pytest.approx((0.4, 0.1, 0.05, 0.3), abs=1e-4)


def test_a_prefix_and_a_wrist_reach_the_controllers(tmp_path):
    with on_ros2_control(tmp_path, "position", "prefix:=left_", "wrist:=true") as arm:
        arm.wait_for("holding")
        assert arm.move("{speed: 0.5, moves: [go: [0.3, 0.1, 0.1, 0.5]]}").success
        assert "left_theta4" in arm.probe.wait(lambda: arm.states)[-1].name


def test_real_hardware_must_be_named(tmp_path):
    with launched(tmp_path, "ros2_control", "use_mock_hardware:=false") as (process, probe, log):
        probe.wait(lambda: process.poll() is not None)
        assert "needs hardware_plugin" in log()
