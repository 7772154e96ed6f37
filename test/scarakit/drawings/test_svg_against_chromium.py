"""What is drawn of an SVG, beside what Chromium shows of it."""

import io
import random

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial import cKDTree

from scarakit import InputError
from support.browser import CHROMIUM, chromium
from support.drawings import drawn, read

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium")

SIDE, PIXELS = 127, 480  # mm, and px at 96 to the inch
COLUMNS, ROWS = 8, 8
NEAR = 3.0  # px: half a line's width under the largest transform, and the blur of its edge


class Writer:
    """Random pictures of thin lines, with all that can hide or move one."""

    def __init__(self, seed):
        self.random, self.defs = random.Random(seed), []
        body = "".join(self.element(0) for _ in range(4))
        style = ".a{display:none} g>.b{visibility:hidden} #top .c:first-child{stroke:none}"
        self.text = (
            f'<svg xmlns="http://www.w3.org/2000/svg" id="top" width="{SIDE}mm" height="{SIDE}mm" '
            'viewBox="-120 -120 340 340" fill="none" stroke="black" stroke-linejoin="round">'
            f"<style>{style}</style><defs>{''.join(self.defs)}</defs>{body}</svg>"
        )

    def numbers(self, count, low=10, high=90):
        return [round(self.random.uniform(low, high), 2) for _ in range(count)]

    def shape(self, more=""):
        path = "M{} {}" + "".join(self.random.sample(self.COMMANDS, 3))
        forms = [f'path d="{path}"', 'polygon points="{} {} {} {} {} {}"']
        forms += ['rect x="{:.0f}e-1" y="9" width="{}" height="{}" rx="7"']
        forms += ['circle cx="{}" cy="{}" r="30"', 'ellipse cx="{}" cy="{}" rx="35" ry="18"']
        return f"<{self.random.choice(forms).format(*self.numbers(24))} {more}/>"

    COMMANDS = ("L{} {}", "Q{} {} {} {}", "C{} {} {} {} {} {}", "S{} {} {} {}", "z", "V{}")

    def define(self, pattern):
        self.defs.append(pattern.replace("NAME", name := f"n{len(self.defs)}"))
        return name

    def manner(self):
        pick, words = self.random.choice, []
        if self.random.random() < 0.4:
            words.append(f'transform="{pick(["rotate(17)", "scale(.8 1.1)", "skewX(12)"])}"')
            words.append(pick(["", 'transform-origin="20% 10%"', 'transform-origin="50 50"']))
            words.append(pick(["", "", 'style="transform-box:fill-box"']))
        if self.random.random() < 0.15:
            words.append(pick(['class="a"', 'class="b"', 'class="c"', 'stroke-opacity="0"']))
        kind = pick(["", "", "clip", "clip", "box", "mask"])
        if kind == "clip":
            inside = self.shape(pick(["", 'clip-rule="evenodd"']))
            # Chromium leaves holes in the union of a path that crosses itself with another shape.
            if "<path" not in inside + (other := self.shape()):
                inside += other
            words.append(f'clip-path="url(#{self.define(self.CLIP.format("", inside))})"')
        elif kind == "box":
            parts = 'clipPathUnits="objectBoundingBox"', '<circle cx=".4" cy=".5" r=".55"/>'
            words.append(f'clip-path="url(#{self.define(self.CLIP.format(*parts))})"')
        elif kind == "mask":
            inside = (
                self.shape('fill="white"') + self.shape('fill="#fff"') + self.shape('fill="#000"')
            )
            region = 'maskUnits="userSpaceOnUse" x="0" y="0" width="80" height="200" stroke="none"'
            name = self.define(f'<mask id="NAME" {region}>{inside}</mask>')
            words.append(f'mask="url(#{name})"')
        return " ".join(words)

    CLIP = '<clipPath id="NAME" {}>{}</clipPath>'

    def element(self, depth):
        kind = self.random.choice(["shape"] * 3 + ["g", "use", "svg"] * (depth < 2))
        if kind == "shape":
            return self.shape(self.manner())
        inside = self.element(depth + 1) + self.element(depth + 1)
        if kind == "g":
            return f"<g {self.manner()}>{inside}</g>"
        if kind == "svg":
            return f'<svg x="5" y="9" width="70" height="80" viewBox="9 0 70 90">{inside}</svg>'
        name = self.define(f'<g id="NAME">{self.shape()}</g>')
        return f'<use href="#{name}" x="12" y="-7" {self.manner()}/>'


def shown(texts, folder):
    """How dark each pixel is, for each picture."""
    for number, text in enumerate(texts):
        (folder / f"{number}.svg").write_text(text)
    images = "".join(f'<img src="{n}.svg" style="float:left">' for n in range(len(texts)))
    (folder / "all.html").write_text(f'<body style="margin:0">{images}')
    with chromium() as browser:
        page = browser.new_page(viewport={"width": PIXELS * COLUMNS, "height": PIXELS * ROWS})
        page.goto((folder / "all.html").as_uri())
        dark = 1 - imread(io.BytesIO(page.screenshot(timeout=120_000)))[..., 0]
    return dark.reshape(ROWS, PIXELS, COLUMNS, PIXELS).swapaxes(1, 2).reshape(-1, PIXELS, PIXELS)


def strays(text, dark):
    """How many points we draw where nothing shows, and how many pixels show where we draw none."""
    try:
        ours = drawn(read(text, "svg"), samples=150)[:, 1::-1] * [-1, 1] * PIXELS / SIDE
    except InputError as error:
        assert "no shape to draw" in str(error)
        ours = np.empty((0, 2))
    extra = cKDTree(np.argwhere(dark > 0.02) + 0.5).query(ours)[0] > NEAR
    missing = cKDTree(ours).query(np.argwhere(dark > 0.8) + 0.5)[0] > NEAR
    return int(extra.sum()), int(missing.sum())


def test_random_pictures_are_drawn_where_chromium_shows_them(tmp_path):
    texts = [Writer(seed).text for seed in range(COLUMNS * ROWS)]
    pictures = shown(texts, tmp_path)
    assert (pictures > 0.8).sum() > 200 * len(texts)
    for text, dark in zip(texts, pictures, strict=True):
        extra, missing = strays(text, dark)
        # A line has a width, so its edge can show where its middle just grazes a clip.
        assert extra == 0 and missing <= 0.02 * (dark > 0.8).sum(), text
