import math

import numpy as np
import pytest
from pytest import approx

from scarakit import Circle, InputError, Wait
from support.drawings import bounds, drawn, drawn_length, ends, noted, pieces, read, switches

PAGE = 'width="100mm" height="100mm" viewBox="0 0 100 100"'
BAR = '<path d="M10 20h30" stroke="black"/>'


def svg(body, page=PAGE, **options):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return read(f"<svg {spaces} {page}>{body}</svg>", "svg", **options)


def test_the_picture_is_not_mirrored_and_the_tool_lifts_between_strokes():
    program = svg('<path d="M0 0V20H10M30 5h5"/>', lift=0.002)
    assert ends(program) == [
        *[(0, 0, 2), (0, 0, 0), (0, -20, 0), (10, -20, 0), (10, -20, 2)],
        *[(30, -5, 2), (30, -5, 0), (35, -5, 0), (35, -5, 2)],
    ]
    assert switches(program) == [0, 0, 1, 1, 0, 0, 0, 1, 0]
    assert [piece.move.tolerance > 0 for piece in pieces(program) if piece.on] == [1, 0, 0]


@pytest.mark.parametrize("x", [5, 5.0004])
def test_strokes_that_meet_to_within_rounding_are_drawn_without_lifting(x):
    assert switches(svg(f'<line x2="{x}"/><polyline points="5,0 5,5"/>')) == [0, 0, 1, 1, 0]


def test_a_path_closes_to_its_own_start_after_any_curves():
    assert drawn(svg('<path d="M10 10Q20 0 30 10S50 30 30 40Z"/>'))[-1] == approx([10, -10, 0])


def test_a_clip_shortens_a_line_and_leaves_a_circle_a_circle():
    clip = '<clipPath id="c"><rect x="10" width="40" height="50"/></clipPath>'
    line = svg(f'{clip}<path d="M0 5h100" stroke="red" clip-path="url(#c)"/>')
    assert drawn_length(line) == approx(40) and bounds(line) == approx([10, -5, 50, -5])
    half = svg(f'{clip}<circle cx="50" cy="25" r="9" stroke="red" clip-path="url(#c)"/>')
    assert drawn_length(half) == approx(9 * math.pi, rel=1e-6)
    assert all(isinstance(piece.move, Circle) for piece in pieces(half) if piece.on)


@pytest.mark.parametrize(
    ("shape", "length"),
    [
        ('line x2="100"', 50),
        ('rect width="30" height="20" fill="white"', 50),
        ('rect width="30" height="20"', 100),
    ],
)
def test_dashes_are_drawn_unless_a_fill_shows_between_them(shape, length):
    assert drawn_length(svg(f'<{shape} stroke="red" stroke-dasharray="10"/>')) == approx(length)


def test_white_is_drawn_where_it_shows_or_is_asked_for():
    white = '<path d="M0 5H9" stroke="white"/>'
    assert drawn_length(svg(BAR + white)) == approx(30)
    assert drawn_length(svg('<rect width="10" height="10"/>' + white)) == approx(49)
    assert drawn_length(svg(BAR + white, PAGE + ' style="background: black"')) == approx(39)
    assert drawn_length(svg(BAR + white, colors=["white"])) == approx(9)


def test_geometry_that_only_a_style_sets_is_reported():
    assert noted(svg(f'<g style="scale: 2">{BAR}</g>'), "not applied: scale in CSS")


def test_a_stroke_without_length_is_a_dot():
    kinds = [type(move).__name__ for move in svg('<path d="M5 5z"/>').moves]
    assert kinds[2:] == ["Line", "Tool", Wait.__name__, "Tool", "Line"]


@pytest.mark.parametrize(
    ("page", "options", "size"),
    [
        (PAGE, {}, 1),
        ('width="10cm" viewBox="0,0,100,100"', {}, 1),
        ('width="1in" height="1in" viewBox="0 0 100 100"', {}, 0.254),
        ('width="72pt" height="72pt"', {}, 25.4 / 96),
        ('width="200" height="200" viewBox="0 0 100 100"', {"units": "px"}, 2 * 25.4 / 96),
        ('width="100%" height="100%" viewBox="0 0 100 100"', {"units": "mm"}, 1),
        ("", {"units": "mm", "scale": 2}, 2),
    ],
)
def test_the_page_gives_the_size(page, options, size):
    assert bounds(svg(BAR, page, **options)) == approx(np.array([10, -20, 40, -20]) * size, 1e-10)


