"""Layers, colours, hatching, joining, reordering and text."""

import itertools
import math
import sys

import numpy as np
import pytest
from pytest import approx

from scarakit import InputError, ScarakitError
from support import command
from support.drawings import bounds, drawn, drawn_length, noted, pieces, read

SPACES = 'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
PAGE = f'{SPACES} width="100mm" height="100mm" viewBox="0 0 100 100"'
LAYERS = """
<g inkscape:groupmode="layer" inkscape:label="1 outline" stroke="black"><path d="M0 1h1"/></g>
<g inkscape:groupmode="layer" inkscape:label="2 Shade" stroke="#F00">
  <path d="M0 2h2"/><path d="M0 3h4" stroke="rgb(0,0,255)"/>
</g>"""


def svg(body, **options):
    return read(f"<svg {PAGE}>{body}</svg>", "svg", **options)


def lines(ends):
    return "".join(f'<path d="M{a} {b}L{c} {d}" stroke="red"/>' for a, b, c, d in ends)


def strokes(program):
    """The start and the end of each run with the tool on."""
    runs = [list(run) for on, run in itertools.groupby(pieces(program), lambda p: p.on) if on]
    return np.array([[run[0].points[0, :2], run[-1].points[-1, :2]] for run in runs])


def travel(ends):
    return np.linalg.norm(ends[1:, 0] - ends[:-1, 1], axis=1).sum()


@pytest.mark.parametrize(
    ("options", "length"),
    [
        ({}, 7),
        ({"layers": ["2 shade"]}, 6),
        ({"layers": "1"}, 1),
        ({"colors": ["red", "#000"]}, 3),
        ({"layers": ["2"], "colors": ["blue"]}, 4),
    ],
)
def test_layers_and_colours_choose_what_is_drawn(options, length):
    assert drawn_length(svg(LAYERS, **options)) == approx(length)


@pytest.mark.parametrize(
    ("options", "reason"), [({"layers": ["3"]}, "1 outline"), ({"colors": ["green"]}, "#0000ff")]
)
def test_a_choice_that_the_file_lacks_lists_what_it_has(options, reason):
    with pytest.raises(InputError, match=reason):
        svg(LAYERS, **options)


@pytest.mark.parametrize(
    ("body", "area"),
    [
        ('<circle cx="30" cy="30" r="20"/>', 400 * math.pi),
        ('<path d="M0 0h40v40h-40zM10 10h20v20h-20z" fill-rule="evenodd"/>', 1200),
        ('<path d="M0 0h40v40h-40zM10 10h20v20h-20z"/>', 1600),
        ('<path d="M0 0h40v40h-40zM10 10v20h20v-20z"/>', 1200),
        ('<rect width="40" height="40"/><rect width="40" height="10" fill="white"/>', 1200),
        ('<rect width="40" height="40" fill="none" stroke="red"/>', 0),
    ],
    ids=["disc", "even-odd", "same way", "other way", "covered", "not filled"],
)
@pytest.mark.parametrize("scale", [1, 0.5])
def test_a_hatch_is_as_long_as_its_area_over_its_spacing(body, area, scale):
    hatched = drawn_length(svg(body, hatch=0.0005, scale=scale))
    assert hatched - drawn_length(svg(body, scale=scale)) == approx(area * scale**2 / 0.5, rel=0.01)


def test_a_hatch_that_is_too_fine_is_refused():
    with pytest.raises(InputError, match="widen --hatch"):
        svg('<rect width="40" height="40"/>', hatch=1e-9)


def test_joining_makes_one_stroke_of_a_scattered_square():
    body = lines([(0, 0, 10, 0), (0, 10, 10, 10), (10.02, 0, 10, 10), (0, 0, 0, 10)])
    assert len(strokes(svg(body))) == 4
    joined = svg(body, join=5e-5)
    assert len(strokes(joined)) == 1 and noted(joined, "4 strokes are joined into 1")
    assert drawn_length(joined) == approx(40.02, abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_reordering_draws_the_same_strokes_and_says_what_it_saves(seed):
    random = np.random.default_rng(seed)
    starts = random.uniform(5, 60, (200, 2))
    body = lines(np.hstack([starts, starts + random.uniform(-3, 3, (200, 2))]).round(3))
    before, after = strokes(svg(body)), strokes(program := svg(body, reorder=True))
    assert before[:, 0] * [1, -1] == approx(starts, abs=1e-3), "the order is kept by default"
    unordered = [{frozenset(map(tuple, each)) for each in s.round(5)} for s in (before, after)]
    assert unordered[0] == unordered[1] and len(after) == 200
    # Beardwood, Halton and Hammersley: a tour of n random points in an area A is 0.71 sqrt(n A).
    assert travel(after) < 0.71 * math.sqrt(200 * 55**2)
    assert noted(program, f"{travel(after):,.0f} mm instead of {travel(before):,.0f} mm")


def test_a_reversed_curve_is_the_same_curve():
    body = lines([(0, 0, 1, 0)]) + '<path d="M40 0A9 9 0 0 1 22 0C20 9 9 20 2 0" stroke="red"/>'
    given, ordered = (drawn(svg(body, reorder=reorder))[201:] for reorder in (False, True))
    assert ordered[::-1] == approx(given)


def test_a_text_file_is_written_at_the_height_of_its_capitals():
    program = read("HI\nI", "text", text_height=0.02)
    assert bounds(program)[1::2] == approx([-20 * 2.6, 0])
    assert len(strokes(program)) == 3 + 1 + 1
    assert noted(read("Ré 中", "text"), "'é', '中'")


@pytest.mark.parametrize("text", ["G21\nG1X5Y5", "x,y\n1.5,2\n", "moves: [wait: 1]"])
def test_a_program_that_was_saved_as_text_is_not_spelled_out_unasked(text):
    with pytest.raises(InputError, match="--format"):
        read(text, "text")
    assert drawn_length(read(text, "text", text=True, text_height=0.005)) > 20


def test_a_drawings_text_is_written_on_its_base_line_on_request():
    program = svg('<text x="50" y="40" font-size="10" text-anchor="middle">H</text>', text=True)
    left, low, right, high = bounds(program)
    assert ((left + right) / 2, low, high) == approx((50, -40, -33))


def test_an_option_that_a_format_lacks_is_refused():
    with pytest.raises(InputError, match="--reorder is for svg, dxf, text, and file is gcode"):
        read("G21 G0 X0 Y0", "gcode", reorder=True)


@pytest.mark.parametrize(
    ("module", "text", "format", "options"),
    [
        ("ezdxf", "0\nEOF", "dxf", {}),
        ("shapely", f'<svg {PAGE}><circle r="5"/></svg>', "svg", {"hatch": 0.001}),
        ("scipy.spatial", f'<svg {PAGE}><circle r="5"/></svg>', "svg", {"reorder": True}),
        ("cssselect2", f"<svg {PAGE}><style>g>a{{fill:red}}</style></svg>", "svg", {}),
    ],
)
def test_a_missing_library_names_the_extra(monkeypatch, module, text, format, options):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ScarakitError, match="extra 'drawings'"):
        read(text, format, **options)
    assert drawn_length(svg(LAYERS)) == approx(7), "a plain drawing needs none of them"


def test_the_command_takes_the_options_and_prints_the_saving(capsys, tmp_path):
    (path := tmp_path / "a.svg").write_text(f'<svg {PAGE}>{LAYERS}<circle r="5"/></svg>')
    options = ["--color", "black", "--hatch", 0.002, "--join", "--reorder"]
    status, out, err = command(capsys, "plan", path, *options)
    assert status == 0 and "which saves" in out + err and "are joined" in out + err
