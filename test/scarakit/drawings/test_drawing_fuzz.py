"""Files made at random from each format's own words: a program or a ScarakitError, nothing else."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scarakit import ScarakitError
from support.drawings import ORIGIN, pieces, read

pytestmark = pytest.mark.filterwarnings("error")


def one_of(words):
    return st.sampled_from(words.split("|"))


def joined(parts, separator, most, least=1):
    return st.lists(parts, min_size=least, max_size=most).map(separator.join)


def filled(pattern, *parts):
    return st.builds(pattern.format, *parts)


PLAIN = one_of("0|1|-1|2|5|10|-10|.5|3.|0.000000001|-0.0000001|999999999")
NUMBER = one_of("1|2|3|5|10|.5|3.|0|-1|-7|1e-200|1e200|1e-20|1e-9|1e-150|1e8")

CODE = one_of("G0|G1|G2|G3|G4|G20|G28|G53|G61|G64|G90|G91|G90.1|G92|G92.1|M3|M4|M5|M99|M117|M200|")
CODE |= one_of(
    "G18|G19|G81 R1|G83 R2 Q.5|G73 Q1 R0|G82 R1 P1 L2|G80|G98|G93|G94|G55|G10 L2|G10 L20"
)
CODE |= one_of("G30|G28.1|G52|G92.2|G92.3|G29|M83|M106|M107|M280 S9|M300 S30|$32=1|$H|%|A_B C=1")
WORDS = filled(
    "{} {}",
    st.dictionaries(one_of("X|Y|Z"), PLAIN).map(lambda axes: " ".join(map("".join, axes.items()))),
    one_of("||||F600|F0.000001|S0|S9|P2|P10000|E1|E-1"),
)
ARC = filled("G{} {} {}{}", one_of("2|3"), WORDS, one_of("I|J|K|R"), PLAIN)
BLOCK = filled("{} {}", CODE, WORDS) | filled("G1 {}", WORDS) | ARC
GCODE = filled("{}\n{}", one_of("G0 X0 Y0|G0 X1 Y0 Z1|G1|"), joined(BLOCK, "\n", 5))

PAIR = filled("{} {}", NUMBER, NUMBER)
COMMAND = st.one_of(
    filled("{}{}", one_of("M|m|L|l|T|t"), PAIR),
    filled("{}{} {}", one_of("Q|q|S|s"), PAIR, PAIR),
    filled("c{} {} {}", PAIR, PAIR, PAIR),
    filled("{}{} {} {} {}", one_of("A|a"), PAIR, NUMBER, one_of("0 0|0 1|1 0|1 1"), PAIR),
    filled("{}{}", one_of("h|V"), NUMBER),
    one_of("z|z|Lz|a1 1 0 0 1z|H"),
)
ATTRIBUTES = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(
            ["x", "width", "height", "r", "rx"], filled("{}{}", NUMBER, one_of("||%|mm"))
        ),
        "transform": filled("{}({})", one_of("scale|rotate|skewX|translate"), NUMBER)
        | filled("matrix({} {} {})", PAIR, PAIR, PAIR),
        "viewBox": filled("{} {}", PAIR, PAIR),
        **dict.fromkeys(["clip-path", "mask", "fill"], one_of("url(#c)|url(#m)|url(#a)|none")),
        "transform-origin": PAIR | one_of("left|top 5%|1em"),
        "style": one_of("transform-box:fill-box|stroke:red;fill:none;stroke-dasharray:1 2|--a:1")
        | filled("stroke:#fff;stroke-width:{};font-size:{}px", NUMBER, NUMBER),
        **dict.fromkeys(["clipPathUnits", "maskContentUnits"], st.just("objectBoundingBox")),
    },
).map(lambda given: " ".join(f'{name}="{value}"' for name, value in given.items()))
ELEMENT = st.recursive(
    filled('<path id="a" d="M{}{}"/>', PAIR, joined(COMMAND, "", 3))
    | filled('<{} href="#a" {}/>', one_of("rect|circle|ellipse|line|use"), ATTRIBUTES)
    | filled("<text {}>a<tspan {}>é</tspan></text>", ATTRIBUTES, ATTRIBUTES),
    lambda inner: filled("<{0} {1}>{2}</{0}>", one_of("g|svg"), ATTRIBUTES, joined(inner, "", 2)),
    max_leaves=3,
)
SVG = filled(
    '<svg {}><clipPath id="c" {}>{}</clipPath><mask id="m" fill="white">{}</mask>{}</svg>',
    *(st.just('viewBox="0 0 9 9"') | ATTRIBUTES, ATTRIBUTES, ELEMENT, ELEMENT, ELEMENT),
)

GROUP = filled("{}\n{}", one_of("10|20|30|11|21|40|41|42|43|50|51|210|230"), NUMBER)
GROUP |= filled("{}\n{}", one_of("62|70|71|72|73|90|91"), one_of("0|1|2|3|-1|4|999|x"))
KIND = one_of(
    "LINE|ARC|CIRCLE|ELLIPSE|LWPOLYLINE|POLYLINE|VERTEX|SEQEND|SPLINE|HATCH|SOLID|TEXT|MTEXT"
)
ENTITIES = joined(
    filled("0\n{}\n{}", KIND | st.just("INSERT\n2\nb"), joined(GROUP, "\n", 9)), "\n", 3
)
DXF = filled(
    "0\nSECTION\n2\nBLOCKS\n0\nBLOCK\n2\nb\n{}\n0\nENDBLK\n0\nENDSEC\n"
    "0\nSECTION\n2\nENTITIES\n{}\n0\nENDSEC\n0\nEOF",
    ENTITIES,
    ENTITIES,
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={"hatch": st.just(0.002), "join": st.just(0.001)}
    | dict.fromkeys(["reorder", "text"], st.just(True)),
)

CELL = NUMBER | NUMBER | one_of('|"1,5"|1.000|on|#|"|mm')
HEADER = joined(one_of("z|yaw|speed|tool|wait (ms)|z [m]|name|"), ";", 3)
CSV = filled(
    "{}{}\n{}", one_of("x;y;|y (cm);x;|"), HEADER, joined(joined(CELL, ";", 4, 2), "\n", 4)
)

PLACES = st.sampled_from([{"origin": ORIGIN}] * 6 + [{"origin": None}, {"fit": True}])


def check(text, format, /, **placement):
    try:
        program = read(text, format, units="mm", **placement)
    except ScarakitError as error:
        assert "file" in str(error) and len(str(error)) < 1000
    else:
        assert all(np.isfinite(piece.points).all() for piece in pieces(program, samples=5))


@given(GCODE, PLACES, st.sampled_from([None, None, "linuxcnc", "grbl-laser", "marlin"]))
def test_any_gcode_is_read_or_refused(text, placement, dialect):
    check(text, "gcode", dialect=dialect, **placement)


@given(SVG, PLACES, OPTIONS)
def test_any_svg_is_read_or_refused(text, placement, options):
    check(text, "svg", **placement, **options)


@given(DXF, PLACES, OPTIONS)
def test_any_dxf_is_read_or_refused(text, placement, options):
    check(text, "dxf", **placement, **options)


@given(st.text(max_size=20), PLACES)
def test_any_text_is_written_or_refused(text, placement):
    check(text, "text", **placement)


@given(CSV, PLACES)
def test_any_table_is_read_or_refused(text, placement):
    check(text, "csv", **placement)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ('<svg viewBox="1e8 3 1e-200 1e-150"><circle r="2"/></svg>', "svg"),
        (f'<svg viewBox="0 0 1 {"1" * 300_000}x"><circle r="2"/></svg>', "svg"),
        (f'<svg><path d="M0 0{"h1v1z" * 20_000}x"/></svg>', "svg"),
        (f"<svg>{'<g/>' * 300_000}</svg>", "svg"),
        ("x,y\n1," + "1" * 20_000, "csv"),
    ],
    ids=["tiny page", "endless number", "many closings", "many elements", "long line"],
)
def test_input_that_overflows_or_takes_quadratic_time_is_refused(text, format):
    with pytest.raises(ScarakitError):
        read(text, format, units="mm")
