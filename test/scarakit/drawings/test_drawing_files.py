"""Whole files, through the planner."""

import math

import numpy as np
import pytest
from pytest import approx

import scarakit
from scarakit import InputError, Placement
from support import ROOT, SHARED, needs_shared, shared_index
from support.drawings import ORIGIN, bounds, drawn, drawn_length, pieces
from support.robots import shipped_arm

PATHS = SHARED / "paths"
REFUSED = "cncjs_full_circles.gcode"


def load(path, **placement):
    return scarakit.load_program(path, shipped_arm(), placement=Placement(**placement))


@pytest.mark.parametrize("name", ["drawing.svg", "plate.gcode", "star.csv"])
def test_a_shipped_drawing_is_planned_along_its_own_path(name):
    program = load(ROOT / "config/programs" / name)
    trajectory = scarakit.plan(shipped_arm(), program)
    samples = trajectory.sample(np.linspace(0, trajectory.duration, 300))
    planned = shipped_arm().forward_many(samples.positions[samples.tool])[:, :3] * 1000
    cuts = [piece.points for piece in pieces(program, origin=(0, 0, 0), samples=60) if piece.on]
    start = np.vstack([points[:-1] for points in cuts])
    step = np.vstack([np.diff(points, axis=0) for points in cuts])
    assert len(planned) > 100
    for point in planned:
        along = (((point - start) * step).sum(1) / (step * step).sum(1)).clip(0, 1)
        assert np.linalg.norm(start + along[:, None] * step - point, axis=1).min() < 0.07


@needs_shared
@pytest.mark.parametrize("name", [r["file"] for r in shared_index("paths") if r["file"] != REFUSED])
def test_a_public_file_is_fitted_and_planned(name):
    program = load(PATHS / name, fit=True)
    assert scarakit.plan(shipped_arm(), program).duration > drawn_length(program) / 1000 / 0.1


@needs_shared
def test_public_files_have_the_sizes_and_faults_that_their_index_gives():
    with pytest.raises(InputError, match=r"line 11: .*no centre"):
        load(PATHS / REFUSED, units="in")
    plunges = 2 * 2.54
    circle = load(PATHS / "cncjs_one_inch_circle.nc", origin=ORIGIN)
    assert drawn_length(circle) == approx(25.4 * math.pi + plunges)
    nested = load(PATHS / "inkscape_nested_transforms.svg", origin=ORIGIN)
    assert bounds(nested) == approx([1, -9, 9, -1])
    assert drawn(nested)[-800:, :2].mean(axis=0) == approx([7.5, -2.5], abs=0.01)
    outline = load(PATHS / "descartes_puzzle_bent.csv", origin=ORIGIN, units="mm")
    assert drawn(outline)[0] == approx([78.9071, 0, 23.7139])
