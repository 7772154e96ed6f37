"""The fields of a program's chosen step."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from scarakit._arm.wiring import TOOL
from scarakit._errors import InputError
from scarakit._files.editing import one_line
from scarakit._files.text import parse_number
from scarakit._programs.draft import Draft, Step
from scarakit._programs.recording import retaught, written
from scarakit._programs.script import KINDS
from scarakit._programs.signals import lists_in
from scarakit._view.controls import Buttons, Numbers, Text
from scarakit._view.stage import Stage
from scarakit._view.work import Work

_POSITION, _ANGLES = slice(0, 3), slice(3, 6)  # of a point's numbers
_UNITS = {"speed": "m/s", "blend": "m", "height": "m"}  # the keys that have a separate field


class MoveFields:
    """The fields and buttons that edit the chosen step.

    Only the fields that the step has are shown. `changed` gets its index after each edit.
    """

    def __init__(self, stage: Stage, work: Work, changed: Callable[[int], None]):
        self._work, self._changed, arm = work, changed, work.draft.arm
        for label, unit, part in (("point", "m", _POSITION), ("angles", "rad", _ANGLES)):
            Numbers(stage, label, unit, partial(self._point, part), partial(self._move, part))
        for index, (name, unit) in enumerate(zip(arm.joint_names, arm._units, strict=True)):
            part = slice(index, index + 1)
            read = partial(self._point, part, of_joints=True)
            Numbers(stage, f"its {name}", unit, read, partial(self._move, part))
        for name, unit in _UNITS.items():
            Numbers(
                stage, f"its {name}", unit, partial(self._setting, name), partial(self._set, name)
            )
        Text(stage, "as written", self._written, self._rewrite)
        Buttons(stage, {"Teach its point again": self._reteach}, lambda _: self._has_target())
        Text(stage, "add a step", lambda: "", self._add)
        self._outputs = [name for name, kind in arm._wiring.outputs.items() if not kind.analog]
        self._output = stage.choice("output", self._outputs)
        switches = {"Switch it on": "true", "Switch it off": "false"}
        Buttons(stage, {label: partial(self._switch, to) for label, to in switches.items()})

    def _draft(self) -> Draft:
        return self._work.draft

    def _step(self) -> Step | None:
        return self._work.step

    def _edit(self, draft: Draft) -> None:
        self._work.edit(draft, chosen := self._work.chosen)
        if chosen is not None:
            self._changed(chosen)

    def _point(self, part: slice, *, of_joints: bool = False) -> tuple[float, ...] | None:
        step = self._step()
        fits = step is not None and (step.kind == "joints") == of_joints
        found = self._draft().point_of(step) if step and fits else None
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
        """Return the step as one line of YAML, or None if it has other steps in it.

        One line could not keep their comments.
        """
        step = self._step()
        return None if step is None or lists_in(step.kind, step.body) else one_line(step.body)

    def _rewrite(self, text: str) -> None:
        if (step := self._step()) and text.strip():
            self._edit(self._draft().with_value((*step.keys, step.kind), text))

    def _add(self, text: str) -> None:
        if text.strip():
            if ":" not in text:
                raise InputError("write a step as in a program, such as wait: 0.5")
            self._work.insert(text.strip().removeprefix("- "))

    def _switch(self, value: str) -> None:
        """Add a step that switches the output, or change the chosen step if that is one."""
        name, step = self._output.value, self._step()
        if name not in self._outputs:
            return
        settings = step.body.value if step and step.kind == "set" else None
        if step and step.kind == name == TOOL:
            self._rewrite(value)
        elif step and isinstance(settings, dict) and name in settings:
            self._edit(self._draft().with_value((*step.keys, "set", name), value))
        else:
            self._work.insert(f"tool: {value}" if name == TOOL else f"set: {{{name}: {value}}}")

    def _has_target(self) -> bool:
        step = self._step()
        return step is not None and "to" in step.settings and bool(self._draft().point_of(step))

    def _reteach(self) -> None:
        if (step := self._step()) and self._has_target():
            self._work.check_tool(self._draft().arm_at(step))
            self._edit(retaught(self._draft(), step, self._work.pose()))
