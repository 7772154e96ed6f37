"""The browser view, served from this process, and a real browser looking at it.

That is Chromium, or with SCARAKIT_BROWSER=firefox Firefox, which needs a display for its WebGL.
"""

import contextlib
import os
import shutil
import tempfile
import threading
import time

import numpy as np
import pytest

from scarakit._cli import view as view_command
from scarakit._cli.main import Parser

pytest.importorskip("viser", reason="the browser view is not installed: pip install viser")

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")
DEADLINE = 90.0

_FLAGS = [
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_NODE = "window.__viserMutable?.nodeRefFromName[name]"


@contextlib.contextmanager
def opened(*words):
    """The stage and the view of `scarakit view WORDS`, on any free port. No events are handled."""
    view_command.add_arguments(parser := Parser())
    with tempfile.TemporaryDirectory() as folder:  # unless the words name another
        args = parser.parse_args(["--folder", folder, *map(str, words), "--port", "0"])
        stage, view = view_command.open_view(args)
        with contextlib.closing(stage):
            yield stage, view


@contextlib.contextmanager
def served(*words):
    """The same, with a thread that handles the events."""
    with opened(*words) as (stage, view):
        thread = threading.Thread(target=stage.run, args=(stop := threading.Event(),))
        thread.start()
        try:
            yield stage, view
            assert thread.is_alive(), "an event raised an error"
        finally:
            stop.set()
            thread.join()


@contextlib.contextmanager
def _launched(kind, **options):
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with (
        api.sync_playwright() as playwright,
        contextlib.closing(getattr(playwright, kind).launch(**options)) as browser,
    ):
        yield browser


def chromium():
    return _launched("chromium", executable_path=CHROMIUM, args=_FLAGS)


def firefox():
    return _launched(
        "firefox",
        channel="moz-firefox",
        executable_path=FIREFOX,
        headless=False,
        firefox_user_prefs={"webgl.force-enabled": True},
    )


@contextlib.contextmanager
def visit(browser, url, size=(1200, 720), sharpness=0.25):
    """A tab that has asked for nothing but `url`. Blurred, it is much quicker to draw."""
    viewport = {"width": size[0], "height": size[1]}
    scale = max(sharpness, 1)
    context = browser.new_context(viewport=viewport, device_scale_factor=scale)
    with contextlib.closing(context):
        outside = []
        context.route(
            lambda asked: not asked.startswith((url, "blob:", "data:")),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page = context.new_page()
        page.set_default_timeout(DEADLINE * 1000)
        page.goto(f"{url}/?fixedDpr={sharpness}")
        # viser's notice about software rendering would cover a corner of the scene.
        page.add_style_tag(content=".mantine-Notifications-root { display: none }")
        yield Tab(page)
        assert not outside


class Tab:
    def __init__(self, page):
        self.page, self._clock = page, 1e9

    def wait(self, condition):
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < deadline, f"it never came true; the page says:\n{self.text()}"
            self.page.wait_for_timeout(50)

    def text(self):
        return self.page.locator("body").inner_text()

    def wait_for_text(self, text):
        self.wait(lambda: text in " ".join(self.text().split()))

    def inputs(self, label):
        """Those that are typed into, in the row of this label."""
        return self.page.get_by_role("textbox", name=label, exact=True)

    def values(self, label):
        return [each.input_value() for each in self.inputs(label).all()]

    def keys(self, label, text, index=0):
        """Select all of a field, and press one key at a time."""
        self.inputs(label).nth(index).select_text()
        self.page.keyboard.type(text)

    def type(self, label, *values):
        for index, value in enumerate(values):
            self.keys(label, str(value), index)
            self.page.keyboard.press("Enter")

    def choose(self, label, option):
        found = self.page.locator("label:visible").get_by_text(label, exact=True).first
        found.locator("xpath=../../..").locator("input:not([type=hidden])").first.click()
        self.pick(option)

    def pick(self, option):
        self.page.get_by_role("option", name=option).first.dispatch_event("click")

    def unfold(self, *folders):
        for name in folders:
            self.page.get_by_text(name, exact=True).first.click()

    def press(self, name, gaps=()):
        """Click a button once it can be; and again after each of these gaps, in seconds."""
        button = self.page.get_by_role("button", name=name, exact=True)
        self.wait(button.is_enabled)
        # The page judges a double click by the events' own times, so they are given exactly.
        self._clock += 1e4
        button.evaluate(
            """(button, times) => times.forEach(value => button.dispatchEvent(
                Object.defineProperty(new MouseEvent("click"), "timeStamp", {value})))""",
            (self._clock + 1000 * np.cumsum([0, *gaps])).tolist(),
        )

    def position(self, node):
        """Where the browser has a scene node: in the world, whose z is up."""
        found = self.page.evaluate(
            f"""name => {{
                const node = {_NODE}, root = window.__viserMutable?.nodeRefFromName[""];
                return node && root.worldToLocal(node.getWorldPosition(node.position.clone()));
            }}""",
            node.name,
        )
        return np.array([found[axis] for axis in "xyz"] if found else [np.nan] * 3)

    def wait_until_at(self, node, position, tolerance=1e-5):
        self.wait(lambda: np.allclose(self.position(node), position, rtol=0, atol=tolerance))

    def pixel(self, point):
        """Where a point of the world is in the window."""
        return self.page.evaluate(
            """point => {
                const {camera, canvas, nodeRefFromName} = window.__viserMutable;
                const local = camera.position.clone().set(...point);
                const world = nodeRefFromName[""].localToWorld(local);
                const seen = world.project(camera), box = canvas.getBoundingClientRect();
                const [x, y] = [(1 + seen.x) / 2, (1 - seen.y) / 2];
                return [box.x + x * box.width, box.y + y * box.height];
            }""",
            list(map(float, point)),
        )

    def click(self, point):
        """With the mouse, on a point of the world."""
        self.page.mouse.click(*self.pixel(point))

    def drag(self, start, end):
        """With the mouse, from one point of the world to another."""
        for _ in range(2):  # the handles are picked as they were last drawn
            self.page.evaluate("new Promise(requestAnimationFrame)")
        mouse = self.page.mouse
        mouse.move(*self.pixel(start))
        mouse.down()
        mouse.move(*self.pixel(end), steps=3)
        mouse.up()


@pytest.fixture(scope="module")
def browser():
    in_firefox = os.environ.get("SCARAKIT_BROWSER") == "firefox"
    if not (in_firefox or CHROMIUM):
        pytest.skip("there is no chromium on the PATH; sudo apt install chromium")
    with firefox() if in_firefox else chromium() as launched:
        yield launched
