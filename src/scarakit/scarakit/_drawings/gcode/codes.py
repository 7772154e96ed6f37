"""The G and M codes that are obeyed, passed over or refused."""

from __future__ import annotations

from scarakit._drawings.gcode.words import BadLine, Block

CYCLES = (73, 81, 82, 83, 85, 86, 89)
MOTIONS = (0, 1, 2, 3, *CYCLES)
PLANES = {17.0: (0, 1, 2), 18.0: (2, 0, 1), 19.0: (1, 2, 0)}  # its two axes, then its normal
WORK_SYSTEMS = (54, 55, 56, 57, 58, 59, 59.1, 59.2, 59.3)
TAKE_THE_AXES = (10, 28, 30, 52, 92)  # the X, Y and Z on their line are no plain move
# These cancel what is never switched on here, or concern only the machine's own set-up.
HARMLESS = (8, 11, 15, 40, 43, 49, 50, 69, 97)

SET_UP = (206, 218, 290, 428, 579)  # a printer's own offsets, which only matter after a first cut

_GROUPS = (
    MOTIONS,
    (4, 28.1, 30.1, 53, 92.1, 92.2, 92.3, *TAKE_THE_AXES),
    tuple(PLANES),
    (20, 21),
    (90, 91),
    (90.1, 91.1),
    (93, 94),
    (98, 99),
    (61, 61.1, 64),
    WORK_SYSTEMS,
)
_GROUP = {code: group for group, codes in enumerate(_GROUPS) for code in codes}
_KNOWN = {*_GROUP, *HARMLESS, 80}
_REFUSED_G = {
    code: what
    for what, codes in {
        "a lathe's diameter mode": (7,),
        "cutter compensation": (41, 41.1, 42, 42.1),
        "a cycle for threads or for boring by hand": (33.1, 74, 76, 84, 87, 88),
        "a feed for each turn of the spindle": (95,),
        "a change of the coordinate system": (16, 43.1, 43.2, 51, 68),
        "a spline": (5, 5.1, 5.2),
        "probing": (31, 38.2, 38.3, 38.4, 38.5),
    }.items()
    for code in codes
}
_REFUSED_M: dict[float, str] = {
    **dict.fromkeys((97, 98, 99, 808), "a subprogram or a loop"),
    **dict.fromkeys((70, 72, 73), "a saved modal state"),
    **dict.fromkeys(SET_UP, "a change of the coordinate system"),
}
_PRINTERS_DIFFER_BELOW = 80  # M70 to M73 mean other things on a printer; its M73 is progress


def is_routine(block: Block) -> bool:
    """Whether a printer would go through motions of its own, such as levelling its bed."""
    code = block.g[0]
    if code in (30, 80) or code in CYCLES:
        return code in (30, 80) or not block.words
    return code not in _KNOWN and code not in _REFUSED_G and "E" not in block.words


def check_codes(block: Block) -> None:
    """Refuse what would change the path and is not obeyed."""
    taken: dict[int, float] = {}
    for code in block.g:
        if code not in _KNOWN:
            what = f" ({_REFUSED_G[code]})" if code in _REFUSED_G else ""
            raise BadLine(f"G{code:g}{what} is not supported, and skipping it may change the path")
        if code in _GROUP and (other := taken.setdefault(_GROUP[code], code)) != code:
            raise BadLine(f"G{other:g} and G{code:g} contradict each other")
    for code in block.m:
        if code in _REFUSED_M and not (block.printer_m and code < _PRINTERS_DIFFER_BELOW):
            raise BadLine(f"M{code:g} ({_REFUSED_M[code]}) is not supported")
