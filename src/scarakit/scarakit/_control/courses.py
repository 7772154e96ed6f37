"""Courses: how a move or a jog runs, with its source and its feedback joined for each cycle.

In each cycle the controller calls a course's `step` to go forward, or its `brake`. Both return
(steps, corrections), each in rad or m per cycle for every joint: the feedforward from the
reference, and the feedback from the tracker. The safety filter adds the two.

A course may begin with a lead-in, a gentle way from where the commands stand to where the reference
starts. The reference's time is negative during it, and there is no feedback.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import deque
from operator import add, attrgetter, mul, neg, sub

from scarakit._arm.arm import Arm
from scarakit._control.arrival import Arrival
from scarakit._control.outcome import Code, Outcome
from scarakit._control.sensing.sensor import Sensor
from scarakit._control.settings import Settings
from scarakit._control.tracker import Leeway, Tracker, clipped, tool_distance, within
from scarakit._limits.validity import Validity
from scarakit._motion.cues import Switch
from scarakit._sources.brake import Point
from scarakit._sources.forecast import Forecast
from scarakit._sources.jog import JogSource
from scarakit._sources.jog_speed import JogCaps, JogRequest
from scarakit._sources.lead_in import lead_in
from scarakit._sources.plans import braking_time
from scarakit._sources.playback import Playback
from scarakit._sources.reference import Reference
from scarakit._sources.rounding import Rounded

_FORECAST = 0.35  # s, the most that a segment of `streaming.py` holds before its brake
# s before the reference ends, from which the gain is raised. The reference is all but at rest by
# then.
_SETTLING_TIME = 0.03
_ERROR, _RESIDUAL = attrgetter("error"), attrgetter("residual")


class Course(ABC):
    """One motion's reference, and the clock that plays it."""

    def __init__(
        self,
        arm: Arm,
        settings: Settings,
        sensor: Sensor,
        reference: Reference,
        lead_in_from: list[float] | None,
    ):
        """With `lead_in_from`, the commands first go from there to the reference's start."""
        self._arm, self._settings, self.sensor = arm, settings, sensor
        self.limits = reference.load_at(0.0)[1]
        self._rates = self.limits.safe
        if lead_in_from:
            way = lead_in(
                lead_in_from, reference.start, self._rates, arm._levers, reference.spacing
            )
            reference.lead_in(way)
        self._streams = settings.command_interface == "trajectory"
        self._lead = settings.trajectory_lead * self._streams
        kind = Forecast if self._streams else Playback
        self.playback = kind(arm, reference, 1 / settings.rate)
        self._tracker = Tracker(arm, settings, self._rates)
        self._nothing = [0.0] * len(reference.start)
        self.error = 0.0  # m, the following error

    @abstractmethod
    def step(self, commanded: list[float]) -> tuple[list[float], list[float]]:
        """Go one cycle forward from the last command, and return (steps, corrections)."""

    def brake(self) -> tuple[list[float], list[float]]:
        """Go one cycle along the shortest stop, with no corrections: no reading has a say in it."""
        return self.playback.step(0.0).velocity, self._nothing


class JogCourse(Course):
    """The course of a jog.

    It has no feedback: with no goal to reach, that would only press harder against a jam.
    """

    def __init__(
        self,
        arm: Arm,
        settings: Settings,
        sensor: Sensor,
        source: JogSource,
        lead_in_from: list[float] | None,
    ):
        super().__init__(arm, settings, sensor, source.reference, lead_in_from)
        self.source = source
        self._asked: tuple[JogRequest | None, JogCaps] | None = None

    def take_obstacles(self, arm: Arm) -> None:
        """Keep clear of this arm's obstacles from now on."""
        self.source.take_obstacles(arm)
        self._asked = None

    def step(self, commanded: list[float]) -> tuple[list[float], list[float]]:
        """Play one cycle of the jog. A forecast that was made for another request is dropped."""
        if isinstance(forecast := self.playback, Forecast):
            asked = self.source.request, self.source.caps()
            if asked != self._asked:
                self._asked = asked
                self.source.rewind(forecast.point.time)
                forecast.rewind()
        self.source.drift = list(map(sub, commanded, self.playback.point.position))
        return self.playback.step(1.0).velocity, self._nothing


