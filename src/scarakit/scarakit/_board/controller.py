"""What stands in for our controller where a board makes the motion: its states and its requests.

It does one thing at a time, its *activity*, which is a generator that is driven once in each cycle.
"""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._arm.scene import Scene
from scarakit._arm.wiring import TOOL
from scarakit._board.board import Board
from scarakit._board.dialogue import Dialogue, Exchange
from scarakit._board.homing import check_declared, home_by_switches
from scarakit._board.jog import BoardJog
from scarakit._board.lines import Pins
from scarakit._board.motion import BoardMotion
from scarakit._board.motors import Motors
from scarakit._board.settings import disagreements, pulse_notes
from scarakit._board.wire import CANCEL_JOG, HOLD, Fault, Trouble, Wire
from scarakit._control.outcome import Code, Outcome, RequestFailed, code_of
from scarakit._control.settings import settings_from
from scarakit._control.signals import Signals
from scarakit._control.stages import ARRIVED
from scarakit._errors import InputError, ScarakitError
from scarakit._geometry import Array, Vector
from scarakit._limits.validity import get_ready
from scarakit._sources.jog_speed import jog_request
from scarakit._sources.reference import START_TOLERANCE
from scarakit._sources.track import SPACING, Track

NOT_HOMED = "the arm is not homed, and moves only by slow joint jogs until it is"
_RECONNECT = 1.0  # s between two tries to open a port that has been lost
_JOG_PAUSE = 1.0  # s of silence after which a stream of jogs that was cut off may start again
_BUSY = {
    "moving": "a move is running, and goes on",
    "jogging": "the arm is being jogged",
    "braking": "the arm is still braking",
    "homing": "the arm is homing",
}


