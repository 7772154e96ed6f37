"""The controller's side of a client in another process: its requests, and the rows of its logs."""

from __future__ import annotations

import json
import math
from collections.abc import Callable
from typing import Any

from scarakit._board.controller import BoardController
from scarakit._board.panel import BoardPanel
from scarakit._control.controller import Controller
from scarakit._errors import InputError, ScarakitError
from scarakit._execution.panel import ControllerPanel
from scarakit._robot.encoding import decode, encode

_ROWS_EVERY = 0.05  # s; rows go out in batches, so that a cycle needs no message of its own


class Desk:
    """Answers encoded requests from the controller's `Panel`, and gathers a row in each cycle.

    `send_rows` is given each batch as JSON. Rows are gathered only while `has_listener()` is true.
    `scaled` is called with the new speed scale after a request has set it.
    """

    def __init__(
        self,
        controller: Controller | BoardController,
        send_rows: Callable[[str], None],
        has_listener: Callable[[], bool],
        scaled: Callable[[float], None],
    ):
        self._panel = (
            BoardPanel(controller)
            if isinstance(controller, BoardController)
            else ControllerPanel(controller)
        )
        self._send_rows, self._has_listener, self._scaled = send_rows, has_listener, scaled
        self._rows: list[Any] | None = None
        self._sent_at = -math.inf

    def answer(self, request: str) -> str:
        """Return the encoded answer to an encoded request, or raise a ScarakitError."""
        try:
            name, arguments = decode(request)
            answer = encode(self._panel._answer(name, arguments))
        except ScarakitError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(str(error)) from error
        if name == "scale":
            self._scaled(self._panel.look()["speed_scale"])
        return answer

    def note_cycle(self, now: float) -> None:
        """Add the row of the cycle that has just ended, and send the batch if it is due."""
        if self._rows is not None:
            self._rows.append(self._panel.row())
        if not 0 <= now - self._sent_at < _ROWS_EVERY:
            if self._rows:
                self._send_rows(json.dumps([now, self._rows]))
            self._rows, self._sent_at = [] if self._has_listener() else None, now
