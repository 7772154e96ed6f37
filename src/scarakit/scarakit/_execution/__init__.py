"""The executor: a queue of tasks, which it checks, joins into one motion, and follows.

These words are used throughout the package:

- A *task* is one queued request. Its *order* is what was asked, and its *job* is the program, once
  that has been checked in all its branches.
- A *block* is a stretch of a program up to the next step that reads an input. A *part* is a block
  with its plan. A *bookmark* is a place in a run, from which it can be planned again.
- A *track* is the reference that the controller plays: joint values at numbered *points*, `SPACING`
  seconds apart. It is made of *spans*, each taken from one plan, and has *cues*, the times at which
  outputs switch. A `Way` is a track together with its parts.
- To *lay* a part is to plan it and add it to the track. A *revision* replaces the end of a track
  that is being played.
- A *stage* is the playing of one track. At its end the controller may wait at a *gate* for an
  input. The *passage* says how that ended, and so which block comes next.
- The *reserve* is the share of each limit that a plan leaves unused, for the feedback.
"""
