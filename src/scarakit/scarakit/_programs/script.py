"""The YAML program."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import BARE
from scarakit._errors import unknown_name
from scarakit._files.yaml import Entry, parse_yaml
from scarakit._motion import moves
from scarakit._motion.moves import DEFAULT_SPEED, MAX_MOVES, POSE_LENGTHS, YAW_MODES, Move, Program
from scarakit._programs.places import Frame, Places

FORMAT_VERSION = 1

_TARGET = ("to", "by", "speed", "yaw_speed")
_PATH = ("speed", "yaw_speed", "blend", "tolerance", "yaw")
_ROUND = ("center", "turns", "clockwise", *_PATH)
# For each kind of move that takes keys: its class, its keys, and those that it cannot do without.
KINDS: dict[str, tuple[Callable[..., Move], tuple[str, ...], tuple[str, ...]]] = {
    "joints": (moves.Joints, (*_TARGET, "blend"), ()),
    "go": (moves.Go, (*_TARGET, "elbow", "blend"), ()),
    "jump": (moves.Jump, (*_TARGET, "height", "clear", "elbow"), ("height",)),
    "line": (moves.Line, ("to", "by", *_PATH), ()),
    "arc": (moves.Arc, ("via", "to", "by", *_PATH), ("via",)),
    "circle": (moves.Circle, _ROUND, ("center",)),
    "helix": (moves.Circle, ("rise", *_ROUND), ("center", "rise")),
    "spline": (moves.Spline, ("through", *_PATH), ("through",)),
}
STEPS = (*KINDS, "tool", "use_tool", "payload", "wait", "repeat", "frame")
TOP_KEYS = ("start", "speed", "yaw_speed", "moves", "points", "pallets", "frame", "version")


def script_program(text: str, source: str, arm: Arm, speed: float | None) -> Program:
    """`speed` overrides the program's own default."""
    keys = parse_yaml(text, source).mapping(TOP_KEYS, required=("moves",))
    if "version" in keys and keys["version"].integer(1) > FORMAT_VERSION:
        raise keys["version"].error("this program needs a newer scarakit")
    reader = _Reader(arm, Places(arm, keys))
    if reader.size(keys["moves"]) > MAX_MOVES:
        raise keys["moves"].error(
            f"with its repeats, this is over the limit of {MAX_MOVES:,} moves"
        )
    reader.read(keys["moves"])
    own_speed = _speed(keys["speed"]) if "speed" in keys else DEFAULT_SPEED
    start = reader.joint_values(keys["start"]) if "start" in keys else None
    return Program(
        reader.moves,
        start=start,
        speed=own_speed if speed is None else speed,
        yaw_speed=_speed(keys["yaw_speed"]) if "yaw_speed" in keys else None,
        notes=reader.notes,
    )


def _speed(entry: Entry) -> float:
    is_max = isinstance(entry.value, str) and entry.value.lower() == "max"
    return math.inf if is_max else entry.positive()


def _step(entry: Entry) -> tuple[str, Entry]:
    keys = entry.mapping(STEPS)
    if len(keys) != 1:
        raise entry.error(f"each move needs a dash of its own; this one has {len(keys)} keys")
    return next(iter(keys.items()))


class _Reader:
    def __init__(self, arm: Arm, places: Places):
        self._arm, self._places = arm, places
        self.moves: list[Move] = []
        self.notes: list[str] = []

    def size(self, steps: Entry) -> int:
        """How many moves a list makes, without making them. An empty round counts as one."""
        total = 0
        for kind, body in map(_step, steps.items()):
            total += (
                1 + self._rounds(body) * max(self.size(body.mapping()["moves"]), 1)
                if kind == "repeat"
                else 1
            )
        return total

    def read(self, steps: Entry) -> None:
        for kind, body in map(_step, steps.items()):
            place = f"line {body.line}"
            tools = self._arm._setup.equipment.tools
            if kind == "tool" and isinstance(body.value, str) and body.value in tools:
                raise body.error(f"'tool' switches the output; write 'use_tool: {body.value}'")
            if kind == "use_tool":
                name = BARE if body.value in (None, "none") else body.text()
                if name and name not in tools:
                    raise body.error(unknown_name("tool", name, [*filter(None, tools), "none"]))
                self.moves.append(moves.UseTool(name, place=place))
            elif kind == "payload":
                self.moves.append(moves.Payload(body.number(0), place=place))
            elif kind == "tool":
                self.moves.append(moves.Tool(body.flag(), place=place))
            elif kind == "wait":
                self.moves.append(moves.Wait(body.number(0), place=place))
            elif kind == "frame":
                self._places.frame = Frame(self._arm, body)
            elif kind == "repeat":
                self._repeat(body)
            else:
                self.moves.append(self._move(kind, body, place))

    def joint_values(self, entry: Entry) -> tuple[float, ...]:
        """A program for the arm without its wrist also runs with one, which then stays at 0."""
        names, values = self._arm.joint_names, entry.numbers()
        if len(values) == len(names) - 1 and self._arm._wrist == len(values):
            note = f"{names[-1]} is not given in a list of joint values, and is taken as 0"
            self.notes += [] if note in self.notes else [note]
            return (*values, 0.0)
        if len(values) != len(names):
            raise entry.error(
                f"expected {len(names)} joint values ({', '.join(names)}), got {len(values)}"
            )
        return values

    def _rounds(self, body: Entry) -> int:
        keys = body.mapping(("times", "over", "moves"), required=("moves",))
        if ("times" in keys) == ("over" in keys):
            raise body.error("a repeat needs either 'times', or a pallet's name as 'over'")
        return (
            keys["times"].integer(0) if "times" in keys else self._places.pallet(keys["over"]).count
        )

    def _repeat(self, body: Entry) -> None:
        keys, rounds = body.mapping(), self._places.rounds
        pallet = self._places.pallet(keys["over"]) if "over" in keys else None
        for index in range(self._rounds(body)):
            rounds.append((pallet, index))
            self.read(keys["moves"])
            rounds.pop()

    def _move(self, kind: str, body: Entry, place: str) -> Move:
        make, valid, required = KINDS[kind]
        short = "to" in valid and not required and isinstance(body.value, list | str)
        keys = {"to": body} if short else body.mapping(valid, required)
        if "to" in valid and ("to" in keys) == ("by" in keys):
            raise body.error(f"a {kind} needs either 'to', or 'by' for a relative move")
        relative = "by" in keys
        fields = {
            "to" if key == "by" else key: self._value(kind, key, entry, relative)
            for key, entry in keys.items()
        }
        if make is moves.Circle and self._places.frame.tilted:
            fields["axis"] = tuple(self._places.frame.up.tolist())
        if self._places.rounds:
            place += f", round {'.'.join(str(index + 1) for _, index in self._places.rounds)}"
        return make(**fields, relative=relative, place=place)

    def _value(self, kind: str, key: str, entry: Entry, relative: bool) -> Any:
        locate = self._places.step if relative else self._places.point
        match key:
            case "to" | "by":
                return (
                    self.joint_values(entry) if kind == "joints" else locate(entry, *POSE_LENGTHS)
                )
            case "via":
                return locate(entry, 3)
            case "center":
                return locate(entry, 2, 3)
            case "through":
                return [locate(point, *POSE_LENGTHS) for point in entry.items()]
            case "speed" | "yaw_speed":
                return _speed(entry)
            case "elbow":
                return entry.choice("elbow", ("right", "left"))
            case "yaw":
                return entry.choice("yaw", YAW_MODES)
            case "clockwise":
                return entry.flag()
            case "rise":
                return entry.number()
        return entry.number(0)
