"""The panel's fields, buttons, messages and lists. Their browser's half is controls.js.

A control holds no value. It is given functions that read the present state, and asks them after
every event, so that what it shows cannot outlive its cause. Nothing here changes its height, so no
message moves a field.
"""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import Any, ClassVar

from scarakit._errors import InputError
from scarakit._files.text import parse_number
from scarakit._geometry import Vector
from scarakit._view.stage import Stage

Row = tuple[str, bool]  # a line of text, and whether it tells of a problem


def _always() -> bool:
    return True


class Control:
    """The base of all controls: `state` says what the browser shows, and `act` takes input.

    Where its action raises an error, a control shows that beside itself until the next event.
    """

    kind: ClassVar[str]

    def __init__(self, stage: Stage):
        self._stage, self._drawn = stage, ""
        self.events = 0  # a field that was typed in is redrawn, even if its value is the same
        self._number = len(stage.controls)
        stage.controls.append(self)
        stage.gui.add_html(
            f'<scara-control data-number="{self._number}" data-kind="{self.kind}" '
            f'data-channel="{stage.channel}"></scara-control>'
        )
        self._carrier = stage.gui.add_html("")

    def state(self) -> dict[str, Any] | None:
        """What controls.js shows, or None to hide the control."""
        raise NotImplementedError

    def act(self, index: int, text: str) -> None:
        """Act on the `text` that the user entered in the part of this index, or on a click."""

    def draw(self, refusal: str) -> None:
        """Send the state, if it has changed."""
        state = self.state()
        more = {"visible": state is not None, "refusal": refusal, "events": self.events}
        if (text := json.dumps((state or {}) | more)) != self._drawn:
            self._drawn = text
            self._carrier.content = (
                f'<scara-state data-number="{self._number}" data-state="{escape(text)}">'
                "</scara-state>"
            )


class Numbers(Control):
    """A row of fields in one `unit`, which is hidden while `read` gives None.

    `write` gets the index of the one field that was entered, and its SI value. With a `span`, the
    single field has a slider over that range. A field that is left empty keeps its value.
    """

    kind = "fields"

    def __init__(
        self,
        stage: Stage,
        label: str,
        unit: str,
        read: Callable[[], Vector | None],
        write: Callable[[int, float], None],
        span: Callable[[], Sequence[float]] | None = None,
    ):
        super().__init__(stage)
        self._label, self._unit, self._span = label, unit, span
        self._read, self._write = read, write

    def state(self) -> dict[str, Any] | None:
        """Return the label, the values in the chosen units, and the slider's range if any."""
        if (values := self._read()) is None:
            return None
        unit = self._stage.unit(self._unit)
        span = self._span and [end * unit.factor for end in self._span()]
        texts = [*map(unit.text, values)]
        return {"label": self._label, "unit": unit.name, "texts": texts, "span": span}

    def act(self, index: int, text: str) -> None:
        """Write the typed number in SI units. Raises InputError if it is no number."""
        values = self._read()
        if values is None or index >= len(values) or not text.strip():
            return
        unlimited = self._unit == "m/s" and text.strip().lower() == "max"
        if (number := math.inf if unlimited else parse_number(text)) is None:
            hint = "; write a decimal point, not a comma" if "," in text else ""
            raise InputError(f"{self._label}: {text[:40]!r} is not a number{hint}")
        self._write(index, number / self._stage.unit(self._unit).factor)


class Setting(Numbers):
    """One number that belongs to the panel itself, as `value`."""

    def __init__(
        self,
        stage: Stage,
        label: str,
        unit: str,
        value: float,
        visible: Callable[[], bool] = _always,
    ):
        super().__init__(stage, label, unit, lambda: [self.value] if visible() else None, self._set)
        self.value = value

    def _set(self, _: int, value: float) -> None:
        self.value = value


class Text(Control):
    """One field of text, which is hidden while `read` gives None."""

    kind = "fields"

    def __init__(
        self, stage: Stage, label: str, read: Callable[[], str | None], write: Callable[[str], None]
    ):
        super().__init__(stage)
        self._label, self._read, self._write = label, read, write

    def state(self) -> dict[str, Any] | None:
        """Return the label and the text, or None while the field is hidden."""
        text = self._read()
        return None if text is None else {"label": self._label, "unit": "", "texts": [text]}

    def act(self, index: int, text: str) -> None:
        """Write the typed text, unless the field is hidden."""
        if self._read() is not None:
            self._write(text)


class Buttons(Control):
    """A row of buttons. `enabled` says of a label whether its button can be pressed now.

    A double click is one press, unless the button `repeats`, as a step's does.
    """

    kind = "buttons"

    def __init__(
        self,
        stage: Stage,
        actions: Mapping[str, Callable[[], object]],
        enabled: Callable[[str], bool] = lambda _: True,
        *,
        repeats: bool = False,
    ):
        super().__init__(stage)
        self._actions, self._enabled, self._repeats = actions, enabled, repeats

    def state(self) -> dict[str, Any]:
        """Return the labels, and which of the buttons can be pressed."""
        labels = [*self._actions]
        return {
            "labels": labels,
            "enabled": [*map(self._enabled, labels)],
            "repeats": self._repeats,
        }

    def act(self, index: int, text: str) -> None:
        """Run the pressed button's action, if that button is enabled."""
        for label in [*self._actions][index : index + 1]:
            if self._enabled(label):
                self._actions[label]()


class Message(Control):
    """A text that keeps room for so many `lines`, and is marked if it tells of a problem."""

    kind = "message"

    def __init__(self, stage: Stage, read: Callable[[], Row], lines: int = 2):
        super().__init__(stage)
        self._read, self._lines = read, lines

    def state(self) -> dict[str, Any]:
        """Return the text, and whether it tells of a problem."""
        text, bad = self._read()
        return {"text": text, "bad": bad, "lines": self._lines}


class Listing(Control):
    """A list that shows so many `lines` at a time, and in which a click chooses a row."""

    kind = "list"

    def __init__(
        self,
        stage: Stage,
        label: str,
        rows: Callable[[], Sequence[Row]],
        chosen: Callable[[], int | None],
        choose: Callable[[int], None],
        lines: int = 7,
    ):
        super().__init__(stage)
        self._label, self._lines = label, lines
        self._rows, self._chosen, self._choose = rows, chosen, choose

    def state(self) -> dict[str, Any]:
        """Return the rows, and the index of the chosen one."""
        shown = {"rows": self._rows(), "chosen": self._chosen()}
        return {"label": self._label, "lines": self._lines, **shown}

    def act(self, index: int, text: str) -> None:
        """Choose the clicked row, if it still exists."""
        if index < len(self._rows()):
            self._choose(index)
