"""The controller: sensing -> source -> tracker -> safety filter -> output, in one state machine.

Start with `controller.py`, which follows one cycle. These terms are used throughout:

- cycle: one period of the control loop, 1 / `rate` seconds.
- step: a joint's travel in one cycle, in rad or m. Most velocities here are steps, and most
  accelerations are changes of the step from one cycle to the next.
- reference: where the joints should be, against the motion's time. A source (`_sources`) gives its
  next step in each cycle.
- command: where a joint is told to be, the sum of the steps that passed the safety filter.
- reading: where an encoder says that a joint is.
- latency: the measured time by which the readings follow the commands.
- lever: the metres at the tool that one rad or m of a joint counts for. With it, one tolerance in
  metres serves all joints.
- course: one motion's source together with its feedback (`courses.py`).
- takeover: the choice of where the commands start when a motion begins (`sensing/takeover.py`).
- box: the bounds on the tool's x, y and z, if the arm has any.
"""
