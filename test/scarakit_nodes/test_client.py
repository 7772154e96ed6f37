"""The suite that `Robot` also runs, on `Client`; and what only a stack has."""

import inspect
import subprocess
import sys

import pytest

from support.ros import NODES, PATIENT, nodes

# isort: split
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from scarakit_msgs.action import Move
from std_msgs.msg import Bool, Float64

from scarakit import Code, Robot
from scarakit_nodes import Client
from support.cell_suite import CELL, START, TRAY_PROGRAM, B, CellSuite, Table, fails, until

UNSCRIPTED = "  door: {}\n  level: {analog: true}\n"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """At full speed, a mock with no acceleration to spare overshoots when the machine stalls."""
    (cell := tmp_path_factory.mktemp("cell") / "cell.yaml").write_text(CELL + UNSCRIPTED)
    with (
        nodes(*NODES, cell=str(cell), enforce_limits=False, **PATIENT) as (stack, probe),
        Client(stack.namespace, timeout=60) as client,
    ):
        yield stack, probe, client


@pytest.fixture
def robot(stack):
    client = stack[2]
    client.cancel()
    client.reset()
    client.speed_scale = 1
    client.set("vacuum", False)
    client.joints(START, speed=1)
    for name in ("has_part", "flowing"):
        client.wait_for(name, False)
    return client


class TestClient(CellSuite):
    near, late = 2e-4, 0.01  # a busy machine delays the mock's readings
    # An output switches at its time in the plan. If the machine stalls for 20 ms while a velocity
    # drive brakes at its limit, the arm is then 3 mm off. Half the pace has a quarter of that.
    tray_scale = 0.5


def test_it_has_the_calls_of_a_robot():
    own = {name for name in dir(Robot) if not name.startswith("_")} - {"arm"}
    assert own == {name for name in dir(Client) if not name.startswith("_")}
    for name in own:
        if callable(call := getattr(Robot, name)):
            assert inspect.signature(call) == inspect.signature(getattr(Client, name))


def test_outputs_and_inputs_are_topics_of_any_quality(stack, robot):
    probe, latched = stack[1], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    robot.set("glue", True)
    robot.set("laser", 0.25)
    glue, laser = (
        probe.record(Bool, "outputs/glue", latched),
        probe.record(Float64, "outputs/laser"),
    )
    probe.wait(lambda: glue and glue[-1].data and laser and laser[-1].data == 0.25)
    fails(Code.NOT_READY, "nothing gives a value of the input door", robot.line, B, until="door")
    door = probe.node.create_publisher(Bool, "inputs/door", latched)
    door.publish(Bool(data=True))  # once, and before anyone listens
    assert robot.wait_for("door")
    level = probe.publisher(Float64, "inputs/level", qos_profile_sensor_data)
    probe.wait(
        lambda: robot.wait_for("part_ready") and robot._queue.ask("input", name="level") == 2.5,
        lambda: level.publish(Float64(data=2.5)),
    )
    probe.node.destroy_publisher(door)
    until(robot, lambda: robot._queue.ask("input", name="door") is None)


def test_a_goal_starts_at_a_slot_and_its_feedback_names_it(stack, robot):
    feedback, goal = [], Move.Goal(program=TRAY_PROGRAM.read_text(), slot=12)
    _, result = stack[1].send(
        Move, "path_generator/move", goal, lambda m: feedback.append(m.feedback)
    )
    assert stack[1].result(result).success
    assert {each.slot for each in feedback} - {0} == {12}


def test_a_run_whose_client_was_killed_is_resumed_where_the_arm_really_stopped(
    stack, robot, tmp_path
):
    file = tmp_path / "progress.json"
    command = [sys.executable, "-m", "scarakit_nodes.run_program", str(TRAY_PROGRAM)]
    command += ["--namespace", stack[0].namespace, "--timeout", "60", "--progress-file", str(file)]
    robot.speed_scale = TestClient.tray_scale
    with robot.log(tmp_path / "log.csv"):
        with subprocess.Popen([*command, "--slot", "6"]) as process:
            until(robot, lambda: file.exists() and '"slot": 7' in file.read_text())
            process.kill()
        until(robot, lambda: robot.state == "holding")
        refused = subprocess.run(command, capture_output=True, text=True)
        assert (refused.returncode, "resume it" in refused.stderr) == (2, True)
        subprocess.run([*command, "--resume"], check=True)
    assert Table(tmp_path / "log.csv").filled() == [5, 6, 7, 8, 9, 10, 11]
