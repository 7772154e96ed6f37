"""Keeps a view's unsaved work through a crash, and brings it back."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path

from scarakit._errors import ScarakitError
from scarakit._view.recovery import Copy, Recovery
from scarakit._view.saving import UNSAVED, Saver
from scarakit._view.stage import Stage


class Keeper:
    """Copies these savers' work into one file, as a program and its cell only fit together.

    `restore` gets a text for each saver, and makes them the work in one change that can be undone.
    """

    def __init__(
        self, stage: Stage, folder: Path, savers: Sequence[Saver], restore: Callable[..., None]
    ):
        self._savers, self._restore = savers, restore
        self._recovery = Recovery(folder, savers[-1].kind)
        self._kept = self._state()
        stage.after_events.append(self._keep)
        stage.on_close.callback(self._recovery.release)

    def recover(self) -> None:
        """Bring back what an earlier view has left unsaved of this work."""
        if (found := self._recovery.find([saver.origins[0] for saver in self._savers])) is None:
            return
        path, copy = found
        pairs = list(zip(self._savers, copy.parts, strict=True))
        try:
            self._restore(*(saver.text_from(part) for saver, part in pairs))
        except ScarakitError as error:
            self._recovery.release()
            return self._savers[-1].remark(f"cannot bring back the unsaved {path.name}: {error}")
        for saver, part in pairs:
            saver.took_up(part)
        self._kept = self._state()
        if all(saver.is_saved for saver in self._savers):
            self._recovery.drop()

    def _state(self) -> list[object]:
        return [saver.state() for saver in self._savers]

    def _keep(self) -> None:
        """Write a new copy if the work has changed, or drop the copy once all is saved."""
        if (state := self._state()) == self._kept:
            return
        self._kept, savers = state, self._savers
        if all(saver.is_saved for saver in savers):
            return self._recovery.drop()
        origins = [[*each] for each in itertools.product(*(saver.origins for saver in savers))]
        try:
            self._recovery.keep(Copy([saver.part() for saver in savers], origins))
        except OSError as error:
            for saver in (saver for saver in savers if not saver.is_saved):
                saver.remark(f"{UNSAVED}, and no copy can be kept: {error.strerror}")
