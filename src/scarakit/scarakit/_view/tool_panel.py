"""Describes a tool of the cell: by typing its offset, or by touching one point with it."""

from __future__ import annotations

from scarakit._arm.equipment import BARE
from scarakit._calibration.tool_point import ToolFit, fit_tool_point
from scarakit._errors import InputError
from scarakit._files.editing import Keys
from scarakit._geometry import Array
from scarakit._programs.recording import listed, written
from scarakit._view.controls import Buttons, Message, Numbers, Row
from scarakit._view.entries import Names
from scarakit._view.stage import Stage
from scarakit._view.work import Work

_MOST_TOUCHES = 50  # far more than a fit needs; it is done again for every frame
_OFFSET_PLACES = 6  # decimals of a fitted offset: 1 µm, as for any taught point


class ToolPanel:
    """The controls that set a tool's offset and mass.

    A tool that is not there yet is made by the first value that it is given.
    """

    def __init__(self, stage: Stage, work: Work):
        self._stage, self._work = stage, work
        self._touches: list[Array] = []
        self._names = names = Names(stage, "tool", lambda: work.cell.section("tools"))
        Numbers(stage, "offset", "m", lambda: self._offset()[:3], self._set_offset)
        Numbers(stage, "mass", "kg", self._mass, self._set_mass)
        touching = {"Touch": self._touch, "Forget": self._touches.clear, "Set offset": self._fit}
        Buttons(stage, touching, lambda label: label == "Touch" or bool(self._touches))
        Message(stage, self._status, lines=3)
        actions = {"Start with it": self._use, "Remove tool": self._remove}
        Buttons(stage, actions, lambda _: names.exists)

    def _offset(self) -> tuple[float, ...]:
        keys = self._names.keys
        return keys["offset"].numbers() if "offset" in keys else (0.0, 0.0, 0.0)

    def _set_offset(self, index: int, value: float) -> None:
        self._move_to({index: value})

    def _move_to(self, values: dict[int, float]) -> None:
        """Set these coordinates of the offset, by their indices.

        Numbers that do not change keep their spelling.
        """
        offset, where = self._offset(), self._where("offset")
        if "offset" in self._names.keys:
            changed = {i: value for i, value in values.items() if written(value - offset[i]) != "0"}
            self._work.edit_cell({(*where, i): written(value) for i, value in changed.items()})
        else:
            self._work.edit_cell({where: listed([values.get(i, 0.0) for i in range(3)])})

    def _mass(self) -> list[float]:
        keys = self._names.keys
        return [keys["mass"].number() if "mass" in keys else 0.0]

    def _set_mass(self, _: int, value: float) -> None:
        self._work.edit_cell({self._where("mass"): written(value)})

    def _touch(self) -> None:
        if len(self._touches) >= _MOST_TOUCHES:
            raise InputError(f"{_MOST_TOUCHES} touches are enough")
        self._touches.append(self._work.pose().copy())

    def _fitted(self) -> tuple[Array, ToolFit]:
        """The offset that the touches give. A new tool starts from the bare tool link."""
        cell, name = self._work.cell.cell, self._names.name
        arm = cell.carrying(tool=name if self._names.exists else BARE).arm
        fit = fit_tool_point(arm, self._touches)
        before = self._offset()[:3] if self._names.exists else arm._setup.end_effector.offset[:3]
        return (fit.shift + (before or 0.0)).round(_OFFSET_PLACES), fit

    def _fit(self) -> None:
        self._move_to(dict(enumerate(self._fitted()[0].tolist())))
        self._touches.clear()

    def _use(self) -> None:
        self._work.edit_cell({("tool",): self._names.quoted})

    def _remove(self) -> None:
        changes: dict[Keys, str | None] = {self._where(): None}
        if self._work.cell.states("tool", self._names.name):
            changes["tool",] = None
        self._work.edit_cell(changes)

    def _where(self, *keys: str) -> Keys:
        return "tools", self._names.name, *keys

    def _status(self) -> Row:
        count, length = len(self._touches), self._stage.unit("m")
        if not count:
            tool = self._work.cell.cell.tool or "no tool"
            how = "touch one fixed point from two sides or more, or type the offset"
            return f"the arm starts with {tool}; {how}", False
        try:
            offset, fit = self._fitted()
        except InputError as error:
            return f"{count} touched; {error}", count > 1
        found = f"{count} touches give {length.figures(*offset)}"
        check = f", and agree within {fit.miss * 1000:.2f} mm" if count > 2 else ""
        rest = "" if fit.is_whole else "; they cannot show its length, so type that"
        return found + check + rest, False
