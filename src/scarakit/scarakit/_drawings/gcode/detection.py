"""Which dialect a file is in, and what switches its tool."""

from __future__ import annotations

from dataclasses import dataclass, replace

from scarakit._drawings.gcode.dialects import (
    DIALECTS,
    EXTRUDER,
    FAN,
    OUTPUT,
    SERVO,
    SPINDLE,
    Dialect,
)
from scarakit._drawings.gcode.survey import OFF, Survey, Switch
from scarakit._errors import InputError

# A dwell's P up to this is a usual number of seconds, for a spindle to come up to speed.
MOST_USUAL_SECONDS = 10
_LEAST_USUAL_MILLISECONDS = 100  # a dwell's P from here on would be very long in seconds
_USUAL_SERVO = {30.0: True, 50.0: False}  # M300's angles for a pen that is down, and up
# In the order of their weight: a sign, the dialect that it shows, and whether it is proof.
_SIGNS = (
    ("klipper", "klipper", True),
    ("extrudes", "marlin", True),
    ("servo", "plotter", True),
    ("grbl", "grbl", True),
    ("linuxcnc", "linuxcnc", True),
    *((f"named {name}", name, False) for name in ("klipper", "marlin", "grbl", "linuxcnc")),
    ("fan", "marlin", True),
    ("mill", "linuxcnc", False),
    ("printer", "marlin", False),
    ("M4", "grbl", False),
)
_LARGEST_ANGLE = 180  # degrees, which is as far as a common servo turns
_LEAST_SERVO_SPELLS = 4  # each of two values twice; fewer may be a laser's two powers


@dataclass(frozen=True)
class Reading:
    """How one file is to be read."""

    dialect: Dialect
    given: bool  # by the user
    certain: bool  # of the unit of a dwell
    surely_spindle: bool  # whether M3 is known not to be a laser's
    switch: str  # the command that switches the tool; empty if the file has none
    pen_down: frozenset[float] | None  # its settings that are on, where it moves a pen
    note: str


def reading_of(survey: Survey, given: str | None, source: str) -> Reading:
    """Decide how to read a file: in the dialect that is `given`, else the one that it shows.

    Raises InputError if the given dialect lacks the file's switch, or if nothing shows when its pen
    is down.
    """
    signs, used = dict(survey.signs), _used_switches(survey)
    if SERVO in used:
        signs["servo"] = f"the servo on line {used[SERVO].line}"
    if FAN in used and SPINDLE not in used:
        signs["fan"] = f"M106 or M107 on line {used[FAN].line}"
    dialect, certain, why = (DIALECTS[given], True, "") if given else _detected(signs)
    # A name in a comment, or one printer's M code, proves little where the file has a spindle.
    certain |= dialect.reprap and (SPINDLE not in used or {"named marlin", "printer"} <= {*signs})
    if not certain:
        named = f"named {dialect.name}" in signs or dialect.reprap
        unit = _likely_unit(survey.dwells)
        dialect = replace(
            dialect, dwell_unit=unit, ends_at_percent=dialect.ends_at_percent or not named
        )
    switch = next((family for family in dialect.switches if family in used), "")
    if given and not switch and (other := next(iter(used.keys() - {FAN, OUTPUT}), "")):
        raise InputError(
            f"{source}, line {used[other].line}: the file switches its tool by {other}, which "
            f"--dialect {given} does not have, so its travel would be drawn"
        )
    spindle = dialect.name in ("linuxcnc", "grbl") and (
        bool(given)
        or not signs.keys().isdisjoint(("mill", "no laser", "linuxcnc", "named linuxcnc"))
    )
    no_pen = switch == SPINDLE and (spindle or (given and dialect.laser) or "laser" in signs)
    may_be_pen = switch in (SERVO, SPINDLE) and not no_pen
    pen_down = _pen_down(used[switch], switch, source) if may_be_pen else None
    facts = [f"a dwell's P is in {'seconds' if dialect.dwell_unit == 1 else 'milliseconds'}"]
    facts = facts if survey.dwells else []
    if pen_down is not None:
        values = ("M5" if value == OFF else f"S{value:g}" for value in sorted(pen_down))
        facts.append(f"the pen is down after {' or '.join(values)}")
    elif switch in (EXTRUDER, FAN, OUTPUT):
        facts.append(f"the tool follows {switch}")
    note = f"read in the dialect {dialect.name}{why}" + "".join(f"; {fact}" for fact in facts)
    return Reading(dialect, bool(given), certain, spindle, switch, pen_down, note)


