"""Nodes as separate processes over real DDS, and a probe that talks to them."""

import contextlib
import itertools
import os
import signal
import subprocess
import time

import numpy as np
import pytest

rclpy = pytest.importorskip("rclpy", reason="there is no ROS 2 here")

from rclpy.action import ActionClient  # noqa: E402
from rclpy.executors import SingleThreadedExecutor  # noqa: E402
from rclpy.signals import SignalHandlerOptions  # noqa: E402
from scarakit_msgs.action import Move  # noqa: E402
from scarakit_msgs.msg import ControllerStatus  # noqa: E402
from sensor_msgs.msg import JointState  # noqa: E402
from std_srvs.srv import Trigger  # noqa: E402
from unique_identifier_msgs.msg import UUID  # noqa: E402

from scarakit_nodes._stack import NODES, Stack  # noqa: E402

DEADLINE = 60.0
# A busy test machine may stall any process for longer than the nodes' own timeouts. Only times are
# stretched: the distance by which the arm may miss its commands stays at its default.
PATIENT = {
    "state_timeout": 1.0,
    "generator_timeout": 1.5,
    "client_timeout": 3.0,
    "command_timeout": 0.5,
    "jog_timeout": 0.5,
    "max_lag": 0.3,
}
# Hz. It leaves the processor to other tests; some tests and the demo have the usual rate.
LOW_RATE = 100.0
_numbers = itertools.count()


def new_namespace():
    return f"/test_{os.getpid()}_{next(_numbers)}"


