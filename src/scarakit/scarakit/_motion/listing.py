"""A program with its logic laid out flat, and cut into blocks.

A block is all that can be planned at once: it runs up to the next step that reads an input. An `If`
and a `Retry` become a `Branch`, which names the step to go on with for each answer.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from scarakit._arm.wiring import Wiring
from scarakit._errors import InputError
from scarakit._files.text import MAX_NESTING
from scarakit._motion.checks import checked_number
from scarakit._motion.logic import LOGIC, Condition, If, Probe, Retry, WaitFor, checked_condition
from scarakit._motion.moves import MAX_MOVES, Move, Program, Travel, place_of

MOST_TRIES = 1000  # of one `Retry`; more is taken for a mistake


class Gate(NamedTuple):
    """What the controller waits for at a block's end; or, if `probing`, during its one move."""

    condition: Condition
    timeout: float = 0.0  # s
    probing: bool = False
    failure: str = ""  # with which the run fails if the condition never holds; empty goes on


@dataclass(frozen=True, slots=True)
class Branch(Move):
    """A step that reads an input, and chooses the next step by it.

    `times` is a retry's number of tries. Its gate's failure counts only in the last one.
    """

    gate: Gate
    if_met: int  # the number of the next step if the condition holds
    if_not: int  # and if it does not
    named: str  # how messages name it
    times: int = 0
    move: Move | None = None  # a probe's


@dataclass(frozen=True, slots=True)
class _Skip(Move):
    """A step that only says where to go on: at the step with the number `to`."""

    to: int


class Block(NamedTuple):
    """Moves that can be planned at once, and the branch that ends them.

    `steps` are the numbers of its moves. With no `branch`, the run goes on at `after`.
    """

    steps: Sequence[int]
    program: Program
    branch: Branch | None
    after: int


class Listing:
    """A program as a flat list of numbered `steps`.

    Making one raises InputError, with the place, for a step that does not fit the cell.
    """

    def __init__(self, program: Program, wiring: Wiring):
        self.program, self._wiring = program, wiring
        self.has_logic = has_logic(program)
        self._steps: list[Move] = []
        self._count = 0  # of the moves as they were written
        if self.has_logic:
            self._add(program.moves, 0)
        self.steps: Sequence[Move] = self._steps or program.moves

    def block(self, first: int) -> Block:
        """The block that starts at this step."""
        steps, number = self.steps, first
        if not self.has_logic:
            moves = steps[first:] if first else steps
            return Block(range(first, len(steps)), self._part(moves), None, len(steps))
        numbers: list[int] = []
        while number < len(steps) and not isinstance(step := steps[number], Branch):
            numbers += [] if isinstance(step, _Skip) else [number]
            number = step.to if isinstance(step, _Skip) else number + 1
        moves, branch = [steps[each] for each in numbers], steps[number : number + 1]
        if not branch or not isinstance(end := branch[0], Branch) or (end.move and numbers):
            return Block(numbers, self._part(moves), None, number)
        if end.move:
            return Block([number], self._part([end.move]), end, number)
        return Block(numbers, self._part(moves), end, number)

    def after(self, number: int) -> set[int]:
        """The steps that may follow this one."""
        step = self.steps[number]
        if isinstance(step, Branch):
            return {step.if_met, step.if_not}
        return {step.to if isinstance(step, _Skip) else number + 1}

    def _part(self, moves: Sequence[Move]) -> Program:
        return self.program if moves is self.program.moves else replace(self.program, moves=moves)

    def _add(self, moves: Iterable[Move], depth: int) -> None:
        if depth > MAX_NESTING or not isinstance(moves, Iterable):
            raise InputError(f"moves must be lists, nested by at most {MAX_NESTING} levels")
        for move in moves:
            self._count += 1
            if not isinstance(move, Move) or self._count > MAX_MOVES:
                raise InputError(f"move {self._count} is no move, or one too many: {move!r:.60}")
            move = move if move.place else replace(move, place=f"move {self._count}")
            if isinstance(move, If):
                self._add_if(move, depth)
            elif isinstance(move, Retry):
                self._add_retry(move, depth)
            else:
                self._steps.append(self._branch(move) if isinstance(move, LOGIC) else move)

    def _add_if(self, move: If, depth: int) -> None:
        """Lay it out as: the branch, `then`, a skip to the end, `otherwise`."""
        steps, branch = self._steps, self._branch(move)
        steps.append(branch)
        self._add(move.then, depth + 1)
        steps.append(branch)  # it keeps the place of the skip, whose target is not yet known
        steps[branch.if_met - 1] = replace(branch, if_not=(otherwise := len(steps)))
        self._add(move.otherwise, depth + 1)
        steps[otherwise - 1] = _Skip(len(steps))

    def _add_retry(self, move: Retry, depth: int) -> None:
        """Lay it out as: `moves`, the branch, `recover`, a skip back to the start."""
        steps, first = self._steps, len(self._steps)
        self._add(move.moves, depth + 1)
        steps.append(branch := self._branch(move))
        self._add(move.recover, depth + 1)
        steps.append(_Skip(first))
        steps[branch.if_not - 1] = replace(branch, if_met=len(steps))

    def _branch(self, move: WaitFor | Probe | If | Retry) -> Branch:
        """The branch for a move that is to be the next step. Both answers lead to the one after."""
        named, after = place_of([move], 0), len(self._steps) + 1
        try:
            gate, times = self._gate(move), move.times if isinstance(move, Retry) else 0
        except InputError as error:
            raise InputError(f"{named}: {error}") from None
        probing = replace(move.move, place=move.place) if isinstance(move, Probe) else None
        return Branch(gate, after, after, named, times, probing, place=move.place)

    def _gate(self, move: WaitFor | Probe | If | Retry) -> Gate:
        given = move.until if isinstance(move, Probe | Retry) else move.condition
        condition = checked_condition(given, self._wiring)
        if isinstance(move, If):
            return Gate(condition)
        if isinstance(move, Probe):
            if not isinstance(move.move, Travel):
                raise InputError(f"a probe needs a move that travels, got {move.move!r:.60}")
            failure = f"the probe came to its end, still waiting until {condition}"
            return Gate(condition, 0.0, True, failure * bool(move.required))
        timeout = checked_number(move.timeout, "a timeout", 0, math.inf)
        if isinstance(move, WaitFor):
            return Gate(
                condition, timeout, False, timed_out(condition, timeout) * bool(move.required)
            )
        if checked_number(move.times, "times", 1, MOST_TRIES) % 1:
            raise InputError(f"times must be a whole number, got {move.times}")
        failure = f"gave up after {move.times:g} tries, still waiting until {condition}"
        return Gate(condition, timeout, False, failure)


def has_logic(program: Program) -> bool:
    """Whether any of its steps reads an input."""
    return any(issubclass(kind, LOGIC) for kind in set(map(type, program.moves)))


def timed_out(condition: Condition, timeout: float) -> str:
    """The words for a wait that has failed."""
    return f"timed out after {timeout:g} s, waiting until {condition}"
