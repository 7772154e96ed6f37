"""Where the arm should be in each cycle: a plan, a trajectory or a jog, played or braked.

All three fill a `Reference`, which a `Playback` moves along. None of them sees a measurement.
"""
