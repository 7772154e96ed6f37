"""DXF files, written by ezdxf. Lengths are known in closed form, or are ezdxf's own."""

import io
import math

import ezdxf
import ezdxf.path
import numpy as np
import pytest
from ezdxf.xclip import XClip
from pytest import approx
from scipy.spatial import cKDTree

import scarakit
from scarakit import Circle, InputError
from support.drawings import ORIGIN, bounds, drawn, drawn_length, noted, pieces, read
from support.robots import shipped_arm


@pytest.fixture
def document():
    return ezdxf.new(units=ezdxf.units.MM)


def text_of(document):
    document.write(stream := io.StringIO())
    return stream.getvalue()


def dxf(document, **options):
    return read(text_of(document), "dxf", **options)


@pytest.mark.parametrize(
    ("kind", "arguments", "length", "box"),
    [
        ("line", [(1, 2), (4, 6)], 5, [1, 2, 4, 6]),
        ("circle", [(5, 5), 2], 4 * math.pi, [3, 3, 7, 7]),
        ("arc", [(0, 0), 10, 270, 90], 10 * math.pi, [0, -10, 10, 10]),
        ("lwpolyline", [[(0, 0, 1), (20, 0, 0)], "xyb"], 10 * math.pi, [0, -10, 20, 0]),
        ("lwpolyline", [[(0, 0, -1), (20, 0, 0)], "xyb"], 10 * math.pi, [0, 0, 20, 10]),
        ("polyline2d", [[(0, 0, 1), (20, 0, 0)], "xyb"], 10 * math.pi, [0, -10, 20, 0]),
        ("ellipse", [(0, 0), (0, 20), 0.5], 96.884482, [-10, -20, 10, 20]),  # 80 E(m = 3/4)
        ("open_spline", [[(0, 0), (0, 10), (10, 10), (10, 0)]], 20, [0, 0, 10, 7.5]),
        (
            "rational_spline",
            [[(10, 0), (10, 10), (0, 10)], [1, math.sqrt(0.5), 1], 2],
            5 * math.pi,
            [0, 0, 10, 10],
        ),
    ],
)
def test_entities_have_their_known_lengths_and_places(document, kind, arguments, length, box):
    getattr(document.modelspace(), f"add_{kind}")(*arguments)
    assert drawn_length(dxf(document)) == approx(length, rel=2e-6)
    assert bounds(dxf(document)) == approx(box, abs=1e-4)


@pytest.mark.parametrize("seed", range(12))
def test_random_blocks_are_drawn_where_ezdxf_explodes_them(document, seed):
    random = np.random.default_rng(seed)

    def point():
        return tuple(random.uniform(-8, 8, 2))

    def placed():
        scales = random.uniform(0.6, 1.5, 2) * random.choice([-1, 1], 2)
        mirrored = (0, 0, random.choice([-1, 1]))
        turn = random.uniform(0, 360)
        return {"xscale": scales[0], "yscale": scales[1], "rotation": turn, "extrusion": mirrored}

    inner, outer = (document.blocks.new(name, base_point=point()) for name in ("inner", "outer"))
    inner.add_arc(point(), 4, *random.uniform(0, 360, 2), dxfattribs={"extrusion": (0, 0, -1)})
    inner.add_lwpolyline([(*point(), random.uniform(-1, 1)) for _ in range(4)], "xyb", close=True)
    inner.add_ellipse(point(), point(), 0.4, *random.uniform(0, 6, 2))
    inner.add_spline([point() for _ in range(5)])
    inserts = [outer.add_blockref("inner", point(), placed())]
    inserts.append(document.modelspace().add_blockref("outer", point(), placed()))
    matrix = inserts[0].matrix44() * inserts[1].matrix44()
    paths = [ezdxf.path.make_path(each, segments=16).transform(matrix) for each in inner]
    theirs = np.array([p.xyz for path in paths for p in path.flattening(1e-4, segments=300)])
    ours = drawn(dxf(document), samples=1500)
    assert cKDTree(ours).query(theirs)[0].max() < 0.05 > cKDTree(theirs).query(ours)[0].max()


def test_a_clipped_block_is_drawn_within_its_boundary(document):
    document.blocks.new("bar").add_line((0, 0), (100, 0))
    XClip(document.modelspace().add_blockref("bar", (5, 1))).set_block_clipping_path(
        [(10, -5), (50, 5)]
    )
    assert bounds(dxf(document)) == approx([15, 1, 55, 1])


