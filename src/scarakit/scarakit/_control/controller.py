"""The controller: which requests it takes, and what it commands in each cycle.

A request (`follow`, `jog`, `pause`, `stop`, ...) sends nothing to the drive. It changes the state
(`states.py`), and may set up a motion. All commands come from `Controller.step`, once a cycle:

1. Sensing (`_sense`, `sensing/`). Each joint's reading is compared with the command of its time.
   That gives the joint's error and the drive's latency. A reading that is missing, jumps, stalls or
   strays is a fault.
2. Verdict (`verdicts.py`). Has the arm arrived, left its reference, or met an obstacle?
3. Source (`_sources/playback.py`). A clock moves along the reference, and gives each joint's step
   for this cycle. This is the feedforward, and it keeps the limits by itself.
4. Tracker (`tracker.py`). The feedback J^-1 K e gives a correction to each step.
5. Safety filter (`safety.py`). Step plus correction is held within the joint's speed, acceleration
   and jerk, and must leave room to brake before the end of its range.
6. Output (`outputs.py`). The drive is sent the step as a velocity, or the steps' sum as a position.

Braking. A pause, a cancel, a stop and a fault all take the same way. In place of 3 and 4, the clock
is brought to rest as fast as the limits allow (`_sources/brake.py`), so the arm stays on its path.
A brake has no feedback, since a bad reading may be its cause. The motion gets its outcome only once
the commands are at rest. Only when the clock jumps, the loop stalls, the drive is lost or the
controller is halted do the commands stop at once, without a brake.

Jogging. A jog has no plan: `_sources/jog.py` makes its reference point by point from the wanted
velocity, and that is played, filtered and braked like any other, without feedback. The request must
be repeated within `jog_timeout`, like a dead man's switch, or the jog slows to rest.
"""

from __future__ import annotations

import math
from functools import partial
from operator import mul, sub
from typing import Any

from scarakit._arm.arm import Arm, HasArm, checked_arm
from scarakit._arm.scene import Scene
from scarakit._arm.wiring import TOOL
from scarakit._control.courses import Course, JogCourse, MoveCourse
from scarakit._control.cycles import Cycles
from scarakit._control.drive import DriveState
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._control.outputs import Output, VelocityOutput
from scarakit._control.safety import SafetyFilter
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.sensing.takeover import Takeover
from scarakit._control.sensing.watch import Finding
from scarakit._control.settings import Settings, settings_from
from scarakit._control.signals import Signals
from scarakit._control.stages import Stage
from scarakit._control.states import AT_REST, LABELS, REFUSALS, TRANSITIONS, Event, State
from scarakit._control.streaming import Stream
from scarakit._control.verdicts import DRIVEN, judge_jog, judge_move
from scarakit._errors import InputError
from scarakit._geometry import Vector
from scarakit._limits.limits import limits_of
from scarakit._limits.stepping import feedback_limits
from scarakit._limits.validity import NOISE, Validity
from scarakit._motion.checks import checked_number
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.jog import JogSource, get_ready_to_jog
from scarakit._sources.jog_speed import JogCaps, jog_request
from scarakit._sources.plans import check_plan
from scarakit._sources.reference import START_TOLERANCE, Reference
from scarakit._sources.track import Track

_JOG_PAUSE = 1.0  # s of silence after which a stream of jogs that was cut off may start again
_LATEST = 1e12  # s; bounds the time on any clock, far beyond Unix time, to refuse nonsense
_OUTPUTS = {"position": Output, "velocity": VelocityOutput, "trajectory": Stream}
_DISPLACED = "the arm is not where it was held; no positions are sent until its next motion"


