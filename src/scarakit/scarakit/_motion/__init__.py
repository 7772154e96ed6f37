"""Motion: moves, the paths that they describe, their timing, and the trajectory that results.

Start at `planner`, which takes a program of `moves` through these steps:

1. `shapes` turns each move into `curves`, and `blends` rounds the corners between them.
2. `fitting` finds the joint values along that path, as a spline q(s).
3. `timing` chooses s(t) within the limits. Its docstring defines the terms, and names its helpers.
4. The result is `legs`, each from rest to rest. They are gathered on a `timeline`, and become a
   `trajectory`.

Joint moves need no fitting: `targets` finds their ends, `scurve` times them, `jumps` and `joining`
overlap them, and `routes` leads them round obstacles. `logic`, `listing`, `branches` and `cues` are
for programs that read inputs and switch outputs.
"""
