"""What every view stands on: the page, the floor, the camera, and one thread for all events."""

from __future__ import annotations

import contextlib
import gc
import itertools
import json
import math
import threading
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import viser
from viser._messages import RunJavascriptMessage

from scarakit._errors import ScarakitError
from scarakit._geometry import Array, quaternion_from_rotation, rotation_from_rpy, transform
from scarakit._view.readout import Readout
from scarakit._view.server import Server
from scarakit._view.units import Unit, shown_unit

FRAME_TIME = 1 / 30  # s between two frames while a browser watches; enough to look smooth

_IDLE_TIME = 0.25  # s between two steps while none does, and the most that one frame counts for
_FIELD_OF_VIEW = math.radians(32)  # narrow, so that perspective distorts little
_ELEVATION = math.radians(28)  # of the camera, above the floor
_LEAST_RADIUS = 1e-3  # m; the camera keeps a distance even from a single point


def wxyz(matrix: Array) -> Array:
    """Return the rotation of a 3x3 or 4x4 matrix as viser's quaternion, (w, x, y, z)."""
    return np.roll(quaternion_from_rotation(matrix[:3, :3]), 1)


def placed(pose: Array) -> dict[str, Any]:
    """A 4x4 pose as the keywords of a scene node."""
    return {"wxyz": wxyz(pose), "position": pose[:3, 3].copy()}


class Part(Protocol):
    """What the stage needs of a control; see controls.py."""

    events: int

    def act(self, index: int, text: str) -> None:
        """Act on what the user entered or clicked in the part of this index."""

    def draw(self, refusal: str) -> None:
        """Send the control's state, with the reason why its last event was refused, if it was."""


