"""The steps of a YAML program that set outputs and read inputs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from scarakit._arm.wiring import Wiring
from scarakit._cell.wiring import level
from scarakit._errors import InputError
from scarakit._files.yaml import Entry
from scarakit._motion.cues import check_setting
from scarakit._motion.listing import MOST_TRIES
from scarakit._motion.logic import (
    DEFAULT_TIMEOUT,
    Condition,
    If,
    Probe,
    Retry,
    WaitFor,
    checked_condition,
)
from scarakit._motion.moves import Move, SetOutput

FOREVER = "forever"
SET_KEYS = ("output", "value", "distance", "time", "at_speed")
CONDITION_KEYS = ("input", "is", "above", "below")
# For each step: its keys, and those that it cannot do without.
LOGIC_KEYS = {
    "wait_for": ((*CONDITION_KEYS, "timeout", "required"), ("input",)),
    "if": ((*CONDITION_KEYS, "then", "else"), ("input",)),
    "retry": (("times", "until", "timeout", "moves", "recover"), ("times", "until", "moves")),
}
_LISTS = {"repeat": ("moves",), "if": ("then", "else"), "retry": ("moves", "recover")}


def lists_in(kind: str, body: Entry) -> list[Entry]:
    """The lists of moves within a step."""
    if kind == "if" and isinstance(body.value, str):
        raise body.error(f"indent its keys under it: if: {{input: {body.value}, then: [...]}}")
    return [body.mapping()[key] for key in _LISTS.get(kind, ()) if key in body.mapping()]


def settings(body: Entry, wiring: Wiring, place: str) -> Iterator[SetOutput]:
    """Yield a move for each output of `set: {NAME: VALUE, ...}`, or of that step's long form."""
    keys, timing = body.mapping(), {}
    if "output" in keys and ("value" in keys or "output" not in wiring.outputs):
        keys = dict(body.mapping(SET_KEYS, SET_KEYS[:2]))
        name, value = keys.pop("output").text(), keys.pop("value")
        keys, timing = {name: value}, {key: entry.number() for key, entry in keys.items()}
    if not keys:
        raise body.error("name an output and its value, as in {vacuum: true}")
    for name, entry in keys.items():
        if name in SET_KEYS and name not in wiring.outputs:
            raise entry.error(f"with {name!r}, write {{output: NAME, value: VALUE, {name}: ...}}")
        with _at(entry):
            analog = wiring.output(name).analog
        number = level(entry, analog=analog)
        setting = SetOutput(name, number if analog else bool(number), place=place, **timing)
        with _at(entry):
            check_setting(setting, wiring)
        yield setting


def logic_step(
    kind: str, body: Entry, wiring: Wiring, place: str, read: Callable[[Entry], list[Move]]
) -> Move:
    """Read a `wait_for`, an `if` or a `retry`. `read` gives the moves of a list."""
    keys = _keys(body, *LOGIC_KEYS[kind]) if kind == "wait_for" else body.mapping(*LOGIC_KEYS[kind])
    condition = _condition(_keys(keys["until"]) if kind == "retry" else keys, wiring)
    lists = [read(keys[key]) if key in keys else [] for key in _LISTS.get(kind, ())]
    if kind == "if":
        return If(condition, *lists, place=place)
    timeout = DEFAULT_TIMEOUT if kind == "wait_for" else 0.0
    if "timeout" in keys:
        timeout = math.inf if keys["timeout"].value == FOREVER else keys["timeout"].number(0)
    if kind == "wait_for":
        return WaitFor(condition, timeout, required=_required(keys), place=place)
    times = keys["times"].integer(1, MOST_TRIES)
    return Retry(lists[0], condition, times, timeout=timeout, recover=lists[1], place=place)


def probe(move: Move, until: Entry, wiring: Wiring) -> Probe:
    """Wrap a move that has the key `until`, so that it brakes when that condition comes true."""
    keys = _keys(until, (*CONDITION_KEYS, "required"))
    return Probe(move, _condition(keys, wiring), required=_required(keys), place=move.place)


def _keys(
    entry: Entry, valid: tuple[str, ...] = CONDITION_KEYS, required: tuple[str, ...] = ("input",)
) -> dict[str, Entry]:
    """Return the keys of a condition.

    An input's name alone is short for {input: NAME}.
    """
    return {"input": entry} if isinstance(entry.value, str) else entry.mapping(valid, required)


def _required(keys: dict[str, Entry]) -> bool:
    return "required" not in keys or keys["required"].flag()


def _condition(keys: dict[str, Entry], wiring: Wiring) -> Condition:
    bounds = {key: keys[key].number() for key in ("above", "below") if key in keys}
    value = "is" not in keys or bool(level(keys["is"], analog=False))
    condition = Condition(keys["input"].text(), value, **bounds)
    with _at(keys["input"]):
        return checked_condition(condition, wiring)


@contextmanager
def _at(entry: Entry) -> Iterator[None]:
    """Add this entry's file and line to any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise entry.error(str(error)) from None
