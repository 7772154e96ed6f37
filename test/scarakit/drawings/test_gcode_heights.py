"""Retracts, homing moves, work offsets and holes. In these files, `/` separates lines."""

import math

import numpy as np
import pytest
from pytest import approx

import scarakit
from scarakit import InputError
from support.drawings import ORIGIN, drawn, drawn_length, ends, noted, read, switches
from support.robots import shipped_arm

CUT = "G0 X0 Y0 Z1/G1 Z-2 F100/G1 X10"


def gcode(text, **options):
    return read(f"G21 G90/{text}".replace("/", "\n"), "gcode", **options)


def test_a_homing_move_passes_through_its_point():
    assert ends(gcode(f"{CUT}/G28 Z30/G0 X50"))[-2:] == [(10, 0, 30), (50, 0, 30)]


@pytest.mark.parametrize("retract", ["G53 G0 Z0", "G28 G91 Z0/G90", "G30 G91 Z0/G90"])
def test_the_tool_never_crosses_low_after_a_retract_on_the_machine(retract):
    assert ends(gcode(f"{CUT}/{retract}/G0 X50"))[-2:] == [(10, 0, 1), (50, 0, 1)]
    low = f"G0 X0 Y0/G1 Z-2 F100/G1 X10/{retract}/G0 X50"
    with pytest.raises(InputError, match=r"line 5: .*no height.*--lift"):
        gcode(low)
    assert ends(gcode(low, lift=0.008))[-2:] == [(10, 0, 8), (50, 0, 8)]


def test_the_arm_enters_from_a_height_that_came_before_the_first_position():
    assert ends(gcode("G0 Z30/G0 X0 Y0 Z1/G1 X5")) == [(0, 0, 30), (0, 0, 1), (5, 0, 1)]


def test_a_second_work_system_is_refused_unless_the_file_places_it():
    hole = "G0 X0 Y0 Z1/G1 Z-1 F100/G0 Z1"
    with pytest.raises(InputError, match=r"line 7: .*G55.*G10 L2"):
        gcode(f"G54/{hole}/G55/{hole}")
    placed = gcode(f"G10 L2 P1 X100 Y0 Z0/G10 L2 P2 X130 Y5 Z0/G54/{hole}/G55/{hole}")
    assert [end for end in ends(placed) if end[2] < 0] == [(0, 0, -1), (30, 5, -1)]


def test_the_mode_before_a_cycle_holds_again_after_it():
    assert ends(gcode("G0 X0 Y0 Z5/G81 Z-3 R1 F60/G80/Z15"))[-2:] == [(0, 0, 1), (0, 0, 15)]


def test_a_peck_cycle_returns_to_its_plane_between_pecks():
    heights = [z for *_, z in ends(gcode("G0 X0 Y0 Z5/G98 G83 Z-3 R1 Q2.5 F60/G80"))]
    assert heights == [5, 1, -1.5, 1, -1.246, -3, 5]


@pytest.mark.parametrize(
    ("arc", "middle"),
    [("G18 G2 X20 I10", (10, 0, -10)), ("G19 G2 Y20 J10", (0, 10, 10))],
)
def test_an_upright_arc_is_planned_through_its_middle(arc, middle):
    program = gcode(f"G0 X0 Y0 Z0/{arc} F3000")
    assert drawn_length(program) == approx(10 * math.pi, rel=1e-6)
    trajectory = scarakit.plan(shipped_arm(), program)
    samples = trajectory.sample(np.linspace(0, trajectory.duration, 5000))
    points = (shipped_arm().forward_many(samples.positions[samples.tool])[:, :3] - ORIGIN) * 1000
    assert np.linalg.norm(points - middle, axis=1).min() < 0.03
    assert np.linalg.norm(points - (*middle[:2], 0), axis=1) == approx(10, abs=0.02)


def test_a_flat_file_stays_level_unless_a_lift_is_given():
    text = "G0 X0 Y0/G1 X10/G0 X20/G1 X30"
    assert {z for *_, z in ends(gcode(text))} == {0} and noted(gcode(text), "--lift raises")
    raised = gcode(text, lift=0.003)
    assert ends(raised)[2:6] == [(10, 0, 0), (10, 0, 3), (20, 0, 3), (20, 0, 0)]
    assert switches(raised) == [0, 0, 1, 0, 0, 0, 1, 0]


def test_a_plotter_whose_z_points_down_travels_above_its_paper():
    program = gcode("G0 Z0/G0 X0 Y0/G1 Z5/G1 X10/G0 Z0/G0 X20/G1 Z5/G1 X30/G0 Z0")
    assert (20, 0, 5) in ends(program) and noted(program, "taken to point down")
    assert drawn(program)[:, 2].min() == approx(0)