class Controller:
    """A resolved-rate controller, to be stepped from any loop. `Robot` and the nodes run this one.

    It never reads a clock or waits. Call `step` once in each cycle with the newest reading, and
    send the drive what it returns. The joints follow the law::

        W = J^-1 (V + K e)

    where W is their rates, J the Jacobian, V the reference's velocity at the tool, e the tool's
    error and K the `gain`. A safety filter then keeps each command within the joints' limits.

    A request that is refused raises a `ScarakitError`, and changes nothing, except that a
    refused `jog` lets go of the one before it.

    Args:
        arm: The arm to control.
        interface: Whether commands are "velocity" (rad/s or m/s) or "position" (rad or m).
        **settings: The settings of docs/drives.md, such as `rate` (Hz) and `gain` (1/s).

    Attributes:
        settings: The settings in use. `speed_scale`, `max_jog_speed` and `max_jog_turn_speed` may
            be changed at any time.
        at_rest: Whether no motion is under way, not even a paused one.

    Raises:
        InputError: If the interface or a setting is unknown, or a value is out of range.

    Example:
        >>> arm = scarakit.Scara.load()
        >>> controller, drive = scarakit.Controller(arm, rate=250), scarakit.MockDrive(arm)
        >>> now = 0.0
        >>> command = controller.step(drive.read(now), now)  # a request needs a reading
        >>> moves = [scarakit.Line([0.3, 0.0, 0.15], speed=0.25)]
        >>> plan = scarakit.plan(arm, moves, start=controller.start(), reserve=0.06)
        >>> motion = controller.follow(plan)
        >>> while motion.outcome is None:
        ...     now += 1 / 250
        ...     drive.write(controller.step(drive.read(now), now), now)
        >>> motion.outcome.message, controller.state
        ('arrived', 'holding')
    """

    def __init__(self, arm: Arm | HasArm, interface: str = "velocity", **settings: Any):
        self._given = arm = checked_arm(arm)
        if arm._wiring.outputs[TOOL].on_stop is None:
            settings.setdefault("tool_on_stop", "hold")
        self._load, self.settings = arm._setup.load, settings_from(interface, settings)
        _ = limits_of(arm).safe  # works out the arm's dynamics now, and not in a cycle
        get_ready_to_jog(arm)
        self._signals = Signals(arm._wiring, self.settings.tool_on_stop)
        self.at_rest = True  # whether no motion is under way, not even a paused one
        self._state = State.WAITING
        self._sensor = Sensor(arm, self.settings)
        self._takeover = Takeover(arm, self.settings, self._sensor)
        self._cycles = Cycles(self.settings)
        self._output = _OUTPUTS[interface](self.settings, self._sensor)
        self._hindrance = ""  # outside the controller, which keeps it from starting a motion
        self._silent = False
        self._motion: Motion | None = None  # the running one, or the last
        self._problem, self._pauses = "", 0
        self._jog_heard = self._jog_cut_off = self._stopped_at = -math.inf

    @property
    def arm(self) -> Arm:
        """The arm, with the tool and the payload that its moves have left it with."""
        return self._given._carrying(self._load)

    @property
    def state(self) -> str:
        """The state, one of waiting, holding, moving, paused, jogging, braking and stopped."""
        return LABELS[self._state]

    @property
    def message(self) -> str:
        """The reason why the arm is not doing what was last asked of it; empty if it is."""
        course = self._motion and self._motion._course
        if self._state is State.JOGGING and isinstance(course, JogCourse):
            return course.source.message
        if self._hindrance and self.at_rest:
            return self._hindrance
        if self._problem or not self.at_rest or not self._sensor.positions:
            return self._problem
        return self._takeover.doubt if self._sensor.fresh else self._sensor.silence

    @property
    def tool(self) -> bool:
        """Whether the tool output is on."""
        return bool(self._signals.outputs.get(TOOL))

    @property
    def outputs(self) -> dict[str, bool | float]:
        """Each output's value, by name. One that holds on a stop is left out until it is set."""
        kinds, values = self._signals.wiring.outputs, self._signals.outputs
        return {
            name: value if kinds[name].analog else bool(value) for name, value in values.items()
        }

    @property
    def latency(self) -> float:
        """The time in seconds by which the arm has been found to follow its commands late."""
        return self._sensor.latency.seconds

    def step(self, reading: DriveState | None, now: float) -> list[float] | None:
        """Run one control cycle, and return the command for the drive.

        A reading that is malformed counts as none. Without one for `state_timeout`, the arm brakes.

        Args:
            reading: The newest reading of the encoders, or None if there is no new one.
            now: The time in seconds, on the clock of the readings' stamps. Take it after the
                reading, as a later stamp is thought to be from another clock.

        Returns:
            A velocity (rad/s or m/s) or a position (rad or m) for each joint, or None where nothing
                is to be sent.

        Raises:
            InputError: If `now` is not a finite number, or not a plausible time.
        """
        if type(now) is not float or now - now:  # the quick test for a plain, finite number
            now = checked_number(now, "the time", -_LATEST, _LATEST)
        cycles, output, rested = self._cycles, self._output, self.at_rest
        # `count` is 1, unless the drive moves on by itself and this call is early or late.
        count = cycles.tick(now, runs_on=not self.at_rest and output.runs_on)
        if cycles.jump:
            self._interrupt()
        if cycles.late:
            self._sensor.excuse(cycles.late)
        if count > 1:
            output.before_reading(count, cycles.time)
        self._sense(reading, now)
        if self.at_rest:
            silent = self._silent and rested  # a drive that was moving must still be told to stop
            return None if silent else output.command(holding=self._state is State.HOLDING)
        if count:
            output.advance(self._cycle, count, cycles.time)
        return output.command(holding=True)

    def start(self) -> list[float]:
        """Return the joint values (rad or m) from which to plan the next move.

        Raises:
            RequestFailed: If a move would be refused now, as by `follow`.
        """
        self._check(Event.MOVE)
        measured, tolerance = self._sensor.positions, self.settings.goal_tolerance
        if self._motion:
            last = self._motion._course.playback.point.position
            if self._distance(last, measured) <= min(tolerance, START_TOLERANCE):
                return last.copy()  # so that noise and sag do not add up over relative moves
        stands = self._takeover.proposal(self._output.safety.position)[1]
        valid = Validity(self.arm, stands).allows_line(measured, measured)
        return measured.copy() if valid else stands

    def follow(self, trajectory: Trajectory) -> Motion:
        """Begin a planned move, which must start where the arm stands.

        Args:
            trajectory: What `plan` returns, planned from `start()`.

        Returns:
            The motion, whose `outcome` is set by the `step` in which it ends.

        Raises:
            RequestFailed: If the arm is busy or stopped, its readings are missing or in doubt, or
                the plan starts more than 2 mm from it.
            InputError: If it is no trajectory, is for an arm of another shape, or comes from a
                program that reads inputs.
            Unreachable: If it was planned for other limits or obstacles, and violates these.
        """
        if not isinstance(trajectory, Trajectory):
            raise InputError(f"follow takes what `plan` returns, got {trajectory!r:.60}")
        self._check(Event.MOVE)
        check_plan(self.arm, trajectory)
        return self._begin(Track.of(trajectory).reference(self.arm))

    def jog(self, velocity: Vector, frame: str = "base") -> None:
        """Move at a velocity for `jog_timeout` seconds; repeat the call to go on.

        The arm slows by itself before a joint's limit, the box, an obstacle or the edge of its
        reach, and `message` then says which.

        Args:
            velocity: (x, y, z) in m/s, then optionally a yaw rate or all three turning rates in
                rad/s. Zeros let go of the jog, which slows to rest.
            frame: The axes of the velocity: "base", "tool", or a frame or tool of the cell. With
                "joints", the velocity is each joint's rate in rad/s or m/s.

        Raises:
            InputError: If the velocity is malformed or the frame unknown. The running jog is then
                let go.
            RequestFailed: If the arm is busy, stopped or not ready. Also after a jog was cut off by
                a pause, a cancel or a fault, until zeros are sent or a second passes without a jog.
        """
        course, now = self._motion and self._motion._course, self._cycles.now
        source = course.source if isinstance(course, JogCourse) else None
        self._let_go()  # a malformed jog ends the one before
        request = jog_request(self.arm, velocity, frame)
        if request is None:
            self._jog_cut_off = -math.inf
            return
        if self._state not in (State.STOPPING, State.STOPPED) and (
            0 <= now - self._jog_cut_off < _JOG_PAUSE
        ):
            self._jog_cut_off = now
            assert self._motion and self._motion._ending
            code, cause = self._motion._ending
            raise RequestFailed(code, f"{cause}; let go of the jog before another")
        if source is None or self._state is not State.JOGGING:
            self._check(Event.JOG)
            starts, stands = self._takeover.proposal(self._output.safety.position)
            source = JogSource(self.arm, stands, partial(_jog_caps, self.settings))
            glide = starts if starts != stands else None
            course = JogCourse(self.arm, self.settings, self._sensor, source, glide)
            self._take_over(Event.JOG, course, starts, stands)
        source.request, self._jog_heard = request, now

    def pause(self) -> None:
        """Brake along the running move's path, and wait there for `resume`. A jog is ended.

        Raises:
            RequestFailed: If no move or jog is running.
        """
        self._pauses += 1
        if self._state is State.JOGGING:
            self._end(Event.PAUSE, Outcome(Code.CANCELED, "the jog was ended by a pause"))
        elif not self._fire(Event.PAUSE):
            raise RequestFailed(Code.NOT_READY, "no move is running")

    def resume(self) -> None:
        """Go on with a paused move.

        Raises:
            RequestFailed: If no move is running or paused.
        """
        if not self._fire(Event.RESUME):
            raise RequestFailed(Code.NOT_READY, "no move is running")

    def cancel(self, message: str = "canceled") -> None:
        """Brake along the path, and end the running move or jog with `Code.CANCELED`.

        Args:
            message: The cause, for the motion's outcome.
        """
        self._end(Event.CANCEL, Outcome(Code.CANCELED, message))

    def stop(self, message: str = "stopped") -> None:
        """Brake along the path, end with `Code.STOPPED`, and refuse all motion until `reset`.

        Args:
            message: The cause, for the motion's outcome.
        """
        self._stopped_at = self._cycles.now
        self._end(Event.STOP, Outcome(Code.STOPPED, message))

    def reset(self) -> None:
        """Allow motion again, once the arm stands after a stop.

        Raises:
            RequestFailed: If the arm is still braking from the stop.
        """
        if self._state is State.STOPPING:
            raise RequestFailed(Code.BUSY, "the arm is still braking")
        self._fire(Event.RESET)
        if self.at_rest:
            self._takeover.reset()
            self._problem = ""

    def trust_readings(self) -> None:
        """Vouch for readings that have jumped: the next request starts from them.

        Raises:
            RequestFailed: If a motion is under way.
        """
        if not self.at_rest:
            raise RequestFailed(Code.BUSY, "the arm is moving")
        self._takeover.trust()

    # What follows, up to `_sense`, is also used by the nodes and by `Robot`.

    def _check(self, request: Event) -> None:
        """Raise RequestFailed unless this request may start a motion now."""
        if self._state in REFUSALS and request not in TRANSITIONS[self._state]:
            raise RequestFailed(*REFUSALS[self._state])
        if self._hindrance:
            raise RequestFailed(Code.NOT_READY, self._hindrance)
        self._takeover.check()
        if self._runs_out:
            raise RequestFailed(Code.BUSY, "the arm is still braking")

    def _begin(self, reference: Reference, *, lead_in: bool = False) -> Motion:
        """Begin a move along a reference that is known to keep the limits.

        It must start at the arm, unless the commands are to go to its start first.
        """
        self._check(Event.MOVE)
        starts, stands = self._takeover.proposal(self._output.safety.position)
        if not lead_in:
            self._check_start(reference, stands)
        if lead_in or isinstance(self._output, Stream):  # where no feedback would close the gap
            stands = reference.start
        glide = starts if starts != stands else None
        course = MoveCourse(self.arm, self.settings, self._sensor, reference, starts, glide)
        return self._take_over(Event.MOVE, course, starts, stands)

    def _begin_stage(self, reference: Reference, stage: Stage, after: Motion | None) -> Motion:
        """Begin a job's first stage, or the one `after` a stage that has been passed."""
        if after is None:
            motion = self._begin(reference)
        elif after._ending:
            raise RequestFailed(*after._ending)
        else:
            safety = self._output.safety
            self._check_start(reference, after._course.playback.point.position)
            course = MoveCourse(
                self.arm, self.settings, self._sensor, reference, safety.position, None
            )
            self._output.begin(safety, course.playback)
            motion = self._motion = Motion(course)
        motion._stage = stage
        return motion

    def _check_start(self, reference: Reference, stands: list[float]) -> None:
        """Raise RequestFailed if the reference starts away from both `stands` and the reading."""
        gap = min(self._distance(reference.start, q) for q in (stands, self._sensor.positions))
        if gap > START_TOLERANCE:
            message = f"the move starts up to {gap * 1e3:.1f} mm from where the arm stands"
            raise RequestFailed(Code.NOT_READY, message)

    def _fault(self, code: Code, message: str) -> None:
        """Brake and end the running motion, for a cause that was found outside."""
        self._end(Event.FAULT, Outcome(code, message))

    def _take_scene(self, scene: Scene) -> None:
        """Keep clear of these obstacles from now on. A move that they block brakes."""
        self._given = self._given._in(scene)
        if (motion := self._running) and isinstance(motion._course, JogCourse):
            motion._course.take_obstacles(self.arm)

    def _keep_jogging(self) -> None:
        """Restart the jog's timeout, as if the last jog had come again."""
        self._jog_heard = self._cycles.now

    def _let_go(self) -> None:
        """Withdraw the jog's request, so that its source slows to rest."""
        if self._motion and isinstance(course := self._motion._course, JogCourse):
            course.source.request = None

    def _hinder(self, hindrance: str, *, silent: bool = True) -> None:
        """Name what keeps motions from starting, or nothing. If `silent`, rest sends nothing."""
        self._hindrance, self._silent = hindrance, silent and bool(hindrance)

    def _lose_drive(self, message: str) -> None:
        """End the motion at once: the drive takes no commands, so it is not where they say."""
        if (
            (motion := self._running)
            and motion._ending
            and motion._ending.code == Code.FOLLOWING_ERROR
        ):
            motion._ending = None  # that was only its first sign
        self._fault(Code.LOST, message)
        self._stand()
        self._fire(Event.FAULT)
        self._takeover.forget()

    def _halt(self) -> list[float] | None:
        """Return the command that stops the arm at once, when there is no time left to brake."""
        commanding = not self.at_rest
        self._stand()
        return None if self._silent and not commanding else self._output.command(holding=commanding)

    @property
    def _running(self) -> Motion | None:
        return None if self.at_rest else self._motion

    @property
    def _runs_out(self) -> bool:
        """Whether a trajectory controller may still be on a segment that it was left with."""
        output = self._output
        streams = isinstance(output, Stream) and self._cycles.now < output.ends_at
        return streams and not self._takeover.commanded

    def _sense(self, reading: DriveState | None, now: float) -> None:
        """Give the sensor this cycle's reading, and turn what it finds into events."""
        sensor, state = self._sensor, self._state
        was_fresh = sensor.fresh
        sensor.update(reading, now, learn=state in DRIVEN)
        if not sensor.fresh:
            if was_fresh or state is State.HOLDING:
                resting, problem = state in AT_REST, self._problem
                self._fault(Code.LOST, sensor.silence)
                self._problem = problem if resting else self._problem
            self._fire(Event.UNREADY)
        elif self._hindrance or (self.at_rest and self._runs_out):
            if state is State.HOLDING and self._silent:
                self._fire(Event.FAULT)
            self._fire(Event.UNREADY)
        elif self.at_rest:
            self._fire(Event.READY)
        if not sensor.findings:
            return
        self._takeover.note(moving=state not in AT_REST)
        if state is State.HOLDING:
            self._fire(Event.FAULT)
            if Finding.STALL in sensor.findings.values():
                self._problem = sensor.fault().message
            elif self.settings.command_interface == "position" and not self._takeover.doubt:
                self._problem = _DISPLACED
        elif state not in AT_REST and Event.FAULT in TRANSITIONS[state]:
            self._fault(*sensor.fault())
            sensor.latency.restore()

    def _cycle(self) -> None:
        """Work out one cycle of the running motion: verdict, source, tracker and safety filter.

        `motion._ending` is set as soon as the end is decided. From then on each cycle brakes, and
        when the commands are at rest it becomes the outcome. A pause brakes with no ending.
        """
        motion, output, now = self._running, self._output, self._cycles.now
        if motion is None:  # it has ended in a cycle that was caught up
            return
        course = motion._course
        verdict = None
        if isinstance(course, MoveCourse) and motion._ending is None:
            verdict = judge_move(
                motion, course, self._state, self._given, output, self._signals, now
            )
            self._load = course.load
        elif isinstance(course, JogCourse) and self._state is State.JOGGING:
            lapsed = now - self._jog_heard > self.settings.jog_timeout
            verdict = judge_jog(course, output, lapsed=lapsed)
        if verdict and verdict.code != Code.OK:
            self._fault(*verdict)
        elif verdict:
            motion._ending = verdict
        if motion._ending is None and self._state in DRIVEN:
            # The course gives (steps, corrections), which the output takes through the filter.
            output.take(*course.step(output.safety.position))
            return
        output.take(*course.brake())
        if course.playback.point.still and output.standing:
            motion.outcome = motion._ending
            done = motion.outcome is not None and motion.outcome.code == Code.OK
            self._takeover.note_rest(arrived=done and isinstance(course, MoveCourse))
            if not (done and self._fire(Event.DONE)):
                self._fire(Event.STANDS)

    def _take_over(
        self, request: Event, course: Course, starts: list[float], stands: list[float]
    ) -> Motion:
        """Start a motion, with a new safety filter at rest at `starts`.

        `starts` is where the commands begin, and `stands` where the arm is taken to be. Where they
        differ, the course first leads from the one to the other, so that way must be valid.
        """
        far = self._distance(starts, stands) > NOISE
        if far and not Validity(self.arm, starts).allows_line(starts, stands):
            raise RequestFailed(
                Code.NOT_READY,
                "the motion starts away from the last command, and the way there passes a limit; "
                "if the arm really stands where it reads, call trust_readings",
            )
        lower, upper = (list(map(float, ends)) for ends in (self.arm.lower, self.arm.upper))
        feedback = feedback_limits(course.limits, 1 / self.settings.rate)
        self._takeover.commit()
        self._sensor.latency.save()
        safety = SafetyFilter(course.playback.limits, lower, upper, starts, feedback)
        self._output.begin(safety, course.playback)
        self._motion, self._problem, self._jog_cut_off = Motion(course), "", -math.inf
        self._fire(Event.READY)  # what it was waiting for may have come since the last cycle
        started = self._fire(request)
        assert started, f"{self._state} let a {request} pass its check"
        return self._motion

    def _end(self, event: Event, outcome: Outcome) -> None:
        """Begin to brake for a stop, cancel or fault. A motion ends with its first such cause."""
        motion, jogging = self._running, self._state is State.JOGGING
        self._fire(event)
        if motion and (motion._ending is None or motion._ending.code == Code.OK):
            motion._ending, self._problem = outcome, outcome.message
        elif motion is None and event is not Event.CANCEL:
            self._problem = outcome.message
        if jogging and event is not Event.STOP:
            self._jog_cut_off = self._cycles.now
        self._signals.stop()

    def _interrupt(self) -> None:
        """Halt after a jump of the clock or a stall of the loop.

        The commands are out of date, and to brake from them could move a drive that stands.
        """
        if not self.at_rest:
            message = f"the clock jumped, or the controller stalled, by {self._cycles.jump:.3g} s"
            self._fault(Code.LOST, message)
            self._stand()
        self._sensor.restart()

    def _stand(self) -> None:
        """End the running motion at once, without a brake."""
        if motion := self._running:
            self._fault(Code.LOST, "the controller was halted")
            motion.outcome = motion._ending
            self._output.halt()
            if isinstance(self._output, Stream):  # the hardware goes on to the end of its segment
                self._takeover.forget()
            self._fire(Event.STANDS)

    def _fire(self, event: Event) -> bool:
        """Apply an event, and return whether the state has it. Only this changes the state."""
        after = TRANSITIONS[self._state].get(event)
        self._state = after or self._state
        self.at_rest = self._state in AT_REST
        return after is not None

    def _distance(self, a: list[float], b: list[float]) -> float:
        """A bound on the tool's distance between two sets of joint values."""
        return float(sum(map(abs, map(mul, map(sub, a, b), self._given._error_levers))))


def _jog_caps(settings: Settings) -> JogCaps:
    return JogCaps(settings.max_jog_speed, settings.max_jog_turn_speed, settings.speed_scale)
