"""The way into the middle of a plan: the approach, and a gentle start from rest.

A run that is resumed must first get back to its place. If the arm still stands on the path, as it
does after a brake, it retraces that path. Otherwise it goes up, across and down. The plan may be at
full speed at that place, while the arm stands. So the plan's clock is then ramped up from a
standstill, which changes the speed along the path but not the path itself.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._errors import Unreachable
from scarakit._execution.blending import bridge, keeps_limits
from scarakit._execution.jobs import Job, Resumption
from scarakit._execution.parts import Part
from scarakit._geometry import Array
from scarakit._motion.branches import end_of
from scarakit._motion.cues import Cue
from scarakit._motion.moves import Joints, Move, Program, SetOutput
from scarakit._motion.planner import plan_block
from scarakit._motion.retiming import retime
from scarakit._motion.shapes.line import Line
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.track import SPACING, Span, Track, point_of

_FASTEST = 0.25  # m/s, of an approach; moderate, as nobody has programmed this motion
_ON_THE_PATH = 5e-4  # m, within which the arm still stands where a brake has left it
# s from the bookmark's time: from, to and in which steps that place is looked for. It lies a little
# before that time if the arm has lagged, and after it if the arm has braked.
_SEARCHED = -0.3, 1.5, 1e-4
_AT_THE_PLACE = _ON_THE_PATH / 10  # m from the bookmark's place, within which nothing is retraced
# The samples of a path that is retraced, and the m within which the fit through them must stay.
_RETRACED_POINTS, _RETRACED_TOLERANCE = 100, 5e-5
_LEVEL = 1e-5  # m; a lower rise is none
# The samples in each plan, and the plans, in which the program's highest point is looked for. They
# bound the time that the search takes.
_HEIGHT_SAMPLES, _HEIGHT_PLANS = 2000, 50
# The lengths of the clock's ramp, in points, that are tried in turn: none, then 20 ms to 10 s.
_RAMPS = 0, *(20 * 2**n for n in range(10))
_PLACE = "the approach"  # how messages name the approach's moves


def approach_to(job: Job, part: Part, time: float, q: Array, where: Resumption) -> list[Part]:
    """Return two parts: the approach from the joint values `q`, and the rest of `part`.

    `time` is where in the part's plan the run goes on, in s. Raises Unreachable.
    """
    plan = part.plan
    arm = plan._arms[int(plan._load_times.searchsorted(time, side="right"))]
    speed = min(job.listing.program.speed, _FASTEST)
    stands = _time_near(plan, time, q) if where.bookmark and where.height is None else None
    if stands is None:
        way = _over_the_top(job, arm, q, plan._positions(np.array([time]))[0], where.height, speed)
    else:  # along the path, which is known to be free
        # An arm that has lagged goes on from where it is, but no switch is made a second time.
        time = max([min(time, stands), *(cue.time for cue in plan._cues if cue.time <= time)])
        rows = plan.sample(np.linspace(stands, time, _RETRACED_POINTS)).positions
        way = retime(arm, rows, tolerance=_RETRACED_TOLERANCE, speed=speed, reserve=job.reserve)
    rest = _from_rest(part, arm, time)
    mark, seconds, _ = part.at(time)
    first = replace(part, plan=way, track=Track.of(way), end=end_of(way), seconds=seconds)
    times, block = np.array([0.0, way.duration]), part.block._replace(branch=None)
    mark = mark._replace(place=f"the approach to {mark.place.removeprefix('the approach to ')}")
    return [replace(first, block=block, times=times, bookmark=mark, approach=True), rest]


def _time_near(plan: Trajectory, time: float, q: Array) -> float | None:
    """Return when the plan passes `q`, if it does so near this time; else None.

    Of the local minima of the distance to `q`, the one nearest in time is taken.
    """
    times = np.clip(time + np.arange(*_SEARCHED), 0, plan.duration)
    distances = np.abs(plan._positions(times) - q) @ plan.arm._error_levers
    if distances.min() > _ON_THE_PATH:
        return None
    if np.abs(plan._positions(np.array([time]))[0] - q) @ plan.arm._error_levers < _AT_THE_PLACE:
        return time
    lowest = (
        np.r_[True, distances[1:] <= distances[:-1]] & np.r_[distances[:-1] <= distances[1:], True]
    )
    near = times[lowest & (distances <= _ON_THE_PATH)]
    return float(near[np.argmin(np.abs(near - time))])


def _over_the_top(
    job: Job, arm: Arm, q: Array, goal: Array, height: float | None, speed: float
) -> Trajectory:
    """Plan a way from `q` to `goal`: straight up, across in joint space, and straight down."""
    up = arm.plane[:, 2]
    levels = [float(arm.forward(each)[:3] @ up) for each in (q, goal)]
    top = max(levels) + height if height is not None else max(*levels, _highest(job, up))
    rises = [
        [Line(((top - z) * up).tolist(), relative=True, place=_PLACE)] * (top - z > _LEVEL)
        for z in levels
    ]
    try:
        above = plan_block(arm, Program(rises[1]), goal, job.reserve)._end
        down = [replace(line, to=[-x for x in line.to]) for line in rises[1]]
        moves: list[Move] = [*rises[0], Joints(above, avoid=True, place=_PLACE), *down]
        moves.append(Joints(goal.tolist(), place=_PLACE))
        return plan_block(arm, Program(moves, speed=speed), q, job.reserve)
    except Unreachable as error:
        raise Unreachable(f"{error}; try another approach height, or jog the arm nearer") from error


def _highest(job: Job, up: Array) -> float:
    """Return the program's greatest height. As it travels there, that is likely to be free."""
    plans = [v.trajectory for vs in job.branches.visits.values() for v in vs if v.trajectory]
    heights = [-np.inf]
    for plan in plans[:_HEIGHT_PLANS]:
        times = np.linspace(0, plan.duration, _HEIGHT_SAMPLES)
        heights.append((plan._poses(times, plan._positions(times))[:, :3] @ up).max() - _LEVEL / 2)
    return float(max(heights))


