"""One object that hides the actions and services. Every wait has a deadline."""

from __future__ import annotations

import math
import os
import secrets
import signal
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from scarakit_msgs.action import Move
from scarakit_msgs.msg import Motion
from scarakit_msgs.srv import ComputeFK
from std_srvs.srv import Trigger
from unique_identifier_msgs.msg import UUID

from scarakit._control.outcome import Code, MoveResult, RequestFailed
from scarakit._drawings.placement import Placement
from scarakit._errors import InputError
from scarakit._files.text import PathLike
from scarakit._geometry import Pose, Vector, as_vector
from scarakit._motion.moves import POSE_LENGTHS
from scarakit._programs.load import format_of, is_text, program_text
from scarakit_nodes._leases import Lessee
from scarakit_nodes._tasks import placement_message

__all__ = ["Client", "MoveResult", "RequestFailed"]

_ASK_AGAIN = 3.0  # s


class Client:
    """Drives the stack in a namespace. It needs no rclpy.init(), and is for one thread at a time.

    A move returns when the arm has arrived, and raises RequestFailed otherwise. Ctrl-C cancels it,
    waits for standstill, and then raises KeyboardInterrupt. `timeout` is the longest silence.
    """

    def __init__(self, namespace: str = "", *, timeout: float = 15.0):
        self._timeout = timeout
        self._context = rclpy.Context()
        rclpy.init(context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        name = f"scarakit_client_{os.getpid()}_{id(self):x}"
        try:
            self._node = rclpy.create_node(
                name, namespace=namespace, context=self._context, start_parameter_services=False
            )
        except Exception as error:  # rclpy's errors for a name have no common base of their own
            self._context.shutdown()
            raise InputError(f"{namespace!r} is no valid namespace") from error
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._mover = ActionClient(self._node, Move, "path_generator/move")
        self._lessee = Lessee(self._node)
        self._forward = self._node.create_client(ComputeFK, "forward_kinematics/compute")
        self._triggers = {
            name: self._node.create_client(Trigger, f"velocity_controller/{name}")
            for name in ("stop", "reset", "pause", "resume", "trust_readings")
        }

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._context.ok():
            self._executor.shutdown()
            self._mover.destroy()
            self._node.destroy_node()
            self._context.shutdown()

    def line(self, to: Vector, *, speed: float | None = None) -> MoveResult:
        """Straight to (x, y, z[, yaw])."""
        return self._one(
            Motion(kind=Motion.LINE, to=as_vector(to, "to", *POSE_LENGTHS).tolist()), speed
        )

    def go(self, to: Vector, *, elbow: str | None = None, speed: float | None = None) -> MoveResult:
        """To (x, y, z[, yaw]) in joint space."""
        target = as_vector(to, "to", *POSE_LENGTHS).tolist()
        return self._one(Motion(kind=Motion.GO, to=target, elbow=elbow or ""), speed)

    def joints(self, to: Sequence[float], *, speed: float | None = None) -> MoveResult:
        """To these joint values."""
        return self._one(
            Motion(kind=Motion.JOINTS, to=as_vector(to, "to", len(to)).tolist()), speed
        )

    def circle(
        self,
        center: Vector,
        *,
        turns: float = 1.0,
        clockwise: bool = False,
        speed: float | None = None,
    ) -> MoveResult:
        """From where the tool is, about (x, y)."""
        point = as_vector(center, "center", 2, 3).tolist()
        motion = Motion(
            kind=Motion.CIRCLE, center=point, turns=float(turns), clockwise=bool(clockwise)
        )
        return self._one(motion, speed)

    def use_tool(self, name: str) -> MoveResult:
        """Go on with this tool of the cell, or with none for ""."""
        return self._one(Motion(kind=Motion.USE_TOOL, tool=str(name)), None)

    def payload(self, mass: float) -> MoveResult:
        """Go on with this many kg at the tool."""
        return self._one(
            Motion(kind=Motion.PAYLOAD, mass=as_vector([mass], "mass", 1).item()), None
        )

    def run(
        self,
        program: PathLike,
        *,
        format: str | None = None,
        placement: Placement | None = None,
        speed: float | None = None,
        feedback: Callable[[Any], None] | None = None,
    ) -> MoveResult:
        """A program or drawing: a file, or text of several lines or with braces."""
        if is_text(program):
            text, kind = str(program), format or "yaml"
        else:
            text, kind = program_text(Path(program)), format or format_of(program)
        goal = Move.Goal(
            program=text or "\n", format=kind, placement=placement_message(placement or Placement())
        )
        return self._move(goal, speed, feedback)

    def pose(self) -> Pose:
        """Where the tool is."""
        deadline = time.monotonic() + self._timeout
        while (reply := self._call(self._forward, ComputeFK.Request())).code == Code.NOT_READY:
            if time.monotonic() > deadline:
                raise RequestFailed(reply.code, reply.message)
            time.sleep(0.05)
        point = reply.pose.pose.position
        return Pose(point.x, point.y, point.z, reply.yaw)

    def stop(self) -> None:
        """Brake, and refuse all motion until `reset`."""
        self._trigger("stop")

    def reset(self) -> None:
        self._trigger("reset")

    def pause(self) -> None:
        """Brake along the running move's path, and wait there for `resume`."""
        self._trigger("pause")

    def resume(self) -> None:
        self._trigger("resume")

    def trust_readings(self) -> None:
        """Vouch for readings that have jumped: the next request starts from them."""
        self._trigger("trust_readings")

    def _trigger(self, name: str) -> None:
        reply = self._call(self._triggers[name], Trigger.Request())
        if not reply.success:
            raise RequestFailed(Code.NOT_READY, reply.message)

    def _call(self, service: Any, request: Any) -> Any:
        self._wait(service.service_is_ready, f"{service.srv_name} is not there", Code.NOT_READY)
        return self._ask(lambda: service.call_async(request), f"{service.srv_name} does not answer")

    def _ask(self, send: Callable[[], Any], problem: str) -> Any:
        """Ask again after a silence: DDS may still take a killed server for the live one.

        Every request here may be repeated; a goal keeps its id, so that it cannot run twice.
        """
        replies: list[Any] = []
        due = 0.0

        def answered() -> bool:
            nonlocal due
            if not any(reply.done() for reply in replies) and time.monotonic() > due:
                replies.append(send())
                due = time.monotonic() + _ASK_AGAIN
            return any(reply.done() for reply in replies)

        self._wait(answered, problem)
        return next(reply for reply in replies if reply.done()).result()

    def _wait(self, ready: Callable[[], bool], problem: str, code: Code = Code.LOST) -> None:
        self._heard = time.monotonic()
        while not ready():
            if time.monotonic() - self._heard > self._timeout:
                raise RequestFailed(
                    code, f"{problem} after {self._timeout:g} s, in {self._node.get_namespace()}"
                )
            self._executor.spin_once(0.02)

    def _one(self, motion: Any, speed: float | None) -> MoveResult:
        return self._move(Move.Goal(moves=[motion]), speed, None)

    def _move(
        self, goal: Any, speed: float | None, feedback: Callable[[Any], None] | None
    ) -> MoveResult:
        if speed is not None and not 0 < speed <= math.inf:
            raise InputError(f"a speed must be above 0, got {speed}")
        goal.speed = float(speed or 0.0)

        def hear(message: Any) -> None:
            self._heard = time.monotonic()
            if feedback:
                feedback(message.feedback)

        self._wait(self._mover.server_is_ready, "path_generator/move is not there", Code.NOT_READY)
        goal.lease = secrets.randbits(63) + 1
        with _deferred_interrupt() as interrupted, self._lessee.holding(goal.lease):
            name = UUID(uuid=list(uuid.uuid4().bytes))
            send = partial(self._mover.send_goal_async, goal, hear, name)
            handle = self._ask(send, "path_generator does not answer")
            result = handle.get_result_async()
            try:
                self._wait(
                    lambda: result.done() or interrupted.is_set(), "path_generator is silent"
                )
            finally:
                if not result.done():  # interrupted, silent, or the caller's feedback has raised
                    feedback = None
                    handle.cancel_goal_async()
            self._wait(result.done, "path_generator is silent")
        reply = result.result().result
        if not reply.success:
            raise RequestFailed(
                reply.code or Code.LOST, reply.message or "path_generator has lost the goal"
            )
        return MoveResult(reply.message, reply.duration, reply.max_error)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl-C, SIGTERM and SIGHUP set the event, and take effect only when the block ends."""
    interrupted, caught = threading.Event(), []

    def note(number: int, _: object) -> None:
        caught.append(number)
        interrupted.set()

    in_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if in_main else ()
    # A handler that Python did not install, as rclpy's, cannot be put back.
    usual = {
        n: signal.signal(n, note)
        for n in numbers
        if signal.getsignal(n) not in (None, signal.SIG_IGN)
    }
    try:
        yield interrupted
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
