import math
import re

import numpy as np
import pytest
from pytest import approx

from scarakit import InputError, Placement, Scara, Unreachable
from support.drawings import drawn, ends, noted, pieces, read, switches
from support.robots import four_joint_urdf, joint_xml, random_scara_urdf, robot_xml, shipped_arm

CIRCLE = "G21 G0 X10 Y0\nG2 I-10"
SQUARE = '<svg width="20mm" viewBox="0 0 20 20"><rect width="20" height="20"/></svg>'
LETTER_L = '<svg width="40mm" viewBox="0 0 40 40"><path d="M0 0v40h20M30 5a5 5 0 0 1 5 5"/></svg>'
BASE = (0, 0, 0)
# The shipped arm's reach, at its elbow's limit and at the margin of 0.2 from full stretch.
INNER = math.sqrt(225**2 + 175**2 + 2 * 225 * 175 * math.cos(math.radians(141) - 0.01))
OUTER = math.sqrt(225**2 + 175**2 + 2 * 225 * 175 * math.cos(math.asin(0.2)))


def everywhere(program, arm):
    """All the points that the tool passes, in metres."""
    return np.vstack([piece.points for piece in pieces(program, BASE, arm.plane[:, 2])]) / 1000


def planar_arm():
    return Scara.from_urdf(
        robot_xml(
            joint_xml("a", "revolute", "base_link", "l1", (0, 0, 0.15), limits=(-2, 2, 3)),
            joint_xml("b", "revolute", "l1", "l2", (0.2, 0, 0), limits=(-2.5, 2.5, 3)),
            joint_xml("c", "fixed", "l2", "tool0", (0.2, 0, 0)),
        )
    )


@pytest.mark.parametrize(
    "options",
    [
        {"origin": (1, 2)},
        {"origin": (1, 2, math.nan)},
        {"units": "furlong"},
        {"scale": 0},
        {"scale": "2"},
        {"scale": 2, "fit": True},
        {"lift": -1},
        {"tolerance": math.inf},
    ],
)
def test_a_senseless_placement_is_refused(options):
    with pytest.raises(InputError):
        Placement(**options)


def test_scale_resizes_about_the_zero_but_leaves_the_lift():
    assert ends(read(SQUARE, "svg", scale=2, lift=0.003))[:3] == [(0, 0, 3), (0, 0, 0), (40, 0, 0)]


def test_a_fitted_circle_spans_the_ring_that_the_arm_reaches():
    points = drawn(read(CIRCLE, "gcode", origin=None, fit=True), origin=BASE)
    assert np.ptp(points[:, 0]) == approx(OUTER - INNER, rel=0.01)


def test_a_fitted_square_stands_between_the_inner_and_the_outer_edge():
    side = (math.sqrt(5 * OUTER**2 - INNER**2) - 2 * INNER) / 2.5  # (inner + s)^2 + (s/2)^2
    points = drawn(read(SQUARE, "svg", origin=None, fit=True), origin=BASE)
    assert np.ptp(points[:, 0]) == approx(side, rel=0.015)


def test_fit_about_an_origin_keeps_the_zero_there():
    points = drawn(read(CIRCLE, "gcode", origin=(0.3, 0, 0.05), fit=True), origin=(0.3, 0, 0.05))
    assert np.linalg.norm(points, axis=1) == approx(OUTER - 300, rel=0.005)


def test_fit_about_the_base_finds_the_scales_that_work():
    program = read("x,y\n1,0\n2,0", "csv", origin=(0, 0, 0.1), fit=True)
    assert drawn(program, origin=BASE)[-1, 0] == approx(OUTER, rel=0.005)


def test_fit_fills_the_box():
    arm = Scara.load(box=(0.2, -0.15, 0.08, 0.3, -0.02, 0.1))
    points = everywhere(read(SQUARE, "svg", arm, origin=None, fit=True), arm)
    assert (points >= arm.box[0]).all() and (points <= arm.box[1]).all()
    assert np.ptp(points[:, 0]) == approx(0.1, rel=0.03)


def test_the_note_on_a_fit_gives_the_options_that_repeat_it():
    fitted = read(LETTER_L, "svg", origin=None, fit=True)
    *origin, scale = map(
        float, re.search(r"n (\S+) (\S+) (\S+) --scale (\S+)", "\n".join(fitted.notes)).groups()
    )
    assert drawn(read(LETTER_L, "svg", origin=origin, scale=scale)) == approx(
        drawn(fitted), abs=0.02
    )


