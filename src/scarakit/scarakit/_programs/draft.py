"""A YAML program that is being edited. It is kept as text, so that no comment or layout is lost.

A *step* is an item of a list in the text. A *move* is what the reader makes of it: a step in a
repeat gives a move in every round. A step is found by its *keys*, the path to it from the top of
the document, such as ("moves", 2).
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from scarakit._arm.arm import Arm
from scarakit._errors import InputError, ScarakitError
from scarakit._files.editing import Keys, with_value, with_wrapper
from scarakit._files.editing_lists import with_item, with_items_swapped, without_item
from scarakit._files.yaml import Entry, parse_yaml
from scarakit._motion.memory import PlanMemory
from scarakit._motion.moves import Program, UseTool
from scarakit._motion.planner import plan
from scarakit._motion.trajectory import Trajectory
from scarakit._programs.places import Frame, Pallet, Places
from scarakit._programs.script import KINDS, TOP_KEYS, kind_and_body, read_script
from scarakit._programs.signals import lists_in

EMPTY = "moves: []\n"

_SOURCE = "the program"
_POINT_KEYS = ("to", "by", "center")


class Step(NamedTuple):
    """An item of one of the program's lists of moves, as it is written."""

    keys: Keys  # that lead to it; the last is its index in its list
    kind: str
    body: Entry
    depth: int  # of the lists that it is nested in

    @property
    def settings(self) -> dict[str, Entry]:
        """The keys of a travelling move. `line: POINT` is short for `line: {to: POINT}`."""
        if self.kind not in KINDS:
            return {}
        return self.body.value if isinstance(self.body.value, dict) else {"to": self.body}


class Outcome(NamedTuple):
    """A plan of as much of a program as can run, and why the rest cannot."""

    trajectory: Trajectory | None
    problem: str = ""
    failed: int | None = None  # the index of the step