class Probe:
    """A node in the test's own process. Nothing happens to it except during `wait`."""

    def __init__(self, namespace):
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", namespace=namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients = {}

    def close(self):
        self._executor.shutdown()
        for client in self._clients.values():
            if isinstance(client, ActionClient):
                client.destroy()
        self.node.destroy_node()
        self._context.shutdown()

    def wait(self, condition, meanwhile=None):
        """Spin until the condition holds, and return its value. `meanwhile` runs at 50 Hz."""
        deadline, due = time.monotonic() + DEADLINE, 0.0
        while not (value := condition()):
            assert time.monotonic() < deadline, "the condition never came true"
            if meanwhile and time.monotonic() > due:
                meanwhile()
                due = time.monotonic() + 0.02
            self._executor.spin_once(0.01)
        return value

    def spin(self, seconds, meanwhile=None):
        end = time.monotonic() + seconds
        self.wait(lambda: time.monotonic() > end, meanwhile)

    def record(self, kind, topic, qos=1000):
        """A list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(kind, topic, lambda message: messages.append(message), qos)
        return messages

    def publisher(self, kind, topic, qos=10):
        """Returned once someone listens."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count)
        self.spin(0.3)  # the other end learns of the match by itself, and until then hears nothing
        return publisher

    def call(self, kind, name, request=None, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        self.wait(self._clients[name].service_is_ready)
        return self._ask(lambda: self._clients[name].call_async(request or kind.Request(**fields)))

    def _ask(self, send):
        """Again after a silence, as DDS takes a killed server for alive for a while."""
        replies, began = [send()], time.monotonic()

        def again():
            if time.monotonic() - began > 3 * len(replies):
                replies.append(send())

        return self.wait(
            lambda: next((reply for reply in replies if reply.done()), None), again
        ).result()

    def send(self, kind, name, goal, feedback=None):
        """The goal's handle, and the future of its result."""
        if name not in self._clients:
            self._clients[name] = ActionClient(self.node, kind, name)
        self.wait(self._clients[name].server_is_ready)
        goal_id = UUID(uuid=list(os.urandom(16)))
        handle = self._ask(lambda: self._clients[name].send_goal_async(goal, feedback, goal_id))
        return handle, handle.get_result_async()

    def result(self, future, meanwhile=None):
        self.wait(future.done, meanwhile)
        return future.result().result


@contextlib.contextmanager
def nodes(*names, namespace=None, **shared):
    """Start these nodes with these parameters; yields their stack and a probe."""
    with Stack(namespace or new_namespace(), {"rate": LOW_RATE} | shared) as stack:
        for name in names:
            stack.start(name)
        with contextlib.closing(Probe(stack.namespace)) as probe:
            try:
                yield stack, probe
            finally:
                logs = {name: stack.log(name) for name in stack.processes}
                print(*(f"--- {name}\n{log}" for name, log in logs.items()), sep="\n")
            assert not any("Traceback" in log for log in logs.values())


class LiveArm:
    """The five nodes, with all that the arm does on record."""

    def __init__(self, stack, probe):
        self.stack, self.probe = stack, probe
        self.states = probe.record(JointState, "joint_states")
        self.statuses = probe.record(ControllerStatus, "velocity_controller/status")
        self.feedback, self.names = [], None

    def wait_for(self, *states, meanwhile=None):
        """Until a status from now on has one of these states."""
        now = self.probe.node.get_clock().now().nanoseconds

        def reached():
            last = self.statuses[-1] if self.statuses else None
            return (
                last and last.stamp.sec * 10**9 + last.stamp.nanosec > now and last.state in states
            )

        try:
            self.probe.wait(reached, meanwhile)
        except AssertionError as error:
            raise AssertionError(f"not {states}, but {self.statuses[-1:]}") from error

    def start(self, program):
        self.feedback = feedback = []
        goal = program if isinstance(program, Move.Goal) else Move.Goal(program=program)
        return self.probe.send(
            Move, "path_generator/move", goal, lambda m: feedback.append(m.feedback)
        )

    def start_and_get_going(self, program, progress=0.05):
        handle, result = self.start(program)
        self.probe.wait(
            lambda: (
                result.done()
                or any(f.state == "moving" and f.progress > progress for f in self.feedback)
            )
        )
        assert not result.done(), result.result().result.message
        return handle, result

    def move(self, program):
        return self.probe.result(self.start(program)[1])

    def trigger(self, name):
        return self.probe.call(Trigger, f"velocity_controller/{name}")

    def positions(self, since=0):
        return np.array([self._ordered(state) for state in self.states[since:]])

    def _ordered(self, state):
        """In the order of `names`, if a test has set them."""
        return [state.position[state.name.index(name)] for name in self.names or state.name]

    def position(self):
        """From a joint state that is newer than this call."""
        now = self.probe.node.get_clock().now().nanoseconds
        self.probe.wait(
            lambda: (
                self.states and (s := self.states[-1].header.stamp).sec * 10**9 + s.nanosec > now
            )
        )
        return np.array(self._ordered(self.states[-1]))

    def stays_still(self, seconds=0.3):
        """Once it stands: on a busy machine, the mock acts on the last commands late."""
        self.position()
        self.probe.wait(lambda: max(map(abs, self.states[-1].velocity), default=1) < 1e-6)
        since = len(self.states) - 1
        self.probe.spin(seconds)
        self.position()
        return np.ptp(self.positions(since), axis=0).max() < 1e-6


@contextlib.contextmanager
def live_arm(names=NODES, **parameters):
    """The whole stack, ready to move: on the shipped arm unless `robot_description` is given."""
    with nodes(*names, **{"use_shipped_arm": True} | PATIENT | parameters) as (stack, probe):
        arm = LiveArm(stack, probe)
        arm.wait_for("holding")
        arm.probe.wait(lambda: arm.states)  # it may find the mock later than the controller does
        yield arm


@contextlib.contextmanager
def launched(tmp_path, name, *arguments):
    """Yields the process, a probe in its namespace, and a function that gives its output."""
    namespace, log = new_namespace(), tmp_path / "launch.log"
    command = [
        "ros2",
        "launch",
        "scarakit_bringup",
        f"{name}.launch.py",
        f"namespace:={namespace}",
        *arguments,
    ]
    with log.open("w") as file:
        process = subprocess.Popen(
            command,
            stdout=file,
            stderr=file,
            start_new_session=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
        )
    with contextlib.closing(Probe(namespace)) as probe:
        try:
            yield process, probe, log.read_text
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGINT)
            process.wait(60)
            print(log.read_text())
    assert "Traceback" not in log.read_text()
