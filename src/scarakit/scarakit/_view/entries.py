"""What the panels for frames, pallets, tools and obstacles share: a name, and taught points."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from scarakit._errors import InputError
from scarakit._files.editing import one_line
from scarakit._files.yaml import Entry
from scarakit._geometry import Array, Vector
from scarakit._view.controls import Buttons, Listing, Numbers, Row, Text
from scarakit._view.stage import Stage

_NAME = re.compile(r"[^\W\d][\w-]{0,39}")  # it is then plain text anywhere in YAML
_LISTED = 3  # entries that a list shows at a time
_WIDEST = 6  # numbers in a point: x, y, z and three angles


class Names:
    """The entries of one `kind`, and a field with the name of the chosen one, or of a new one.

    `picked` is called when one is clicked.
    """

    def __init__(
        self,
        stage: Stage,
        kind: str,
        entries: Callable[[], Mapping[str, Entry]],
        picked: Callable[[], None] = lambda: None,
    ):
        self._kind, self._entries, self._picked = kind, entries, picked
        self._listed: tuple[list[Entry], list[Row]] = [], []
        self.name = self.unused()
        Listing(stage, f"{kind}s", self._rows, self._index, self._pick, _LISTED)
        Text(stage, f"{kind} name", lambda: self.name, self._rename)

    @property
    def exists(self) -> bool:
        """Whether an entry has the name."""
        return self.name in self._entries()

    @property
    def keys(self) -> dict[str, Entry]:
        """The keys of the chosen entry, without those that have no value."""
        entry = self._entries().get(self.name)
        found = entry.mapping() if entry and entry.value is not None else {}
        return {key: each for key, each in found.items() if each.value is not None}

    @property
    def quoted(self) -> str:
        """The name as a value in YAML."""
        return one_line(Entry(self.name, 0, ""))

    def unused(self) -> str:
        """A name that no entry has."""
        names = (f"{self._kind}_{number}" for number in itertools.count(1))
        return next(name for name in names if name not in self._entries())

    def _rows(self) -> list[Row]:
        entries = self._entries()
        if self._listed[0] != [*entries.values()]:
            rows = [(f"{name}  {one_line(entry)}", False) for name, entry in entries.items()]
            self._listed = [*entries.values()], rows
        return self._listed[1]

    def _index(self) -> int | None:
        return [*self._entries()].index(self.name) if self.exists else None

    def _pick(self, index: int) -> None:
        self.name = [*self._entries()][index]
        self._picked()

    def _rename(self, text: str) -> None:
        if not (name := text.strip()):
            return
        if name not in self._entries() and (not _NAME.fullmatch(name) or name.lower() == "null"):
            raise InputError("a name is a letter, and then up to 39 letters, digits, _ and -")
        self.name = name


class TaughtPoints:
    """A row of fields for each point, and a button that takes it from the arm.

    `labels` has each row's label, and its button's. `stored` gives the points that the chosen entry
    has, and `here` the arm's. New points wait in `pending`, as the others may not fit them yet.
    But a number that is typed into an entry, while nothing waits, is stored at once by `apply`.
    """

    def __init__(
        self,
        stage: Stage,
        labels: Mapping[str, str],
        stored: Callable[[], Sequence[Vector]],
        here: Callable[[], Vector],
        apply: Callable[[], None],
    ):
        self._labels, self._stored, self._here, self._apply = [*labels], stored, here, apply
        self.pending: dict[int, Array] = {}
        for index, label in enumerate(labels):
            Numbers(stage, label, "m", partial(self._position, index), partial(self._typed, index))
        Buttons(stage, {name: partial(self._take, i) for i, name in enumerate(labels.values())})

    def point(self, index: int) -> Array:
        """Return one point as x, y, z (m) and three angles (rad), each NaN until it is given."""
        stored = self._stored()
        return _padded(self.pending.get(index, stored[index] if index < len(stored) else ()))

    def whole(self, count: int) -> Array:
        """The first `count` points. Raises InputError if one has no position yet."""
        for index in range(count):
            if np.isnan(self._position(index)).any():
                raise InputError(f"take or type the {self._labels[index]} first")
        return np.array([self.point(index) for index in range(count)])

    def positions(self) -> Array:
        """Return the positions (n, 3), in m, of the points whose x, y and z are all given."""
        found = np.array([self._position(index) for index in range(len(self._labels))])
        return np.compress(~np.isnan(found).any(axis=1), found, axis=0)

    def _position(self, index: int) -> Array:
        return self.point(index)[:3]

    def _take(self, index: int) -> None:
        self.pending[index] = _padded(self._here())

    def _typed(self, index: int, axis: int, value: float) -> None:
        at_once = index < len(self._stored()) and not self.pending
        point = self.point(index)
        point[axis] = value
        self.pending[index] = point
        if at_once:
            try:
                self._apply()
            finally:
                self.pending.clear()


def _padded(values: Vector) -> Array:
    return np.append(values, [np.nan] * (_WIDEST - len(values)))
