"""The fields of a program's chosen step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from scarakit._errors import InputError
from scarakit._files.editing import one_line
from scarakit._files.text import parse_number
from scarakit._geometry import Array
from scarakit._programs.draft import Draft, Step
from scarakit._programs.recording import target_text, written
from scarakit._programs.script import KINDS
from scarakit._programs.signals import lists_in
from scarakit._view.controls import Buttons, Numbers, Text
from scarakit._view.stage import Stage

_POSITION, _ANGLES = slice(0, 3), slice(3, 6)  # of a point's numbers
_UNITS = {"speed": "m/s", "blend": "m", "height": "m"}  # the keys that have a field of their own


class MoveFields:
    """Only the fields that the step has are shown. `edit` gets the draft with a change made."""

    def __init__(
        self,
        stage: Stage,
        draft: Callable[[], Draft],
        step: Callable[[], Step | None],
        pose: Callable[[], Array],
        edit: Callable[[Draft], None],
    ):
        self._draft, self._step, self._pose, self._edit = draft, step, pose, edit
        with stage.gui.add_folder("The chosen move"):
            for label, unit, part in (("point", "m", _POSITION), ("angles", "rad", _ANGLES)):
                Numbers(stage, label, unit, partial(self._point, part), partial(self._move, part))
            for name, unit in _UNITS.items():
                read, write = partial(self._setting, name), partial(self._set, name)
                Numbers(stage, f"its {name}", unit, read, write)
            Text(stage, "as written", self._written, self._rewrite)
            Text(stage, "add a step", lambda: "", self._add)
            Buttons(stage, {"Take the model's pose": self._reteach}, lambda _: self._has_target())

    def _point(self, part: slice) -> tuple[float, ...] | None:
        step = self._step()
        found = self._draft().point_of(step) if step and step.kind != "joints" else None
        return (found and found[1].numbers()[part]) or None

    def _move(self, part: slice, index: int, value: float) -> None:
        if (step := self._step()) and (found := self._draft().point_of(step)):
            self._edit(self._draft().with_value((*found[0], part.start + index), written(value)))

    def _setting(self, name: str) -> list[float] | None:
        step = self._step()
        if step is None or step.kind not in KINDS or name not in KINDS[step.kind][1]:
            return None
        if name not in step.settings:
            return [self._draft().program.speed if name == "speed" else 0.0]
        number = parse_number(step.settings[name].text())
        return [float("inf") if number is None else number]  # `max`

    def _set(self, name: str, _: int, value: float) -> None:
        if step := self._step():
            self._edit(self._draft().with_setting(step, name, written(value)))

    def _written(self) -> str | None:
        """Not for a step with others in it, whose comments one line could not keep."""
        step = self._step()
        return None if step is None or lists_in(step.kind, step.body) else one_line(step.body)

    def _rewrite(self, text: str) -> None:
        if (step := self._step()) and text.strip():
            self._edit(self._draft().with_value((*step.keys, step.kind), text))

    def _add(self, text: str) -> None:
        if text.strip():
            if ":" not in text:
                raise InputError("write a step as in a program, such as wait: 0.5")
            draft = self._draft()
            self._edit(draft.with_step(draft.after(self._step()), text.strip().removeprefix("- ")))

    def _has_target(self) -> bool:
        step = self._step()
        return step is not None and "to" in step.settings and bool(self._draft().point_of(step))

    def _reteach(self) -> None:
        draft = self._draft()
        if (step := self._step()) and (found := draft.point_of(step)):
            self._edit(
                draft.with_value(found[0], target_text(draft, step, self._pose(), step.kind))
            )
