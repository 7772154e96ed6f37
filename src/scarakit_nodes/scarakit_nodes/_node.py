"""What every node shares: its model, its log, and a clean exit."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from scarakit_msgs.msg import Load, Obstacles
from std_msgs.msg import String
from std_srvs.srv import Trigger

from scarakit import Arm, ScarakitError
from scarakit._for_nodes import ALL_OPTIONS, load_cell
from scarakit_nodes._conversions import NANOSECOND, known
from scarakit_nodes._distro import event_callbacks, prefer_udp
from scarakit_nodes._graph.presence import PERIOD, Announcer
from scarakit_nodes._parameters import Parameters
from scarakit_nodes._stack import NODES

# A subscriber that comes late still gets the last message.
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# What the arm carries, what stands around it, and the running move's place in its program.
LOAD_TOPIC, OBSTACLES_TOPIC, PLACE_TOPIC = "load", "obstacles", "running_move"
_QUIET_SECONDS = 2.0  # between two complaints on one subject
_EXIT_SECONDS = 5.0  # that a node may take to brake before it ends anyway
_EXIT_SPIN = 0.02  # s between two looks at whether it may end
QUEUE_DEPTH = 10  # messages that an ordinary topic keeps, as is usual in ROS


class BaseNode(Node):  # type: ignore[misc]
    """A node with checked `parameters`, and hooks that `run` calls at its start and its end."""

    def __init__(self, name: str):
        super().__init__(name)
        self.parameters = Parameters(self)
        self.leaving = False
        self._clock_now = self.get_clock().now
        self._complained: dict[str, float] = {}

    # rclpy gives every topic two handlers that warn of a mismatched QoS or type, and its executor
    # visits them all on every wake-up. That costs more than our own work does.
    def create_publisher(self, *args: Any, **options: Any) -> Any:
        """Create a publisher as rclpy does, but without its handlers of QoS events."""
        options.setdefault("event_callbacks", event_callbacks("Publisher", defaults=False))
        return super().create_publisher(*args, **options)

    def create_subscription(
        self, kind: Any, topic: str, callback: Any, qos_profile: Any, **options: Any
    ) -> Any:
        """Create a subscription as rclpy does. Only a latched one has handlers of QoS events."""
        # A latched topic is the one that a publisher can easily fail to match.
        callbacks = event_callbacks("Subscription", defaults=qos_profile is LATCHED)
        options.setdefault("event_callbacks", callbacks)
        return super().create_subscription(kind, topic, callback, qos_profile, **options)

    def create_trigger(self, name: str, action: Callable[[], None]) -> None:
        """Create a service that runs the action, and answers with any ScarakitError of it."""

        def run_action(_: Any, reply: Any) -> Any:
            try:
                action()
                reply.success = True
            except ScarakitError as error:
                reply.message = str(error)
            return reply

        self.create_service(Trigger, name, run_action)

    def now(self) -> float:
        """Return the time in s, on the node's clock, which may be simulated."""
        return float(self._clock_now().nanoseconds * NANOSECOND)

    def complain(self, subject: str, message: str) -> None:
        """Warn, but not so often that a stream of bad messages floods the log."""
        if time.monotonic() - self._complained.get(subject, -_QUIET_SECONDS) >= _QUIET_SECONDS:
            self._complained[subject] = time.monotonic()
            self.get_logger().warning(f"{subject}: {message}")

    def start(self) -> None:
        """Called once the node is constructed."""

    def begin_exit(self) -> None:
        """Called on Ctrl-C or SIGTERM. The node spins on until `may_exit`, or for a few seconds."""

    def may_exit(self) -> bool:
        """Return whether all that `begin_exit` began is done."""
        return True

    def finish(self) -> None:
        """Called last, however the node ends."""


class DescribedNode(BaseNode):
    """Takes its robot from the `robot_description` parameter, else from that topic."""

    def __init__(self, name: str):
        super().__init__(name)
        about = "The robot's URDF. Without it, the node waits for the topic of this name."
        self.description = self.parameters.text("robot_description", "", about)

    def on_description(self, text: str) -> None:
        """Called once. A ScarakitError ends the node."""

    def start(self) -> None:
        """Take the description from the parameter, or subscribe to its topic."""
        if self.description:
            self.on_description(self.description)
            return
        topic = self.create_subscription(String, "robot_description", self._described, LATCHED)
        self.get_logger().info(f"waiting for the robot's URDF on {topic.topic_name}")

    def _described(self, message: Any) -> None:
        if not self.description:
            self.description = message.data
            self.on_description(message.data)
        elif message.data != self.description:
            self.complain(
                "robot_description", "it has changed; restart this node to use the new one"
            )


