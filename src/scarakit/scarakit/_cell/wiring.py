"""The `outputs` and `inputs` of a cell file."""

from __future__ import annotations

import re

from scarakit._arm.wiring import TOOL, Input, Output, Script, Wiring
from scarakit._cell import schema
from scarakit._cell.sections import keys_of
from scarakit._errors import unknown_name
from scarakit._files.yaml import Entry

_KINDS_OF_SCRIPT = ("at", "follows", "below")


def read_wiring(keys: dict[str, Entry]) -> Wiring:
    """Read the outputs and the inputs from the file's sections. The tool output always exists."""
    outputs, inputs = (
        keys[section].mapping() if section in keys else {} for section in ("outputs", "inputs")
    )
    for name, entry in (*outputs.items(), *inputs.items()):
        if not re.fullmatch(schema.SIGNAL_NAME, name):
            raise entry.error(
                f"{name!r} cannot be a topic's name; use letters, digits and single underscores"
            )
    known = {TOOL: Output()} | {name: _output(entry) for name, entry in outputs.items()}
    if known[TOOL].analog or known[TOOL].on_stop:
        raise outputs[TOOL].error("the tool output is digital, and its on_stop is off or hold")
    return Wiring(known, {name: _input(entry, known) for name, entry in inputs.items()})


def level(entry: Entry, *, analog: bool) -> float:
    """Read a signal's value: any number if it is analog, where `off` is 0, and else 0 or 1."""
    word = entry.value.lower() if isinstance(entry.value, str) else ""
    if analog:
        return 0.0 if word in ("off", "false") else entry.number()
    return float(word) if word in ("0", "1") else float(entry.flag())


def _output(entry: Entry) -> Output:
    keys = keys_of(entry, schema.OUTPUT)
    output = Output(analog="analog" in keys and keys["analog"].flag())
    if "range" in keys:
        lowest, highest = keys["range"].numbers(2)
        if not (output.analog and lowest < highest):
            raise keys["range"].error("a range is an analog output's lowest and highest value")
        output = output._replace(lowest=lowest, highest=highest)
    if "on_stop" not in keys:
        return output
    if (word := str(keys["on_stop"].value).lower()).startswith("h"):
        keys["on_stop"].choice("on_stop", ("hold", "off", "on"))
    value = None if word == "hold" else level(keys["on_stop"], analog=output.analog)
    if value and not output.lowest <= value <= output.highest:
        raise keys["on_stop"].error("on_stop is outside the output's range")
    return output._replace(on_stop=value)


def _input(entry: Entry, outputs: dict[str, Output]) -> Input:
    keys = keys_of(entry, schema.INPUT)
    analog = "analog" in keys and keys["analog"].flag()
    return Input(analog, _script(keys["mock"], outputs, analog=analog) if "mock" in keys else None)


def _script(entry: Entry, outputs: dict[str, Output], *, analog: bool) -> Script:
    """Read an input's `mock`, which says what it reports in a simulation."""
    keys = keys_of(entry, schema.SCRIPT)
    if len(keys.keys() & _KINDS_OF_SCRIPT) > 1:
        raise entry.error(f"give only one of {', '.join(_KINDS_OF_SCRIPT)}")
    if keys.keys() & {"delay", "fails"} and "follows" not in keys:
        raise entry.error("'delay' and 'fails' belong to 'follows'")
    if (follows := keys["follows"].text() if "follows" in keys else "") not in ("", *outputs):
        raise keys["follows"].error(unknown_name("output", follows, outputs))
    changes = [
        (Entry(time, value.line, value.source).number(0), level(value, analog=analog))
        for time, value in (keys["at"].mapping() if "at" in keys else {}).items()
    ]
    return Script(
        level(keys["value"], analog=analog) if "value" in keys else 0.0,
        tuple(sorted(changes)),
        follows,
        keys["delay"].number(0) if "delay" in keys else 0.0,
        _failures(keys["fails"]) if "fails" in keys else 0.0,
        keys["below"].number() if "below" in keys else None,
    )


def _failures(entry: Entry) -> float | tuple[int, ...]:
    """Read the chance that an input fails to follow its output, or the attempts that fail."""
    if isinstance(entry.value, list):
        return tuple(attempt.integer(1) for attempt in entry.value)
    return entry.number(0, 1)