class Draft:
    """The text of a YAML program, together with its `steps` and the `program` that they make.

    A draft never changes: an edit gives a new one, or raises InputError if that cannot be read.
    `speed` (m/s) overrides the program's default. `memory` is shared by the drafts for one arm.
    """

    def __init__(
        self,
        arm: Arm,
        text: str = EMPTY,
        speed: float | None = None,
        memory: PlanMemory | None = None,
    ):
        self.arm, self.text, self._speed = arm, text, speed
        self._memory = memory or PlanMemory()
        self._document = parse_yaml(text, _SOURCE)
        keys = self._document.mapping(TOP_KEYS, required=("moves",))
        self.steps = [*_steps(keys["moves"], ("moves",), 0)]
        for name, routine in keys["routines"].mapping().items() if "routines" in keys else ():
            self.steps += _steps(routine, ("routines", name), 0)
        names = _names_of(self.steps)
        self._indices = {names[step.body]: index for index, step in enumerate(self.steps)}
        self.program, self._frames, self._last_moves = read_script(
            self._document, arm, speed, names
        )

    @cached_property
    def outcome(self) -> Outcome:
        """The plan of the program or, where a move fails, of the moves before that one."""
        try:
            return Outcome(self.planned(self.program) if self.program.moves else None)
        except ScarakitError as error:
            problem = str(error)
        place = problem.partition(" (")[0]
        failed = self.index_at(place)
        count = next((i for i, move in enumerate(self.program.moves) if move.place == place), 0)
        try:
            before = self.planned(self._first(count)) if count else None
        except ScarakitError:
            before = None
        return Outcome(before, problem, failed)

    def planned(self, program: Program) -> Trajectory:
        """A plan of these moves, which is quick where they are much like an earlier draft's."""
        with self._memory.in_use():
            return plan(self.arm, program)

    def up_to(self, step: Step) -> Program | None:
        """The moves until this step has first run; None for a step that depends on an input."""
        if step.body not in self._last_moves:
            return None
        last = self._last_moves[step.body]
        counts = (count for count, move in enumerate(self.program.moves, 1) if move is last)
        count = next(counts, None) if last else 0
        return None if count is None else self._first(count)

    def index_at(self, place: str) -> int | None:
        """The index of the step that a move's place names."""
        return self._indices.get(place.partition(",")[0].partition(" (")[0])

    def step_at(self, keys: Keys) -> Step:
        """The step at these keys, which must be there."""
        return next(step for step in self.steps if step.keys == keys)

    def frame_of(self, step: Step) -> Frame:
        """The work frame in which this step's points are written."""
        if step.body not in self._frames:
            raise InputError("this move is never reached, so it has no work frame")
        return self._frames[step.body]

    def arm_at(self, step: Step) -> Arm:
        """The arm with the tool that is in use when this step first runs."""
        program, load = self.up_to(step), self.arm._setup.load
        tools = [m.name for m in (program.moves if program else ()) if isinstance(m, UseTool)]
        return self.arm._carrying(load._replace(tool=tools[-1]) if tools else load)

    @cached_property
    def pallets(self) -> dict[str, tuple[Entry, Pallet]]:
        """The pallets by name, each as it is written and as it is read."""
        keys = self._document.mapping()
        places, written = (
            Places(self.arm, keys),
            keys["pallets"].mapping() if "pallets" in keys else {},
        )
        return {name: (entry, places.pallets[name]) for name, entry in written.items()}

    def frame_of_pallet(self, name: str) -> Frame | None:
        """The work frame of the first move to this pallet, if there is one."""
        for step in self.steps:
            for entry in step.settings.values():
                target = entry.value.get("pallet") if isinstance(entry.value, dict) else entry
                if target and target.value == name and step.body in self._frames:
                    return self._frames[step.body]
        return None

    def frame_after(self, chosen: Step | None) -> Frame:
        """The work frame of a new step behind this one, or at the program's end."""
        for step in [chosen] if chosen else self.top_steps[-1:]:
            if step.kind == "frame":
                return Frame(self.arm, step.body)
            if step.body in self._frames:
                return self._frames[step.body]
        return Frame(self.arm, self._document.mapping().get("frame"))

    @property
    def top_steps(self) -> list[Step]:
        """The steps of the main list, without the nested ones and those of routines."""
        return [step for step in self.steps if step.keys[0] == "moves" and not step.depth]

    def point_of(self, step: Step) -> tuple[Keys, Entry] | None:
        """Where the numbers of a move's point are written: in the move, or under `points`."""
        name = next((name for name in _POINT_KEYS if name in step.settings), None)
        if name is None:
            return None
        entry, top = step.settings[name], self._document.mapping()
        named = top["points"].mapping() if "points" in top else {}
        if isinstance(entry.value, str) and entry.value in named:
            return ("points", entry.value), named[entry.value]
        keys = (*step.keys, step.kind, *([] if entry is step.body else [name]))
        return (keys, entry) if isinstance(entry.value, list) else None

    def index_of(self, keys: Keys) -> int | None:
        """The index in `steps` of the step at these keys, or None if there is none."""
        return next((i for i, step in enumerate(self.steps) if step.keys == keys), None)

    def after(self, step: Step | None) -> Keys:
        """The keys of a new step behind this one, or at the program's end."""
        if step is None:
            return "moves", len(self._document.mapping()["moves"].items())
        return *step.keys[:-1], int(step.keys[-1]) + 1

    def with_value(self, keys: Keys, value: str) -> Draft:
        """Return a draft with the value at these keys set to `value`, which is YAML."""
        return self.with_values({keys: value})

    def with_values(self, changes: Mapping[Keys, str | None]) -> Draft:
        """Return a draft with several values set at once. None removes a key."""
        text = self.text
        for keys, value in changes.items():
            text = with_value(text, _SOURCE, keys, value)
        return self.with_text(text)

    def with_setting(self, step: Step, name: str, value: str | None) -> Draft:
        """Return a draft with one key of a travelling move set. None removes the key."""
        text, keys = self.text, (*step.keys, step.kind)
        if value is None and name not in step.settings:
            return self
        if not isinstance(step.body.value, dict):
            text = with_wrapper(text, _SOURCE, keys, "to")
        return self.with_text(with_value(text, _SOURCE, (*keys, name), value))

    def with_step(self, keys: Keys, line: str) -> Draft:
        """Return a draft with a new step at these keys. `line` is its YAML, without the dash."""
        return self.with_text(with_item(self.text, _SOURCE, keys[:-1], int(keys[-1]), line))

    def without(self, step: Step) -> Draft:
        """Return a draft without this step and all that is nested in it."""
        return self.with_text(without_item(self.text, _SOURCE, step.keys[:-1], int(step.keys[-1])))

    def swapped(self, keys: Keys) -> Draft:
        """Return a draft in which the step at these keys and the next one have changed places."""
        return self.with_text(with_items_swapped(self.text, _SOURCE, keys[:-1], int(keys[-1])))

    def with_text(self, text: str) -> Draft:
        """Return a draft of another text, for the same arm."""
        return Draft(self.arm, text, self._speed, self._memory)

    def for_arm(self, arm: Arm, text: str | None = None) -> Draft:
        """Return a draft of the same program, or of another `text`, in another cell."""
        return Draft(arm, self.text if text is None else text, self._speed)

    def _first(self, count: int) -> Program:
        return replace(self.program, moves=self.program.moves[:count])


def _names_of(steps: list[Step]) -> dict[Entry, str]:
    """How messages name each step: by its line, and by its rank where that line has several."""
    names: dict[Entry, str] = {}
    counts: Counter[int] = Counter()
    for step in steps:
        counts[line := step.body.line] += 1
        names.setdefault(step.body, f"line {line}" + f" step {counts[line]}" * (counts[line] > 1))
    return names


def _steps(moves: Entry, keys: Keys, depth: int) -> Iterator[Step]:
    """Yield the steps of a list, each followed by those nested in it."""
    for index, item in enumerate(moves.items()):
        kind, body = kind_and_body(item)
        yield Step((*keys, index), kind, body, depth)
        for inner in lists_in(kind, body):
            name = next(name for name, entry in body.mapping().items() if entry is inner)
            yield from _steps(inner, (*keys, index, kind, name), depth + 1)