class MoveCourse(Course):
    """The course of a plan or a trajectory, with feedback, switches of outputs, and an arrival."""

    def __init__(
        self,
        arm: Arm,
        settings: Settings,
        sensor: Sensor,
        reference: Reference,
        commanded: list[float],
        lead_in_from: list[float] | None,
    ):
        super().__init__(arm, settings, sensor, reference, lead_in_from)
        self.rounded: Rounded | None = None  # where it is anyone's trajectory, and no plan of ours
        self.starved = False  # a streamed reference is about to run out
        self.arrival: Arrival | None = None
        self._validity = None if arm.box is None else Validity(arm, commanded)
        self._braking_time, self.load = 0.0, arm._setup.load
        self._take_load(0.0)
        self._extent: list[list[float]] | None = None
        self._leeway: Leeway = [], []
        self._settling = False
        self.halting = False  # it is to stop on the path, and to arrive there
        self.reached: Point | None = None  # by the arm itself, which follows late
        self._on_the_way: deque[tuple[float, Point]] = deque()  # and when it gets to the others
        # Where the arm is going to be by its latest reading, and the tool's error from there.
        self._seen: list[float] = []
        self._error: list[float] = []
        self._recent_speed = 0.0
        self._fading = 1 - 1 / (1 + 2 * settings.max_lag * settings.rate)

    def _take_load(self, time: float) -> None:
        """Take on the tool and payload of this time, and the times that depend on their limits."""
        reference = self.playback.reference
        self.load, limits = reference.load_at(time)
        self._settling_time = _SETTLING_TIME if limits.carefree_share else 0.0  # no torque to spare
        self._braking_time = braking_time(limits.safe) + _FORECAST * self._streams

    def step(self, commanded: list[float]) -> tuple[list[float], list[float]]:
        """Play one cycle of the reference, and add the feedback.

        The move brakes instead if the reference is about to run out, or a probe has made contact.
        Bringing the commands back into their leeway comes before any other feedback, and the move
        does not leave its start until they are there.
        """
        playback, tracker = self.playback, self._tracker
        time, _, target, _, _ = playback.point
        reference = playback.reference
        if reference.changes_load and reference.load_at(time)[0] != self.load:
            self._take_load(time)
        self.starved = reference.starves(time + self._braking_time)
        if self.starved:
            return self.brake()
        rate = self._settings.speed_scale * (self.rounded.top_rate if self.rounded else 1.0)
        if self.halting and time >= 0:
            if not playback.point.still:
                return self.brake()
            rate = 0.0
        if time < 0 or self._streams:  # a trajectory controller has its feedback built in
            return playback.step(rate).velocity, self._nothing
        correction = None
        if self._validity:
            leeway = self._leeway_now(self._validity)
            correction = tracker.back_into(leeway, target, commanded)
            if not time and (correction or not reference.looks_ahead(time)):
                reference.move_to(time)
                return self._nothing, correction or self._nothing
        steps = playback.step(rate).velocity
        if correction:
            return steps, correction
        if not self._settings.gain:
            return steps, tracker.open_loop(target, steps, self.sensor.positions)
        settling = reference.end - time <= self._settling_time
        if settling or self._settling:
            self._settling = settling
            tracker.set_settling_gain(self.sensor.latency.bound if settling else None)
        predicted, error = self._predict(target, commanded), self._error
        if predicted != self._seen:
            error = self._arm._task_error(target, predicted)
        return steps, tracker.correction(target, predicted, error)

    def judge(self, commanded: list[float], now: float) -> Outcome | None:
        """Return the outcome if the measured arm has left the reference or has arrived, else None.

        It is called before each step. The error allowed is max_following_error + max_lag x speed,
        where the speed is the reference's recent peak, which fades over about 2 max_lag.
        """
        arm, settings, point = self._arm, self._settings, self.playback.point
        if point.time < 0:
            return None
        self._seen = list(map(add, commanded, map(_ERROR, self.sensor.joints)))
        self._error = arm._task_error(point.position, self._seen)
        self.error = error = tool_distance(self._error)
        speed = math.hypot(*map(mul, point.velocity, arm._error_levers)) * settings.rate
        earlier = self._recent_speed * self._fading
        self._recent_speed = speed if speed > earlier else earlier
        allowed = settings.max_following_error + settings.max_lag * self._recent_speed
        if error > allowed:
            message = (
                f"the arm is {error * 1e3:.1f} mm from its reference; max_following_error and "
                f"max_lag allow {allowed * 1e3:.1f} mm"
            )
            return Outcome(Code.FOLLOWING_ERROR, message)
        if point.time < self.playback.reference.end and not (self.halting and point.still):
            self.arrival = None
            return None
        if self.arrival is None:
            self.arrival = Arrival(arm, settings, self.sensor, point.position, now + self._lead)
        return self.arrival.verdict(now, error)

    def look_out(self, arm: Arm) -> Outcome | None:
        """Return a failure if this arm's obstacles leave no room to go on and brake, else None.

        It is called before each step.
        """
        reference, time = self.playback.reference, self.playback.point.time
        now, needed = (math.floor(t / reference.spacing) for t in (time, time + self._braking_time))
        words = reference.lookout.obstruction(arm, reference.points_from, now, needed)
        return Outcome(Code.UNREACHABLE, words) if words else None

    def switches(self, now: float, *, all_due: bool) -> list[Switch]:
        """Return the switches of outputs that are due. They wait for the arm, by its latency."""
        on_the_way, coming = self._on_the_way, self.playback.reference.switches
        # Less half a period, so that a switch falls on the nearest cycle.
        late = self._lead + self.sensor.latency.seconds - 0.5 / self._settings.rate
        on_the_way.append((now + late, self.playback.point))
        while on_the_way and (all_due or on_the_way[0][0] <= now):
            self.reached = on_the_way.popleft()[1]
        due = []
        while coming and self.reached and coming[0].time <= self.reached.time:
            due.append(coming.popleft())
        return due

    def tool_speed(self) -> float:
        """Return the tool's speed in m/s, at the point of the reference that the arm has got to."""
        if self.reached is None:
            return 0.0
        arm, (_, _, q, steps, _) = self._arm._carrying(self.load), self.reached
        before = arm.forward(list(map(sub, q, steps)))
        return math.dist(arm.forward(q)[:3], before[:3]) * self._settings.rate

    def joint_errors(self, commanded: list[float]) -> list[float]:
        """Return each joint's reference less its position (rad or m), allowing for the latency."""
        rows = zip(self.playback.point.position, commanded, self.sensor.joints, strict=True)
        return [target - q - joint.error for target, q, joint in rows]

    def joint_velocities(self) -> list[float]:
        """Return the reference's joint velocities, in rad/s or m/s."""
        return [step * self._settings.rate for step in self.playback.point.velocity]

    def _predict(self, target: list[float], commanded: list[float]) -> list[float]:
        """Return the Smith predictor's joints: the last command plus each joint's residual.

        The residuals are clipped so that the feedback cannot lead the tool out of the box. A
        residual changes only with its reading; at the goal, a reading that stands counts too, if it
        can come any nearer.
        """
        joints = self.sensor.joints
        if self.arrival:
            for goal, joint in zip(target, joints, strict=True):
                step = joint.resolution if joint.resolution < math.inf else 0.0
                if abs(goal - joint.reading) > step / 2:
                    joint.residual = joint.error
        if not self._validity:
            return list(map(add, commanded, map(_RESIDUAL, joints)))
        wanted = list(map(neg, map(_RESIDUAL, joints)))  # the offset that the feedback goes to
        offsets = wanted if within(wanted, self._leeway) else clipped(wanted, self._leeway)
        return list(map(sub, commanded, offsets))

    def _leeway_now(self, validity: Validity) -> Leeway:
        """The leeway for the part of the reference at hand, worked out anew when that changes."""
        extent = self.playback.reference.extent()
        if extent is not self._extent:
            self._extent, self._leeway = extent, validity.leeway(*extent)
        return self._leeway
