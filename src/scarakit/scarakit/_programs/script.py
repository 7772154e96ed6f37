"""Reads a YAML program into a list of moves.

Repeats and calls are written out, and every point is converted to the base frame, so the planner
never meets a pallet, a routine or a work frame. Only `if` and `retry` stay nested, as they depend
on inputs. The moves are counted before any is made, so a huge repeat is refused at once. Each move
gets a *place*, such as "line 7, slot 3", by which messages name it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from scarakit._arm.arm import Arm
from scarakit._arm.equipment import BARE, NO_TOOL
from scarakit._errors import unknown_name
from scarakit._files.text import MAX_NESTING
from scarakit._files.yaml import Entry, parse_yaml
from scarakit._motion import moves
from scarakit._motion.moves import DEFAULT_SPEED, MAX_MOVES, POSE_LENGTHS, YAW_MODES, Move, Program
from scarakit._motion.shapes import kinds as shapes
from scarakit._motion.shapes.circle import Circle
from scarakit._programs.places import Frame, Places
from scarakit._programs.signals import LOGIC_KEYS, lists_in, logic_step, probe, settings

FORMAT_VERSION = 1

_TARGET = ("to", "by", "speed", "yaw_speed", "until")
_PATH = ("speed", "yaw_speed", "blend", "tolerance", "yaw", "until")
# For each kind of move that takes keys: its class, its keys, and those that it cannot do without.
KINDS: dict[str, tuple[Callable[..., Move], tuple[str, ...], tuple[str, ...]]] = {
    "joints": (moves.Joints, (*_TARGET, "blend", "avoid"), ()),
    "go": (moves.Go, (*_TARGET, "elbow", "blend", "avoid"), ()),
    "jump": (moves.Jump, (*_TARGET, "height", "clear", "elbow", "avoid"), ("height",)),
    **{
        name: (kind.move, (*kind.keys, *_PATH), kind.required)
        for name, kind in shapes.KINDS.items()
        if kind.keys
    },
}
STEPS = (
    *KINDS,
    "tool",
    "use_tool",
    "payload",
    "carry",
    "wait",
    "repeat",
    "frame",
    "set",
    "wait_for",
    "if",
    "retry",
    "call",
)
TOP_KEYS = (
    "start",
    "speed",
    "yaw_speed",
    "moves",
    "points",
    "pallets",
    "frame",
    "routines",
    "version",
)


def script_program(text: str, source: str, arm: Arm, speed: float | None) -> Program:
    """Read a program from its text. `speed` (m/s) overrides the default that it states."""
    return read_script(parse_yaml(text, source), arm, speed).program


class Script(NamedTuple):
    """A program, and what held when each step was first read. A step is known by its value."""

    program: Program
    frames: dict[Entry, Frame]  # the work frame of its points
    last_moves: dict[Entry, Move | None]  # the last move that was made up to its end


def read_script(
    document: Entry, arm: Arm, speed: float | None, names: Mapping[Entry, str] | None = None
) -> Script:
    """Read a parsed program. `names` replace "line N" in the places of those steps' moves."""
    keys = document.mapping(TOP_KEYS, required=("moves",))
    if "version" in keys and keys["version"].integer(1) > FORMAT_VERSION:
        raise keys["version"].error("this program needs a newer scarakit")
    routines = keys["routines"].mapping() if "routines" in keys else {}
    reader = _Reader(arm, places := Places(arm, keys), routines, names or {})
    size = reader.size(keys["moves"])
    unused = {name: routine for name, routine in routines.items() if name not in reader.sizes}
    if size + sum(reader.size(routine, (name,)) for name, routine in unused.items()) > MAX_MOVES:
        raise keys["moves"].error(
            f"with its repeats, this is over the limit of {MAX_MOVES:,} moves"
        )
    steps = reader.read(keys["moves"])
    for routine in unused.values():  # it must be sound all the same, as if for a first slot
        places.rounds.append((None, 0))
        reader.read(routine)
    stated_speed = _speed(keys["speed"]) if "speed" in keys else DEFAULT_SPEED
    start = reader.joint_values(keys["start"]) if "start" in keys else None
    program = Program(
        steps,
        start=start,
        speed=stated_speed if speed is None else speed,
        yaw_speed=_speed(keys["yaw_speed"]) if "yaw_speed" in keys else None,
        notes=reader.notes,
    )
    return Script(program, reader.frames, reader.last_moves)


def _speed(entry: Entry) -> float:
    is_max = isinstance(entry.value, str) and entry.value.lower() == "max"
    return math.inf if is_max else entry.positive()


def kind_and_body(entry: Entry) -> tuple[str, Entry]:
    """The one key of an item of a list of moves, and its value."""
    keys = entry.mapping(STEPS)
    if len(keys) != 1:
        raise entry.error(f"each move needs a dash of its own; this one has {len(keys)} keys")
    return next(iter(keys.items()))


