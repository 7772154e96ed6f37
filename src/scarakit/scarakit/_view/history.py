"""Undo and redo."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from scarakit._view.controls import Buttons
from scarakit._view.stage import Stage

_State = TypeVar("_State")

_DEPTH = 200  # changes that can be undone; each keeps a whole state


class History(Generic[_State]):
    """The earlier and the undone states of something that is edited.

    `read` gives the whole state of what is edited, and `restore` puts one back.
    """

    def __init__(self, read: Callable[[], _State], restore: Callable[[_State], None]):
        self._read, self._restore = read, restore
        self._past: deque[_State] = deque(maxlen=_DEPTH)
        self._future: deque[_State] = deque()

    def add_buttons(self, stage: Stage) -> None:
        """Add the Undo and Redo buttons, at the present place of the panel."""
        stacks = {"Undo": self._past, "Redo": self._future}
        actions = {"Undo": self.undo, "Redo": self.redo}
        Buttons(stage, actions, lambda label: bool(stacks[label]), repeats=True)

    def keep(self, before: _State) -> None:
        """Remember the state `before` a change. What was undone can no longer be redone."""
        self._past.append(before)
        self._future.clear()

    def undo(self) -> None:
        """Go back by one change."""
        self._future.append(self._read())
        self._restore(self._past.pop())

    def redo(self) -> None:
        """Make the change that was last undone."""
        self._past.append(self._read())
        self._restore(self._future.pop())
