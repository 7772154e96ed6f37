"""Draws the frames and the workspace of the shipped arm into docs/images.

Usage, after `scripts/setup`: python scripts/figures.py
"""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Arc
from matplotlib.path import Path as Outline

import scarakit

IMAGES = Path(__file__).resolve().parents[1] / "docs/images"
BLUE, ORANGE, GREEN, RED, GREY = "#1a59a6", "#e8710a", "#2f9e6e", "#c5221f", "#8a9099"
AXIS = 0.06  # m, the length of a frame's arrows
ARM = scarakit.Scara.load()


def direction(angle):
    return np.array([np.cos(angle), np.sin(angle)])


def corners(q):
    """The shoulder, the elbow and the tool, from above."""
    return np.array([(0, 0), ARM.a1 * direction(q[0]), ARM.forward(q)[:2]])


def links(axes, points, color, width=7, **more):
    axes.plot(*np.transpose(points), "o-", color=color, lw=width, ms=1.3 * width, mfc="w", **more)


def label(axes, point, text, color="black"):
    axes.text(*point, text, color=color, ha="center", va="center")


def arrow(axes, origin, angle, name):
    color, way = {"x": RED, "y": GREEN, "z": BLUE}[name[0]], direction(angle)
    style = {"arrowstyle": "-|>", "color": color, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", origin + AXIS * way, origin, arrowprops=style)
    label(
        axes,
        origin + 1.25 * AXIS * way + 0.012 * direction(angle - np.pi / 2),
        f"${name.removesuffix('_0')}$",
        color,
    )


def angle_mark(axes, origin, start, size, name):
    axes.plot(*np.transpose([origin, origin + 0.15 * direction(start)]), ":", color=GREY)
    ends = np.degrees([start, start + size])
    axes.add_patch(Arc(origin, 0.22, 0.22, theta1=ends[0], theta2=ends[1], color=ORANGE))
    label(axes, origin + 0.13 * direction(start + size / 2), name, ORANGE)


def length_mark(axes, x, low, high, name, color="black"):
    style = {"arrowstyle": "<->", "color": color, "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (x, low), (x, high), arrowprops=style)
    label(axes, (x + 0.018, (low + high) / 2), name, color)


def frames():
    figure = Figure((10, 4.2), layout="constrained")
    above, side = figure.subplots(1, 2)
    q, pale = (0.5, 0.9, 0.1), "#c9d9ee"
    links(above, points := corners(q), pale)
    for number, (origin, heading) in enumerate(zip(points, (0, q[0], q[0] + q[1]), strict=True)):
        arrow(above, origin, heading, f"x_{number}")
        arrow(above, origin, heading + np.pi / 2 * (-1 if number == 2 else 1), f"y_{number}")
    angle_mark(above, points[0], 0, q[0], r"$\theta_1$")
    angle_mark(above, points[1], q[0], q[1], r"$\theta_2$")
    label(above, points[1] * 0.6 + (-0.01, 0.025), "$a_1$")
    label(above, points[1:].mean(axis=0) + np.array([-0.025, 0.01]), "$a_2$")
    label(above, (-0.01, -0.035), "shoulder", GREY)
    label(above, points[1] + (0.025, -0.03), "elbow", GREY)
    above.set(title="From above", xlim=(-0.06, 0.36), ylim=(-0.06, 0.38))

    z0, reach = ARM.forward((0, 0, 0)).z, ARM.a1 + ARM.a2
    points = np.array([(0, 0), (0, z0), (ARM.a1, z0), (reach, z0), (reach, z0 - q[2])])
    links(side, points, pale)
    side.plot([-0.07, 0.5], [0, 0], color=GREY, lw=0.8, zorder=0)
    for number, origin in enumerate(points[[0, 2, 3, 4]]):
        arrow(side, origin, 0, f"x_{number}")
        arrow(side, origin, np.pi / 2 * (1 if number < 2 else -1), f"z_{number}")
    length_mark(side, -0.055, 0, z0, "$z_0$")
    length_mark(side, reach - 0.055, z0 - q[2], z0, "$d_3$", ORANGE)
    label(side, (0.02, -0.03), "base", GREY)
    label(side, (reach + 0.03, z0 - q[2] - 0.03), "tool", GREY)
    side.set(title="From the side, stretched out", xlim=(-0.08, 0.5), ylim=(-0.06, 0.38))
    for axes in (above, side):
        axes.set_aspect("equal")
        axes.set_axis_off()
    return figure


BOTH = "#e0d5cf"  # what the two elbows' translucent colours give together


def workspace():
    figure = Figure((7.6, 4.4), layout="constrained")
    axes = figure.subplots()
    behind = ARM.forward((ARM.upper[0] - 0.1, 1.0, 0))[:2]  # only the right elbow gets there
    outlines = sorted(
        ARM.workspace(), key=lambda each: not Outline(each[:, :2]).contains_point(behind)
    )
    for outline, color, elbow in zip(outlines, (BLUE, ORANGE), ("right", "left"), strict=True):
        axes.fill(*outline[:, :2].T, color=color, alpha=0.15, lw=0)
        q = ARM.inverse([0.3, 0.1, 0.15], elbow=elbow)
        links(axes, corners(q), color, 4, label=f"{elbow} elbow")
    axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.fill([], [], color=BLUE, alpha=0.15, lw=0, label="only the right reaches")
    axes.fill([], [], color=ORANGE, alpha=0.15, lw=0, label="only the left reaches")
    axes.fill([], [], color=BOTH, lw=0, label="both reach")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


if __name__ == "__main__":
    with matplotlib.rc_context({"svg.hashsalt": "scarakit", "font.size": 12}):
        for draw in (frames, workspace):
            draw().savefig(IMAGES / f"{draw.__name__}.svg", metadata={"Date": None})
