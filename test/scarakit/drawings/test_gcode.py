import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from scarakit import Circle, Go, InputError, Line, Tool
from support.drawings import bounds, drawn, drawn_length, ends, noted, pieces, read, switches

SQUARE = [(0, 0, 0), (10, 0, 0), (10, 10, 0), (0, 10, 0), (0, 0, 0)]


def gcode(*lines, **options):
    return read("\n".join(["G21 G0 X0 Y0", *lines]), "gcode", **options)


@pytest.mark.parametrize(
    "text",
    [
        "G21\nG0 X0 Y0\nG1 X10\nY10\nX0\nY0\n",
        "g21g0x0y0\ng01x10.\ny+10.0\nx.0\ny-0",
        "\ufeff%\r\nO100 (a (nested) comment)\r\nN1 G21\r\nN2 G00 X0 Y0 ; (\r\nN3 G1 X 10\r\n"
        "N4\tY10 (x99) \r\nN5 X0*71\r\n/N6 Y0\r\nM30\r\n%\r\n",
        "G21 G91\nG1 X10\nY10\nX\u221210\nY-10",
        "G21 G0 X0 Y0\nG92 X5 Y5\nG1 X15\nY15\nG92.1\nX0\nY0",
        "G21 G92 X0 Y0\nG1 X10 Y0\nY10\nX0\nY0",
        "G0 X0 Y0\nG21\nG1 X10\nY10\nX0\nY0",
        "$H\nG28\nM117 Hello, world!\nM203 X500 Y500\nG21 G0 X0 Y0\nG1 X10 E1\nY10 M8\nX0\nY0",
    ],
)
def test_every_dialect_of_a_square_gives_the_square(text):
    assert ends(read(text, "gcode")) == SQUARE


def test_inches_and_feeds_per_minute_become_si():
    program = gcode("G20 G1 X1 F60", "G21 X0 F600", "G0 Y5", speed=0.3)
    assert ends(program) == [(0, 0, 0), (25.4, 0, 0), (0, 0, 0), (0, 5, 0)]
    assert [piece.move.speed for piece in pieces(program)] == [None, approx(0.0254), 0.01, None]
    assert program.speed == 0.3


def test_a_file_without_units_asks_for_them():
    text = "G0 X0 Y0\nG1 X1 F60"
    with pytest.raises(InputError, match=r"no G20 or G21.*--units"):
        read(text, "gcode")
    assert ends(read(text, "gcode", units="in"))[-1] == (25.4, 0, 0)
    fitted = read(text, "gcode", fit=True)
    assert noted(fitted, "F is not used") and pieces(fitted)[-1].move.speed is None


def test_the_units_in_the_file_win_and_that_is_said():
    program = gcode("G1 X1", units="in")
    assert ends(program)[-1] == (1, 0, 0) and noted(program, "--units in is not used")


def test_an_arc_to_its_own_start_is_one_clockwise_turn():
    program = read("G21 G0 X500 Y0\nG2 X500 Y0 I-100 J0", "gcode")
    (circle,) = [move for move in program.moves if isinstance(move, Circle)]
    assert (circle.turns, circle.clockwise) == (1, True)
    assert drawn_length(program) == approx(628.319, abs=1e-3)