def test_an_array_of_a_block_keeps_its_circles_exact(document):
    document.blocks.new("hole").add_circle((0, 0), 1)
    document.modelspace().add_blockref("hole", (0, 0)).grid((2, 3), (10, 20))
    program = dxf(document)
    assert [type(piece.move) for piece in pieces(program) if piece.on] == [Circle] * 6
    assert bounds(program) == approx([-1, -1, 41, 11])


@pytest.mark.parametrize(("units", "length"), [(1, 25.4), (4, 1), (5, 10)])
def test_the_header_gives_the_unit(document, units, length):
    document.units = units
    document.modelspace().add_line((0, 0), (1, 0))
    assert drawn_length(dxf(document)) == approx(length)


@pytest.mark.parametrize("version", ["R12", "R2010"])
def test_a_file_without_a_unit_asks_for_it(version):
    document = ezdxf.new(version, units=0)
    document.modelspace().add_line((0, 0), (1, 0))
    with pytest.raises(InputError, match=r"INSUNITS.*--units"):
        dxf(document)
    assert drawn_length(dxf(document, units="in")) == approx(25.4)


def test_hidden_layers_are_left_out_and_the_others_can_be_chosen(document):
    for row, name in enumerate(["Cut", "Score", "off", "frozen"]):
        document.layers.add(name, color=row + 1)
        document.modelspace().add_line((0, row), (2**row, row), {"layer": name})
    document.layers.get("off").off()
    document.layers.get("frozen").freeze()
    document.layout("Layout1").add_line((0, 0), (50, 0))
    assert drawn_length(dxf(document)) == approx(3) and noted(dxf(document), "2 hidden")
    assert drawn_length(dxf(document, layers=["score"])) == approx(2)
    assert drawn_length(dxf(document, colors=["red"])) == approx(1)
    with pytest.raises(InputError, match=r"unknown layer 'Cot'.*Cut"):
        dxf(document, layers=["Cot"])


def test_text_and_hatches_are_drawn_only_on_request(document):
    space = document.modelspace()
    space.add_line((0, 0), (1, 0))
    space.add_text("I", height=10).set_placement((20, 0))
    space.add_hatch().paths.add_polyline_path([(0, 0), (10, 0), (10, 4), (0, 4)])
    assert drawn_length(dxf(document)) == approx(1) and noted(dxf(document), "1 TEXT; --text")
    assert drawn_length(dxf(document, text=True)) == approx(11)
    assert drawn_length(dxf(document, hatch=0.001, hatch_angle=0)) == approx(41)


@pytest.mark.parametrize("form", ["asc", "bin"])
def test_text_and_binary_files_give_the_same_drawing(document, form, tmp_path):
    document.modelspace().add_circle((0, 0), 5)
    document.saveas(path := tmp_path / "PART.DXF", fmt=form)
    program = scarakit.load_program(
        path, shipped_arm(), placement=scarakit.Placement(origin=ORIGIN)
    )
    assert drawn_length(program) == approx(10 * math.pi, rel=1e-6)


def test_spaces_at_the_ends_of_lines_change_nothing(document):
    document.modelspace().add_line((0, 0), (3, 4))
    assert drawn_length(read(text_of(document).replace("\n", " \t\r\n"), "dxf")) == approx(5)


def test_a_bad_number_is_refused_with_its_line(document):
    document.modelspace().add_line((0, 0), (123.5, 0))
    text = text_of(document)
    line = text.split("\n").index("123.5") + 1
    with pytest.raises(InputError, match=rf"line {line}: .*'12x'"):
        read(text.replace("\n123.5\n", "\n12x\n"), "dxf")


def test_a_file_that_was_cut_short_is_refused(document):
    document.modelspace().add_line((0, 0), (1, 0))
    text = text_of(document)
    with pytest.raises(InputError, match="cannot be read as DXF"):
        read(text[: text.index("AcDbLine\n")], "dxf")


@pytest.mark.parametrize(
    ("inside", "reason"), [("b0", "holds itself"), ("gone", "'gone' is not in the file")]
)
def test_a_block_that_cannot_be_expanded_is_refused(document, inside, reason):
    document.blocks.new("b0").add_blockref(inside, (0, 0))
    document.modelspace().add_blockref("b0", (0, 0))
    with pytest.raises(InputError, match=reason):
        dxf(document)


def test_blocks_that_multiply_are_refused_before_they_are_expanded(document):
    document.blocks.new("b0").add_line((0, 0), (1, 0))
    for level in range(1, 30):
        document.blocks.new(f"b{level}").add_blockref(f"b{level - 1}", (0, 0)).grid((3, 3), (1, 1))
    document.modelspace().add_blockref("b29", (0, 0))
    with pytest.raises(InputError, match="limit of 200,000 entities"):
        dxf(document)
