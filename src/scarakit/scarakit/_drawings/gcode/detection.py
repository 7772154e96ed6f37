"""Which dialect a file is in, and what switches its tool."""

from __future__ import annotations

from dataclasses import dataclass, replace

from scarakit._drawings.gcode.dialects import DIALECTS, EXTRUDER, FAN, SERVO, SPINDLE, Dialect
from scarakit._drawings.gcode.survey import OFF, Survey, Switch
from scarakit._errors import InputError

# A dwell's P up to this is a usual number of seconds, for a spindle to come up to speed.
MOST_USUAL_SECONDS = 10
_LEAST_USUAL_MILLISECONDS = 100
_USUAL_SERVO = {30.0: True, 50.0: False}  # M300's angles for a pen that is down, and up
# In the order of their weight: a sign, the dialect that it shows, and whether it is proof.
_SIGNS = (
    ("klipper", "klipper", True),
    ("named klipper", "klipper", True),
    ("extrudes", "marlin", True),
    ("servo", "plotter", True),
    ("grbl", "grbl", True),
    ("named marlin", "marlin", True),
    ("named grbl", "grbl", True),
    ("named linuxcnc", "linuxcnc", True),
    ("fan", "marlin", True),
    ("printer", "marlin", True),
    ("mill", "linuxcnc", False),
    ("M4", "grbl", False),
)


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
    """The dialect that is `given`, else the one that the file shows."""
    signs, used = dict(survey.signs), _used_switches(survey)
    if SERVO in used:
        signs["servo"] = f"the servo on line {used[SERVO].line}"
    if FAN in used and SPINDLE not in used:
        signs["fan"] = f"M106 or M107 on line {used[FAN].line}"
    dialect, certain, why = (DIALECTS[given], True, "") if given else _detected(signs)
    if not certain:
        dialect = replace(dialect, dwell_unit=_likely_unit(survey.dwells), ends_at_percent=True)
    switch = next((family for family in dialect.switches if family in used), "")
    if given and not switch and (other := next(iter(used.keys() - {FAN}), "")):
        raise InputError(
            f"{source}, line {used[other].line}: the file switches its tool by {other}, which "
            f"--dialect {given} does not have, so its travel would be drawn"
        )
    spindle = dialect.name in ("linuxcnc", "grbl") and (
        bool(given) or not signs.keys().isdisjoint(("mill", "no laser", "named linuxcnc"))
    )
    pen_down = _pen_down(used[switch], switch, source) if switch in (SERVO, SPINDLE) else None
    if switch == SPINDLE and (spindle or (given and dialect.laser) or "laser" in signs):
        pen_down = None
    facts = [f"a dwell's P is in {'seconds' if dialect.dwell_unit == 1 else 'milliseconds'}"]
    facts = facts if survey.dwells else []
    if pen_down is not None:
        values = ("M5" if value == OFF else f"S{value:g}" for value in sorted(pen_down))
        facts.append(f"the pen is down after {' or '.join(values)}")
    elif switch in (EXTRUDER, FAN):
        facts.append(f"the tool follows {switch}")
    note = f"read in the dialect {dialect.name}{why}" + "".join(f"; {fact}" for fact in facts)
    return Reading(dialect, bool(given), certain, spindle, switch, pen_down, note)


def _detected(signs: dict[str, str]) -> tuple[Dialect, bool, str]:
    sign, name, certain = next((row for row in _SIGNS if row[0] in signs), ("", "linuxcnc", False))
    if name == "grbl" and "no laser" not in signs and ("laser" in signs or "M4" in signs):
        name, sign = "grbl-laser", "laser" if "laser" in signs else sign
    elif name == "grbl" and "laser" in signs:
        name = "grbl-laser"
    why = f"for {signs[sign]}" if sign else "as nothing shows another"
    return DIALECTS[name], certain, f", {why} (--dialect sets it)"


def _likely_unit(dwells: set[float]) -> float:
    whole = all(value.is_integer() for value in dwells)
    return 0.001 if whole and max(dwells, default=0) >= _LEAST_USUAL_MILLISECONDS else 1.0


def _used_switches(survey: Survey) -> dict[str, Switch]:
    """A fan that is only switched on is a fan, and a servo that never changes holds no pen."""

    def switches(family: str, switch: Switch) -> bool:
        if family == SPINDLE:
            return bool(switch.settings.keys() - {OFF})
        moved = any(each.feeds for each in switch.settings.values())
        return family == EXTRUDER or (moved and len(switch.settings) > 1)

    return {family: each for family, each in survey.switches.items() if switches(family, each)}


def _pen_down(switch: Switch, family: str, source: str) -> frozenset[float] | None:
    """The settings at which a servo holds its pen down. None for a plain spindle or laser."""
    settings = switch.settings
    moved = {value: each for value, each in settings.items() if each.rapids or each.feeds}
    down = {value for value, each in settings.items() if each.said_down}
    up = {value for value, each in settings.items() if each.said_down is False}
    if not down and up and len(moved.keys() - up) == 1:
        down = moved.keys() - up
    if not down and family == SERVO and _USUAL_SERVO.keys() <= settings.keys():
        down = {value for value, is_down in _USUAL_SERVO.items() if is_down}
    if not down and len(moved) == 2:  # the one is for rapids, and the other for feeds
        down = {value for value, each in moved.items() if not each.rapids}
        down = (
            down
            if len(down) == 1 and not any(moved[v].feeds for v in moved.keys() - down)
            else set()
        )
    if family == SPINDLE:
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
