"""Cuts a timed motion into the straight segments that a board runs, each at one speed.

A segment is straight in the motors' positions, so the tool leaves its path between the two ends.
Each is as long as two things allow. The tool must stay within the board's tolerance of the path.
And the board must keep our time: it takes dv / a to change its speed by dv at its acceleration a,
and so loses dv^2 / (2 a v) seconds at the speed v.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._board.motors import Motors
from scarakit._geometry import Array, norms
from scarakit._sources.track import SPACING

_TIME_LOST = 0.01  # the share of a segment's time that the board may lose in it
# A board rounds each segment to whole steps, so the speed of a shorter one would be mostly noise.
_LEAST_STEPS = 4
_USUAL_STEPS = 100.0  # per degree or millimetre, where the cell gives none
_PLANNER_BLOCKS = 15  # GRBL's; it always plans to stand at the end of the last
_LINE_BITS = 500  # on the wire: 50 characters, each with a start and a stop bit
_YAW_LEVER = 0.1  # m; a turn of the tool counts like the swing of a part of this radius
_WINDOW = 8192  # samples that are worked out together; half of it is the longest segment
_FIRST_LOOK = 64  # samples in which a segment's end is looked for first
_NEAR_ENOUGH = 1.1  # a segment is within this factor of the longest that would do
_TINY = 1e-30  # keeps a quotient finite where the arm stands
_ROUNDING = 1e-6  # of a sample, so that rounding does not add one to a whole number of them
_SEGMENTS_AT_ONCE = 8  # of the longest, that are sampled together; fewer waste less on a revision
_LOOK_GROWTH = 8  # the factor by which the search for a segment's end widens, so it takes few turns


class Segment(NamedTuple):
    """A straight move to the joint values `q`, from the motion's time `start` to `end`, in s."""

    start: float
    end: float
    q: Array
    seconds: float  # that it takes; more than end - start where the board could not keep up
    tool_speed: float  # m/s


