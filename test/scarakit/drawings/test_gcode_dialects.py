"""What the same words mean to different machines. In these files, `/` separates lines."""

import math

import pytest
from pytest import approx

from scarakit import InputError
from support.drawings import drawn, drawn_length, noted, pieces, read, switches, waits


def gcode(text, **options):
    return read(f"G21 G90/{text}".replace("/", "\n"), "gcode", **options)


@pytest.mark.parametrize(
    ("line", "dialect"),
    [
        ("", "linuxcnc"),
        ("G64 P0.01", "linuxcnc"),
        ("$H", "grbl"),
        ("$32=1", "grbl-laser"),
        ("M4 S0", "grbl-laser"),
        ("; GRBL device profile", "grbl"),
        (";FLAVOR:Marlin", "marlin"),
        ("M104 S200", "marlin"),
        ("G1 X2 Y2 E1", "marlin"),
        ("SET_PRESSURE_ADVANCE ADVANCE=0.04", "klipper"),
        ("M300 S30/G1 X2 Y2/M300 S50", "plotter"),
    ],
)
def test_a_dialect_is_detected_and_stated(line, dialect):
    assert f"in the dialect {dialect}," in gcode(f"G0 X0 Y0/{line}/G1 X9").notes[0]


def test_an_unknown_dialect_lists_the_known_ones():
    with pytest.raises(InputError, match="marlin"):
        gcode("G0 X0 Y0", dialect="merlin")


DWELLS = "G0 X0 Y0/M3/G4 P60/G1 X5 F100/G4 P120"


@pytest.mark.parametrize(("dialect", "unit"), [("linuxcnc", 1), ("grbl", 1), ("marlin", 0.001)])
def test_all_dwells_of_a_file_are_in_its_dialects_unit(dialect, unit):
    assert waits(gcode(DWELLS, dialect=dialect)) == [(60 * unit, True), (120 * unit, True)]


def test_a_long_dwell_with_the_tool_on_is_refused_where_its_unit_is_in_doubt():
    with pytest.raises(InputError, match=r"line 4: P60 .* 60 s .* 0.06 s .*--dialect"):
        gcode(DWELLS)
    assert waits(gcode("G0 X0 Y0/M3/G4 P2/G1 X5/G4 P0.5")) == [(2, True), (0.5, True)]
    assert waits(gcode("G0 X0 Y0/M3/G1 X5/M5/G4 P150")) == [(0.15, False)]


def test_a_laser_is_dark_in_a_dwell_after_m4_and_in_every_rapid():
    assert waits(gcode("G0 X0 Y0/M4 S500/G1 X5/G4 P2/X9")) == [(2, False)]
    assert switches(gcode("$32=1/G0 X0 Y0 Z0/M3 S500/G1 X5/G0 Z5/X9/Z0/G1 X12")) == [
        *(0, 0),
        *(1, 0, 0, 0, 1),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "G1 X0 Y0/G1 X10 E1/G1 X40/G1 X50 E2",
        "M83/G1 X0 Y0/G1 X10 E1/G1 X20 E-0.5/G1 X40/G1 E0.5/G1 X50 E1",
        "G1 X0 Y0/G1 X10 E5/G92 E0/G1 X40 E0/G1 X50 E1",
        "G1 X0 Y0/M300 S30/G1 X10/M300 S50/G1 X40/M300 S30/G1 X50/M300 S50",
        "G1 X0 Y0/M280 P0 S10/G1 X10/M280 P0 S90/G1 X40/M280 P0 S10/G1 X50/M280 P0 S90",
        "G1 X0 Y0/M106 S255/G1 X10/M107/G1 X40/M106/G1 X50/M106 S0",
        "M3 S90/G0 X0 Y0/M3 S30/G1 X10/M3 S90/G0 X40/M3 S30/G1 X50/M3 S90",
        "G1 X0 Y0/M5 ; pen down/G1 X10/M3 S90 ; pen up/G1 X40/M5/G1 X50/M3 S90",
    ],
    ids=["E", "relative E", "G92 E", "M300", "M280", "fan", "servo on M3", "down by M5"],
)
def test_travel_is_not_drawn_whatever_switches_the_tool(text):
    program = gcode(text)
    assert drawn_length(program) == approx(20)
    assert not ((drawn(program)[:, 0] > 10.001) & (drawn(program)[:, 0] < 39.999)).any()


