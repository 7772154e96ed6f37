"""How soon the browser view answers, from a message on its websocket to the last of the answer.

A browser's drawing is left out, as that depends on the graphics card. The peer is a bare viser
server, which only echoes.
"""

import contextlib
import json
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import numpy as np
import viser
import zstandard
from websockets.sync.client import connect

import scarakit
from measure import Row, duration
from scarakit._view.server import Server

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test"))

from support.browser import served  # noqa: E402

DRAG_TARGET, EDIT_TARGET = 0.05, 0.3  # s
MOVES, EDITS, DRAGS = 200, 20, 200
PAUSE = 0.02  # s between two events, so that each meets an idle server
KINDS = {
    "mixed moves": (["go", "line", "jump"], "speed: 0.2"),
    "mixed moves at full speed": (["go", "line", "jump"], "speed: max"),
    "lines": (["line"], "speed: 0.2"),
    "lines at full speed": (["line"], "speed: max"),
    "lines with blends": (["line"], "speed: 0.2, blend: 0.01"),
    "jumps at full speed": (["jump"], "speed: max"),
}


class Page:
    """What a browser's tab is to the server."""

    def __init__(self, socket):
        self._socket, self._unpack = socket, zstandard.ZstdDecompressor().decompress

    def answer_time(self, message, last):
        """Seconds until the server sends something that contains the text `last`."""
        with contextlib.suppress(TimeoutError):
            while True:
                self._socket.recv(PAUSE)
        began = time.perf_counter()
        self._socket.send(msgspec.msgpack.encode(message))
        while last.encode() not in self._receive():
            pass
        return time.perf_counter() - began

    def _receive(self):
        data = self._socket.recv(60)
        return self._unpack(data[16 : 16 + int.from_bytes(data[8:16], "little")])


@contextlib.contextmanager
def page_of(server):
    url, protocol = server.url.replace("http", "ws"), f"viser-v{viser.__version__}"
    with connect(url, subprotocols=[protocol], max_size=None, proxy=None) as socket:
        lens = {"fov": 1.0, "near": 0.1, "far": 9.0, "image_height": 720, "image_width": 1280}
        axes = {"position": (1.0, 1, 1), "look_at": (0.0, 0, 0), "up_direction": (0.0, 0, 1)}
        camera = {"type": "ViewerCameraMessage", "wxyz": (1.0, 0, 0, 0), **lens, **axes}
        socket.send(msgspec.msgpack.encode(camera))  # with that, it counts as a browser
        while not server.get_clients():
            time.sleep(PAUSE)
        time.sleep(0.5)
        yield Page(socket)


def dragged_to(handle, position):
    where = {"wxyz": tuple(map(float, handle.wxyz)), "position": tuple(map(float, position))}
    return {"type": "TransformControlsUpdateMessage", "name": handle.name, **where}


def number_of(stage, label):
    states = (control.state() or {} for control in stage.controls)
    return next(number for number, state in enumerate(states) if state.get("label") == label)


def wander(start, random):
    return start + 0.03 * np.sin(np.cumsum(random.normal(0, 0.2, (DRAGS, 3)), axis=0))


def echo_times(random):
    server = Server("127.0.0.1", 0)
    handle, text = server.scene.add_transform_controls("/handle"), server.gui.add_html("")

    @handle.on_update
    async def _(_):
        text.content = f"echo {handle.position}"
        server.flush()

    with page_of(server) as page:
        times = [page.answer_time(dragged_to(handle, p), "echo") for p in wander(0, random)]
    server.stop()
    return times


def drag_times(words, handle_of, random):
    with served(*words) as (stage, view), page_of(stage.server) as page:
        handle, last = handle_of(view), f'data-number="{number_of(stage, "x, y, z")}"'
        start = np.array(handle.position) - (0.04, 0, 0.04)
        return [page.answer_time(dragged_to(handle, p), last) for p in wander(start, random)]


def random_point(random):
    return random.uniform((0.2, -0.15, 0.05), (0.33, 0.15, 0.14)).round(3).tolist()


def edit_times(kinds, settings, random, folder):
    """Each edit gives a random move a new y, or every fifth an x that is out of reach."""
    moves = [f"go: {random_point(random)}"]
    for kind in random.choice(kinds, MOVES - 1):
        height = ", height: 0.02" * (kind == "jump")
        moves.append(f"{kind}: {{to: {random_point(random)}, {settings}{height}}}")
    (path := Path(folder, "job.yaml")).write_text("moves:\n" + "".join(f"- {m}\n" for m in moves))
    times = []
    with served(path, "--folder", folder) as (stage, view), page_of(stage.server) as page:

        def entered(label, index, text=""):
            event = {"control": (number := number_of(stage, label)), "index": index, "text": text}
            value = json.dumps({**event, "unique": random.random()})
            message = {"type": "GuiUpdateMessage", "uuid": stage.channel}
            last = f'data-number="{number}"'
            return page.answer_time({**message, "updates": {"value": value}}, last)

        for count in range(EDITS):
            entered("steps", int(random.integers(MOVES)))
            if count % 5 == 0:
                times.append(entered("point", 0, "0.9"))
                assert view.work.draft.outcome.problem
            axis = int(count % 5 > 0)
            times.append(entered("point", axis, str(random_point(random)[axis])))
        draft = view.work.draft
        whole = scarakit.plan(draft.arm, draft.program)
        assert abs(whole.duration - draft.outcome.trajectory.duration) < 5e-4
    return times


def row(work, times, echo, target):
    middle, high = np.percentile(times, [50, 95])
    ours, ratio = f"{duration(middle)}; {duration(high)}", f"{middle / echo:.0f}"
    return Row(work, ours, f"echo {duration(echo)}", ratio, duration(target), high <= target)


def run():
    random = np.random.default_rng(0)
    echo = float(np.median(echo_times(random)))
    drags = {
        "the shipped arm": ([], lambda view: view.handle),
        "the humanoid's hand": ([ROOT / "config/poses/reach.yaml"], lambda v: v.handles[3].control),
    }
    for name, (words, handle_of) in drags.items():
        times = drag_times(words, handle_of, random)
        yield row(f"dragging {name}: median; 95th percentile", times, echo, DRAG_TARGET)
    for name, (kinds, settings) in KINDS.items():
        with tempfile.TemporaryDirectory() as folder:
            times = edit_times(kinds, settings, random, folder)
        yield row(f"an edit among {MOVES} {name}", times, echo, EDIT_TARGET)
