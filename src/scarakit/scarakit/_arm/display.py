"""How a notebook shows an arm: a table of its joints, and a drawing from above."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from scarakit._files import html
from scarakit._geometry import Array

if TYPE_CHECKING:
    from scarakit._arm.arm import Arm

_ELLIPSE_SECONDS = 0.25  # s; the ellipse shows how far the tool would get in this time
_ELLIPSE_POINTS = 100  # enough for it to look smooth
_LINKS, _ELLIPSE, _OUTLINE = "#1a59a6", "#e8710a", "#2f9e6e"  # blue, orange and green
_LINK_WIDTH, _OUTLINE_WIDTH = 3, 0.8  # points; the arm stands out from its workspace
_FIGURE_SIZE = (4.5, 4)  # inches, for a notebook's cell


def arm_html(arm: Arm) -> str:
    """The HTML for a table of the joints' limits, and a picture of the arm at its home."""
    head = "joint", "unit", "lower", "upper", "home", "speed, /s", "acceleration, /s²", "jerk, /s³"
    columns = arm.lower, arm.upper, arm.home, arm.max_speed, arm.max_acceleration, arm.max_jerk
    rows = zip(arm.joint_names, arm._units, *columns, strict=True)
    caption = (
        f"{type(arm).__name__} from {arm.base} to {arm.tool}, with a reach of {arm.reach:.4g} m"
    )
    drawing = html.picture(lambda figure: draw_arm(figure.subplots(), arm, arm.home), _FIGURE_SIZE)
    return html.table(caption, head, rows) + drawing


def draw_arm(axes: Any, arm: Arm, q: Array) -> None:
    """The links from above, the workspace's outline, and the manipulability ellipse at the tool.

    With J = U S V^T for the two level rows of the Jacobian, the velocities J w of all joint rates
    with |w| = 1 form the ellipse U S (cos t, sin t) (Yoshikawa, 1985).
    """
    level, chain = arm.plane[:, :2], arm._chain
    poses = chain.forward_all(q)
    joints = [poses[joint.child][:3, 3] for joint in chain.joints.values() if joint.turns]
    points = np.array([*joints, arm.forward(q)[:3]]) @ level
    for outline in arm._outlines():
        axes.plot(*(outline @ level).T, color=_OUTLINE, linewidth=_OUTLINE_WIDTH)
    axes.plot(*points.T, "o-", color=_LINKS, linewidth=_LINK_WIDTH, markerfacecolor="white")
    directions, lengths, _ = np.linalg.svd(level.T @ arm.jacobian(q)[:3], full_matrices=False)
    angles = np.linspace(0, math.tau, _ELLIPSE_POINTS)
    circle = np.array([np.cos(angles), np.sin(angles)])[: len(lengths)]
    ellipse = points[-1, :, None] + _ELLIPSE_SECONDS * (directions * lengths) @ circle
    axes.plot(*ellipse, color=_ELLIPSE)
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
