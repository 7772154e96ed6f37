import math

import pytest
from pytest import approx

from scarakit import InputError, Wait
from support.drawings import ends, noted, pieces, read, switches
from support.robots import shipped_arm

POINTS = [(1.5, -2, 0), (1200.25, 4, -3)]


@pytest.mark.parametrize(
    "text",
    [
        "x,y,z\n1.5,-2,0\n1200.25,4,-3\n",
        "\ufeffZ;Y;X\r\n0;-2;1,5\r\n-3;4;1200,25\r\n",
        "sep=;\nMy x y table;;\n;;\nX;Y;Z;;\n1,5;\u22122;0;;\n\n1.200,25;4;-3;;\n;;\n",
        '"x","y","z"\n"1,5","-2","0"\n"1 200,25","4","-3"',
        'name,x,y,z\n"a, b",1.5,-2,0\n"two\nlines","1,200.25",4,-3',
        "x\ty\tz\n1.5\t-2\t0\n# a remark\nx\ty\tz\n1.20025e3\t+4\t-3.",
        "# x  y  z\n 1.5  -2  0\n1200.25   4 -3",
        "Position X, Position Y, Position Z, x_error\n1.5, -2, 0, 9\n1200.25, 4, -3, 9",
        "1.5,-2,0\n1200.25,4,-3",
        "Outline\n1,5;-2;0\n1200,25;4;-3",
        "a,,,,,,\n1,1.5,-2,0,0,0,1\n2,1200.25,4,-3,0.6,0.8,0",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert ends(read(text, "csv", units="mm")) == POINTS


@pytest.mark.parametrize(
    ("header", "size"),
    [
        ("x (mm),y (mm)", (1, 1)),
        ("X [cm],Y [cm]", (10, 10)),
        ("x_in,y_in", (25.4, 25.4)),
        ("x in metres,y/mm", (1000, 1)),
        ("x,y\ncm,[cm]", (10, 10)),
        ("x (cm),y", (10, 10)),
    ],
)
def test_units_come_from_the_header(header, size):
    assert ends(read(f"{header}\n1,1", "csv")) == [(*size, 0)]


def test_a_row_gives_the_tool_and_the_speed_on_the_way_to_it():
    text = "x_mm,y_mm,tool,speed (mm/min),wait (ms)\n0,0,1\n1,0,on,600,250\n2,0,,,\n3,0,FALSE,1200"
    program = read(text, "csv")
    assert switches(program) == [0, 1, 1, 0]
    assert [piece.move.speed for piece in pieces(program)[1:]] == [approx(0.01), None, approx(0.02)]
    assert [move.seconds for move in program.moves if isinstance(move, Wait)] == [0.25]


def test_yaw_is_used_where_there_is_a_wrist():
    text = "x_mm,y_mm,yaw (\xb0)\n0,0,0\n0,0,90"
    assert pieces(read(text, "csv", shipped_arm(wrist=True)))[1].move.to[3] == approx(math.pi / 2)
    assert noted(read(text, "csv"), "no wrist")


def test_what_is_assumed_or_ignored_is_said():
    program = read("x;y;speed;colour\n1.250;2;5;red", "csv", units="mm")
    for words in ("'colour'", "'1.250' is taken as a decimal", "speed's unit", "no tool column"):
        assert noted(program, words)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("x,y\n1,2", "--units"),
        ("x (ft),y (ft)\n1,2", "line 1: 'ft' is no unit of x"),
        ("x_mm,y_mm,X\n1,2,3", "two columns are named x"),
        ("theta1,theta2,d3\n1,2,3", "no columns are named x and y"),
        ("1,5,5\n2,6,6\n3,7,7", "may count the rows"),
        ("5,5,5,5", "4 columns without names"),
        ("hello", "no header"),
        ("x_mm,y_mm", "no waypoints"),
        ("x_mm,y_mm\n1,5,2,5", "line 2: 4 cells.*decimal comma"),
        ('x_mm,y_mm\n"1,250",2', "line 2: .*decimals or thousands"),
        ("x_mm;y_mm\n1,5;2\n1.5;2", "line 3: .*decimal mark"),
        ("x_mm,y_mm\n1,2\n3,", "line 3: y must be a number, not empty"),
        ("x_mm,y_mm\n1,2\n#REF!,2", "line 3: x must be a number"),
        ("x_mm,y_mm\n1,nan", "must be a number"),
        ("x_mm,y_mm\n1,1e99", "beyond the limit"),
        ("x_mm,y_mm,tool\n1,1,2", "1 or 0"),
        ("x_mm,y_mm,speed\n1,1,1\n2,2,0", "line 3: the speed"),
        ("x_mm,y_mm,yaw\n1,1,90", "may be in degrees"),
        ('x_mm,y_mm,name\n1,1,"open\n2,2,b', "not valid CSV"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(text, reason):
    with pytest.raises(InputError, match=reason):
        read(text, "csv")
