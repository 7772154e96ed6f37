import math

import numpy as np
import pinocchio as pin
import pytest

from scarakit import Body, Trunk
from scarakit._body.description import shipped_description
from support.dynamics import Twins

pytest.importorskip("rclpy")

from geometry_msgs.msg import Point
from scarakit_msgs.msg import Code, TrunkTorques
from scarakit_msgs.srv import InverseDynamics
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from scarakit_nodes._node import LATCHED
from support.ros import nodes

Q, V, A = np.array([[0.3, 1.2, 0.02], [1.0, -2.0, 0.1], [10.0, 5.0, -3.0]])


def compute(probe, **fields):
    fields = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in fields.items()}
    return probe.call(InverseDynamics, "inverse_dynamics/compute", **fields)


@pytest.fixture(scope="module")
def probe():
    with nodes("inverse_dynamics", use_shipped_arm=True) as (_, probe):
        yield probe


def test_the_service_gives_pinocchios_torques_in_the_order_that_was_asked(probe):
    twins, names = Twins.from_urdf(shipped_description()), ["d3", "theta2", "theta1"]
    reply = compute(
        probe, joint_names=names, position=Q[::-1], velocity=V[::-1], acceleration=A[::-1]
    )
    assert (reply.success, reply.code, reply.joint_names) == (True, Code.OK, names)
    assert list(reply.total) == pytest.approx(twins.torques(Q, V, A)[::-1])
    assert list(reply.potential) == pytest.approx(twins.torques(Q, 0 * V, 0 * A)[::-1])


def test_a_payload_and_gravity_hold_for_one_request(probe):
    twins = Twins.from_urdf(shipped_description())
    twins.model.gravity.linear = np.array([3.0, 0.0, -4.0])
    payload = pin.Inertia(2.0, np.array([0.05, 0, 0]), np.zeros((3, 3)))
    twins.load_model("tool0", payload)
    loading = {"payload": 2.0, "payload_center": Point(x=0.05), "gravity": [3.0, 0.0, -4.0]}
    loaded = compute(probe, position=Q, **loading)
    assert list(loaded.total) == pytest.approx(twins.torques(Q, 0 * V, 0 * A))
    assert list(compute(probe, position=Q).total) == pytest.approx([0, 0, -0.5 * 9.81])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"position": []}, "position needs 3 numbers, got 0"),
        ({"velocity": [0.0, math.nan, 0.0]}, "velocity must be finite"),
        ({"joint_names": ["theta1", "theta2", "d4"]}, "did you mean 'd3'"),
        ({"joint_names": ["theta1", "d3", "d3"]}, "twice"),
        ({"gravity": [9.81]}, "gravity needs 3 numbers"),
        ({"payload": -1.0}, "mass is -1"),
        ({"payload": 1.0, "payload_link": "hand"}, "unknown link"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(probe, fields, message):
    reply = compute(probe, **{"position": Q} | fields)
    assert (reply.success, reply.code, len(reply.total)) == (False, Code.BAD_INPUT, 0)
    assert message in reply.message


def test_the_service_waits_for_a_description_and_ends_on_one_without_masses():
    with nodes("inverse_dynamics") as (stack, probe):
        assert compute(probe, position=Q).code == Code.NOT_READY
        urdf = shipped_description().replace("inertial>", "ignored>")
        probe.publisher(String, "robot_description", LATCHED).publish(String(data=urdf))
        assert probe.wait(stack.processes["inverse_dynamics"].poll) == 2
        assert "<inertial>" in stack.log("inverse_dynamics")


def test_the_player_shows_a_trunks_motion_with_its_torques_and_stays_at_its_end():
    trunk = Trunk.load("published")
    shown = Body.from_urdf(trunk.to_urdf())
    with nodes("trunk_player", "inverse_dynamics", trunk="published", loop=False) as (_, probe):
        states = probe.record(JointState, "joint_states")
        torques = probe.record(TrunkTorques, "trunk_player/torques")
        probe.wait(lambda: states and sum(message.time == 2 for message in torques) > 20)
        served = compute(probe, position=trunk.state(2)[0])
    # The published figures for t = 2 s. The service answers in the links' own axes.
    assert [torque.x for torque in torques[-1].total] == pytest.approx([20.82e-4, -5.836e-4], 2e-4)
    assert served.total[3] == pytest.approx(5.836e-4, rel=2e-4)
    times = {str(message.header.stamp): message.time for message in torques}
    paired = [state for state in states if str(state.header.stamp) in times]
    assert paired and paired[0].name == list(shown.joint_names)
    for state in paired:
        poses, q = shown.forward_all(state.position), trunk.state(times[str(state.header.stamp)])[0]
        assert poses["tip"] == pytest.approx(poses["base_link"] @ trunk.body.forward(q, "tip"))


def test_the_player_starts_again_at_the_end():
    with nodes("trunk_player", trunk="published") as (_, probe):
        torques = probe.record(TrunkTorques, "trunk_player/torques")
        probe.wait(lambda: len(torques) > 1 and torques[-1].time < torques[-2].time)
    assert max(message.time for message in torques) <= 2