class BoardController:
    """The counterpart of `Controller` for a board, with the same requests.

    The constructor connects to the board, or raises.
    """

    def __init__(self, arm: Arm | HasArm, board: Board, **settings: Any):
        self.arm = arm = checked_arm(arm)  # with the load that its moves have left it with
        if arm._wiring.outputs[TOOL].on_stop is None:
            settings.setdefault("tool_on_stop", "hold")
        self.settings = settings_from("position", settings | {"command_interface": "position"})
        self.signals = Signals(arm._wiring, self.settings.tool_on_stop)
        self._board, self._motors = board, Motors(arm)
        self.pins = Pins(arm, self._motors)
        get_ready(arm)
        self.homed, self.stopped, self._pauses = False, False, 0
        self.running: BoardMotion | BoardJog | None = None
        self.now, self._problem, self._misfit = time.monotonic(), "", ""
        self._doing = "holding"  # or a key of _BUSY, or waiting for a connection
        self._activity: Exchange[None] | None = None
        self._ending: Outcome | None = None  # of what is running, until the board stands
        self._commanded: Array | None = None  # the joints, finer than the board's steps
        self._tried_at = self._cut_off_at = -math.inf
        self._dialogue = dialogue = self._open()
        self._connected = True
        try:
            dialogue.finish(dialogue.connect())
        except BaseException:
            dialogue.wire.close()
            raise
        self._judge_settings()

    @property
    def tool(self) -> bool:
        """Whether the tool output is on."""
        return bool(self.signals.outputs.get(TOOL))

    @property
    def state(self) -> str:
        """The state as a word: one of `Controller`'s, or "unhomed" or "homing"."""
        if self._doing == "moving" and isinstance(self.running, BoardMotion):
            return "paused" if self.running.pause.stands else "moving"
        if self._doing != "holding":
            return self._doing
        return "stopped" if self.stopped else "holding" if self.homed else "unhomed"

    @property
    def at_rest(self) -> bool:
        """Whether no motion is under way, not even a paused one."""
        return self._doing not in _BUSY

    @property
    def settled(self) -> bool:
        """Whether the board has all that it was to be told."""
        return self._activity is None

    @property
    def message(self) -> str:
        """The reason why the arm is not doing what was last asked of it; empty if it is."""
        if self._doing == "jogging" and isinstance(self.running, BoardJog):
            return self.running.message
        return self._problem or self._misfit or NOT_HOMED * (self.state == "unhomed")

    @property
    def joints(self) -> list[float]:
        """The joint values, by the board's latest count of steps; empty while not homed."""
        dialogue, q = self._dialogue, self._commanded
        if not self.homed:
            return []
        if dialogue.position is not None and (
            q is None or not dialogue.is_at(self._motors.matrix @ q)
        ):
            q = self._commanded = self._motors.joints(dialogue.position)
        return [] if q is None else q.tolist()

    @property
    def reports(self) -> int:
        """The number of status reports that have come over this connection."""
        return self._dialogue.wire.reports

    def step(self, now: float) -> None:
        """Run one cycle: read from the board, deal with any fault, and move the activity on."""
        self.now, wire = now, self._dialogue.wire
        if not self._connected:
            self._reconnect()
            return
        if fault := wire.poll(now) or self._locked():
            self._take(fault)
        if self._motors.board.probe and wire.status and self._connected:
            self.signals.hear(self._motors.board.probe, "P" in wire.status.pins)
        if self._doing == "braking" and isinstance(self.running, BoardMotion) and self.homed:
            self.running.stream.follow()
        if self._activity is None and self._connected and self._outputs_differ():
            self._activity = self._switch_outputs()
        self._drive()

    def start(self) -> list[float]:
        """Return the joint values from which to plan the next move. Raises if none may start."""
        self._check()
        if not self.homed:
            raise RequestFailed(Code.NOT_READY, "; ".join(filter(None, [NOT_HOMED, self._problem])))
        return self.joints

    def begin(self, track: Track) -> BoardMotion:
        """Begin a motion whose first stage is this track. Raises unless it starts at the arm."""
        gap = float(np.abs(np.subtract(track.start, self.start())) @ self.arm._error_levers)
        if gap > START_TOLERANCE:
            message = f"the move starts up to {gap * 1e3:.1f} mm from where the arm stands"
            raise RequestFailed(Code.NOT_READY, message)
        motion = BoardMotion(
            self.arm, self._dialogue, self.pins, self.signals, self.settings, track
        )
        self._take_up("moving", self._move(motion), motion)
        return motion

    def homed_pose(self, at: Vector | None) -> Array:
        """Return the joint values that `home` would leave the arm at. Raises as that would."""
        self._check()
        if at is None:
            return self._motors.joints(home_by_switches(self._motors, self._dialogue.settings))
        return check_declared(self.arm, at)

    def home(self, at: Vector | None) -> None:
        """Begin to home by the switches, or to take these joint values for the arm's."""
        positions = self._motors.matrix @ self.homed_pose(at)
        self.homed = False
        self._take_up("homing", self._home(positions, seek=at is None), None)

    def jog(self, velocity: Vector, frame: str = "base") -> None:
        """Move at this velocity for `jog_timeout`; repeat the call to go on. Zeros let go."""
        jog = self.running if self._doing == "jogging" else None
        if isinstance(jog, BoardJog):
            jog.request = None  # a malformed jog ends the one before
        if (request := jog_request(self.arm, velocity, frame)) is None:
            self._cut_off_at = -math.inf
            return
        if not self.stopped and self.now - self._cut_off_at < _JOG_PAUSE:
            self._cut_off_at = self.now
            raise RequestFailed(Code.CANCELED, f"{self._problem}; let go of the jog before another")
        if not self.homed and request.frame != "joints":
            self.start()
        if not isinstance(jog, BoardJog):
            self._check()
            q = np.array(self.joints) if self.homed else None
            jog = BoardJog(self.arm, self._dialogue, self.settings, q)
            self._take_up("jogging", self._jog(jog), jog)
        jog.request, jog.heard = request, time.monotonic()

    def pause(self) -> None:
        """Pause a move by the board's feed hold, which brakes along the path; or end a jog."""
        self._pauses += 1
        if self._doing == "jogging":
            self.cancel("the jog was ended by a pause")
        else:
            self._moving().pause.ask(paused=True)

    def resume(self) -> None:
        """Go on with a paused move."""
        self._moving().pause.ask(paused=False)

    def cancel(self, message: str = "canceled") -> None:
        """Brake, and end the running move, jog or homing."""
        self._end(Outcome(Code.CANCELED, message))

    def stop(self, message: str = "stopped") -> None:
        """Brake as `cancel` does, and refuse all motion until `reset`."""
        self._end(Outcome(Code.STOPPED, message))
        self.stopped, self._problem = True, self._problem or message

    def reset(self) -> None:
        """Allow motion again, once the arm stands after a stop."""
        if self.stopped and not self.at_rest:
            raise RequestFailed(Code.BUSY, _BUSY["braking"])
        if self.at_rest:
            self.stopped, self._problem = False, "" if self._connected else self._problem

    def trust_readings(self) -> None:
        """Do nothing, as a board has no encoders to doubt."""

    def close(self) -> None:
        """Let go of the port. A board that still moves is held."""
        if not self.at_rest:
            self._dialogue.wire.press(HOLD)
        self._dialogue.wire.close()

    def _take_scene(self, scene: Scene) -> None:
        """Keep clear of these obstacles from now on. A move that they block brakes."""
        self.arm = self.arm._in(scene)
        if self.running:
            self.running.take_obstacles(self.arm)

    def _check(self) -> None:
        """Raise RequestFailed unless a motion may start now."""
        if self.stopped:
            raise RequestFailed(Code.STOPPED, "the arm is stopped until it is reset")
        if self._doing in _BUSY:
            raise RequestFailed(Code.BUSY, _BUSY[self._doing])
        if self._doing == "waiting" or self._misfit:
            raise RequestFailed(Code.NOT_READY, self._misfit or self._problem)

    def _moving(self) -> BoardMotion:
        if self._doing != "moving" or not isinstance(self.running, BoardMotion):
            raise RequestFailed(Code.NOT_READY, "no move is running")
        return self.running

    def _take_up(
        self, doing: str, activity: Exchange[None], running: BoardMotion | BoardJog | None
    ) -> None:
        """Make this the activity. It starts once the last has ended and the outputs are set."""

        def in_turn(before: Exchange[None] | None) -> Exchange[None]:
            yield from before or ()
            yield from self._switch_outputs()
            yield from activity

        self._doing, self._activity, self.running = doing, in_turn(self._activity), running
        self._problem = ""

    def _drive(self) -> None:
        """Run the activity up to its next wait, and deal with its end or its error."""
        try:
            if self._activity:
                next(self._activity)
        except StopIteration:
            self._finish("holding")
        except ScarakitError as error:
            if self._doing in ("moving", "jogging"):
                self._end(Outcome(code_of(error), str(error)))
            else:
                self._take(Fault(Trouble.SILENCE, str(error)))

    def _finish(self, doing: str) -> None:
        if isinstance(motion := self.running, BoardMotion):
            self._keep_load(motion)
        if self.running:
            self.running.outcome = self._ending or ARRIVED
        self._doing, self._activity, self.running, self._ending = doing, None, None, None

    def _keep_load(self, motion: BoardMotion) -> None:
        """Give the arm the load that it has at the place which the motion has reached."""
        track, reached = motion.stream.track, motion.stream.reached
        spans = (span for span in track.spans if reached <= span.last * SPACING)
        plan, shift, _ = next(spans, track.spans[-1])
        phase = int(plan._load_times.searchsorted(reached - shift, side="right"))
        self.arm = self.arm._carrying(plan._arms[phase]._setup.load)

    def _move(self, motion: BoardMotion) -> Exchange[None]:
        yield from motion.run()
        self._commanded = motion.end

    def _jog(self, jog: BoardJog) -> Exchange[None]:
        yield from jog.run()
        self._commanded, self._problem = jog.q, jog.message

    def _home(self, positions: Array, *, seek: bool) -> Exchange[None]:
        if seek:
            yield from self._dialogue.seek_switches()
        yield from self._dialogue.declare(positions)
        self.homed, self._commanded = True, self._motors.joints(positions)

    def _outputs_differ(self) -> bool:
        wanted, pins = self.signals.outputs, self.pins
        return bool(pins.unsure) or any(
            wanted.get(n, told) != told for n, told in pins.values.items()
        )

    def _switch_outputs(self) -> Exchange[None]:
        """Send the lines that give the pins their wanted values, while the arm stands."""
        while self._outputs_differ():
            yield from self._dialogue.prepare()
            texts = self.pins.lines(self.pins.values | self.signals.outputs)
            for text in texts + self.pins.settling() * bool(texts):
                yield from self._dialogue.command(text, self._motors.board.switch_delay)

    def _end(self, outcome: Outcome) -> None:
        """Begin to brake, for a stop, a cancel or a refused line. The first cause is kept."""
        doing = self._doing
        if doing in ("moving", "jogging", "homing"):
            self._note(outcome)
            self._doing, self._activity = "braking", self._brake(doing)
            self._drive()
        elif doing != "braking":
            self.signals.stop()

    def _note(self, outcome: Outcome) -> None:
        if self._ending is None:
            self._ending, self._problem = outcome, outcome.message
        if self._doing == "jogging" and outcome.code != Code.STOPPED:
            self._cut_off_at = self.now

    def _brake(self, doing: str) -> Exchange[None]:
        dialogue, wire = self._dialogue, self._dialogue.wire
        if doing == "jogging":  # a jog can be dropped without a reset, which keeps the outputs
            wire.drop_backlog()
            wire.press(CANCEL_JOG)
            while not wire.quiet or (yield from dialogue.report()).state == "Jog":
                wire.press(CANCEL_JOG)
                yield
        else:
            yield from dialogue.reset() if doing == "homing" else dialogue.halt()
            self.pins.note_reset()
        self.signals.stop()
        yield from self._switch_outputs()

    def _locked(self) -> Fault | None:
        """Return a fault if the board's state shows an alarm whose message was lost."""
        status = self._dialogue.wire.status
        if self.homed and status and status.state in ("Alarm", "Sleep", "Check"):
            return Fault(Trouble.ALARM, f"the board has gone into its state {status.state}")
        return None

    def _take(self, fault: Fault) -> None:
        """Deal with a fault. Any but a refused line leaves the arm not homed."""
        dialogue, message = self._dialogue, fault.message
        if self._doing == "waiting" and fault.trouble in (Trouble.ALARM, Trouble.RESTART):
            return  # as it may be while it starts
        if fault.trouble is Trouble.REFUSAL and self._doing in (
            "moving",
            "jogging",
            "homing",
            "braking",
        ):
            place = isinstance(self.running, BoardMotion) and self.running.stream.place_of(
                fault.ticket
            )
            self._end(
                Outcome(Code.LOST, f"{place}: {message}; the arm stopped" if place else message)
            )
            return
        if fault.trouble is Trouble.REFUSAL and self._doing == "holding":  # an output's line
            self._problem, self._activity = message, None
            return
        lost = self.homed or isinstance(self.running, BoardMotion)
        if lost and self._ending and self._ending.code in (Code.CANCELED, Code.STOPPED):
            self._ending = None  # what has gone wrong matters more than who asked for the stop
        if fault.trouble is Trouble.SILENCE and not self.at_rest:
            message += " (the board runs its buffer on, and leaves its outputs as they are)"
        self._note(Outcome(Code.LOST, message))
        self.homed = False
        self.signals.stop()
        self.signals.outputs.update(dict.fromkeys(self.pins.values, 0.0))
        self.pins.note_reset()
        if fault.trouble is Trouble.ALARM:
            self._doing, self._activity = "braking", dialogue.recover()
        elif fault.trouble is Trouble.RESTART:
            self._doing, self._activity = "braking", self._read_again(dialogue.read_settings())
        else:
            self._problem = "; ".join(dict.fromkeys([self._problem, message]))
            self.close()
            self._connected, self._tried_at = False, self.now
            self.signals.inputs.clear()
            self._finish("waiting")

    def _open(self) -> Dialogue:
        return Dialogue(Wire(self._board.port, self._motors.board.baud), self._motors)

    def _reconnect(self) -> None:
        if self.now - self._tried_at < _RECONNECT:
            return
        self._tried_at = self.now
        try:
            self._dialogue = self._open()
        except InputError:
            return
        self._connected, self._activity = True, self._read_again(self._dialogue.connect())

    def _read_again(self, reading: Exchange[None]) -> Exchange[None]:
        yield from reading
        self._judge_settings()

    def _judge_settings(self) -> None:
        """Compare the board's settings with the cell. A fatal disagreement bars all motion."""
        found = disagreements(self._motors, self._dialogue.settings)
        self._board.notes = (*map(str, found), *pulse_notes(self._motors, self._dialogue.steps))
        fatal = [str(each) for each in found if each.fatal]
        self._misfit = "; ".join([*fatal, "'scarakit board --write' mends that"] if fatal else [])