@pytest.mark.parametrize(
    ("line", "length", "box"),
    [
        ("G2 X20 I10", 10 * math.pi, [0, 0, 20, 10]),
        ("G3 X20 R10", 10 * math.pi, [0, -10, 20, 0]),
        ("G2 X20 R9.99", 10 * math.pi, [0, 0, 20, 10]),
        ("G2 X10 Y10 R10", 5 * math.pi, [0, 0, 10, 10]),
        ("G2 X10 Y10 R-10", 15 * math.pi, [-10, 0, 10, 20]),
        ("G3 X10 Y10 R10", 5 * math.pi, [0, 0, 10, 10]),
        ("G3 X10 Y10 R-10", 15 * math.pi, [0, -10, 20, 10]),
        ("G3 J10", 20 * math.pi, [-10, 0, 10, 20]),
        ("G3 J10 Z-4 P3 K0", math.hypot(60 * math.pi, 4), [-10, 0, 10, 20]),
        ("G0 X5\nG90.1 G2 X25 I15 J0", 10 * math.pi, [5, 0, 25, 10]),
    ],
)
def test_arcs_have_the_length_and_the_side_that_the_standard_gives(line, length, box):
    program = gcode("G0 Z0", line)
    assert drawn_length(program) == approx(length, rel=1e-5)
    assert bounds(program) == approx(box, abs=0.01)


@given(st.floats(0.5, 50), st.floats(0, 6.28), st.floats(0.02, 6.283), st.booleans())
def test_an_arc_with_rounded_numbers_ends_exactly_at_its_target(radius, start, angle, clockwise):
    center = -radius * np.exp(1j * start)
    end = np.round(center - center * np.exp(1j * angle * (-1) ** clockwise), 3)
    words = f"X{end.real:.3f} Y{end.imag:.3f} Z-1 I{center.real:.3f} J{center.imag:.3f}"
    points = drawn(gcode("G0 Z0", f"G{3 - clockwise} {words}"))
    assert points[-1] == approx([end.real, end.imag, -1], abs=1e-6)
    assert np.abs(points[:, :2] @ [1, 1j] - center) == approx(radius, abs=0.005)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["G1 X1", "G0 X2", "G1 X3"], [1, 0, 1]),
        (["G1 X1", "M3", "X2", "M5", "X3"], [0, 1, 0]),
        (["M3 S0", "G1 X1", "X2 S900", "X3 S0", "X4 M104 S200"], [0, 1, 0, 0]),
        (["M3 S0", "M104 S200", "G1 X1"], [0]),
        (["M3 S9", "G0 X1", "G1 X2", "G0 X3", "G1 X4"], [0, 1, 0, 1]),
        (["G0 Z2", "M3", "G1 Z0", "X1", "G0 Z2", "X2"], [1, 1, 1, 1]),
        (["G0 Z2", "M4", "G1 Z0", "X1", "G0 Z2", "X2"], [1, 1, 0, 0]),
        (["G1 Z2", "X1", "Z0", "X2", "Z2", "X3"], [0, 0, 1, 0, 0]),
    ],
    ids=["no M3", "M3", "S", "S of M", "laser", "spindle", "M4", "pen"],
)
def test_the_tool_is_on_where_the_files_machine_would_have_it(lines, expected):
    assert switches(gcode(*lines))[1:] == expected


def test_the_arm_comes_in_from_the_files_greatest_height_with_the_tool_off():
    program = read("G21\nM3\nG0 X5 Y5\nG1 Z-1\nX6\nG0 Z3", "gcode")
    assert [type(move) for move in program.moves[:3]] == [Tool, Go, Tool]
    assert not program.moves[0].on
    assert ends(program) == [(5, 5, 3), (5, 5, -1), (6, 5, -1), (6, 5, 3)]


def test_a_cut_from_an_unknown_place_is_not_invented():
    program = read("G21\nG1 X50 Y0\nX60", "gcode")
    assert ends(program) == [(50, 0, 0), (60, 0, 0)]
    assert noted(program, "line 2: the drawing starts here")


def test_a_retract_to_the_machines_home_rises_and_goes_no_further():
    program = read(
        "G21\nG28 G91 Z0\nG90\nG0 X1 Y1\nG43 Z5 H1\nG1 Z0\nX2\nG53 G0 Z0\nX9\nZ1\nG1 Z0\nG28",
        "gcode",
    )
    assert ends(program)[2:] == [(2, 1, 0), (2, 1, 5), (9, 1, 5), (9, 1, 1), (9, 1, 0), (9, 1, 5)]


