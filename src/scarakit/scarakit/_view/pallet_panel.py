"""Teaches a program's pallet from its corners."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping

import numpy as np

from scarakit._errors import InputError
from scarakit._files.editing import Keys
from scarakit._files.yaml import parse_yaml
from scarakit._geometry import Array, Vector
from scarakit._programs.places import Frame, Pallet
from scarakit._programs.recording import listed, target_at, written
from scarakit._view.controls import Buttons, Message, Numbers, Row
from scarakit._view.entries import Names, TaughtPoints
from scarakit._view.lines import Dots
from scarakit._view.stage import Stage
from scarakit._view.teaching import JUMP_HEIGHT
from scarakit._view.work import Work

_LABELS = {
    "first slot": "Take first",
    "row's end": "Take row's",
    "column's end": "Take column's",
    "far corner": "Take far",
}
_COUNTS = ("rows", "columns", "layers")
_LAYER_HEIGHT = 0.01  # m, until one is typed
_MOST_DOTS = 500  # slots that are marked; all are computed again after each event


class PalletPanel:
    """The controls that teach a pallet by three corners, or by four.

    The corners are in the work frame of the moves that go to the pallet.
    """

    def __init__(self, stage: Stage, work: Work, base: str):
        self._work, self._new_counts = work, [2.0, 2.0, 1.0]
        self._taught_in: dict[str, str] = {}  # each pallet's frame, as a program writes it
        self._names = Names(
            stage,
            "pallet",
            lambda: {name: entry for name, (entry, _) in work.draft.pallets.items()},
            lambda: points.pending.clear(),
        )
        self._points: TaughtPoints
        self._points = points = TaughtPoints(stage, _LABELS, self._stored, self._here, self._set)
        Numbers(stage, ", ".join(_COUNTS), "", self._counts, self._count)
        Numbers(stage, "layer height", "m", self._height, self._set_height)
        actions = {"Set pallet": self._set, "Visit it": self._use, "Remove pallet": self._remove}
        Buttons(stage, actions, lambda label: label == "Set pallet" or self._names.exists)
        Message(stage, self._status)
        self._dots, self._marked_after = Dots(stage, base, work.draft.arm.reach), -1
        stage.ticks.append(lambda _: self._mark(stage.events))

    def _pallet(self) -> Pallet | None:
        return self._work.draft.pallets[self._names.name][1] if self._names.exists else None

    def _frame(self) -> Frame:
        """Return the work frame of the chosen pallet.

        It is that of the first move to it; else the one it was taught in; else the present one.
        """
        work, name = self._work, self._names.name
        if used_in := work.draft.frame_of_pallet(name):
            return used_in
        if name in self._taught_in and (self._names.exists or self._points.pending):
            with contextlib.suppress(InputError):  # that frame may have been removed
                return Frame(work.draft.arm, parse_yaml(self._taught_in[name], "the frame"))
        return work.draft.frame_after(work.step)

    def _keep_frame(self) -> Frame:
        self._taught_in[self._names.name] = (frame := self._frame()).written
        return frame

    def _here(self) -> Vector:
        return self._keep_frame().from_base(target_at(self._work.arm(), self._work.pose()))

    def _stored(self) -> list[Array]:
        pallet = self._pallet()
        return [*pallet.corners[: len(self._names.keys["corners"].items())]] if pallet else []

    def _counts(self) -> list[float]:
        pallet = self._pallet()
        return [pallet.rows, pallet.columns, pallet.layers] if pallet else self._new_counts

    def _count(self, index: int, value: float) -> None:
        if value < 1 or not value.is_integer():
            raise InputError(f"the {_COUNTS[index]} are a whole number, of 1 or more")
        if not self._names.exists:
            self._new_counts[index] = value
            return
        changes: dict[Keys, str | None] = {(_COUNTS[index],): written(value)}
        if _COUNTS[index] == "layers" and value > 1 and "layer_height" not in self._names.keys:
            changes["layer_height",] = written(_LAYER_HEIGHT)
        self._edit(changes)

    def _height(self) -> list[float] | None:
        entry = self._names.keys.get("layer_height")
        return [entry.number()] if entry else None

    def _set_height(self, _: int, value: float) -> None:
        self._edit({("layer_height",): written(value)})

    def _set(self) -> None:
        """Write the corners into the program. They keep their angles only if all have them."""
        stored, pending = self._stored(), self._points.pending
        corners = self._points.whole(max(len(stored), 3 + (3 in pending)))
        self._taught_in.setdefault(self._names.name, self._frame().written)
        given = int((~np.isnan(corners)).sum(axis=1).min())  # a typed corner has no angles
        texts = [
            listed(each[: min(given, len(stored[0])) if stored else given]) for each in corners
        ]
        if len(stored) == len(corners) and given >= len(stored[0]):
            self._edit({("corners", index): texts[index] for index in pending})
        elif stored:
            self._edit({("corners",): f"[{', '.join(texts)}]"})
        else:
            rows, columns, layers = map(written, self._new_counts)
            changes: dict[Keys, str | None] = {("corners",): f"[{', '.join(texts)}]"}
            changes |= {("rows",): rows, ("columns",): columns}
            if layers != "1":
                changes |= {("layers",): layers, ("layer_height",): written(_LAYER_HEIGHT)}
            self._edit(changes)
        pending.clear()

    def _use(self) -> None:
        """Insert a repeat that jumps to every slot, in the pallet's work frame."""
        name = self._names.quoted
        jump = f"jump: {{to: {name}, height: {JUMP_HEIGHT}}}"
        visit = f"repeat: {{over: {name}, moves: [{{{jump}}}]}}"
        its, here = self._frame().written, self._work.draft.frame_after(self._work.step).written
        self._work.insert(*([visit] if its == here else [f"frame: {its}", visit, f"frame: {here}"]))

    def _remove(self) -> None:
        if len(self._work.draft.pallets) > 1:
            self._edit({(): None})
        else:
            self._work.edit(self._work.draft.with_values({("pallets",): None}), self._work.chosen)

    def _edit(self, changes: Mapping[Keys, str | None]) -> None:
        whole = {("pallets", self._names.name, *keys): value for keys, value in changes.items()}
        self._work.edit(self._work.draft.with_values(whole), self._work.chosen)

    def _status(self) -> Row:
        if self._points.pending:
            return "the new corners count once you press Set pallet", False
        if pallet := self._pallet():
            return f"{pallet.count} slots, in the frame {self._frame().written}", False
        return "touch its first slot, and the last of that one's row and column", False

    def _mark(self, events: int) -> None:
        if events != self._marked_after:
            self._marked_after, pallet, frame = events, self._pallet(), self._frame()
            slots = map(pallet.slot, range(min(pallet.count, _MOST_DOTS))) if pallet else ()
            points = [
                frame.to_base(tuple(each[:3])) for each in (*slots, *self._points.positions())
            ]
            self._dots.draw(np.array(points).reshape(-1, 3))
