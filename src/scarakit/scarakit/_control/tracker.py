"""The tracker: the feedback of resolved-rate control, W = J^-1 (V + K e).

V is the reference's velocity at the tool, e the tool's error, K the gain (1/s), J the Jacobian and
W the joints' rates (after Whitney, "Resolved motion rate control of manipulators and human
prostheses", 1969). An error then fades like exp(-K t). The source already gives J^-1 V, as its
steps. The tracker adds the correction J^-1 K e, times the period.

A reading shows what was commanded one latency ago. So e is taken where the arm is going to be: at
the latest command, plus the residual by which the last reading missed the command of its time. This
is a Smith predictor. It keeps the feedback from correcting the same error twice.

Three cases depart from the plain law:

- A large error would ask for more braking than the joints have, so the gain is lowered for it.
- Near a singularity, or for a large error, the law is applied to each joint: K (target - q).
- As the reference ends, the gain is raised, so that the arm settles sooner.

There is no feedback in a jog, a brake or a lead-in, nor for a trajectory controller, which has it
built in. With a gain of 0, `open_loop` gives the textbook's plain W = J^-1 V.

The leeway is how far each joint's command may be from the reference for the tool to stay in the
box. `back_into` brings back commands that are outside it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import le, mul, sub

from scarakit._arm.arm import Arm
from scarakit._control.settings import Settings
from scarakit._limits.limits import Rates

Leeway = tuple[list[float], list[float]]  # the least and the most of (command - reference)

_TURN_LEVER = 0.05  # m; an error of orientation counts like that of a point this far out
# Of the acceleration and jerk limits: the gain is reduced for an error that would take more, as the
# reference needs most of them.
_FEEDBACK_SHARE = 0.25
_MOST_PER_CYCLE = 0.5  # of the error that one cycle may correct; more would ring
# Times the gain at most, once the reference has all but arrived. More settles sooner, but passes on
# more of the encoders' noise.
_SETTLING_FACTOR = 15.0
# 1/s, the least gain with which commands come back into their leeway. No reading is in that loop,
# so no latency can make it ring.
_RETURN_GAIN = 20.0
# m at the tool by which a command may pass its leeway, as an exponential return never quite ends
_ON_THE_EDGE = 1e-7


def tool_distance(error: Sequence[float]) -> float:
    """The size of an error in the arm's task coordinates, in metres.

    It is sqrt(|linear|^2 + (_TURN_LEVER |angular|)^2), for three linear entries and then the
    angular ones.
    """
    return math.hypot(*error[:3], _TURN_LEVER * math.hypot(*error[3:]))


class Tracker:
    """The feedback law of one motion. Every correction is in rad or m per cycle, for each joint."""

    def __init__(self, arm: Arm, settings: Settings, rates: Rates):
        self._arm, self._period = arm, 1 / settings.rate
        self._gain = min(settings.gain, _MOST_PER_CYCLE * settings.rate)
        self._return_gain = min(max(self._gain, _RETURN_GAIN), _MOST_PER_CYCLE * settings.rate)
        self._rates, self._usual_gain = rates, self._gain
        self._set_gain(self._gain)
        self._return_stiffness = _stiffness(rates, self._return_gain)

    def set_settling_gain(self, latency: float | None) -> None:
        """Raise the gain for the last fraction of a millimetre, as far as this latency (s) allows.

        K (latency + period) is kept to `_MOST_PER_CYCLE`, but K is never below the usual gain. With
        None, go back to the usual gain.
        """
        gain = self._usual_gain
        if latency is not None:
            gain = max(
                gain, min(_SETTLING_FACTOR * gain, _MOST_PER_CYCLE / (latency + self._period))
            )
        if gain != self._gain:
            self._set_gain(gain)

    def _set_gain(self, gain: float) -> None:
        self._gain, self._stiffness = gain, _stiffness(self._rates, gain)
        self._small = 1 / max(self._stiffness) if gain else math.inf

    def correction(
        self, target: list[float], predicted: list[float], error: list[float]
    ) -> list[float]:
        """Return the feedback's step, J^-1 K e x period.

        `error` is e, the tool's way from the `predicted` joints to the `target`. Where a joint's
        error is n > 1 times what it can follow (see `_stiffness`), K is divided by sqrt(n). The
        speed then grows as the root of the error, like that of a stop at constant deceleration.
        """
        gain = self._gain * self._period
        excess = 0.0
        if math.dist(target, predicted) > self._small:
            excess = max(map(abs, map(mul, map(sub, target, predicted), self._stiffness)))
        if excess > 1:  # no faster than the joints can brake, or the arm would overshoot
            gain /= math.sqrt(excess)
        elif rates := self._arm._joint_rates(predicted, [gain * e for e in error]):
            return rates
        # The same law in joint space, where J has no useful inverse or the error is large.
        return [gain * e for e in map(sub, target, predicted)]

    def open_loop(
        self, target: list[float], steps: list[float], measured: list[float]
    ) -> list[float]:
        """Return the correction that turns the steps into the textbook's open-loop W = J^-1 V.

        V is the reference's velocity in the middle of the step, and J is taken at the `measured`
        joints. This is the law for a gain of 0, and it drifts.
        """
        middle = [q + step / 2 for q, step in zip(target, steps, strict=False)]
        rates = self._arm._joint_rates(measured, self._arm._task_velocity(middle, steps))
        return list(map(sub, rates or steps, steps))

    def back_into(
        self, leeway: Leeway, target: list[float], commanded: list[float]
    ) -> list[float] | None:
        """Return the correction for commands that are outside their leeway; None if inside."""
        offsets, levers = list(map(sub, commanded, target)), self._arm._error_levers
        if within(offsets, leeway):
            return None
        errors = list(map(sub, clipped(offsets, leeway), offsets))
        distance = max(map(abs, map(mul, errors, levers)))
        if distance < _ON_THE_EDGE:
            return None
        excess = max(1.0, *map(abs, map(mul, errors, self._return_stiffness)))
        gain = self._return_gain / math.sqrt(excess)
        return [gain * self._period * e for e in errors]


def within(offsets: Sequence[float], leeway: Leeway) -> bool:
    """Whether every offset is within the leeway."""
    return all(map(le, leeway[0], offsets)) and all(map(le, offsets, leeway[1]))


def clipped(offsets: Sequence[float], leeway: Leeway) -> list[float]:
    """The nearest offsets that are within the leeway."""
    return [min(max(x, low), high) for x, low, high in zip(offsets, *leeway, strict=False)]


def _stiffness(rates: Rates, gain: float) -> list[float]:
    """For each joint, 1 / the error up to which it can follow this gain.

    An error e that decays at the rate K takes an acceleration of K^2 e and a jerk of K^3 e.
    """
    pairs = zip(rates.acceleration.tolist(), rates.jerk.tolist(), strict=True)
    return [max(gain**2 / a, gain**3 / j) / _FEEDBACK_SHARE for a, j in pairs]