class ArmNode(DescribedNode):
    """A node that knows an arm. `arm` is None until its description has come.

    The robot is `robot_description`, else that of `cell`, `urdf` or `dh`, else the topic's. A node
    that `follows_load` has in `arm` the load and the obstacles that the controller last published.
    """

    follows_load = True

    def __init__(self, name: str):
        super().__init__(name)
        self.arm: Arm | None = None
        if name in NODES:
            steady = Clock(clock_type=ClockType.STEADY_TIME)  # a simulated one may stand
            self.create_timer(PERIOD, Announcer(self, name).announce, clock=steady)
        p = self.parameters
        self._shipped = p.flag("use_shipped_arm", False, "Use the shipped arm if no URDF is given.")
        self._options = {name: p.option(name) for name in ALL_OPTIONS}
        self._cell = self._options.pop("cell")

    def on_arm(self, arm: Arm) -> None:
        """Called once, when the arm is known. A ScarakitError ends the node."""

    def start(self) -> None:
        """Load the robot that the parameters name, or else wait for its description."""
        stated = self._shipped or self._cell or self._options["urdf"] or self._options["dh"]
        if stated and not self.description:
            self.on_description("")
        else:
            super().start()

    def on_description(self, text: str) -> None:
        """Load the cell, with this URDF as its robot unless the text is empty."""
        self.cell = load_cell(self._cell, self._options, text)
        self._take(self.cell.arm)

    def arm_with(self, tool: str) -> Arm:
        """Return the arm with the tool that a request names, or else with the one in use."""
        arm = known(self.arm)
        return self.cell.carrying(tool=tool).arm if tool else arm

    def take_load(self, message: Any) -> None:
        """Make the arm carry what a Load message says."""
        try:
            self.cell = self.cell.carrying(
                tool=message.tool, payload=message.payload, part=message.part
            )
            self.arm = self.cell.arm
        except ScarakitError as error:
            self.complain("load", f"the controller has another cell: {error}")

    def take_obstacles(self, message: Any) -> None:
        """Replace the arm's obstacles by those of an Obstacles message."""
        try:
            described = dict(zip(message.names, message.descriptions, strict=False))
            self.cell = self.cell._with_only(described)
            self.arm = self.cell.arm
        except ScarakitError as error:
            self.complain("obstacles", f"the controller has another cell: {error}")

    def _take(self, arm: Arm) -> None:
        self.on_arm(arm)
        self.arm = arm
        if self.follows_load:
            self.create_subscription(Load, LOAD_TOPIC, self.take_load, LATCHED)
            self.create_subscription(Obstacles, OBSTACLES_TOPIC, self.take_obstacles, LATCHED)
        gc.freeze()  # a full collection of all that was loaded would stall a control cycle
        self.get_logger().info(
            f"ready: {', '.join(arm.joint_names)}, from {arm.base} to {arm.tool}"
        )


def run(make_node: Callable[[], BaseNode], argv: Sequence[str] | None = None) -> int:
    """Spin a node until Ctrl-C or SIGTERM. Returns 0, or 2 for a bad parameter or model."""
    leaving = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: leaving.set())
    prefer_udp()
    try:
        # rclpy's own handlers would close the publishers before a node could brake.
        rclpy.init(args=argv, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    node = None
    try:
        node = make_node()
        node.start()
        _spin(node, leaving)
    except ScarakitError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    finally:
        if node is not None:
            node.finish()
            node.destroy_node()
        rclpy.try_shutdown()
        for number in (signal.SIGINT, signal.SIGTERM):  # launch sends a second one
            signal.signal(number, signal.SIG_IGN)
    return 0


def _spin(node: BaseNode, leaving: threading.Event) -> None:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    # Python runs a signal's handler only once the executor's wait returns, so a thread hands
    # the executor an empty task.
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    threading.Thread(
        target=lambda: os.read(reader, 1) and executor.create_task(bool), daemon=True
    ).start()

    def spin_once(timeout: float | None) -> None:
        try:
            executor.spin_once(timeout)
        except rclpy_implementation.RCLError as error:  # such as a reply to a client that is gone
            node.complain("middleware", str(error))

    while not leaving.is_set():
        spin_once(None)
    node.leaving = True
    node.begin_exit()
    deadline = time.monotonic() + _EXIT_SECONDS
    while not node.may_exit() and time.monotonic() < deadline:
        spin_once(_EXIT_SPIN)
