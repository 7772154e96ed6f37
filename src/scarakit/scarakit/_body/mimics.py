"""The one rule for mimic joints, on arms and bodies alike.

A mimic joint stands at multiplier * driver + offset. So its driver may go only as far and as fast
as every joint that mimics it can follow.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

from scarakit._body.parts import JOINT_SIZES, Joint, Mimic
from scarakit._errors import ModelError

_ROUNDING = 1e-3  # the share of a limit by which a file's rounding may narrow it, without a note


def resolve_mimics(joints: Iterable[Joint]) -> tuple[dict[str, Joint], dict[str, str]]:
    """Make each mimic joint follow an independent joint directly.

    If a = m1 b + c1 and b = m2 d + c2, then a = (m1 m2) d + (m1 c2 + c1).

    Returns the joints by name, and the reason for each that cannot be resolved. Those are made
    independent themselves, or fixed where they follow a fixed joint.
    """
    found = {joint.name: joint for joint in joints}
    faults: dict[str, str] = {}
    settled: set[str] = set()
    for name in found:
        waiting: dict[str, Mimic] = {}  # each of these mimics the next
        while name in found and name not in settled and name not in waiting:
            if (mimic := found[name].mimic) is None:
                break
            waiting[name], name = mimic, mimic.joint
        for follower, mimic in reversed(waiting.items()):
            found[follower], fault = _resolved(found[follower], mimic, found, settled)
            settled.add(follower)
            if fault:
                faults[follower] = f"joint {follower!r} {fault}"
    return found, faults


def strictly_resolved(joints: Iterable[Joint]) -> dict[str, Joint]:
    """The joints as `resolve_mimics` gives them, but a fault raises ModelError."""
    found, faults = resolve_mimics(joints)
    if faults:
        raise ModelError(next(iter(faults.values())))
    return found


def _resolved(
    joint: Joint, mimic: Mimic, joints: dict[str, Joint], settled: set[str]
) -> tuple[Joint, str]:
    """Resolve one mimic joint, after its driver. The text is its fault, or empty."""
    driver, free = joints.get(mimic.joint), replace(joint, mimic=None)
    if joint.kind == "fixed":
        return free, ""
    if driver is None:
        return free, f"mimics {mimic.joint!r}, which does not exist"
    if driver.mimic and driver.name not in settled:
        return free, "mimics itself, through a loop of mimic joints"
    if driver.kind == "fixed" and JOINT_SIZES[joint.kind][0] == 1:
        still = replace(free, kind="fixed", origin=joint.placement([mimic.offset]))
        return still, f"mimics {driver.name!r}, which is fixed"
    if JOINT_SIZES[driver.kind][0] != 1 or JOINT_SIZES[joint.kind][0] != 1:
        return free, f"cannot mimic {driver.name!r}: both need one axis"
    if driver.mimic is None:
        return joint, ""
    multiplier = mimic.multiplier * driver.mimic.multiplier
    offset = mimic.multiplier * driver.mimic.offset + mimic.offset
    return replace(joint, mimic=Mimic(driver.mimic.joint, multiplier, offset)), ""


def bounded_by_mimics(joints: Iterable[Joint]) -> tuple[list[Joint], dict[str, list[str]]]:
    """The joints with each driver's limits narrowed, and for each driver what was assumed."""
    found = {joint.name: joint for joint in joints}
    notes: dict[str, list[str]] = {}
    for follower in list(found.values()):
        if (mimic := follower.mimic) and mimic.multiplier:
            driver = _within_rates(found[mimic.joint], follower, abs(mimic.multiplier))
            found[mimic.joint], note = _within_range(driver, follower, mimic)
            if note:
                notes.setdefault(mimic.joint, []).append(note)
    return list(found.values()), notes


def _within_rates(driver: Joint, follower: Joint, ratio: float) -> Joint:
    """The driver, with each limit on a rate at most the follower's divided by `ratio`.

    A limit that the driver does not state is assumed later, so it is left open here.
    """

    def narrowed(limit: float, follower_limit: float) -> float:
        """The tighter of the two limits, in the driver's terms."""
        return min(limit, follower_limit / ratio) if math.isfinite(limit) else limit

    return replace(
        driver,
        max_speed=narrowed(driver.max_speed, follower.max_speed),
        max_acceleration=narrowed(driver.max_acceleration, follower.max_acceleration),
        max_jerk=narrowed(driver.max_jerk, follower.max_jerk),
    )


def _within_range(driver: Joint, follower: Joint, mimic: Mimic) -> tuple[Joint, str]:
    """The driver, kept where the follower is within its range; and a note, or "".

    The follower's end e is reached when the driver is at (e - offset) / multiplier.
    """
    if follower.lower >= follower.upper or driver.lower >= driver.upper:
        return driver, ""  # exporters leave the limits at 0 where they do not know them
    ends = sorted((e - mimic.offset) / mimic.multiplier for e in (follower.lower, follower.upper))
    lower, upper = max(driver.lower, ends[0]) + 0.0, min(driver.upper, ends[1]) + 0.0
    if lower >= upper:
        return driver, (
            f"{driver.name}: the range of {follower.name}, which mimics it, would leave it no room "
            "to move; that range is taken to be mistaken, and is ignored"
        )
    narrowed = replace(driver, lower=lower, upper=upper)
    if max(lower - driver.lower, driver.upper - upper, 0.0) <= _ROUNDING * (upper - lower):
        return narrowed, ""
    return narrowed, (
        f"{driver.name}: kept within {lower:g} to {upper:g} by the range of {follower.name}, which "
        f"mimics it; a limits file may give {follower.name} another range"
    )
