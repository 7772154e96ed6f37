"""G-code text as blocks of words, and the words that are refused or passed over."""

from __future__ import annotations

import re
from typing import NamedTuple

from scarakit._drawings.sketch import MAX_LINE, MAX_NUMBER
from scarakit._errors import InputError

MOTIONS = (0, 1, 2, 3)
TO_MACHINE_POSITION = (28, 30, 53)
WORK_OFFSETS = (54, 55, 56, 57, 58, 59)
# These cancel what is never switched on here, or concern only the machine's own set-up.
HARMLESS_G = (15, 40, 43, 49, 50, 69, 80, 97, 98, 99)
# The words after any other M code are its own values, as in Marlin's "M203 X500".
_PLAIN_M = (*range(10), 30, 48, 49, *range(62, 69))

_MODES = (
    MOTIONS,
    (4, 92, *TO_MACHINE_POSITION),
    (20, 21),
    (90, 91),
    (90.1, 91.1),
    (61, 61.1, 64),
    WORK_OFFSETS,
)
_GROUP = {code: group for group, codes in enumerate(_MODES) for code in codes}
_KNOWN_G = {*_GROUP, *HARMLESS_G, 17, 94, 92.1, 92.2}
_REFUSED_G = {
    code: what
    for what, codes in {
        "another plane than XY": (18, 19),
        "cutter compensation": (41, 41.1, 42, 42.1),
        "a canned cycle": (73, 74, 76, *range(81, 90)),
        "a feed that is not per minute": (93, 95),
        "a change of the coordinate system": (10, 16, 43.1, 51, 52, 68, 92.3),
        "a spline": (5, 5.1, 5.2),
        "probing": (31, 38.2, 38.3, 38.4, 38.5),
    }.items()
    for code in codes
}
_REFUSED_M: dict[float, str] = {
    **dict.fromkeys((97, 98, 99, 808), "a subprogram or a loop"),
    **dict.fromkeys((206, 218, 290, 428, 579), "a change of the coordinate system"),
}

_COMMENT = re.compile(r"\((?:[^()]|\([^()]*\))*\)|\([^)]*\)|;.*")
_WORD = re.compile(r"([A-Z]) *([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+))")
_CHECKSUM = re.compile(r"\* *[0-9]+$")
_MESSAGE = re.compile(r"(?:N[0-9]+ *)?M(11[78]|0?[01](?= +[A-Z]{2}))(?![0-9])")
_EXPONENT = re.compile(r"[XYZIJRF] *[+-]?[0-9.]+E[+-]?[0-9]+(?![0-9.])")
_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\xa0": " ", "\t": " ", "\ufeff": " "})


class Block(NamedTuple):
    """One line's G codes, M codes and other words."""

    g: list[float]
    m: list[float]
    words: dict[str, float]
    skipped: str = ""  # what the line holds that has no bearing on the drawing


class BadLine(InputError):
    """A fault in a line, whose number the catcher adds."""


def parse_block(line: str) -> Block | None:
    """None for a line that holds no code."""
    code = _without_comments(line)
    if not code or code[0] == "%":
        return None
    if code[0] == "$" and not code.startswith("$J"):
        return Block([], [], {}, "$ commands")
    if "M" in code and (message := _MESSAGE.match(code)):
        return Block([], [], {}, f"M{int(message[1])}")
    block = _words(code.removeprefix("/"))
    _check_codes(block)
    return block._replace(skipped="/ (its line is run)") if code[0] == "/" else block


def _without_comments(line: str) -> str:
    if len(line) > MAX_LINE:
        raise BadLine(f"it is longer than the limit of {MAX_LINE:,} characters")
    if "(" in line or ";" in line:
        line = _COMMENT.sub(" ", line)
    if "\t" in line or not line.isascii():
        line = line.translate(_TYPOGRAPHY)
    line = line.strip().upper()
    return _CHECKSUM.sub("", line) if "*" in line else line


def _words(code: str) -> Block:
    parts = _WORD.split(code)
    if rest := "".join(parts[::3]).strip():
        raise BadLine(_unreadable(code, rest))
    if "E" in code and (exponent := _EXPONENT.search(code)):
        raise BadLine(
            f"{exponent[0]!r:.40} may hold an exponent, which G-code does not have, or an E word; "
            "write the number out, or put a space before the E"
        )
    block, owner = Block([], [], {}), None
    for letter, digits in zip(parts[1::3], parts[2::3], strict=True):
        value = float(digits)
        if abs(value) > MAX_NUMBER:
            raise BadLine(f"the value of {letter} is beyond the limit of {MAX_NUMBER:g}")
        if letter == "G":
            block.g.append(value)
            owner = None
        elif letter == "M":
            block.m.append(value)
            owner = None if value in _PLAIN_M or block.g else value
        elif owner is not None:
            block = block._replace(skipped=f"the values of M{owner:g}")
        elif letter in block.words:
            raise BadLine(f"{letter} is given twice")
        else:
            block.words[letter] = value
    return block


def _unreadable(code: str, rest: str) -> str:
    if "#" in rest or "[" in rest or code.startswith("O"):
        why = "parameters, expressions and subroutines are not supported"
    elif "(" in rest:
        why = "its comment is not closed"
    elif re.search(r"[0-9],[0-9]", code):
        why = "write numbers with a decimal point"
    else:
        why = "G-code is made of letters that each have a number"
    return f"cannot read {code[:60]!r}; {why}"


def _check_codes(block: Block) -> None:
    taken: dict[int, float] = {}
    for code in block.g:
        if code not in _KNOWN_G:
            what = f" ({_REFUSED_G[code]})" if code in _REFUSED_G else ""
            raise BadLine(f"G{code:g}{what} is not supported, and skipping it may change the path")
        if code in _GROUP and (other := taken.setdefault(_GROUP[code], code)) != code:
            raise BadLine(f"G{other:g} and G{code:g} contradict each other")
    for code in block.m:
        if code in _REFUSED_M:
            raise BadLine(f"M{code:g} ({_REFUSED_M[code]}) is not supported")
