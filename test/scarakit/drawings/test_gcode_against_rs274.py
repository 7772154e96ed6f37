"""The G-code reader beside LinuxCNC's interpreter."""

import math
import random
import shutil

import pytest

from scarakit import InputError
from support import SHARED, needs_shared, rs274
from support.drawings import read

pytestmark = pytest.mark.skipif(not shutil.which("rs274"), reason="there is no rs274")

MICROMETRE = 1e-3  # mm
RESET = f"G21 G17 G90 G91.1 G94 G99 G80 G54 M5\nG92.1\n({rs274.MARK})\n"


class Writer:
    """Random programs. A length is a whole number of thousandths of an inch, since rs274 prints
    four decimals, which are then exact in both units."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.inch, self.plane, self.homes = False, "XYZ", []
        self.lines = ["G21"]
        for system in (1, 2, 3):
            self.lines.append(f"G10 L2 P{system} {self.axes('XYZ', 100)}")
        self.lines += [f"G{self.random.randint(54, 56)}", f"G0 {self.axes('XYZ')}", "F300 S900 M3"]
        kinds = [self.line, self.arc, self.cycle] * 3 + [self.mode, self.offset, self.home]
        for _ in range(self.random.randint(3, 14)):
            self.lines += self.random.choice(kinds)()

    def word(self, letter, thousandths):
        return f"{letter}{thousandths * (0.001 if self.inch else 0.0254):.4f}"

    def axes(self, letters, most=300):
        return " ".join(self.word(each, self.random.randint(-most, most)) for each in letters)

    def some(self, letters="XYZ"):
        return self.random.sample(letters, self.random.randint(1, len(letters)))

    def feed(self):
        return f"F{self.random.randint(5, 900)}"

    def line(self):
        pick = self.random.choice
        yield f"{pick(['G90', 'G91'])} {pick(['G0', 'G1'])} {self.axes(self.some())} {self.feed()}"
        if self.random.random() < 0.3:
            yield self.axes(self.some())
        if self.random.random() < 0.1:
            yield from (f"G93 G1 {self.axes(self.some())} {self.feed()}", f"G94 {self.feed()}")

    def arc(self):
        """From a known start to another point of the lattice on the same circle."""
        pick, (first, second, normal) = self.random.choice, self.plane
        start = complex(*(self.random.randint(-200, 200) for _ in "xy"))
        spoke = complex(self.random.randint(20, 200), self.random.randint(-200, 200))
        spoke *= pick([1, 1j, -1, -1j])
        other = pick([spoke, spoke.conjugate()]) * pick([1, 1j, -1, -1j])
        relative, absolute_center = pick([True, False]), pick([True, False, False])

        def pair(value, letters=(first, second)):
            return f"{self.word(letters[0], value.real)} {self.word(letters[1], value.imag)}"

        yield f"G90 G1 {pair(start)} {self.feed()}"
        words = [f"G9{int(relative)}", "G90.1" if absolute_center else "G91.1", pick(["G2", "G3"])]
        words += [pair(other - spoke + (0 if relative else start)), pick(["", self.axes(normal)])]
        if not self.inch and abs(other - spoke) > 40 and pick([True, False]):
            radius = abs(other - spoke) / 2 * self.random.uniform(1.05, 2)
            words.append(self.word("R", radius * pick([1, -1])))
        else:
            letters = ["IJK"["XYZ".index(axis)] for axis in (first, second)]
            words += [pair(start * absolute_center - spoke, letters), pick(["", "", "P2", "P3"])]
        yield " ".join(words)

    def cycle(self):
        pick, between = self.random.choice, self.random.randint
        self.plane, relative = "XYZ", pick([True, False])
        yield f"G17 G9{int(relative)} {self.feed()}"
        for _ in range(between(1, 2)):
            code, top = pick([73, 81, 82, 83, 85, 86, 89]), between(-150, 150)
            # Where a peck ends just at the bottom, or R is just the tool's height, LinuxCNC's own
            # rounding decides what comes next. Odd and half lengths keep clear of such ties.
            top += 0.5
            depth = self.word("Z", top * (not relative) - 2 * between(0, 75) - 1)
            extra = {73: "Q", 83: "Q", 82: "P", 86: "P", 89: "P"}.get(code, "")
            extra = {"Q": self.word("Q", 2 * between(8, 45)), "P": "P0.25", "": ""}[extra]
            words = f"{self.axes(self.some('XY'), 100)} {depth} {self.word('R', top)} {extra}"
            yield f"{pick(['G98', 'G99'])} G{code} {words} {pick(['', '', 'L2'])}"
            for _ in range(between(0, 2)):
                yield self.axes(self.some("XY"), 100)
        yield "G80"

    def mode(self):
        code = self.random.choice(["G17", "G18", "G19", "G20", "G21", "G4 P1.5", "M5"])
        self.plane = {"G17": "XYZ", "G18": "ZXY", "G19": "YZX"}.get(code, self.plane)
        self.inch = {"G20": True, "G21": False}.get(code, self.inch)
        yield code
        if code == "M5":
            yield from (*self.line(), self.random.choice(["M3", "M4"]))

    def offset(self):
        pick, words = self.random.choice, self.axes(self.some(), 100)
        system = self.random.randint(0, 3)
        codes = ["G92", "G52", f"G10 L2 P{system}", f"G10 L20 P{system}"]
        yield pick([*(f"G90 {code} {words}" for code in codes), "G54", "G55", "G56", "G92.1"])

    def home(self):
        pick = self.random.choice
        if pick([True, False]):
            yield f"G90 G53 {pick(['G0', 'G1'])} {self.axes(self.some())} {self.feed()}"
            return
        code = pick(["G28", "G30"])
        yield from (f"{code}.1", *self.line())
        yield pick([code, f"{pick(['G90', 'G91'])} {code} {self.axes(self.some())}"])


def test_a_thousand_random_programs_are_read_as_linuxcnc_reads_them(tmp_path):
    texts = ["\n".join(Writer(seed).lines) + "\n" for seed in range(1000)]
    judged = rs274.interpret("".join(RESET + text for text in texts) + "M2\n", tmp_path)[1:]
    for text, motions in zip(texts, judged, strict=True):
        program = read(text, "gcode", dialect="linuxcnc")
        assert rs274.distance(program, motions) < MICROMETRE, text


def test_the_judge_sees_an_arc_that_goes_the_wrong_way_round(tmp_path):
    text = "G21 G18\nG0 X0 Y0 Z0\nM3 S1 F60\nG2 X2 I1\nM2\n"
    (motions,) = rs274.interpret(text, tmp_path)
    assert rs274.distance(read(text, "gcode"), motions) < MICROMETRE
    assert motions[-1].angle == pytest.approx(-math.pi)
    assert rs274.distance(read(text.replace("G2 ", "G3 "), "gcode"), motions) > 1


@needs_shared
@pytest.mark.parametrize(
    "name", ["cncjs_one_inch_circle.nc", "laser_engrave.gcode", "t2laser_raster.nc"]
)
def test_a_public_file_is_read_as_linuxcnc_reads_it(name, tmp_path):
    # LinuxCNC needs a feed and an end, and the comparison needs a start.
    text = "G21 G0 X0 Y0 Z0 F100\n" + (SHARED / "paths" / name).read_text() + "\nM2\n"
    (motions,) = rs274.interpret(text, tmp_path)
    program = read(text, "gcode", dialect="linuxcnc")
    assert len(motions) > 5 and rs274.distance(program, motions, with_tool=False) < MICROMETRE


@needs_shared
def test_the_public_file_that_is_refused_is_refused_by_linuxcnc_too(tmp_path):
    text = "G20 F10\n" + (SHARED / "paths/cncjs_full_circles.gcode").read_text() + "\nM2\n"
    with pytest.raises(ValueError, match="missing for arc"):
        rs274.interpret(text, tmp_path)
    with pytest.raises(InputError, match="no centre"):
        read(text, "gcode")