class Stage:
    """The server, the scene and the panel of one view, and the loop that runs them.

    Browsers' events are queued, and `step` acts on them, so the views need no locks.

    Scene nodes are named by number: a name from a user's file never becomes a path.
    """

    def __init__(self, host: str, port: int, title: str):
        self.server = server = Server(host, port)
        self.scene, self.gui = server.scene, server.gui
        self.gui.set_panel_label(title)
        self.gui.main_panel.dock_right()
        self.gui.main_panel.set_width(340)
        # Plain lights, as an environment map takes seconds to prepare without a graphics card.
        self.scene.configure_environment_map(None)
        self.scene.add_light_ambient("/ambient", intensity=0.9)
        self.scene.add_light_directional("/front", intensity=1.3, position=(1.0, -0.25, 0.35))
        self.status = Readout(self.gui)
        self.ticks: list[Callable[[float], None]] = []  # called in every frame, with its length
        self.after_events: list[Callable[[], None]] = []  # called once their results are sent
        self.on_close = contextlib.ExitStack()
        self.controls: list[Part] = []
        self.events = 0  # that have been acted on
        self.unit_changes: list[Callable[[], None]] = []  # called when other units are chosen
        self._workshop_units = False
        self._refusal: tuple[Part | None, str] = (None, "")  # of the last event
        self._refused_before: tuple[Part | None, str] = (None, "")  # of the one before it
        self._numbers = itertools.count()
        self._pending: list[tuple[Any, Callable[[], None]]] = []
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._source: Any = None
        self._time = time.monotonic()

    @property
    def watched(self) -> bool:
        """Whether any browser is connected."""
        return bool(self.server.get_clients())

    @property
    def has_events(self) -> bool:
        """Whether any events wait for the next step."""
        return bool(self._pending)

    @cached_property
    def channel(self) -> str:
        """The hidden input through which controls report. A page without controls has none."""
        script = Path(__file__).with_name("controls.js").read_text(encoding="utf-8")
        self.gui._websock_interface.queue_message(RunJavascriptMessage(script))
        hidden = self.gui.add_text("", "", visible=False)

        async def reported(_: viser.GuiEvent[Any]) -> None:
            self.receive(hidden.value)

        hidden.on_update(reported)
        return hidden._impl.uuid

    def receive(self, report: str) -> None:
        """Queue a control's event. Any program may connect, so what is malformed is ignored."""
        try:
            event = json.loads(report)
            number, index, text = event["control"], event["index"], event["text"]
        except (ValueError, TypeError, KeyError, RecursionError):
            return
        if not (isinstance(number, int) and 0 <= number < len(self.controls)):
            return
        if not (isinstance(index, int) and index >= 0 and isinstance(text, str)):
            return
        control = self.controls[number]

        def act() -> None:
            control.events += 1
            # A click that left a field with a refused text must not act on its old value.
            if event.get("follows") and self._refused_before[0] is not None:
                self._refusal = self._refused_before
                return
            try:
                control.act(index, text)
            except ScarakitError as error:
                self._refusal = control, str(error)

        self.post(act, control if event.get("sliding") else None)

    def unit(self, si_name: str) -> Unit:
        """How the panel shows a quantity of this SI unit."""
        return shown_unit(si_name, workshop=self._workshop_units)

    def offer_units(self) -> None:
        """Add the switch between SI units, and millimetres and degrees."""

        def switched(on: bool) -> None:
            self._workshop_units = on
            for changed in self.unit_changes:
                changed()

        self.on_change(self.gui.add_checkbox("mm, degrees", False), switched)

    def choice(
        self, label: str, options: Sequence[str], **more: Any
    ) -> viser.GuiDropdownHandle[str]:
        """A dropdown that is only read when needed. To change it is still an event."""
        dropdown = self.gui.add_dropdown(label, options, **more)
        self.on_change(dropdown, lambda _: None)
        return dropdown

    def name(self, parent: str = "") -> str:
        """Return a new name for a node of the scene, under the node `parent`."""
        return f"{parent}/{next(self._numbers)}"

    def frame(self, parent: str = "", pose: Array | None = None) -> viser.FrameHandle:
        """Add an invisible node under `parent`, at this 4x4 pose, to hold other nodes."""
        where = placed(transform() if pose is None else pose)
        return self.scene.add_frame(self.name(parent), show_axes=False, **where)

    def look_at(self, points: Array, floor: Array | None = None, azimuth: float = 0.53) -> None:
        """Aim the camera at points (n, 3), and lay a floor, which by default is under them.

        `floor` is a 4x4 pose, and `azimuth` the camera's bearing from the points, in rad about z.
        """
        low, high = points.min(axis=0), points.max(axis=0)
        center = (low + high) / 2
        radius = max(float(np.linalg.norm(points - center, axis=1).max()), _LEAST_RADIUS)
        camera = self.server.initial_camera
        distance = 1.05 * radius / math.sin(_FIELD_OF_VIEW / 2)
        camera.position = center + distance * rotation_from_rpy(0.0, -_ELEVATION, azimuth)[:, 0]
        camera.look_at, camera.fov = center, _FIELD_OF_VIEW
        camera.near, camera.far = radius / 20, radius * 200
        cell = 10.0 ** math.floor(math.log10(radius / 2.5))
        cell *= 5 if radius / cell > 12 else 1
        if floor is None:
            floor = transform(None, (*np.round(center[:2] / cell) * cell, min(low[2], 0.0)))
        side = 2 * cell * math.ceil(1.2 * radius / cell)
        self.scene.add_grid(
            "/floor",
            side,
            side,
            cell_size=cell,
            cell_color=(205, 210, 218),
            section_thickness=0.0,
            plane_color=(226, 231, 238),
            plane_opacity=0.45,
            **placed(floor @ transform(None, (0, 0, -radius / 500))),
        )

    def on_change(self, control: Any, action: Callable[[Any], None]) -> None:
        """Call `action` with each value that a browser gives an input."""

        async def changed(event: viser.GuiEvent[Any]) -> None:
            if event.client is not None:
                value = control.value
                self.post(lambda: action(value), control)

        control.on_update(changed)

    def on_drag(
        self, handle: viser.TransformControlsHandle, action: Callable[[Array, Array, bool], None]
    ) -> None:
        """Call `action` with a position, a quaternion (x, y, z, w), and whether it was let go."""

        async def dragged(event: viser.TransformControlsEvent) -> None:
            state = np.array(handle.position), np.roll(handle.wxyz, -1), event.phase == "end"
            self.post(lambda: action(*state), handle)

        handle.on_update(dragged)

    def post(self, action: Callable[[], None], source: Any = None) -> None:
        """Queue an action from any thread. Of several in a row from one source, the last stays."""
        with self._lock:
            if source is not None and self._pending and self._pending[-1][0] is source:
                self._pending.pop()
            self._pending.append((source, action))
        self._wake.set()

    def update(self, control: Any, **values: Any) -> None:
        """Set a control, unless an event from it is being acted on: the hand may have moved on."""
        if control is not self._source:
            for name, value in values.items():
                if not np.array_equal(getattr(control, name), value):
                    setattr(control, name, value)

    def step(self) -> None:
        """Run one frame: act on the queued events, call the `ticks`, and draw the controls."""
        self._wake.clear()
        with self._lock:
            pending, self._pending = self._pending, []
        for self._source, action in pending:
            self._refused_before = self._refusal
            self._refusal = None, ""
            self.status.say("")
            try:
                action()
            except ScarakitError as error:
                self.status.say(str(error), bad=True)
            self.events += 1
        self._source = None
        before, self._time = self._time, time.monotonic()
        if self.watched:
            with self.server.atomic():
                for tick in self.ticks:
                    tick(min(self._time - before, _IDLE_TIME))
                refused, reason = self._refusal
                for control in self.controls:
                    control.draw(reason if control is refused else "")
        if pending:
            self.server.flush()  # or viser would wait a frame for more
        for finish in self.after_events if pending else ():
            finish()

    def run(self, stop: threading.Event | None = None) -> None:
        """Run frames until `stop` is set, or Ctrl-C."""
        gc.freeze()  # a full collection of all that was loaded would add 0.1 s to an answer
        try:
            while not (stop and stop.is_set()):
                self.step()
                self._wake.wait(FRAME_TIME if self.watched else _IDLE_TIME)
        finally:
            gc.unfreeze()

    def close(self) -> None:
        """Run what was registered in `on_close`, and stop the server."""
        self.on_close.close()
        self.server.stop()
