"""Jogging: a twist or joint rates, scaled as a whole so that the direction holds at every limit."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm, Jog
from scarakit._control.guard import Guard, stopping_speed
from scarakit._control.settings import Settings
from scarakit._motion.limits import LIVE_RESERVE

_MARGIN = 3e-4  # m that a jog leaves before a joint's end or the box
_RAMP = 0.5  # of the acceleration limits
_SOFTNESS = 0.03  # s; the last of an approach is exponential, which noise cannot make chatter
_LEAST_SCALE = 1e-3


class JogRequest(NamedTuple):
    values: list[float]
    kind: str  # "joints", or a twist in the "base" or the "tool" frame
    stamp: float


class Jogger:
    def __init__(self, arm: Arm, settings: Settings, guard: Guard):
        self._arm, self._settings, self._guard = arm, settings, guard
        self._margins: list[float] = (_MARGIN / arm._levers).tolist()
        # A moving average over this time keeps the jerk limit, even when a ramp reverses.
        self._window = float((2 * _RAMP * arm.max_acceleration / arm.max_jerk).max())
        self.reset()

    def reset(self) -> None:
        length = max(1, math.ceil(self._window * self._settings.rate))
        self._ramped = deque([[0.0] * len(self._margins)] * length, maxlen=length)
        self.moving = False
        self.message = ""

    def step(self, request: JogRequest | None, elapsed: float) -> list[float]:
        """The joint rates for the coming period; without a request, those that brake."""
        last = self._ramped[-1]
        self.message = ""
        wanted = self._wanted(request) if request else [0.0] * len(last)
        triples = zip(wanted, last, self._guard.acceleration, strict=True)
        seconds = max([abs(w - v) / (_RAMP * a) for w, v, a in triples])
        step = min(elapsed, 1 / self._settings.rate)
        if seconds > step:
            wanted = [v + (w - v) * step / seconds for w, v in zip(wanted, last, strict=True)]
        self._ramped.append(wanted)
        self.moving = any(map(any, self._ramped))
        return [math.fsum(column) / len(self._ramped) for column in zip(*self._ramped, strict=True)]

    def _wanted(self, request: JogRequest) -> list[float]:
        guard, settings = self._guard, self._settings
        # The average makes a command late, so J is taken where the arm will be by then.
        lead = len(self._ramped) / (2 * settings.rate)
        q = [q + w * lead for q, w in zip(guard.commanded, guard.rates, strict=True)]
        jog = self._resolve(request, q)
        if jog.ignored:
            self.message = f"the arm cannot make {jog.ignored}; that part of the twist is ignored"
        rates = [w if abs(w) > 1e-9 else 0.0 for w in jog.rates]
        if not any(rates):
            return rates
        sizes = [max(abs(w), 1e-300) for w in rates]
        push = min(_RAMP * a / w for a, w in zip(guard.acceleration, sizes, strict=True))
        top = (1 - LIVE_RESERVE) * min(v / w for v, w in zip(guard.speed, sizes, strict=True))
        scale = settings.speed_scale * min(1.0, top, self._top_scale_on_bend(request, q, rates))
        seconds, obstacle = min(self._obstacles(jog, rates))
        delay = self._window + 2 / settings.rate + _SOFTNESS
        allowed = stopping_speed(seconds, push / 2, delay)
        if allowed < scale:
            self.message = obstacle
            scale = allowed if allowed > _LEAST_SCALE * scale else 0.0
        return [w * scale for w in rates]

    def _resolve(self, request: JogRequest, q: list[float]) -> Jog:
        """The rates for a request, once it is capped."""
        arm, settings, values = self._arm, self._settings, request.values
        if request.kind == "joints":
            linear = math.hypot(*arm._task_velocity(q, values)[:3])
            angular = max(
                abs(w) * (unit == "rad") for w, unit in zip(values, arm._units, strict=True)
            )
        else:
            linear, angular = math.hypot(*values[:3]), math.hypot(*values[3:])
        excess = max(1.0, linear / settings.max_jog_speed, angular / settings.max_jog_turn_speed)
        values = [value / excess for value in values]
        if request.kind == "joints":
            return Jog(values)
        if request.kind == "tool":
            values = (np.reshape(values, (2, 3)) @ arm.matrix(q)[:3, :3].T).ravel().tolist()
        return arm._jog(q, values)

    def _top_scale_on_bend(self, request: JogRequest, q: list[float], rates: list[float]) -> float:
        """Near a singularity a steady twist takes acceleration, in proportion to its square."""
        step = 1e-5 / max(map(abs, rates))
        later = self._resolve(request, [q + w * step for q, w in zip(q, rates, strict=True)]).rates
        triples = zip(later, rates, self._guard.acceleration, strict=True)
        bend = max(abs(after - now) / (step * a) for after, now, a in triples)
        return math.sqrt(_RAMP / 2 / bend) if bend else math.inf

    def _obstacles(self, jog: Jog, rates: list[float]) -> list[tuple[float, str]]:
        """For each bound, the seconds until it at these rates, and what to say there."""
        arm, guard = self._arm, self._guard
        found = [(jog.seconds_left, "the tool is at the edge of its reach, a singularity")]
        outside: list[tuple[str, float]] = []
        for joint, (rate, margin) in enumerate(zip(rates, self._margins, strict=True)):
            name = arm.joint_names[joint]
            if rate:
                seconds = (guard.room(joint, rate) - margin) / abs(rate)
                found.append(
                    (seconds, f"{name} is at its {'upper' if rate > 0 else 'lower'} limit")
                )
            outside += [
                (name, way * rate) for way in (1, -1) if guard.room(joint, way) < -2 * margin
            ]
        if outside and not min(outward for _, outward in outside) < 0:
            found.append(
                (-math.inf, f"{outside[0][0]} is outside its limits, and may only move back in")
            )
        if arm.box is not None:
            q = np.array(guard.commanded)
            step = 1e-6 / max(map(abs, rates))
            here, ahead, seen = arm.forward_many([q, q + step * np.array(rates), guard.seen])[:, :3]
            velocity = (ahead - here) / step
            for axis in np.flatnonzero(np.abs(velocity) > 0.005 * np.abs(velocity).max() + 1e-9):
                wall = arm.box[int(velocity[axis] > 0), axis] - math.copysign(
                    _MARGIN, velocity[axis]
                )
                seconds = min((wall - point[axis]) / velocity[axis] for point in (here, seen))
                found.append(
                    (float(seconds), f"the tool is at the side of its box in {'xyz'[axis]}")
                )
        return found
