"""Obstacles in a picture, and the picture of a move that they refuse."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._geometry import Array
from scarakit._limits.validity import Collision, checker_in

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from scarakit._collision.robot import Piece

_OBSTACLE, _ARM, _RED = "#5f6368", "#1a59a6", "#c5221f"
_DIRECTIONS = 72  # in which an outline is taken: every 5 degrees, which looks round
_MOST_LABELS = 20  # with more obstacles, their names would cover each other
FROM_ABOVE = np.eye(3)[:, :2]  # a view's two axes, as columns, in the frame of the arm's plane
_ASKEW = 1e-3  # rad; it turns the directions off a box's normals, where two corners would tie


def draw_obstacles(axes: Axes, arm: Arm, view: Array = FROM_ABOVE, culprit: str = "") -> None:
    """Draw the cell's obstacles, in millimetres.

    The one named `culprit` is red, and it alone may widen the picture.
    """
    checker, labelled = checker_in(arm), set[str]()
    pieces = checker.pieces[checker.robot_count :] if checker else []
    for piece in pieces:
        name, outline = piece.names[0], _outline(piece, np.eye(4)[:3], view)
        is_floor = np.ptp(outline, axis=0).min() > 1000 * arm.reach  # such as a table, from above
        _fill(
            axes,
            outline,
            _RED if name == culprit else _OBSTACLE,
            0.06 if is_floor else 0.3,
            widens=name == culprit,
        )
        if name not in labelled and (name == culprit or len(arm._scene.obstacles) <= _MOST_LABELS):
            labelled.add(name)
            axes.annotate(
                name.removeprefix("the obstacle "),
                outline[np.argmax(outline @ [0.2, 1])],
                xytext=(2, 2),
                textcoords="offset points",
                color=_RED if name == culprit else _OBSTACLE,
                fontsize=8,
            )


def draw_collision(axes: Axes, collision: Collision, view: Array) -> None:
    """Draw the arm where it first comes too near something, with the two parts in red."""
    arm, hit = collision.arm, collision.hit
    checker = checker_in(arm)
    assert checker
    draw_obstacles(axes, arm, view, hit.other)
    frames = checker.frames(hit.q)
    for piece in checker.robot.pieces:
        guilty = piece.names[0] in (hit.link, hit.other)
        outline = _outline(piece, frames[piece.body], view)
        _fill(axes, outline, _RED if guilty else _ARM, 0.55 if guilty else 0.12, widens=True)


def _outline(piece: Piece, frame: Array, view: Array) -> Array:
    """A convex piece's outline (n, 2): its farthest point in each direction, in millimetres."""
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False) + _ASKEW
    directions, solid = np.array([np.cos(angles), np.sin(angles)]), piece.solid
    points = solid.points if solid.kind == "sphere" else solid.outline_points()
    flat = (points @ frame[:, :3].T + frame[:, 3]) @ view
    outline: Array = flat[(flat @ directions).argmax(axis=0)]
    return 1000 * (outline + solid.radius * directions.T if solid.kind == "sphere" else outline)


def _fill(axes: Axes, outline: Array, color: str, alpha: float, *, widens: bool) -> None:
    from matplotlib.colors import to_rgba
    from matplotlib.patches import Polygon

    patch = Polygon(outline, facecolor=to_rgba(color, alpha), edgecolor=color, linewidth=0.8)
    if widens:
        axes.add_patch(patch)
    else:
        axes.add_artist(patch)
