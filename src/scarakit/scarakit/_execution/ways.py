"""Joins the next part onto a track that is being played, so that the arm need not wait for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from scarakit._execution.blending import Seam, blended
from scarakit._execution.parts import Part
from scarakit._geometry import Array
from scarakit._motion.cues import Cue, time_of
from scarakit._sources.track import SPACING, Span, Track, point_of

# The seconds and the parts at a track's end that are kept even once they have been passed, as a
# blend may plan them again.
_KEPT_SECONDS, _KEPT_PARTS = 3.0, 8
_BEHIND = 10  # points before the arm's that the track keeps, as a margin
_SAME_TIME = 1e-9  # s by which two times may differ through rounding alone


class Way(NamedTuple):
    """A track, and the parts that it is made of.

    `keep` is the point up to which the track is the same as the one that it replaces.
    """

    track: Track
    parts: tuple[Part, ...]
    keep: int = 0

    @classmethod
    def of(cls, part: Part) -> Way:
        """Make the way of one part, which starts from rest."""
        return cls(part.track, (part,))


def joined(way: Way, part: Part, reached: float, earliest: int, *, blend: bool) -> Way | None:
    """Return the way with this part after it; None if the arm is too near its end for that.

    Nothing up to the point `earliest` changes. `reached` is the arm's time on the track, in s. What
    lies well before that is dropped, so that an endless queue does not grow the track.
    """
    if part.apart or earliest > way.track.last:
        return None
    part, passed = replace(part, number=way.parts[-1].number + 1), point_of(reached) - _BEHIND
    recent = min(reached, way.parts[-1].ends - _KEPT_SECONDS)
    parts = [each for each in way.parts[:-_KEPT_PARTS] if each.ends >= recent]
    parts += way.parts[-_KEPT_PARTS:]
    old = way.track
    seam = blended(old, parts, part, earliest) if blend else None
    seam = seam or _after_a_stop(old, parts, part, earliest)

    count = next(
        (i for i, span in enumerate(old.spans) if span.last >= seam.keep), len(old.spans) - 1
    )
    spans = [span for span in old.spans[:count] if span.last >= passed]
    spans += [old.spans[count]._replace(last=seam.keep)] * bool(seam.keep)
    last, since = seam.spans[-1], seam.keep * SPACING
    waits = [wait for wait in old.waits if passed <= point_of(wait[1]) and wait[0] < since]
    shifted = [(start + last.shift, end + last.shift) for start, end in last.trajectory._waits]
    waits += [(max(start, since + SPACING / 2), end) for start, end in shifted if end > since]
    track = Track((*spans, *seam.spans), (), tuple(waits), part.track.gate)

    kept = [cue for cue in old.cues if point_of(cue.time) >= passed]
    cues, changed = _retimed(kept, track, seam.parts, old.rest, earliest)
    # The new last point must be sent as the last, even if it is only a switch that is added.
    track = track._replace(cues=cues)
    keep = max(min(seam.keep, changed - 1, old.last, track.last - 1), 0)
    return Way(track, seam.parts, keep) if keep >= earliest else None


def _after_a_stop(track: Track, parts: Sequence[Part], part: Part, earliest: int) -> Seam:
    """Return the seam at which the part starts from rest, where the track comes to rest."""
    first = max(track.rest, earliest)
    shift = first * SPACING
    span = Span(part.plan, shift, first + point_of(part.plan.duration))
    return Seam(first, (span,), (*parts, replace(part, times=part.times + shift)))


def _retimed(
    cues: Sequence[Cue], track: Track, parts: Sequence[Part], rest: int, earliest: int
) -> tuple[tuple[Cue, ...], int]:
    """The cues on the longer track, with the last part's; and the first point of any change.

    One that would be due before the point `earliest` comes as soon as it can.
    """
    by_number, new = {part.number: part for part in parts}, parts[-1]
    arm, soonest = new.plan.arm, (earliest + 0.5) * SPACING * bool(earliest)
    span = soonest, max(track.rest * SPACING, soonest)

    def points_at(times: Array) -> Array:
        return arm.forward_many(track.positions(times))[:, :3]

    found, changed = [], track.rest + 1
    for cue in (*cues, *(cue._replace(block=new.number) for cue in new.plan._cues)):
        part, is_new = by_number.get(cue.block), cue.block == new.number
        if part and not part.clock and (is_new or point_of(cue.time) > earliest or not earliest):
            anchor, setting = float(part.times[cue.move]), cue.setting
            cut_short = setting.distance > 0 and point_of(cue.time) >= rest - 1
            if is_new or cut_short or abs(anchor - cue.anchor) > _SAME_TIME:
                time = time_of(setting, anchor, points_at, span)
                changed = min(changed, point_of(time if is_new else min(time, cue.time)))
                cue = cue._replace(time=time, anchor=anchor)
        found.append(cue)
    return tuple(sorted(found, key=lambda cue: (cue.time, cue.block, cue.move))), changed