class Segmenter:
    """Cuts motions into segments for one cell's board.

    `shortest` is the least time between two segments that the board can take, in s.
    """

    def __init__(self, arm: Arm, motors: Motors):
        self._arm, self._motors, board = arm, motors, motors.board
        self.shortest = max(1 / board.segment_rate, _LINE_BITS / board.baud)

    def segments(
        self,
        positions: Callable[[Array], Array],
        start: float,
        end: float,
        longest: float = math.inf,
    ) -> Iterator[Segment]:
        """Yield the segments of a motion from `start` to `end`, in s.

        `positions` gives the joint values, (n, joints), at n rising times. `longest` is in s too.
        """
        count = max(math.ceil((end - start) / SPACING - _ROUNDING), 1)
        step = (end - start) / count
        least = math.ceil(min(self.shortest / step - _ROUNDING, _WINDOW // 4))
        most = max(int(min(longest / step, _WINDOW // 2)), least)
        first, size = 0, min(_SEGMENTS_AT_ONCE * most, _WINDOW)
        while first < count:
            last, at = min(first + size, count), 0
            times = start + step * np.arange(first, last + 1)
            samples = _Samples(self._arm, self._motors, positions(times), step)
            while first + at < last and (last == count or at < size // 2):
                to = at + samples.length_from(at, least, most)
                seconds = max((to - at) * step, self.shortest)
                way = float(np.linalg.norm(samples.tool[to, :3] - samples.tool[at, :3]))
                ends = float(times[at]), end if first + to == count else float(times[to])
                yield Segment(*ends, samples.q[to], seconds, way / seconds)
                at = to
            first += at


class _Samples:
    """A stretch of the motion, `step` seconds apart. Lengths of segments are counts of samples."""

    def __init__(self, arm: Arm, motors: Motors, q: Array, step: float):
        self._arm, self.q, self._step, self._tolerance = arm, q, step, motors.board.tolerance
        self.tool = self._tool_at(q)
        moves = np.diff(q, axis=0) @ motors.matrix.T
        self._speed = norms(moves) / step
        # The reciprocal of the acceleration that the board allows itself along each move.
        shares = np.abs(moves) / np.maximum(norms(moves), _TINY)[:, None]
        self._inverse_acceleration = (shares / motors.acceleration).max(axis=1)
        pulses = (np.abs(moves) * np.nan_to_num(motors.steps, nan=_USUAL_STEPS)).max(axis=1)
        self._pulses = np.append(0.0, np.cumsum(pulses))

    def length_from(self, at: int, least: int, most: int) -> int:
        """Return the length of the segment that starts at the sample `at`.

        It is under `least` only where the tolerance demands it.
        """
        left = len(self.q) - 1 - at
        stepped = int(np.searchsorted(self._pulses, self._pulses[at] + _LEAST_STEPS)) - at
        # The board's blocks must hold its braking distance v^2 / 2a, or it goes slower than asked.
        braking = self._speed[at] * self._inverse_acceleration[at] / (2 * (_PLANNER_BLOCKS - 1))
        length = max(self._in_time(at, min(most, left)), least, stepped, int(braking / self._step))
        length = min(length, most, left)
        if left - length < least or self._pulses[-1] - self._pulses[at + length] < 1:
            length = min(left, most + least)  # no sliver is left over
        length = self._on_path(at, length)
        if 0 < left - length < least <= left - least:
            length = self._on_path(at, left - least)
        return length

    def _in_time(self, at: int, most: int) -> int:
        """Return the longest length, up to `most`, in which the board keeps our time.

        It loses dv^2 / (2 a v) of a segment's T seconds. With the way s = v T, that is too much
        where dv^2 / a > 2 _TIME_LOST s.
        """
        size = _FIRST_LOOK
        while True:
            ahead = slice(at, at + min(size, most))
            speed = self._speed[ahead]
            change = np.maximum.accumulate(speed) - np.minimum.accumulate(speed)
            way = np.cumsum(speed) * self._step  # which is v times the segment's time
            late = change**2 * self._inverse_acceleration[ahead] > 2 * _TIME_LOST * way + _TINY
            if late.any() or size >= most:
                return int(np.argmax(late)) if late.any() else most
            size *= _LOOK_GROWTH

    def _on_path(self, at: int, most: int) -> int:
        """Return nearly the longest length, up to `most`, that keeps the tool within tolerance.

        It is found by bisection. The first guess is that the error grows as the length squared.
        """
        if (error := self._error(at, most)) <= self._tolerance:
            return most
        good, bad, trial = 1, most, int(most * math.sqrt(self._tolerance / error))
        while bad > max(good + 1, good * _NEAR_ENOUGH):
            trial = min(max(trial, good + 1), bad - 1)
            good, bad = (trial, bad) if self._error(at, trial) <= self._tolerance else (good, trial)
            trial = int(math.sqrt(good * bad))
        return good

    def _error(self, at: int, length: int) -> float:
        """Return how far the tool gets from its path on this segment, in m.

        Each sample is projected onto the chord in joint space, with the joints scaled by their
        levers. The tool at the sample is then compared with the tool at that point of the chord.
        """
        q, levers = self.q[at : at + length + 1], self._arm._levers
        chord = q[-1] - q[0]
        weights = chord * levers**2
        shares = (q - q[0]) @ weights / max(float(chord @ weights), _TINY)
        on_chord = self._tool_at(q[0] + shares.clip(0, 1)[:, None] * chord)
        offsets = self.tool[at : at + length + 1] - on_chord
        # To be ahead or behind is no error of the path, so the part along it is taken out.
        along = on_chord[2:] - on_chord[:-2]
        along *= ((shares > 0) & (shares < 1))[1:-1, None] / np.maximum(norms(along), _TINY)[
            :, None
        ]
        across = offsets[1:-1] - (offsets[1:-1] * along).sum(axis=1, keepdims=True) * along
        return float(norms(across).max(initial=0.0))

    def _tool_at(self, q: Array) -> Array:
        """Return the tool's x, y, z and yaw, with the yaw scaled to a length."""
        poses = self._arm.forward_many(q)
        poses[:, 3] = np.unwrap(poses[:, 3]) * _YAW_LEVER if self._arm.has_yaw else 0.0
        return poses
