"""The verdict in each cycle of a motion: whether it goes on, has arrived, or has failed."""

from __future__ import annotations

from scarakit._arm.arm import Arm
from scarakit._control.courses import JogCourse, MoveCourse
from scarakit._control.motion import Motion
from scarakit._control.outcome import Code, Outcome
from scarakit._control.outputs import Output
from scarakit._control.signals import Signals
from scarakit._control.states import State
from scarakit._sources.forecast import Forecast

DRIVEN = (State.MOVING, State.JOGGING)  # the states in which a source goes forward


def judge_move(
    motion: Motion,
    course: MoveCourse,
    state: State,
    arm: Arm,
    output: Output,
    signals: Signals,
    now: float,
) -> Outcome | None:
    """Return a move's outcome, or None while it goes on, and switch the outputs that are due."""
    verdict, stage = None, motion._stage
    if driven := state in DRIVEN:
        verdict = course.judge(output.safety.position, now)
        if not (verdict or arm._scene.is_empty):
            verdict = course.look_out(arm)
        motion.error = error = course.error
        if error > motion.max_error:
            motion.max_error = error
        standing = course.starved and output.safety.still
    else:
        course.arrival, standing = None, state is State.PAUSED
    if verdict and verdict.code != Code.OK:
        course.sensor.latency.restore()
        return verdict
    due = course.switches(now, all_due=bool(verdict))
    # A laser must burn until the tool stands, or it leaves a gap.
    signals.run(due, course.tool_speed() if due or signals.follows_speed else 0.0, paused=standing)
    if stage and not driven:
        stage.pause(course, signals)
    elif stage and (verdict or stage.gate or stage.passage):
        return stage.judge(bool(verdict), course, signals, now)
    return verdict


def judge_jog(course: JogCourse, output: Output, *, lapsed: bool) -> Outcome | None:
    """Return a jog's outcome, or None while it goes on. One whose request `lapsed` is let go."""
    source, playback = course.source, course.playback
    if lapsed:
        source.request = None
    if isinstance(playback, Forecast) and playback.lapsed:
        return Outcome(Code.LOST, "the controller stalled, and the jog has braked")
    if source.run_out and output.safety.still and playback.point.time > 0:
        return Outcome(Code.OK, "let go")
    return None
