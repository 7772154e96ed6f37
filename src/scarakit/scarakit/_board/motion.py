"""A job's motion on a board: its stages, its pauses, and the waits for an input between them."""

from __future__ import annotations

import math
import time

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import SPINDLE
from scarakit._board.dialogue import Dialogue, Exchange
from scarakit._board.lines import Pins, Translator
from scarakit._board.reports import Status
from scarakit._board.stream import Stream
from scarakit._board.wire import HOLD, RESUME, TOGGLES
from scarakit._control.outcome import Code, Outcome, RequestFailed
from scarakit._control.settings import Settings
from scarakit._control.signals import Signals
from scarakit._control.stages import Passage
from scarakit._geometry import Array
from scarakit._sources.track import Track


class BoardMotion:
    """One motion on a board, which streams its stages one after another.

    `outcome` is set by the controller, once the board stands and is free again.
    """

    def __init__(
        self,
        arm: Arm,
        dialogue: Dialogue,
        pins: Pins,
        signals: Signals,
        settings: Settings,
        track: Track,
    ):
        self._dialogue, self._signals, self._settings = dialogue, signals, settings
        self._arm, motors = arm, dialogue.motors
        self._translator = Translator(arm, motors, pins, motors.positions(track.start))
        self.outcome: Outcome | None = None
        self.more = True  # whether another stage may follow
        self.pause = Pause(dialogue, pins, signals)
        self.begin(track)

    def begin(self, track: Track) -> None:
        """Begin the next stage, with this track."""
        self.stream = Stream(self._dialogue, self._translator, self._signals, track)
        self.passage: Passage | None = None
        self.waiting_since: float | None = None  # for its gate's input

    @property
    def end(self) -> Array:
        """The joint values at which this stage ends."""
        return self.stream.track.spans[-1].trajectory._legs[-1].end

    def take_obstacles(self, arm: Arm) -> None:
        """Keep clear of this arm's obstacles from now on."""
        self._arm = arm

    def run(self) -> Exchange[None]:
        """Stream until the last stage is done.

        Raises RequestFailed for an obstacle in the way, a wrong end, or a wait that has failed.
        """
        yield from self._dialogue.prepare()
        while self.more or not self.passage or self.pause.active:
            self.stream.follow()
            if words := self.stream.obstruction(self._arm):
                raise RequestFailed(Code.UNREACHABLE, words)
            self.pause.step()
            if self.pause.active:
                self.waiting_since = None if self.passage is None else self.waiting_since
            elif not self.stream.done:
                self.stream.feed(self._settings.speed_scale)
            elif self.passage is None:
                self._arrive()
            yield

    def _arrive(self) -> None:
        """Check where the stage has ended, wait at its gate, and then set its `passage`."""
        gate, signals = self.stream.track.gate, self._signals
        if not self._dialogue.is_at(self._translator.position):
            message = "the board has ended elsewhere than it was sent, as with noise on the cable"
            raise RequestFailed(Code.FOLLOWING_ERROR, message)
        if gate and self.waiting_since is None:
            self.waiting_since = time.monotonic()
            signals.watch(gate.condition)
        if gate and not signals.seen:
            assert self.waiting_since is not None
            if time.monotonic() - self.waiting_since < gate.timeout:
                return
            if gate.failure:
                raise RequestFailed(Code.TIMEOUT, gate.failure)
        self.passage = Passage(self.end.tolist(), signals.seen or not gate)


class Pause:
    """The board's feed hold, whether it was asked for by us, or by the board's button or door."""

    def __init__(self, dialogue: Dialogue, pins: Pins, signals: Signals):
        self._wire, self._board = dialogue.wire, dialogue.motors.board
        self._pins, self._signals = pins, signals
        self._wanted: bool | None = None  # what we have asked, until the board has done it
        self._switched_off: list[str] = []  # outputs, for the pause
        self.stands = False  # whether the arm has come to rest, and is not about to go on
        self._seen = self._wire.reports  # the last report that is too old to act on
        self._restored_at = -math.inf

    @property
    def active(self) -> bool:
        """Whether the board holds, or is about to."""
        return self._wanted is not None or self._holds

    def ask(self, *, paused: bool) -> None:
        """Ask the board to hold, or to go on."""
        if paused:
            self._wire.press(HOLD)
        if paused or self.active:
            self._wanted, self._seen = paused, self._wire.reports + 1  # one may be on its way

    def step(self) -> None:
        """Act on a new report. A board ignores a resume while it brakes, so it is asked again."""
        wire, status = self._wire, self._wire.status
        if status is None or wire.reports <= self._seen:
            return
        self._seen, stands = wire.reports, status.held and self._wanted is not False
        if self._wanted == self._holds:
            self._wanted = None
        settled = time.monotonic() - self._restored_at >= self._board.switch_delay
        if stands != self.stands:
            self.stands = stands
            (self._switch_off if stands else self._restore)(status)
            self._signals.run((), paused=stands)
        elif self._wanted:
            wire.press(HOLD)
        elif self._wanted is False and status.held and settled:
            wire.press(RESUME)

    @property
    def _holds(self) -> bool:
        status = self._wire.status
        return status is not None and status.state.startswith(("Hold", "Door"))

    def _switch_off(self, status: Status) -> None:
        """Switch off the outputs that do not hold. For a laser or an open door, the board does."""
        signals = self._signals
        for name, pin in self._board.pins.items():
            is_due = signals.outputs.get(name) and signals.on_stop[name] == 0
            if is_due and status.state == "Hold:0" and self._board.stops_for(name):
                self._wire.press(TOGGLES[pin])
                self._switched_off.append(name)

    def _restore(self, status: Status) -> None:
        """Switch those outputs on again, before the arm goes on.

        If the board's button was quicker, the board has restarted its spindle itself.
        """
        self._signals.run((), paused=False)
        for name in self._switched_off:
            pin = self._board.pins[name]
            if status.held or (pin != SPINDLE and self._signals.outputs[name]):
                self._wire.press(TOGGLES[pin])
                self._restored_at = time.monotonic()
            self._pins.unsure.add(name)  # a toggle may cross a line that switches the same pin
        self._switched_off = []