@pytest.mark.parametrize("page", ['viewBox="0 0 99 99"', 'width="99px" height="99px"', ""])
def test_a_page_without_physical_units_asks_for_them(page):
    with pytest.raises(InputError, match="--units"):
        svg(BAR, page)


@pytest.mark.parametrize(
    ("body", "box"),
    [
        (f'<g transform="translate(5)"><g transform="scale(2 1)">{BAR}</g></g>', [25, 20, 85, 20]),
        (f'<a transform="rotate (90, 10 20)">{BAR}</a>', [10, 20, 10, 50]),
        (f'<g style="transform: translate(1px, 2.px)">{BAR}</g>', [11, 22, 41, 22]),
        (f'<g transform="skewX(45)">{BAR}</g>', [30, 20, 60, 20]),
        ('<defs><line id="a" x2="5"/></defs><use xlink:href="#a" x="7" y="1"/>', [7, 1, 12, 1]),
        (
            f'<symbol id="a" viewBox="0 0 50 50">{BAR}</symbol>'
            '<use href="#a" x="1" width="10" height="10"/>',
            [3, 4, 9, 4],
        ),
        (
            f'<svg x="50" width="50" height="100" viewBox="0 0 100 100">{BAR}</svg>',
            [55, 35, 70, 35],
        ),
        ('<svg x="9" y="9"><rect width="10%" height="5"/></svg>', [9, 9, 19, 14]),
        (f'<switch><foreignObject requiredExtensions="x"/>{BAR}<line/></switch>', [10, 20, 40, 20]),
        (f'<path d="none"/><marker><circle r="9"/></marker>{BAR}', [10, 20, 40, 20]),
        (f'<g transform="scale(2)" transform-origin="0% 0%">{BAR}</g>', [20, 40, 80, 40]),
        (f'<g transform="scale(0.5)" transform-origin="center">{BAR}</g>', [30, 35, 45, 35]),
        ('<path d="M1.,2.l.5.5-1e0-1"/>', [0.5, 1.5, 1.5, 2.5]),
    ],
)
def test_transforms_and_references_put_shapes_where_a_browser_does(body, box):
    left, top, right, bottom = box
    assert bounds(svg(body)) == approx([left, -bottom, right, -top])


@pytest.mark.parametrize(
    ("body", "length"),
    [
        ('<rect x="1" y="2" width="30" height="20"/>', 100),
        ('<rect width="30" height="20" rx="5"/>', 60 + 10 * math.pi),
        ('<circle cx="50" cy="50" r="10"/>', 20 * math.pi),
        ('<ellipse cx="50" cy="50" rx="20" ry="10"/>', 96.884482),  # 80 E(m = 3/4)
        ('<polygon points="0,0 30,0 30,40"/>', 120),
        ('<path d="M0 50a1 1 0 0120 0"/>', 10 * math.pi),
        ('<path d="M0 0A0 5 0 0 1 30 40"/>', 50),
        ('<path d="M0 0Q5 0 10 10"/>', 5 * math.sqrt(5) + 2.5 * math.asinh(2)),
        ('<path d="M0 0C0 10 10 10 10 0S20-10 20 0"/>', 40),
        ('<path d="M0 0Q5 0 10 10S20 10 20 10"/>', 10 + 5 * math.sqrt(5) + 2.5 * math.asinh(2)),
        ('<path d="M0 0h3v4zh-3v-4z"/>', 24),
    ],
)
def test_shapes_have_their_known_lengths(body, length):
    assert drawn_length(svg(body)) == approx(length, rel=1e-6)


