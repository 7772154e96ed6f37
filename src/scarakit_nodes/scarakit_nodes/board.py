"""An arm on a GRBL board, in place of path_generator, velocity_controller and the hardware.

It answers under those nodes' names, so that clients, RViz and the view need no change.
"""

from __future__ import annotations

import sys
import time
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from scarakit_msgs.srv import Home
from sensor_msgs.msg import JointState

from scarakit import Arm, Board, Code, InputError, ScarakitError
from scarakit._for_nodes import BoardController, BoardLink, Settings
from scarakit_nodes._conversions import answer, refuse, set_stamp
from scarakit_nodes._desk import open_desk
from scarakit_nodes._generator import Generator
from scarakit_nodes._jogs import Jogs
from scarakit_nodes._node import QUEUE_DEPTH, run
from scarakit_nodes._obstacles import ObstacleServer
from scarakit_nodes._settings import declare_settings
from scarakit_nodes._status import StatusPublisher
from scarakit_nodes._wires import Transmitter

_CYCLE = 0.005  # s; the board's buffer holds four segments, each at least as long as this
# The controller's settings that apply to a board.
_SETTINGS = "speed_scale", "max_jog_speed", "max_jog_turn_speed", "jog_timeout", "tool_on_stop"
# The controller's methods that are served under velocity_controller's names.
_TRIGGERS = "stop", "reset", "pause", "resume", "trust_readings"


class _BoardNode(Generator):
    follows_load = clicks_by_default = False

    def __init__(self) -> None:
        super().__init__("board", "path_generator/")
        self._port = self.parameters.text("port", "", "The board's serial port.")
        if not self._port:
            raise InputError("give the board's serial port, as port:=/dev/ttyUSB0")
        self._settings = Settings()
        self._stated = declare_settings(self.parameters, Settings, self._change, _SETTINGS)
        if "tool_on_stop" not in self._parameter_overrides:  # the cell may say
            del self._stated["tool_on_stop"]

    def on_arm(self, arm: Arm) -> None:
        """Connect to the board, and open the topics and services."""
        super().on_arm(arm)
        board = Board(self._port)
        self._controller = controller = BoardController(arm, board, **self._stated)
        self._settings = controller.settings
        for note in (*arm.assumptions, *board.notes):
            self.get_logger().warning(note)
        self.serve(BoardLink(controller))
        for name in _TRIGGERS:
            self.create_trigger(f"velocity_controller/{name}", getattr(controller, name))
        self.create_service(Home, "~/home", self._home, callback_group=ReentrantCallbackGroup())
        self._homing: list[Any] = []  # the futures of the requests that wait for it
        self._jogs, self._desk = Jogs(self, controller), open_desk(self, controller)
        self._obstacles = ObstacleServer(self, controller, "velocity_controller/set_obstacle")
        self._status = StatusPublisher(self, "velocity_controller/status")
        self._outputs = Transmitter(self, arm._wiring.outputs)
        self._states = self.create_publisher(JointState, "joint_states", QUEUE_DEPTH)
        self._reports, self._logged = 0, ""
        self.create_timer(_CYCLE, self._cycle, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def standing(self) -> list[float] | None:
        """Return the joint values by the board's count of steps; None until it is homed."""
        return self._controller.joints or None

    def _cycle(self) -> None:
        controller, now = self._controller, self.now()
        self._jogs.poll(now)
        controller.step(time.monotonic())
        if self._executor.busy:
            self.step()
        while self._homing and controller.at_rest:
            self._homing.pop().set_result(None)
        self.arm = controller.arm
        self._desk.note_cycle(controller.now)
        self._publish(now)

    def _publish(self, now: float) -> None:
        controller, outputs = self._controller, self._controller.signals.outputs
        if controller.reports != self._reports and (joints := controller.joints):
            self._reports = controller.reports
            state = JointState(name=list(controller.arm.joint_names), position=joints)
            set_stamp(state.header.stamp, now)
            self._states.publish(state)
        self._outputs.send(outputs, now)
        self._status.send_load(controller.arm._setup.load)
        problem = controller.message
        words = controller.state, self._jogs.refusal(now) or problem, controller.tool
        self._status.send(now, words, self._settings.speed_scale, 0.0)
        if problem not in ("", self._logged) and not self.leaving:
            self.complain(controller.state, problem)
        self._logged = problem

    async def _home(self, request: Any, reply: Any) -> Any:
        try:
            self._controller.home(list(request.at) or None)
        except ScarakitError as error:
            return refuse(reply, error)
        self._homing.append(done := Future())
        await done
        if self._controller.homed:
            return answer(reply)
        return answer(reply, Code.NOT_READY, self._controller.message)

    def _change(self, name: str, value: Any) -> None:
        setattr(self._settings, name, value)

    def begin_exit(self) -> None:
        """Stop the arm, and end every task."""
        if self.arm:
            self._controller.stop("the board's node is shutting down")
            super().begin_exit()

    def may_exit(self) -> bool:
        """Return whether the board has been told all, and the last task has ended."""
        return self.arm is None or (self._controller.settled and super().may_exit())

    def finish(self) -> None:
        """Close the serial port."""
        if self.arm:
            self._controller.close()
            super().finish()


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_BoardNode)


if __name__ == "__main__":
    sys.exit(main())
