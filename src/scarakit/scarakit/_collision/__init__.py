"""Distances between an arm, itself and its obstacles, and the continuous check of a way.

A *way* is a path in joint space that is straight between its *rows* of joint values. A *place* on
it counts in rows, so 2.5 is halfway from row 2 to row 3. A *piece* is one convex solid of the arm
or of an obstacle, and a *pair* is two pieces that must keep the *clearance* between them.

`kernels` measures between upright prisms, which is fast, and exact for most of a SCARA. Where a
prism only bounds its shape and comes too near, `general` asks the library coal.
"""
