"""A part of a task that is ready to run: a block with its plan, and its place on the track."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scarakit._execution.status import Bookmark, Settings
from scarakit._geometry import Array
from scarakit._motion.branches import Standing
from scarakit._motion.cues import settings_in
from scarakit._motion.listing import Block
from scarakit._motion.moves import place_of
from scarakit._motion.trajectory import Trajectory
from scarakit._sources.track import Track


@dataclass(frozen=True, eq=False)
class Part:
    """A block with its plan.

    `track` is the part by itself. `times` are when each of its moves starts and the last one ends,
    in s; they are shifted when the part is joined onto a longer track.
    """

    task: int  # the number of its task
    block: Block
    plan: Trajectory
    track: Track
    times: Array
    end: Standing
    bookmark: Bookmark  # of the block's start
    seconds: float  # of the task's motion before it
    reserve: float  # the share of each limit that its plan leaves unused
    apart: bool = False  # whether it must begin from a standing arm that has arrived
    approach: bool = False  # whether it only leads to `bookmark`, where a run is resumed
    planned: bool = True  # whether its moves may be planned again, together with others
    blended: bool = False  # whether it has been planned again, with the moves before it
    clock: tuple[Array, Array] | None = None  # times on the track, and the same in `times`
    number: int = 0  # among the parts of its track

    @property
    def ends(self) -> float:
        """The time on the track at which the part ends, in s."""
        return float(self.clock[0][-1] if self.clock else self.times[-1])

    @cached_property
    def outputs(self) -> Settings:
        """The outputs that the program has set by the end of this part."""
        made = settings_in(self.block.program.moves)
        return self.bookmark.outputs | {
            s.name: (float(s.value), s.at_speed or 0.0) for _, s in made
        }

    def at(self, reached: float) -> tuple[Bookmark, float, float]:
        """Return where the run is at a time on the track, in s.

        That is its bookmark, the task's seconds so far, and the time at which the next move starts.
        """
        moves, times, branch = self.block.program.moves, self.times, self.block.branch
        if self.approach:
            return self.bookmark, self.seconds, math.inf
        time = float(np.interp(reached, *self.clock)) if self.clock else reached
        index = min(max(int(times.searchsorted(time, side="right")) - 1, 0), max(len(moves) - 1, 0))
        first, last = times[index], times[min(index + 1, len(moves))]
        share = (
            float((time - first) / (last - first)) if first < time < last else float(time >= last)
        )
        at_gate = branch and (branch.move or time >= times[-1] or not moves)
        place = branch.named if branch and at_gate else place_of(moves, index) if moves else ""
        seconds = self.seconds + min(max(time - times[0], 0.0), self.plan.duration)
        coming = reached + last - time if time < last else math.inf
        return self.bookmark._replace(move=index, share=share, place=place), float(seconds), coming