def _detected(signs: dict[str, str]) -> tuple[Dialect, bool, str]:
    """The dialect of the weightiest sign, whether that is proof, and the reason in words."""
    sign, name, certain = next((row for row in _SIGNS if row[0] in signs), ("", "linuxcnc", False))
    if name == "grbl" and "no laser" not in signs and ("laser" in signs or "M4" in signs):
        name, sign = "grbl-laser", "laser" if "laser" in signs else sign
    elif name == "grbl" and "laser" in signs:
        name = "grbl-laser"
    why = f"for {signs[sign]}" if sign else "as nothing shows another"
    return DIALECTS[name], certain, f", {why} (--dialect sets it)"


def _likely_unit(dwells: set[float]) -> float:
    """The seconds in a unit of P: a millisecond if all dwells are whole and long, else 1."""
    unusual = all(value.is_integer() and value > MOST_USUAL_SECONDS for value in dwells)
    return 0.001 if unusual and max(dwells, default=0) >= _LEAST_USUAL_MILLISECONDS else 1.0


def _used_switches(survey: Survey) -> dict[str, Switch]:
    """The switches that may work the tool.

    A fan that is only switched on is a fan, and a servo that never changes holds no pen.
    """

    def switches(family: str, switch: Switch) -> bool:
        """Whether the file uses this command as it would use its tool's switch."""
        if family == SPINDLE:
            return bool(switch.settings.keys() - {OFF})
        settings = switch.settings.values()
        if family == SERVO and SPINDLE in survey.switches:  # it may only set a probe out
            return sum(bool(each.spells) for each in settings) > 1
        return family == EXTRUDER or (any(each.feeds for each in settings) and len(settings) > 1)

    return {family: each for family, each in survey.switches.items() if switches(family, each)}


def _pen_down(switch: Switch, family: str, source: str) -> frozenset[float] | None:
    """The settings at which a servo holds its pen down. None for a plain spindle or laser."""
    settings = switch.settings
    moved = {value: each for value, each in settings.items() if each.rapids or each.feeds}
    down = {value for value, each in settings.items() if each.said_down}
    up = {value for value, each in settings.items() if each.said_down is False}
    if not down and up and len(moved.keys() - up) == 1:
        down = moved.keys() - up
    if not down and len(moved) == 2:  # the one is for rapids, and the other for feeds
        down = {value for value, each in moved.items() if not each.rapids}
        mixed = len(down) != 1 or any(moved[value].feeds for value in moved.keys() - down)
        once = family == SPINDLE and any(value <= 0 and moved[value].spells < 2 for value in down)
        down = set() if mixed or once else down
    if not down and switch.code == 300 and _USUAL_SERVO.keys() <= settings.keys():
        down = {value for value, is_down in _USUAL_SERVO.items() if is_down}
    # Two small powers in turn, with never a break, are the angles of a servo.
    angles = len(moved) == 2 and all(0 < value <= _LARGEST_ANGLE for value in moved)
    if family == SPINDLE and (
        down or not angles or sum(s.spells for s in moved.values()) < _LEAST_SERVO_SPELLS
    ):
        plain = {value for value in moved if value > 0}
        return frozenset(down) if down and down & moved.keys() != plain else None
    if not down and len(rest := moved.keys() - {switch.last}) == 1:  # a file ends with it up
        down = rest if switch.first_moved not in rest or len(moved) == 1 else set()
    if not down:
        raise InputError(
            f"{source}, line {switch.line}: nothing shows at which of the servo's angles the pen "
            "is down; write the comment '; pen down' on one line that lowers it"
        )
    return frozenset(down)