@pytest.mark.parametrize(
    ("matrix", "round"),
    [((1, 0, 0, 1), True), ((0, 2, 2, 0), True), ((1, 0.5, 0.2, -1), False), ((1, 0, 1, 2), False)],
)
@pytest.mark.parametrize("sweep", [0, 1])
def test_an_arc_stays_on_its_side_under_any_transform(matrix, round, sweep):
    numbers = " ".join(map(str, matrix))
    program = svg(f'<path transform="matrix({numbers} 0 0)" d="M10 0A10 10 0 0 {sweep} -10 0"/>')
    own = (drawn(program)[:, :2] * [1, -1]) @ np.linalg.inv(np.reshape(matrix, (2, 2)))
    assert np.hypot(*own.T) == approx(10, abs=1e-5)
    assert own[:, 1].mean() * (1 if sweep else -1) > 6
    assert any(isinstance(move, Circle) for move in program.moves) == round


@pytest.mark.parametrize(
    ("extra", "note"),
    [
        ("<text>Hi</text><image/>", "1 text element, 1 image element; convert text to paths"),
        ('<g display="none"><circle r="9"/></g>', "1 hidden"),
        ('<g style="visibility:hidden"><circle r="9"/></g>', "1 hidden"),
        ('<circle r="9" fill="none"/>', "1 hidden"),
        ('<circle r="9" class="a b"/><style>/* } */ .c, .b { display: none }</style>', "1 hidden"),
        ('<use href="other.svg#a"/>', "1 linked"),
        ('<circle r="9" fill="none" stroke="red" stroke-opacity="0"/>', "1 hidden"),
        ('<circle r="9" fill="none" stroke="red" stroke-width="0"/>', "1 hidden"),
        ('<circle r="9" fill="transparent"/>', "1 hidden"),
        ('<circle r="9" fill="rgba(0, 0, 0, 0)" stroke="#0000"/>', "1 hidden"),
        ('<g opacity="0"><circle r="9"/></g>', "1 hidden"),
        ('<rect width="100" height="100" style="fill: #ffffff"/>', "1 white"),
    ],
)
def test_what_is_not_an_outline_is_left_out_and_reported(extra, note):
    program = svg(BAR + extra)
    assert drawn_length(program) == approx(30) and noted(program, note)


def test_a_shape_beside_the_page_is_drawn_only_where_the_page_is_empty():
    stray = '<circle id="stray" cx="-20" r="5"/>'
    assert noted(svg(stray), "circle 'stray' lies outside the page")
    assert drawn_length(svg(BAR + stray)) == approx(30) and noted(svg(BAR + stray), "1 off-page")


def test_a_shape_across_the_edge_of_the_page_stays_whole():
    program = svg(BAR + '<circle r="5"/>')
    assert drawn_length(program) == approx(30 + 10 * math.pi) and noted(program, "circle 1 lies")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ('<path d="M0 0L5 5 oops L9 9"/>', "path 1: cannot read its outline near"),
        ('<path id="a" d="M0 0L5"/>', "path 'a': cannot read"),
        ('<path d="M0 0H"/>', "path 1: .*outline"),
        ('<path d="L5 5"/>', "not with M"),
        ('<path d="M0 0L1e99 0"/>', "beyond the limit"),
        ('<circle r="1,5"/>', "cannot read its r"),
        (f'<g transform="translat(5)">{BAR}</g>', "g 1: cannot read its transform"),
        (f'<g transform="matrix(1 2 3)">{BAR}</g>', "cannot read its transform"),
        ("<text>Hi</text>", "no shape to draw; skipped: 1 text"),
        ("<path", "not well-formed"),
        ('<g id="a"><use href="#a"/></g>', "refers to itself"),
        pytest.param("<g>" * 200 + "</g>" * 200, "deeper than the limit", id="deep"),
        pytest.param(f'<path d="M0 0{"z" * 1_000_000}"/>', "limit of 1,000,000", id="long"),
    ],
)
def test_a_malformed_picture_is_refused_rather_than_drawn_in_part(body, reason):
    with pytest.raises(InputError, match=reason):
        svg(body)


def test_references_that_multiply_are_refused_before_they_are_expanded():
    levels = "".join(f'<g id="n{i + 1}">' + f'<use href="#n{i}"/>' * 9 + "</g>" for i in range(30))
    with pytest.raises(InputError, match="limit of 200,000 elements"):
        svg(f'<defs><line id="n0" x2="1"/>{levels}</defs><use href="#n30"/>')


def test_entities_that_multiply_are_refused():
    text = '<!DOCTYPE svg [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><svg>&b;</svg>'
    with pytest.raises(InputError, match="entity"):
        read(text, "svg")