@pytest.mark.parametrize(
    ("on", "off"),
    [
        ("PEN_DOWN", "PEN_UP"),
        ("SET_SERVO SERVO=pen ANGLE=30", "SET_SERVO SERVO=pen ANGLE=90"),
        ("SET_PIN PIN=laser VALUE=0.5", "SET_PIN PIN=laser VALUE=0"),
        ("M42 P4 S255", "M42 P4 S0"),
        ("M62 P0", "M63 P0"),
        ("M67 E0 Q100", "M67 E0 Q0"),
        ("M3 S1/M67 E0 Q100", "M67 E0 Q0"),
        ("M101", "M103"),
        ("M3 S30", "M3 S90"),
        ("M280 P0 S50", "M280 P0 S30"),
        ("M3 S1000 ; raise laser power", "M5"),
    ],
)
@pytest.mark.parametrize("travel", ["G0", "G1"])
def test_any_pair_of_commands_may_switch_the_tool(on, off, travel):
    text = f"{off}/G0 X0 Y0/{on}/G1 X10/{off}/{travel} X40/{on}/G1 X50/{off}"
    assert drawn_length(gcode(text)) == approx(20)


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("M3 S1000/G0 X0 Y0 Z0/M5/G1 X10/M3/G1 X12", 2),
        ("M280 P0 S10/G28/M280 P0 S90/G0 X0 Y0/M3 S255/G1 X10/M5/G0 X20", 10),
        ("M83/G90/G1 X0 Y0/G1 X10 E.5/G91/G1 Z1/G90/G1 X20 E.5", 20),
    ],
    ids=["a feed after M5", "a probe's servo", "G90 after M83"],
)
def test_a_weak_sign_does_not_turn_the_tool_round(text, length):
    assert drawn_length(gcode(text)) == approx(length)


@pytest.mark.parametrize(
    ("before", "after"),
    [("(marlin.dxf)", ""), ("(for Marlin)/G64 P0.01", ""), ("", "M201"), ("", "M5/G4 P120")],
)
def test_a_weak_sign_loses_neither_a_mills_dwell_nor_its_retract(before, after):
    program = gcode(f"{before}/G0 X0 Y0 Z5/M3 S9/G4 P5/G1 Z-1/X10/G28 Z30/G0 X50/{after}")
    assert waits(program)[0] == (5, True) and pieces(program)[-1].points[0] == approx([10, 0, 30])


def test_a_name_in_a_comment_does_not_settle_a_long_dwell():
    with pytest.raises(InputError, match="--dialect"):
        gcode("(GRBL plotter)/G0 X0 Y0/M3 S255/G4 P150/G1 X10")


def test_a_servo_whose_angles_cannot_be_told_apart_is_refused():
    with pytest.raises(InputError, match=r"line 2: .*pen down"):
        gcode("M280 P0 S1/G1 X0 Y0/M280 P0 S2/G1 X10/M280 P0 S3/G1 X20/M280 P0 S4")


def test_a_dialect_that_would_draw_the_travel_is_refused():
    with pytest.raises(InputError, match=r"line 3: .* by E.*travel would be drawn"):
        gcode("G1 X0 Y0/G1 X10 E1/G1 X40/G1 X50 E2", dialect="grbl")


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("M84 X Y E", "M84"),
        ("G28 W", "G28"),
        ("G29", "G29"),
        ("G80", "G80"),
        ("G10", "G10"),
        ('M862.3 P "MK3S"', "M862.3"),
        ("M115 U3.11.0", "M115"),
        ("PRINT_START BED=60 EXTRUDER=210", "PRINT_START"),
        ("EXCLUDE_OBJECT_DEFINE NAME=a POLYGON=[[1,2],[3,4]]", "EXCLUDE_OBJECT_DEFINE"),
        ("PRINT_START 60 200", "PRINT_START"),
        ("M290 X40 Y40 Z2.66", "M290"),
        ("?", "?"),
    ],
)
def test_a_printers_housekeeping_gets_a_note(line, word):
    program = gcode(f"{line}/G1 X0 Y0/G1 X10 E1")
    assert drawn_length(program) == approx(10) and noted(program, word)


def test_marlins_inline_laser_is_dark_in_rapids():
    assert switches(gcode("M3 I/G0 X0 Y0/G1 X5 S99/G0 X9/G1 X12/M5 I")) == [0, 1, 0, 1]


def test_the_closing_percent_sign_ends_a_program_only_where_the_dialect_says_so():
    text = "%/G0 X0 Y0/G1 X10/%/G1 X20"
    assert drawn_length(gcode(text)) == approx(10) and noted(gcode(text), "line 6: this and what")
    assert drawn_length(gcode(text, dialect="grbl")) == approx(20)


@pytest.mark.parametrize(("dialect", "speed", "turns"), [("marlin", 0.01, 2), ("grbl", None, 1)])
def test_f_on_a_rapid_and_p_on_an_arc_follow_the_dialect(dialect, speed, turns):
    program = gcode("G0 X0 Y0/G0 X5 F600/G2 I1 P1", dialect=dialect)
    assert pieces(program)[1].move.speed == speed
    assert drawn_length(program) == approx(turns * math.tau, rel=1e-5)