@pytest.mark.parametrize(
    ("seed", "order"), list(enumerate(["RRP", "RRPR", "RR", "PRRR", "RRR", "RPR"]))
)
def test_a_fitted_drawing_is_within_any_arms_reach_and_upright_in_its_plane(seed, order):
    arm = Scara.from_urdf(random_scara_urdf(seed, order))
    program = read(LETTER_L, "svg", arm, origin=None, fit=True)
    points = everywhere(program, arm)
    assert np.isfinite(arm.inverse_many(points, elbow=program.moves[1].elbow)).all()
    down, across, _ = (p.points @ arm.plane for p in pieces(program, up=arm.plane[:, 2]) if p.on)
    size = across[-1, 0] - across[0, 0]
    assert size > 50 and down[-1] - down[0] == approx([0, -2 * size, 0], abs=1e-6)


@pytest.mark.parametrize(("y", "elbow"), [(0.0, None), (0.3, "right"), (-0.3, "left")])
def test_the_elbow_is_named_where_only_one_side_will_do(y, elbow):
    assert read(CIRCLE, "gcode", origin=(-0.15 if y else 0.3, y, 0.1)).moves[1].elbow == elbow


def test_without_a_placement_a_drawing_lies_about_the_tools_home_at_its_true_size():
    arm = shipped_arm()
    for program in (read(SQUARE, "svg", origin=None), read(CIRCLE, "gcode", origin=None)):
        points = drawn(program, origin=arm.forward(arm.home)[:3])
        assert [*points.min(0), *points.max(0)] == approx([-10, -10, 0, 10, 10, 0], abs=0.01)
        assert noted(program, "near the tool's home, as by --origin")


def test_a_large_drawing_moves_away_from_home_until_it_fits():
    arm = shipped_arm()
    points = everywhere(read(SQUARE, "svg", origin=None, scale=11), arm)
    assert np.isfinite(arm.inverse_many(points)).all() and np.ptp(points[:, 0]) == approx(0.22)


def test_coordinates_of_the_base_are_kept():
    arm = Scara.from_urdf(four_joint_urdf())
    program = read("G21 G0 X500 Y0 Z40\nG2 I-100", "gcode", arm, origin=None)
    assert program.moves[1].to == approx((0.5, 0, 0.04)) and noted(program, "as the base's")


@pytest.mark.parametrize(
    ("text", "format", "options", "reason"),
    [
        ("x_m,y_m\n.3,0\n.3,.1\n.5,0", "csv", {}, r"line 4: .*--origin or --fit"),
        ("G21 G0 X200 Y0 Z100\nG1 X450", "gcode", {}, r"line 2: .*--origin or --fit"),
        (SQUARE, "svg", {"scale": 20}, r"400 x 400 mm.*--fit makes it 2\d\d"),
        (SQUARE, "svg", {"fit": True, "origin": (0.3, 0, 0.5)}, "no size.*d3"),
        (SQUARE, "svg", {"fit": True, "lift": 0.2}, "no size.*d3"),
    ],
)
def test_what_does_not_fit_is_refused_rather_than_moved(text, format, options, reason):
    with pytest.raises(Unreachable, match=reason):
        read(text, format, **{"origin": None, **options})


def test_an_arm_without_a_slide_switches_its_tool_instead_of_lifting():
    arm = planar_arm()
    picture = read(LETTER_L, "svg", arm)
    plot = read("G21 M3 G0 X0 Y0 Z2\nG1 Z-1\nX5\nG0 Z2\nX9\nG1 Z-1\nY5", "gcode", arm)
    assert switches(picture) == [0, 1, 1, 0, 1] and switches(plot) == [0, 1, 0, 1]
    assert {z for program in (picture, plot) for _, _, z in ends(program)} == {0}
    assert noted(picture, "cannot lift") and noted(plot, "cannot lift")
    with pytest.raises(Unreachable, match="cannot --lift"):
        read(LETTER_L, "svg", arm, lift=0.01)
    with pytest.raises(Unreachable, match="several heights"):
        read("G21 G0 X0 Y0 Z0\nG1 X5 Z-1", "gcode", arm)
