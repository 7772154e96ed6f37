"""The controller's state machine: what it accepts, and what it commands in each cycle."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._control.foreign import Waypoints, interpolate
from scarakit._control.guard import Guard
from scarakit._control.holding import Hold
from scarakit._control.jogging import Jogger, JogRequest
from scarakit._control.latency import Latency
from scarakit._control.measurement import Measurement
from scarakit._control.motion import Motion
from scarakit._control.reference import Piece, Reference, braking_time, check_form
from scarakit._control.settings import Code, Outcome, Refused, Settings
from scarakit._control.tracking import Tracker, tool_distance
from scarakit._errors import ScarakitError
from scarakit._motion.checks import Bounds

_START_TOLERANCE = 0.002  # m between a reference's start and the arm
_NOT_FOLLOWING = "the arm does not follow the jog; let go, and find out why"
_JOG_PAUSE = 1.0  # s of silence after which a jog may be tried again
_LONGEST_REPLACEMENT = 5000  # points; checking more would take too long while the arm moves


class Controller:
    """Requests raise Refused, or another ScarakitError, and then change nothing."""

    def __init__(self, arm: Arm, settings: Settings):
        self.arm, self.settings = arm, settings
        self.motion: Motion | None = None  # the running one, or the last
        self.tool = False
        self.stopped = False
        self.fresh = False  # whether every joint's state is recent
        self._guard = Guard(arm, settings)
        self._jogger = Jogger(arm, settings, self._guard)
        self.latency = Latency(arm, settings.max_lag)
        self._jog: JogRequest | None = None
        self._measured: list[float] = []
        self._time: float | None = None
        self._hold = Hold(arm, settings, self._guard)
        self._jog_refused_at = -math.inf  # a jog that failed is not taken up again until it pauses
        self.stopped_at = -math.inf
        self._problem = ""
        self._reserve_time = braking_time(arm)

    @property
    def running(self) -> Motion | None:
        return self.motion if self.motion and self.motion.outcome is None else None

    @property
    def at_rest(self) -> bool:
        return not (self.running or self._jogger.moving or any(self._guard.rates))

    @property
    def state(self) -> str:
        if motion := self.running:
            waiting = (motion.paused or motion.starved) and motion.standing
            return "braking" if motion.ending else "paused" if waiting else "moving"
        if self._jog:
            return "jogging"
        if not self.at_rest:
            return "braking"
        return "stopped" if self.stopped else "holding" if self.fresh else "waiting"

    @property
    def message(self) -> str:
        """Why the arm is not doing what was last asked of it."""
        if self._hold.released:
            return "the arm is not where it was held; no positions are sent until its next motion"
        return self._jogger.message if self._jog else self._problem

    def step(self, measurement: Measurement | None, now: float) -> list[float] | None:
        """The command for the coming period, as rates or positions; None where there is none."""
        settings, guard = self.settings, self._guard
        by_position = settings.command_interface == "position"
        elapsed = self._tick(now)
        stamp = self._take(measurement, now)
        if not self._hold.anchored:
            return None
        guard.advance(elapsed, self._measured if self.fresh else None, now - stamp)
        if motion := self.running:
            wanted = self._follow(motion, now, elapsed, stamp)
        else:
            wanted = self._jog_rates(now, elapsed)
        rates = guard.limit(wanted, elapsed)
        if motion and motion.ending and motion.standing and not any(rates):
            motion.outcome = motion.ending
        if not by_position:
            return rates
        moving = bool(self._jog) or not self.at_rest
        return self._hold.position(self._measured if self.fresh else None, now, moving=moving)

    def jog(self, values: Sequence[float], kind: str, stamp: float, now: float) -> None:
        count = len(self.arm.joint_names) if kind == "joints" else 6
        if len(values) != count or not all(abs(value) < 1e100 for value in values):
            self._jog = None
            raise Refused(Code.BAD_INPUT, f"a jog needs {count} finite numbers, got {list(values)}")
        if abs(now - stamp) > self.settings.jog_timeout:
            raise Refused(
                Code.BAD_INPUT, f"a jog's stamp is stale: {now - stamp:.3g} s from the clock"
            )
        self._check_ready(self.running)
        if any(values) and abs(now - self._jog_refused_at) < _JOG_PAUSE:
            self._jog_refused_at = now
            raise Refused(Code.FOLLOWING_ERROR, _NOT_FOLLOWING)
        self._problem = ""
        self._jog = JogRequest(list(values), kind, min(stamp, now)) if any(values) else None

    def begin(self, piece: Piece, now: float) -> Motion:
        """Start a planned move; `extend` brings the rest of it."""
        self._check_ready(self.running, must_rest=True)
        reference = Reference(piece.duration)
        check_form(piece, self.arm)
        bounds = Bounds(self.arm, piece.positions[0])
        reference.add_checked(piece, self.arm, bounds)
        self._check_start(reference)
        return self._start(Motion(Tracker(self.arm, self.settings, reference, now), bounds, now))

    def extend(self, piece: Piece | None, now: float) -> None:
        """Take the next piece of the running move, or just a sign of life."""
        motion = self.running
        if motion is None or motion.heard is None:
            return
        motion.heard = now
        try:
            if piece:
                motion.tracker.reference.add_checked(piece, self.arm, motion.bounds)
        except ScarakitError as error:
            self.abort(Code.BAD_INPUT, str(error))

    def check_can_follow(self) -> Motion | None:
        """Returns the trajectory that a new one would replace, if one is running."""
        old = self.running
        replaceable = old is not None and old.heard is None and not (old.ending or old.paused)
        self._check_ready(None if replaceable else old, must_rest=old is None)
        return old

    def follow(self, waypoints: Waypoints, now: float) -> Motion:
        """Start anyone's trajectory. It replaces a running one of its kind, but never a move."""
        old = self.check_can_follow()
        if old and len(waypoints.times) > _LONGEST_REPLACEMENT:
            raise Refused(
                Code.BUSY, f"a replacement may have at most {_LONGEST_REPLACEMENT} points"
            )
        if old:
            ahead = old.tracker.time
            q, later = (np.array(old.tracker.reference.at(ahead + step)) for step in (0, 1e-6))
            velocity = (later - q) / 1e-6
        else:
            q, velocity = np.array(self._measured), np.zeros(len(self._measured))
        part = interpolate(self.arm, waypoints, q, velocity, _START_TOLERANCE)
        reference = Reference(part.end)
        reference.add(part)
        # The old reference stood here at the last step, so the new one's clock starts then.
        tracker = Tracker(
            self.arm, self.settings, reference, now if self._time is None else self._time
        )
        if old:
            tracker.take_over(old.tracker)
            old.ending = old.outcome = Outcome(Code.REPLACED, "replaced by a newer trajectory")
        else:
            self._time = None  # at rest, the time that the check took is no stall
        return self._start(Motion(tracker, Bounds(self.arm, q), None))

    def abort(self, code: Code, message: str) -> None:
        """Brake along the path, or end a jog, and then hold."""
        self._jog = None
        if not (self.running and self.running.ending):
            self._problem = message
        if (motion := self.running) and not motion.ending:
            motion.ending = Outcome(code, message)
        if self.settings.tool_on_stop == "off":
            self.tool = False

    def stop(self, message: str) -> None:
        """Like `abort`, and take nothing more until `reset`."""
        self.stopped, self.stopped_at = True, self._time or 0.0
        self.abort(Code.STOPPED, message)

    def reset(self) -> None:
        if self.stopped and not self.at_rest:
            raise Refused(Code.BUSY, "the arm is still braking")
        self.stopped, self._problem = False, ""

    def hold(self) -> list[float] | None:
        """The command that stops the arm at once, for when there is no time left to brake."""
        if not self._hold.anchored or self._hold.released:
            return None
        self._guard.anchor(self._guard.positions())
        by_position = self.settings.command_interface == "position"
        return list(self._guard.commanded) if by_position else self._guard.rates

    def pause(self, paused: bool) -> None:
        motion = self.running
        if motion is None or motion.ending:
            raise Refused(Code.NOT_READY, "no move is running")
        motion.paused = paused

    def _check_ready(self, running: Motion | None, *, must_rest: bool = False) -> None:
        if self.stopped:
            raise Refused(Code.STOPPED, "the arm is stopped until ~/reset is called")
        if not (self.fresh and self._hold.anchored):
            raise Refused(Code.NOT_READY, "there is no recent state of every joint")
        if running:
            raise Refused(Code.BUSY, "a move is running, and goes on")
        if must_rest and (self._jog or not self.at_rest):
            raise Refused(Code.BUSY, "the arm is being jogged")

    def _check_start(self, reference: Reference) -> None:
        gap = np.abs(np.subtract(reference.at(0.0), self._measured)) @ self.arm._levers
        if gap > _START_TOLERANCE:
            message = f"the move starts up to {gap * 1e3:.1f} mm from where the arm stands"
            raise Refused(Code.NOT_READY, message)

    def _start(self, motion: Motion) -> Motion:
        if not any(self._guard.rates):
            self.latency.restart()
        motion.tool, self._hold.strayed = self.tool, False
        self.motion, self._problem = motion, ""
        return motion

    def _tick(self, now: float) -> float:
        """The time that the last command has been in force."""
        period = 1 / self.settings.rate
        elapsed = period if self._time is None else now - self._time
        self._time = now
        if not 0 <= elapsed <= self.settings.state_timeout + period:
            self._interrupt(f"the clock jumped, or the controller stalled, by {elapsed:.3g} s")
            return period
        # A position drive takes one point for each cycle, however late the cycle is.
        return period if self.settings.command_interface == "position" else elapsed

    def _interrupt(self, message: str) -> None:
        """The drive has stopped by now, so to brake from the last command would move it again."""
        if not self.at_rest:
            self.abort(Code.LOST, message)
        if motion := self.running:
            motion.outcome = motion.ending
        self._jog = None
        self._jogger.reset()
        self._guard.anchor(self._guard.positions())

    def _take(self, measurement: Measurement | None, now: float) -> float:
        """Bring every joint's position to the newest stamp, and return that."""
        was_fresh = self.fresh
        self.fresh = bool(
            measurement and now - min(measurement.stamps) <= self.settings.state_timeout
        )
        if measurement is None or not self.fresh:
            if was_fresh:
                stamps = measurement.stamps if measurement else [0.0]
                name = self.arm.joint_names[stamps.index(min(stamps))]
                self.abort(Code.LOST, f"no state of {name} for {self.settings.state_timeout:g} s")
            return now
        stamp = max(measurement.stamps)
        self._measured = list(measurement.positions)
        if min(measurement.stamps) < stamp:
            joints = zip(*measurement, self._guard.rates, strict=True)
            self._measured = [q + rate * (stamp - own) for q, own, rate in joints]
        if not self._hold.anchored:
            self._hold.anchor(self._measured, now)
        return min(stamp, now)

    def _jog_rates(self, now: float, elapsed: float) -> list[float]:
        if self._jog and (now - self._jog.stamp > self.settings.jog_timeout or not self.fresh):
            self._jog = None
        if not (self._jog or self._jogger.moving):
            self._guard.forgive()
            return [0.0] * len(self._guard.rates)
        slip = tool_distance(self.arm._task_velocity(self._guard.commanded, self._guard.slip))
        if self._jog and slip > self.settings.max_following_error:
            self.abort(Code.FOLLOWING_ERROR, _NOT_FOLLOWING)
            self._jog_refused_at, self._hold.strayed = now, True
        return self._jogger.step(self._jog, elapsed)

    def _follow(self, motion: Motion, now: float, elapsed: float, stamp: float) -> list[float]:
        settings, tracker = self.settings, motion.tracker
        if motion.heard is not None and now - motion.heard > settings.generator_timeout:
            self.abort(Code.LOST, "the path generator has gone silent")
        reference = tracker.reference
        motion.starved = reference.available < min(
            reference.duration, tracker.time + self._reserve_time
        )
        halting = motion.ending or motion.paused or motion.starved
        tracker.advance(now, elapsed, 0.0 if halting else settings.speed_scale)
        if motion.ending:
            # Whatever ended it, the measurement is not to be chased: brake on the reference alone.
            return tracker.feed_forward()[1]
        if not motion.standing:
            self.latency.update(self._measured, now - stamp, self._guard.rates, elapsed)
        rates = tracker.command(
            self._measured, stamp, self.latency.seconds if settings.gain else 0.0
        )
        motion.switch_tool()
        resting = halting and motion.standing and settings.tool_on_stop == "off"
        self.tool = motion.tool and not resting
        verdict = tracker.verdict()
        if verdict and verdict.code == Code.OK:
            motion.ending, tracker.pace.rate = verdict, 0.0
            return [0.0] * len(rates)
        if verdict:
            self.abort(*verdict)
            self._hold.strayed = True
            self.latency.forget()  # a blocked arm looks like a late one
        return rates