def test_g61_stops_at_corners_and_g64_cuts_them():
    program = gcode("G1 X1", "G61 X2", "G64 P0.1 X3", "G64 X4", tolerance=3e-4)
    assert [m.tolerance for m in program.moves if isinstance(m, Line)] == [3e-4, 0, 1e-4, 3e-4]


def test_harmless_words_are_listed_once_and_the_end_is_respected():
    program = gcode("G40 T1 M6", "G1 X1 M8", "T2 M6 M8", "M2", "G41 X9")
    assert "ignored: G40 (line 2), M6 (line 2), T (line 2), M8 (line 3)" in program.notes
    assert ends(program)[-1] == (1, 0, 0) and noted(program, "line 6: this and what follows")


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("G41 D1", "cutter compensation"),
        ("G84 X1 Z-1 R1", "threads"),
        ("G81 X1 Z-1", "G81 needs R"),
        ("G83 X1 Z-1 R1", "G83 needs Q"),
        ("G83 X1 Z-1 R1 Q0", "Q must be above 0"),
        ("G81 X1 Z2 R1", "R must not be below"),
        ("G18 G81 X1 Z-1 R1", "only after G17"),
        ("G18 G2 X2 I1 J1", "no part of an arc's centre"),
        ("G93 G1 X2", "its own F"),
        ("G95", "each turn"),
        ("G38.2 Z-5", "probing"),
        ("G10 L2 P1 R30", "turned work system"),
        ("G999", "G999 is not supported"),
        ("M98 P100", "subprogram"),
        ("G55 X5", "work offset"),
        ("G53 G1 X1", "machine coordinates"),
        ("G1 X1 A90", "A is not supported"),
        ("G2 X5", "no centre"),
        ("G2 X5 I1 R2", "both"),
        ("G2 X9 I1", "as far from the centre"),
        ("G2 X9 R1", "R is too short"),
        ("G2 R5", "full circle"),
        ("G2 X1 I0 J0", "centre is one of its ends"),
        ("G2 I1 P99999", "counts its turns"),
        ("G1 X2 I1", "belong to an arc"),
        ("G0 G1 X2", "contradict"),
        ("G1 X2 X3", "twice"),
        ("G1 X1,5", "decimal point"),
        ("G1 X1e-05", "exponent"),
        ("G1 X#1", "parameters"),
        ("G1 X1 (open", "not closed"),
        ("G1 X1.2.3", "cannot read"),
        ("G1 X", "cannot read"),
        ("G1 X2 F0", "feed"),
        ("G4 P-1", "dwell"),
        pytest.param("G1 X" + "9" * 400, "beyond the limit", id="huge"),
        pytest.param("(" * 20_000, "longer than the limit", id="long"),
    ],
)
def test_what_would_change_the_path_is_refused_with_its_line(line, reason):
    with pytest.raises(InputError, match=f"file, line 3: .*{reason}"):
        gcode("G1 X0", line)


def test_a_cut_from_the_machines_home_is_refused():
    with pytest.raises(InputError, match="line 4: X and Y must be given again"):
        gcode("G1 X1", "G28", "G1 X2 Y2")


@pytest.mark.parametrize(
    ("text", "reason"),
    [(" \n", "is empty"), ("G21 G0 Z1", "no move"), ("\n" * 1_000_001 + "G0", "1,000,000 lines")],
    ids=["empty", "no move", "too long"],
)
def test_a_file_with_nothing_or_too_much_is_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        read(text, "gcode")


def test_a_long_file_takes_under_a_kilobyte_a_line():
    text = "G21\n" + "".join(f"G1 X{i / 200} Y{i % 2 / 100}\n" for i in range(10_000))
    read("G21 G0 X0 Y0", "gcode")
    tracemalloc.start()
    try:
        program = read(text, "gcode")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(program.moves) == 10_003 and peak < 10_000 * 1000
