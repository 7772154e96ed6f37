"""Takes the pictures in docs/images from the browser view, in headless Chromium.

Usage, after `scripts/setup view test`: python scripts/pictures.py [NAME...]
"""

import contextlib
import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test"))

from support.browser import CHROMIUM, chromium, served, visit  # noqa: E402

IMAGES = ROOT / "docs/images"
SIZE = (1100, 640)
DRAWING = (ROOT / "config/programs/drawing.svg", "--scale", 1.5, "--origin", 0.175, 0.02, 0.07)


def drawing():
    with served(*DRAWING) as (stage, view):
        aim(stage, (0.13, -0.05, 0.18), (0.60, 0.64, 0.48), 1.02)
        stage.post(lambda: view.player.seek(0.93 * view.player._motion.duration))
        stage.post(lambda: stage.update(view.handle, visible=False))
        yield stage, view


def target():
    with served() as (stage, view):
        stage.post(lambda: view.aim((0.27, 0.0, 0.12)))
        aim(stage, (0.08, 0.0, 0.13), (0.74, 0.42, 0.53), 1.4)
        yield stage, view


def slope():
    with served(ROOT / "config/poses/slope.yaml") as (stage, view):
        aim(stage, (0.1, 0.0, 0.78), (0.96, -0.25, 0.12), 3.7)
        yield stage, view


def trunk():
    with served("five_links") as (stage, view):
        stage.post(lambda: view.player.seek(4.2))
        yield stage, view


def post():
    job, cell = ROOT / "config/programs/behind_the_post.yaml", ROOT / "config/cells/post.yaml"
    with served(job, "--cell", cell) as (stage, view):
        aim(stage, (0.17, 0.0, 0.1), (0.72, 0.42, 0.55), 1.15)
        stage.post(lambda: view.player.seek(0.55))
        stage.post(lambda: stage.update(view.handle, visible=False))
        yield stage, view


def pendant():
    job, cell = ROOT / "config/programs/fill_tray.yaml", ROOT / "config/cells/feeder.yaml"
    with served(job, "--cell", cell) as (stage, view):
        aim(stage, (0.15, 0.0, 0.13), (0.78, 0.32, 0.53), 1.15)
        stage.post(lambda: view.pendant.teacher.choose(4))
        yield stage, view


PICTURES = {
    "view_pendant": pendant,
    "view_post": post,
    "view": drawing,
    "view_target": target,
    "view_slope": slope,
    "view_trunk": trunk,
}


def aim(stage, at, side, distance):
    camera = stage.server.initial_camera
    camera.look_at, camera.position = at, np.add(at, distance * np.array(side))


def screenshot(tab, top):
    """Taken once the scene has come, and two in a row are alike. The panel starts at `top`."""
    tab.wait_for_text("Joints")
    if top:
        tab.page.get_by_text(top, exact=True).evaluate("title => title.scrollIntoView()")
    before, after = None, tab.page.screenshot()
    while after != before:
        tab.page.wait_for_timeout(1500)
        before, after = after, tab.page.screenshot()
    return Image.open(io.BytesIO(after)).convert("RGB")


def main(names):
    if not CHROMIUM:
        sys.exit("This needs Chromium on the PATH: sudo apt install chromium")
    if unknown := set(names) - set(PICTURES):
        sys.exit(f"There is no picture {unknown.pop()}; there are {', '.join(PICTURES)}")
    IMAGES.mkdir(exist_ok=True)
    with chromium() as browser:
        for name in names or PICTURES:
            with (
                contextlib.contextmanager(PICTURES[name])() as (stage, _),
                visit(browser, stage.server.url, SIZE, sharpness=1.5) as tab,
            ):
                top = "Teach" if name == "view_pendant" else ""
                screenshot(tab, top).save(path := IMAGES / f"{name}.png", optimize=True)
            print(f"{path.relative_to(ROOT)}: {path.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main(sys.argv[1:])
