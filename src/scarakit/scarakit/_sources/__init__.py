"""The sources: where the arm should be in each cycle, from a plan, a trajectory or a jog.

All three fill a `Reference`, which a `Playback` moves along. None of them sees a measurement.

- `reference.py`: the joints against the motion's time, as a spline over evenly spaced points.
- `playback.py`: the clock that moves along it. `pace.py` changes the clock's rate, and `brake.py`
  brings it to rest. As only the clock is touched, the arm never leaves its path.
- `track.py` makes the points from our plans, `foreign.py` and `rounding.py` from other planners'
  trajectories, and `jog.py` from a wanted velocity, with `jog_speed.py` and `jog_stop.py`.
- `plans.py` checks a plan that was made elsewhere, and `lead_in.py` brings the arm to its start.
- `lookout.py` looks ahead for new obstacles, and `forecast.py` for a trajectory controller.

A step is a joint's travel in one control cycle. A lever is the metres at the tool that one rad or m
of a joint counts for. A load is the tool and the payload that the arm carries.
"""
