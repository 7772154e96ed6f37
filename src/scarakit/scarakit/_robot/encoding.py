"""Encodes requests and statuses as JSON, to send them between a client and the stack.

The same text also serves to recognise a request that was made before. An object becomes a mapping
of its fields, with its class's name under the key "=".
"""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from scarakit._arm.equipment import Load
from scarakit._control.outcome import Code, Outcome
from scarakit._drawings.placement import Placement
from scarakit._errors import InputError
from scarakit._execution.jobs import Resumption
from scarakit._execution.status import Bookmark, Contact, Progress, Status
from scarakit._geometry import Pose
from scarakit._motion import logic, moves
from scarakit._motion.cues import Switch
from scarakit._motion.listing import Gate
from scarakit._motion.shapes.kinds import KINDS as SHAPES
from scarakit._motion.trajectory import Trajectory
from scarakit._robot.requests import Points, Request, Text
from scarakit._sources.track import point_of, times_of

# The only classes that decoding makes. None of them does anything but hold its fields.
_KINDS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (
        *(k for k in (*vars(moves).values(), *vars(logic).values()) if dataclasses.is_dataclass(k)),
        *(kind.move for kind in SHAPES.values()),
        *(Request, Text, Points, Placement, Resumption, Bookmark, Load, Switch, Gate),
        *(Status, Progress, Contact, Pose, Outcome),
    )
    if isinstance(kind, type)
}
_KIND = "="  # the key that names an object's class, and is no name of a field or of an output


def encode(value: Any) -> str:
    """Return a value as JSON text. Raises InputError for a value that is not plain data."""
    try:
        return json.dumps(_plain(value), separators=(",", ":"))
    except RecursionError:
        raise InputError("the moves are nested too deeply, or contain themselves") from None


def decode(text: str) -> Any:
    """Return the value that `encode` wrote. Raises InputError for a malformed text."""
    try:
        return json.loads(text, object_hook=_made)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"a malformed message, or one of another release: {error}") from None


def _plain(value: Any) -> Any:
    """Turn a value into the dictionaries, lists, text and numbers that JSON can hold."""
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Trajectory):
        value = _points(value)
    if _KINDS.get(name := type(value).__name__) is type(value):
        names = getattr(value, "_fields", None) or [f.name for f in dataclasses.fields(value)]
        return {_KIND: name} | {each: _plain(getattr(value, each)) for each in names}
    if isinstance(value, Mapping):
        return {str(key): _plain(each) for key, each in value.items()}
    if isinstance(value, Sequence):
        return [_plain(each) for each in value]
    raise InputError(f"{value!r:.60} is no move, no text and no number")


def _made(fields: dict[str, Any]) -> Any:
    """Rebuild the object that a decoded mapping names. Any other mapping stays as it is."""
    if (name := fields.pop(_KIND, None)) == Outcome.__name__:
        fields["code"] = Code(fields["code"])
    return _KINDS[name](**fields) if name else fields


def _points(plan: Trajectory) -> Points:
    """Sample a trajectory, which is sent as its joint values, switches and changes of load."""
    times = times_of(0, point_of(plan.duration) + 2)
    loads = zip([0.0, *plan._load_times.tolist()], plan._arms, strict=True)
    return Points(
        plan._positions(times),
        [cue.switch for cue in plan._cues],
        [(time, arm._setup.load) for time, arm in loads],
    )