class _Reader:
    """Turns the steps of a program into moves.

    Repeats and calls are written out, so that each step knows its slot and its caller.
    """

    def __init__(
        self, arm: Arm, places: Places, routines: dict[str, Entry], names: Mapping[Entry, str]
    ):
        self._arm, self._places, self._routines, self._names = arm, places, routines, names
        self.sizes: dict[str, int] = {}  # of the routines
        self._calls = ""  # that lead to the step that is being read
        self._depth = 0
        self.notes: list[str] = []
        self.frames: dict[Entry, Frame] = {}
        self.last_moves: dict[Entry, Move | None] = {}
        self._last: Move | None = None

    def size(self, steps: Entry, calling: tuple[str, ...] = ()) -> int:
        """How many moves a list makes, without making them. An empty round counts as one."""
        total = 0
        with self._deeper(steps):
            for kind, body in map(kind_and_body, steps.items()):
                inner = sum(self.size(each, calling) for each in lists_in(kind, body))
                if kind == "call":
                    inner = self._routine_size(body, calling)
                total += 1 + (self._rounds(body) * max(inner, 1) if kind == "repeat" else inner)
        return total

    def read(self, steps: Entry) -> list[Move]:
        """The moves of a list."""
        found: list[Move] = []
        with self._deeper(steps):
            for kind, body in map(kind_and_body, steps.items()):
                self.frames.setdefault(body, self._places.frame)
                found += self._steps(kind, body)
                self._last = found[-1] if found else self._last
                self.last_moves.setdefault(body, self._last)
        return found

    @contextmanager
    def _deeper(self, steps: Entry) -> Iterator[None]:
        """Count one more level of nesting within the block, and refuse too many."""
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise steps.error(f"over the limit of {MAX_NESTING} levels of calls and lists")
        yield
        self._depth -= 1

    def _routine_size(self, call: Entry, calling: tuple[str, ...]) -> int:
        """Return the size of a called routine. `calling` are those that lead to the call."""
        if (name := call.text()) not in self._routines:
            raise call.error(unknown_name("routine", name, self._routines))
        if name in calling:
            ring = " calls ".join((*calling[calling.index(name) :], name))
            raise call.error(f"the routine {name} would never end: {ring}; use a repeat or a retry")
        if name not in self.sizes:
            self.sizes[name] = self.size(self._routines[name], (*calling, name))
        return self.sizes[name]

    def _steps(self, kind: str, body: Entry) -> list[Move]:
        """Return the moves that one step makes, which may be none or many."""
        rounds, wiring = self._places.rounds, self._arm._wiring
        place = self._names.get(body, f"line {body.line}") + self._calls
        place += "".join(f", {'slot' if over else 'round'} {index + 1}" for over, index in rounds)
        if kind in KINDS:
            return [self._move(kind, body, place)]
        if kind == "frame":
            self._places.frame = Frame(self._arm, body)
            return []
        if kind == "repeat":
            return self._repeat(body)
        if kind == "call":
            outer, self._calls = self._calls, f", called from line {body.line}{self._calls}"
            found, self._calls = self._within(self._routines[body.text()]), outer
            return found
        if kind == "set":
            return [*settings(body, wiring, place)]
        if kind in LOGIC_KEYS:
            return [logic_step(kind, body, wiring, place, self._within)]
        return [self._plain(kind, body, place)]

    def _within(self, steps: Entry) -> list[Move]:
        """A routine's or a branch's moves. A frame that it chooses ends with it."""
        frame, found = self._places.frame, self.read(steps)
        self._places.frame = frame
        return found

    def _plain(self, kind: str, body: Entry, place: str) -> Move:
        """Read a step that has a single value: use_tool, carry, payload, wait or tool."""
        tools = self._arm._setup.equipment.tools
        if kind == "use_tool":
            name = BARE if body.value in (None, NO_TOOL) else body.text()
            if name and name not in tools:
                raise body.error(unknown_name("tool", name, [*filter(None, tools), NO_TOOL]))
            return moves.UseTool(name, place=place)
        if kind == "carry":
            name, parts = (
                "" if body.value in (None, NO_TOOL) else body.text(),
                self._arm._scene.parts,
            )
            if name and name not in parts:
                raise body.error(unknown_name("part", name, [*parts, NO_TOOL]))
            return moves.Carry(name, place=place)
        if kind != "tool":
            return (moves.Payload if kind == "payload" else moves.Wait)(body.number(0), place=place)
        if isinstance(body.value, str) and body.value in tools:
            raise body.error(f"'tool' switches the output; write 'use_tool: {body.value}'")
        return moves.Tool(body.flag(), place=place)

    def joint_values(self, entry: Entry) -> tuple[float, ...]:
        """Read one value for each joint, in rad or m.

        A program for the arm without its wrist also runs with one, which then stays at 0.
        """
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
        """Return how many times a repeat runs."""
        keys = body.mapping(("times", "over", "moves"), required=("moves",))
        if ("times" in keys) == ("over" in keys):
            raise body.error("a repeat needs either 'times', or a pallet's name as 'over'")
        return (
            keys["times"].integer(0) if "times" in keys else self._places.pallet(keys["over"]).count
        )

    def _repeat(self, body: Entry) -> list[Move]:
        keys, rounds, found = body.mapping(), self._places.rounds, []
        pallet = self._places.pallet(keys["over"]) if "over" in keys else None
        for index in range(self._rounds(body)):
            rounds.append((pallet, index))
            found += self.read(keys["moves"])
            rounds.pop()
        return found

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
            if key != "until"
        }
        if make is Circle and self._places.frame.tilted:
            fields["axis"] = tuple(self._places.frame.up.tolist())
        move = make(**fields, **{"relative": True} if relative else {}, place=place)
        return probe(move, keys["until"], self._arm._wiring) if "until" in keys else move

    def _value(self, kind: str, key: str, entry: Entry, relative: bool) -> Any:
        """Read one key of a travelling move, with any point in the base frame."""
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
            case "clockwise" | "avoid":
                return entry.flag()
            case "rise":
                return entry.number()
        return entry.number(0)
