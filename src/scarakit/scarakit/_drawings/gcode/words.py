"""A line of G-code as a block of words."""

from __future__ import annotations

import re
from typing import NamedTuple

from scarakit._drawings.sketch import MAX_LINE, MAX_NUMBER
from scarakit._errors import InputError

# The M codes of RS274, which share their line with other words. A printer's take all the rest.
PLAIN_M = frozenset((*range(10), 30, 48, 49, *range(62, 69)))

_COMMENT = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\([^)]*\)|;.*")
_WORD = re.compile(r"([A-Z]) *([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))")
_CHECKSUM = re.compile(r"\* *[0-9]+$")
_MESSAGE = re.compile(r"(?:N[0-9]+ *)?M(11[78]|0?[01](?= +[A-Z]{2}))(?![0-9])")
_LEADING_M = re.compile(r"(?:N[0-9]+ *)?M *([0-9]{1,9}(?:\.[0-9]+)?)")
_MOTION = re.compile(r"(?<![A-Z_\"])G *0*[0-3](?![0-9])")
_MACRO = re.compile(r"(?:[A-Z_]{2}\w+(?: +\w+=.*)?|[A-Z]{2,99}_\w+ .*|T[CX?])")
_TAKES_FLAGS = re.compile(r"G *(?:2[6-9]|[3-9][0-9]{2}|3[0-9]|80)|M *0*[345](?![0-9])")
_EXPONENT = re.compile(r"[XYZIJKRF] *[+-]?[0-9.]+E[+-]?[0-9]+(?![0-9.])")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": " ", "\t": " ", "\ufeff": " "})


class Block(NamedTuple):
    """One line's G codes, M codes and other words."""

    g: list[float]
    m: list[float]
    words: dict[str, float]
    flags: str = ""  # letters without a number, as in a printer's "G28 X Y"
    command: str = ""  # instead of words: "%", a command of GRBL's, or a macro
    printer_m: bool = False  # whether the words are only the values of a printer's M code

    def power(self) -> float | None:
        """The tool's power S; None if there is none, or it is a dwell's or a printer's M code's."""
        theirs = (
            self.printer_m
            or (4 in self.g and "P" not in self.words)
            or not PLAIN_M.issuperset(self.m)
        )
        return None if theirs and {3, 4}.isdisjoint(self.m) else self.words.get("S")


class BadLine(InputError):
    """A fault in a line, whose number the catcher adds."""


def parse_block(line: str, *, reprap: bool) -> Block | None:
    """Parse a line, or raise BadLine. The result is None for a line that holds no code.

    `reprap` allows what printers' firmware allows.
    """
    code = _without_comments(line).removeprefix("/").lstrip()
    if not code or (code[0] == "%" and code != "%"):
        return None
    if code[0] != "G":
        if code in ("%", "?", "~", "!") or (code[0] == "$" and not code.startswith("$J")):
            return Block([], [], {}, command=code.replace(" ", ""))
        if message := _MESSAGE.match(code):
            return Block([], [float(message[1])], {}, printer_m=True)
        if reprap and _MACRO.fullmatch(code):
            return Block([], [], {}, command=code)
        m = _LEADING_M.match(code) if reprap else None
        if m and float(m[1]) not in PLAIN_M and not _MOTION.search(rest := code[m.end() :]):
            values = {letter: float(digits) for letter, digits in _WORD.findall(rest)}
            flags = "".join(re.findall(r"\b[A-Z]\b", rest))
            return Block([], [float(m[1])], values, flags, printer_m=True)
    return _words(code, reprap)


def _without_comments(line: str) -> str:
    if len(line) > MAX_LINE:
        line = line.partition(";")[0]  # a slicer stores its settings in very long comments
    if len(line) > MAX_LINE:
        raise BadLine(f"it is longer than the limit of {MAX_LINE:,} characters")
    if "(" in line or ";" in line:
        line = _COMMENT.sub(" ", line)
    if "\t" in line or not line.isascii():
        line = line.translate(_TYPOGRAPHY)
    line = line.strip().upper()
    return _CHECKSUM.sub("", line) if "*" in line else line


def _words(code: str, reprap: bool) -> Block:
    parts = _WORD.split(code)
    flags = "".join(parts[::3]).replace(" ", "")
    if flags and not (reprap and flags.isalpha() and _TAKES_FLAGS.match(code)):
        raise BadLine(_unreadable(code, flags))
    if "E" in code and (exponent := _EXPONENT.search(code)):
        raise BadLine(
            f"{exponent[0]!r:.40} may hold an exponent, which G-code does not have, or an E word; "
            "write the number out, or put a space before the E"
        )
    block = Block([], [], {}, flags)
    for letter, digits in zip(parts[1::3], parts[2::3], strict=True):
        value = float(digits)
        if abs(value) > MAX_NUMBER:
            raise BadLine(f"the value of {letter} is beyond the limit of {MAX_NUMBER:g}")
        if letter == "G":
            block.g.append(value)
        elif letter == "M":
            block.m.append(value)
        elif letter in block.words:
            raise BadLine(f"{letter} is given twice")
        else:
            block.words[letter] = value
    return block


def _unreadable(code: str, rest: str) -> str:
    """The message for a line in which `rest` is part of no word, with the likely reason."""
    if "#" in rest or "[" in rest or code.startswith("O"):
        why = "parameters, expressions and subroutines are not supported"
    elif "(" in rest:
        why = "its comment is not closed"
    elif re.search(r"[0-9],[0-9]", code):
        why = "write numbers with a decimal point"
    else:
        why = "G-code is made of letters that each have a number"
    return f"cannot read {code[:60]!r}; {why}"
