"""Reading files: the order of strokes beside vpype, and how time and memory grow with size."""

import io
import itertools
import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import scarakit
from measure import Row, duration

ORIGIN = (0.22, 0.0, 0.15)
STROKES = 2000


def run() -> Iterator[Row]:
    for kind in ("scattered", "clustered", "hatched", "lettered"):
        yield beside_vpype(kind)
    for name, (_, count, unit) in INPUTS.items():
        yield growth(name, count, unit)


def strokes(kind, count, seed=0):
    """(count, 2) ends, as x + iy in mm, in a random order."""
    random = np.random.default_rng(seed)

    def points(size, spread):
        return random.uniform(0, spread, (size, 2)) @ [1, 1j]

    if kind == "clustered":
        starts = random.choice(points(20, 80), count) + random.normal(8, 2, (count, 2)) @ [1, 1j]
        return np.column_stack([starts, starts + points(count, 3)])
    if kind == "hatched":
        patch, row = np.divmod(np.arange(count), 40)
        starts = points(count // 40 + 1, 70)[patch] + 0.4j * row
        return random.permutation(np.column_stack([starts, starts + 5 + patch % 11]))
    if kind == "lettered":
        starts = points(count, 2) + random.integers(0, 30, (count, 2)) @ [3, 3j]
        return np.column_stack([starts, starts + points(count, 1)])
    return np.column_stack([points(count, 90), points(count, 90)])


def svg(ends, more=""):
    paths = "".join(
        f'<path d="M{a.real:.4f} {a.imag:.4f}L{b.real:.4f} {b.imag:.4f}"/>' for a, b in ends
    )
    page = 'width="100mm" height="100mm" viewBox="0 0 100 100"'
    clip = '<clipPath id="c"><circle cx="50" cy="50" r="40"/></clipPath>'
    body = f'{clip}<g stroke="black" fill="none" {more}>{paths}</g>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {page}>{body}</svg>'


def read(text, format, **options):
    placement = scarakit.Placement(origin=ORIGIN, **options)
    return scarakit.parse_program(text, scarakit.Scara.load(), format=format, placement=placement)


def beside_vpype(kind):
    """vpype at its best: `linesort --two-opt`, with as many passes as it wants."""
    import vpype
    import vpype_cli

    ratios = []
    for seed in range(3):
        ends = strokes(kind, STROKES, seed)
        document = vpype.Document(vpype.LineCollection(list(ends)))
        theirs = vpype_cli.execute("linesort --two-opt", document).layers[1].pen_up_length()[0]
        moves = read(svg(ends), "svg", reorder=True).moves
        raised = [m.to[:2] for m in moves if getattr(m, "to", ORIGIN)[2] > ORIGIN[2]]
        ours = 1000 * sum(np.hypot(*np.subtract(*pair)) for pair in _pairs(raised[1:]))
        ratios.append((ours / theirs, ours, theirs))
    ratio, ours, theirs = max(ratios)
    work = f"travel after reordering {STROKES:,} {kind} strokes, the worst of 3"
    figures = f"{ours:.0f} mm", f"vpype {theirs:.0f} mm", f"{ratio:.2f}"
    return Row(work, *figures, "at most 1.05", ratio <= 1.05, lost=round(ratio, 2) > 1)


def _pairs(points):
    return zip(points[::2], points[1::2], strict=False)


def dxf(count):
    import ezdxf

    document = ezdxf.new(units=ezdxf.units.MM)
    for a, b in strokes("lettered", count):
        document.modelspace().add_lwpolyline([(a.real, a.imag, 0.3), (b.real, b.imag, 0)], "xyb")
    document.write(stream := io.StringIO())
    return stream.getvalue()


def table(count, pattern, head):
    return "\n".join([head, *(pattern.format(a.real, a.imag) for a, _ in strokes("", count))])


def urdf(count):
    """The shipped arm, with its tool at the end of a chain of fixed links."""
    names = ["tool0", *(f"link{i}" for i in range(count))]
    chain = "".join(
        f'<link name="{b}"/><joint name="to_{b}" type="fixed"><parent link="{a}"/>'
        f'<child link="{b}"/><origin xyz="0 0 1e-7"/></joint>'
        for a, b in itertools.pairwise(names)
    )
    from scarakit._body.description import shipped_description

    return shipped_description().replace("</robot>", f"{chain}</robot>"), names[-1]


# For each: what makes a file of a size and the way to read it, the larger size, and its unit.
INPUTS = {
    "G-code": (lambda n: (table(n, "G1 X{:.3f} Y{:.3f}", "G21"), "gcode", {}), 100_000, "lines"),
    "CSV": (lambda n: (table(n, "{:.3f},{:.3f}", "x_mm,y_mm"), "csv", {}), 100_000, "rows"),
    "SVG": (lambda n: (svg(strokes("lettered", n)), "svg", {}), 20_000, "paths"),
    "SVG, clipped, joined and reordered": (
        lambda n: (
            svg(strokes("lettered", n), 'clip-path="url(#c)"'),
            "svg",
            {"join": 5e-5, "reorder": True},
        ),
        20_000,
        "paths",
    ),
    "DXF": (lambda n: (dxf(n), "dxf", {}), 20_000, "entities"),
    "text": (
        lambda n: (("x" * 99 + "\n") * (n // 100), "text", {"text_height": 1e-4}),
        20_000,
        "characters",
    ),
    "URDF": (lambda n: (*urdf(n), None), 20_000, "nested links"),
}


def _megabytes(field):
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) / 976.6


def _load(text, format, options):
    if options is None:
        return scarakit.Scara.from_urdf(text, tool=format)
    return read(text, format, **options)


def cost(warm_up, given, repeats):
    """The time, and the memory that it adds to a process which has all its imports."""
    _load(*warm_up)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, began = _megabytes("VmRSS"), time.perf_counter()
    _load(*given)
    added = _megabytes("VmHWM") - before
    for _ in range(repeats - 1):
        _load(*given)
    return (time.perf_counter() - began) / repeats, added


def growth(name, count, unit):
    warm_up, *files = (INPUTS[name][0](size) for size in (100, count // 10, count))
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        # Ten small loads last as long as the large one, and so meet as many slow spells.
        jobs = [(warm_up, files[0], 10), (warm_up, files[1], 1)]
        runs = [[pool.apply(cost, job) for job in jobs] for _ in range(3)]
    small, large = np.median(runs, axis=0)
    ratios = large / small
    return Row(
        f"reading {name}, {count:,} {unit}",
        f"{duration(large[0])}, {large[1]:.0f} MB",
        f"a tenth of it {duration(small[0])}, {small[1]:.1f} MB",
        "{:.1f}, {:.1f}".format(*ratios),
        "at most 12, 12",
        ratios.max() <= 12,
    )
