"""The resolved-rate controller: the only node that commands the hardware."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from scarakit import Arm, Code, Controller, ModelError, RequestFailed
from scarakit._for_nodes import Settings, efforts_of
from scarakit_nodes._commands import declare_order
from scarakit_nodes._conversions import known
from scarakit_nodes._desk import open_desk
from scarakit_nodes._diagnostics import Diagnostics
from scarakit_nodes._hardware import Hardware
from scarakit_nodes._inbox import JointInbox
from scarakit_nodes._jogs import Jogs
from scarakit_nodes._node import ArmNode, run
from scarakit_nodes._obstacles import ObstacleServer
from scarakit_nodes._receiver import TopicReceiver
from scarakit_nodes._settings import declare_settings
from scarakit_nodes._status import StatusPublisher
from scarakit_nodes._trajectories import Trajectories
from scarakit_nodes._wires import Listener, Transmitter

_STOPPED = "stopped by ~/stop"  # the message of a motion that this service ends
_REQUEST_PERIOD = 0.003  # s; a faster loop does not look for requests in each of its cycles
_LINGER = 0.1  # s at rest before the exit, for the last commands and results to get out


class _VelocityController(ArmNode):
    follows_load = False

    def __init__(self) -> None:
        super().__init__("velocity_controller")
        self._settings = Settings()
        self._settings.updated(declare_settings(self.parameters, Settings, self._change))
        self._order_names = declare_order(self.parameters)
        self._real = self.parameters.flag(
            "real_hardware", False, "Refuse assumed speed limits, and warn of velocity commands."
        )
        self._stop_early = False
        self._rested_at: float | None = None
        actions: dict[str, Callable[[], None]] = {
            "stop": partial(self._set_stopped, True),
            "reset": partial(self._set_stopped, False),
            "pause": partial(self._set_paused, True),
            "resume": partial(self._set_paused, False),
            "trust_readings": lambda: self._ready().trust_readings(),
        }
        for name, action in actions.items():
            self.create_trigger(f"~/{name}", action)

    def on_arm(self, arm: Arm) -> None:
        """Make the controller, open its topics, and start the control loop."""
        self._check_assumptions(arm)
        stated = asdict(self._settings)
        if "tool_on_stop" not in self._parameter_overrides:  # the cell may say
            del stated["tool_on_stop"]
        self._controller = controller = Controller(arm, stated["command_interface"], **stated)
        self._settings = controller.settings
        if self._stop_early:
            controller.stop(_STOPPED)
        self._joints = JointInbox(self, arm, keep_stamps=True)
        self._jogs = Jogs(self, controller)
        self._hardware = Hardware(self, controller, self._joints, self._order_names)
        self._moves = TopicReceiver(self, controller, self._hardware)
        self._trajectories = Trajectories(self, controller, self._joints)
        self._diagnostics = Diagnostics(self, controller, self._hardware.topic)
        self._outputs = Transmitter(self, arm._wiring.outputs)
        self._inputs = [Listener(self, *each) for each in arm._wiring.inputs.items()]
        self._desk = open_desk(self, controller)
        self._obstacles = ObstacleServer(self, controller, "~/set_obstacle")
        self._status = StatusPublisher(self, "~/status")
        self._requests_read_at = -math.inf
        self._logged = ""
        self.create_timer(1 / self._settings.rate, self._cycle)

    def _check_assumptions(self, arm: Arm) -> None:
        if self._real and arm._setup.assumed_speeds:
            raise ModelError(
                f"{', '.join(arm._setup.assumed_speeds)}: no speed limit is stated, and real "
                "hardware does not run on an assumed one. Give max_velocity in a "
                "joint_limits.yaml (limits:=FILE)"
            )
        for assumption in (*arm.assumptions, *efforts_of(arm).notes):
            self.get_logger().warning(assumption)
        if self._real and self._settings.command_interface == "velocity":
            self.get_logger().warning(
                "ros2_control's forward velocity controller has no timeout: if this node dies, the "
                "last velocity holds. The drive needs a watchdog of its own."
            )

    def _cycle(self) -> None:
        """Run one control cycle: read the joints, step, command, and then serve requests."""
        # The clock is read last. Otherwise, after a stall in between, a reading would seem to come
        # from the future, and so from another clock.
        self._joints.refresh()
        now, controller = self.now(), self._controller
        for listener in self._inputs:
            for value in listener.take(now):
                controller._signals.hear(listener.name, value)
        # At rest no command is urgent, so a move can begin in this very cycle, unless it is late.
        if controller.at_rest and 0 <= now - controller._cycles.now < 2 / self._settings.rate:
            self._moves.poll(now)
        command = controller.step(self._joints.states.reading(), now)
        self._hardware.send(command)
        if self.now() - now > self._settings.state_timeout:  # a stall has made that command stale
            self._hardware.send(controller.step(None, now := self.now()))
        self._outputs.send(controller._signals.outputs, now)
        self._desk.note_cycle(now)
        self._diagnostics.count(now)
        # What is not urgent comes after the command, so that it cannot make the command late.
        if not 0 <= now - self._requests_read_at < _REQUEST_PERIOD:
            self._requests_read_at = now
            self._hardware.check()
            self._jogs.poll(now)
            self._moves.poll(now)
            self._trajectories.poll(now)
            self._publish_status(now)

    def _publish_status(self, now: float) -> None:
        controller = self._controller
        self._status.send_load(controller._load)
        problem = controller.message
        message = self._jogs.refusal(now) or problem or self._trajectories.refusal
        message = message or self._hardware.warning
        words = controller.state, message, controller.tool
        error = motion.error if (motion := controller._running) else 0.0
        if not self._status.send(now, words, self._settings.speed_scale, error):
            return
        if problem != self._logged and not (self.leaving or self._hardware.starting):
            self._logged = problem
            if problem:
                self.complain(controller.state, problem)

    def _set_stopped(self, stopped: bool) -> None:
        if self.leaving:
            raise RequestFailed(Code.STOPPED, "the controller is shutting down")
        if self.arm is None:
            self._stop_early = stopped
        elif stopped:
            self._controller.stop(_STOPPED)
            self._controller._stopped_at = self.now()  # a goal may have come since the last cycle
        else:
            self._controller.reset()

    def _set_paused(self, paused: bool) -> None:
        controller = self._ready()
        (controller.pause if paused else controller.resume)()

    def _ready(self) -> Controller:
        known(self.arm)
        return self._controller

    def _change(self, name: str, value: Any) -> None:
        setattr(self._settings, name, value)

    def begin_exit(self) -> None:
        """Stop the arm."""
        if self.arm:
            self._controller.stop("the controller is shutting down")

    def may_exit(self) -> bool:
        """Return whether the arm has been at rest long enough for its last commands to get out."""
        if self.arm is None:
            return True
        if not self._controller.at_rest:
            return False
        self._rested_at = self._rested_at or time.monotonic()
        return time.monotonic() - self._rested_at > _LINGER

    def finish(self) -> None:
        """Hold, even if braking could not finish: the clock may stand, or a cycle have failed."""
        if self.arm is None:
            return
        self.begin_exit()
        self._hardware.send(self._controller._halt())
        self._outputs.send(self._controller._signals.outputs, self.now())
        self._hardware.flush()


def main() -> int:
    """Run the node until it is told to end, and return its exit status."""
    return run(_VelocityController)


if __name__ == "__main__":
    sys.exit(main())