def _from_rest(part: Part, arm: Arm, time: float) -> Part:
    """Return the part from this time on, with a gentle start, and its outputs as they were then.

    Over a ramp of T seconds, with u = t / T, the rate of the plan's clock rises from 0 to 1 as 3
    u^2 - 2 u^3. The plan's time is the integral of that:

        time + T (u^3 - u^4 / 2)

    So after the ramp, the plan runs T / 2 late. The shortest ramp that keeps the limits is used. It
    is checked with 3 more points at each end, as the jerk is a third difference.
    """
    plan = part.plan
    for count in _RAMPS:
        u = np.arange(-3, count + 4) / max(count, 1)
        ramp = np.clip(u, 0, 1)
        passed = time + max(count, 1) * SPACING * (ramp**3 - ramp**4 / 2 + np.maximum(u - 1, 0))
        if keeps_limits(arm, points := plan._positions(passed), part.reserve):
            break
    else:
        raise Unreachable("the arm cannot start from rest at that place; resume at a line")
    count = max(count, 1)
    shift = count * SPACING / 2 - time
    lasts = max(plan.duration + shift, (count + 1) * SPACING)
    track_times = np.append(np.arange(count + 1) * SPACING, lasts)
    clock = track_times, np.append(passed[3 : count + 4], lasts - shift)

    def on_track(when: float) -> float:
        return (
            when + shift if when >= clock[1][-2] else float(np.interp(when, clock[1], track_times))
        )

    spans = bridge(arm, 0, points[3 : count + 4]), Span(plan, shift, point_of(lasts))
    restored = [
        Cue(0.0, 0.0, SetOutput(name, value, at_speed=at_speed or None), -1)
        for name, (value, at_speed) in part.bookmark.outputs.items()
    ]
    cues = [cue._replace(time=on_track(cue.time)) for cue in plan._cues]
    waits = [(on_track(start), on_track(end)) for start, end in plan._waits if end > time]
    due = {cue.setting.name: cue for cue in (*restored, *cues) if not cue.time}
    track = Track(
        spans, (*due.values(), *(c for c in cues if c.time)), tuple(waits), part.track.gate
    )
    return replace(part, track=track, clock=clock, apart=True)
