"""A picture of a posed body and its goals, or an animation."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import InputError, require
from scarakit._files.text import PathLike, whole_file
from scarakit._geometry import Array, norms, rotation_from_rpy
from scarakit._ik.goals import LookAtGoal, PoleGoal, PoseGoal, PositionGoal, target_point
from scarakit._ik.keyframes import Keyframe
from scarakit._ik.results import Animation
from scarakit._plots.body_solids import Solid, solids_of

_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".gif")
_GIF_RATE = 25.0  # frames a second: 40 ms each, and a GIF counts in hundredths of a second
_MOST_GIF_FRAMES = 250  # it bounds the time and the file's size; a longer motion gets a lower rate
_GHOSTS = 5  # poses in a still picture, the earlier ones fainter; more would hide each other
_LIGHT = np.array([0.55, -0.35, 0.76])  # towards the viewer, right, up
_MARKS: dict[type, tuple[str, str, str]] = {
    PositionGoal: ("position", "o", "tab:green"),
    PoseGoal: ("position", "o", "tab:green"),
    LookAtGoal: ("look at", "X", "tab:red"),
    PoleGoal: ("pole", "D", "tab:purple"),
}
# Each view's rotation, whose columns point at the viewer, right and up; and its axes' labels.
_VIEWS = (
    (rotation_from_rpy(0.0, -0.3, -0.7), None),
    (rotation_from_rpy(0.0, 0.0, -math.pi / 2), "x (m)"),
    (np.eye(3), "y (m)"),
)
_NEAR = 1.5  # sizes of the motion; a target farther from its middle would shrink it too much
_TINY = 1e-300  # m^2; keeps a face without area from dividing by zero


def check_format(path: PathLike) -> None:
    """Raise InputError unless the file's suffix is that of a picture that can be drawn."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"cannot draw {path}: its name must end in {', '.join(_FORMATS)}")


def save_picture(
    path: PathLike, model: Model, keyframes: Sequence[Keyframe], frames: Animation
) -> None:
    """Save three views of a body. A GIF plays the frames; other formats show a few at once."""
    check_format(path)
    figure = require("matplotlib.figure", "a picture").Figure((11, 4.8), 100, layout="constrained")
    playing = Path(path).suffix.lower() == ".gif"
    seconds = float(frames.times[-1] - frames.times[0])
    count = min(round(seconds * _GIF_RATE) + 1, _MOST_GIF_FRAMES) if playing else _GHOSTS
    chosen = np.unique(np.linspace(0, len(frames.times) - 1, count).round().astype(int))
    solids = solids_of(model)
    scenes = [_placed(solids, model.forward_all(frames.q[i])) for i in chosen]
    panels = _panels(figure, scenes, _marks(keyframes))
    with whole_file(path) as draft:
        if playing:
            _play(figure, panels, scenes, seconds / max(len(scenes) - 1, 1), draft)
            return
        for number, scene in enumerate(scenes, 1):
            _draw(panels, scene, fade=0.8 * (1 - number / len(scenes)) ** 0.5)
        figure.savefig(draft, bbox_inches="tight")


def _placed(solids: list[Solid], poses: dict[str, Array]) -> list[Solid]:
    return [
        solid._replace(faces=solid.faces @ poses[solid.link][:3, :3].T + poses[solid.link][:3, 3])
        for solid in solids
    ]


def _marks(keyframes: Sequence[Keyframe]) -> dict[tuple[str, str, str], Array]:
    """The goals' target points (n, 3), by their (label, marker, colour)."""
    points: dict[tuple[str, str, str], list[Any]] = {}
    for goal in (goal for keyframe in keyframes for goal in keyframe.goals):
        if point := target_point(goal):
            points.setdefault(_MARKS[type(goal)], []).append(point)
    return {style: np.array(found) for style, found in points.items()}


def _panels(
    figure: Any, scenes: list[list[Solid]], marks: dict[tuple[str, str, str], Array]
) -> list[Any]:
    """Axes that fit the whole motion, and the targets that are near it, at one scale."""
    points = np.concatenate([solid.faces[:, 0] for scene in scenes for solid in scene])
    size = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
    near = [found[norms(found - points.mean(axis=0)) < _NEAR * size] for found in marks.values()]
    points = np.concatenate([points, *near])
    boxes = [(points @ rotation)[:, 1:] for rotation, _ in _VIEWS]
    spans = np.array([np.ptp(box, axis=0) for box in boxes]) + 0.12 * size
    spans[:, 1] = spans[:, 1].max()
    panels = list(figure.subplots(1, len(_VIEWS), width_ratios=spans[:, 0]))
    for axes, box, span, (rotation, label) in zip(panels, boxes, spans, _VIEWS, strict=True):
        low = (box.min(axis=0) + box.max(axis=0) - span) / 2
        axes.set(xlim=(low[0], low[0] + span[0]), ylim=(low[1], low[1] + span[1]), aspect="equal")
        axes.set(xlabel=label, ylabel="z (m)", axisbelow=True)
        axes.grid(color="0.92")
        axes.axison = label is not None
        for (name, marker, color), found in marks.items():
            _, x, y = (found @ rotation).T
            axes.scatter(x, y, 50, color, marker=marker, edgecolors="white", label=name, zorder=3)
    if marks:
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, 0.0)}
        panels[0].legend(**below, ncols=3, frameon=False, columnspacing=0.6, handletextpad=0)
    return panels


def _draw(panels: list[Any], scene: list[Solid], fade: float = 0.0) -> list[Any]:
    """Draw the faces that look at the viewer, solid by solid from the back.

    This is the painter's algorithm. `fade`, from 0 to 1, mixes the colours with white.
    """
    from matplotlib.collections import PolyCollection

    counts = [len(solid.faces) for solid in scene]
    colors = np.repeat(np.clip([solid.color for solid in scene], 0, 1), counts, axis=0)
    centers = np.repeat([solid.faces.mean(axis=(0, 1)) for solid in scene], counts, axis=0)
    world = np.concatenate([solid.faces for solid in scene])
    drawn = []
    for axes, (rotation, _) in zip(panels, _VIEWS, strict=True):
        faces = world @ rotation
        normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
        light = np.clip(normals @ _LIGHT / (norms(normals) + _TINY), 0, 1)
        shades = fade + (1 - fade) * colors * (0.6 + 0.4 * light[:, None])
        order = np.argsort(centers @ rotation[:, 0], kind="stable")
        order = order[normals[order, 0] > 0]
        polygons = PolyCollection(faces[order, :, 1:], color=shades[order], linewidths=0.3)  # type: ignore[arg-type]
        drawn.append(axes.add_collection(polygons, autolim=False))
    return drawn


def _play(
    figure: Any, panels: list[Any], scenes: list[list[Solid]], period: float, path: Path
) -> None:
    """Save the scenes as a GIF, `period` seconds apart.

    The axes are drawn once; only the body and the targets are drawn for each frame.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    images = []
    for scene in scenes:
        canvas.restore_region(background)
        for axes, polygons in zip(panels, _draw(panels, scene), strict=True):
            for artist in reversed(axes.collections):
                axes.draw_artist(artist)
            polygons.remove()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        images.append(image.quantize(method=Image.Quantize.FASTOCTREE))
    images[0].save(path, save_all=True, append_images=images[1:], duration=1000 * period, loop=0)
