"""Finding the limb that a pole goal swivels."""

from __future__ import annotations

import math

import numpy as np

from scarakit._body.model import Model
from scarakit._errors import InputError
from scarakit._geometry import Array, invert

_SAME_PLACE = 1e-9  # m; two origins this near are one point, as in a shoulder of three hinges
_LEAST_BEND = 0.1  # the sine of the bend at mid-range, below which a hinge favours neither way
_OFF_PLANE = 1e-9  # relative; by more than this, the limb does not lie in the hinge's plane
_TIP_OFFSET = 0.05  # of the lower limb's length: how far outside the hinge the elbow's tip lies


def limb_ends(model: Model, link: str, start: str | None, end: str | None) -> tuple[str, str]:
    """Return the links at the shoulder and the wrist of the elbow `link`, finding any not given."""
    start, end = start or _link_above(model, link), end or _link_below(model, link)
    if len({start, link, end}) < 3:
        raise InputError(f"the pole goal for {link!r} needs three different links")
    return start, end


def elbow_tip(model: Model, start: str, link: str, end: str) -> Array:
    """Return a point of `link` just outside a hinge that bends one way, or else its origin.

    With it even a straight limb points somewhere, so it does not spin round when it bends again.
    The point is (3,), in m in the link's frame.
    """
    hinge = next((joint for joint in model.chain(link)[::-1] if joint.kind != "fixed"), None)
    if hinge is None or not hinge.turns or hinge.mimic or not hinge.upper - hinge.lower < math.pi:
        return np.zeros(3)
    q = model.neutral.copy()
    q[model.q_slice(hinge.name)] = (hinge.lower + hinge.upper) / 2
    poses = model.forward_all(q)
    to_link = invert(poses[link])
    upper, lower = ((to_link @ poses[name])[:3, 3] for name in (start, end))
    axis = (to_link @ poses[hinge.child])[:3, :3] @ hinge.axis
    normal = np.cross(upper, lower)
    sizes = float(np.linalg.norm(upper) * np.linalg.norm(lower))
    if (
        abs(normal @ axis) < _LEAST_BEND * sizes
        or np.linalg.norm(np.cross(normal, axis)) > _OFF_PLANE * sizes
    ):
        return np.zeros(3)
    tip: Array = np.cross(lower, axis) * math.copysign(_TIP_OFFSET, -(normal @ axis))
    return tip


def _link_above(model: Model, link: str) -> str:
    """Find the child of the nearest moving joint above `link` whose origin is elsewhere."""
    apart = False
    for joint in model.chain(link)[::-1]:
        if apart and joint.kind != "fixed":
            return joint.child
        apart = apart or math.hypot(*joint.origin[:3, 3]) > _SAME_PLACE
    raise InputError(f"no limb leads to {link!r}; give its pole goal a start")


def _link_below(model: Model, link: str) -> str:
    """Find the nearest link below `link` whose origin is elsewhere. The limb must not fork."""
    here = link
    while True:
        below = [joint for joint in model.joints.values() if joint.parent == here]
        below = [joint for joint in below if joint.kind != "fixed"] or below
        if len(below) != 1:
            raise InputError(f"no single limb goes on from {link!r}; give its pole goal an end")
        here = below[0].child
        if np.linalg.norm(below[0].origin[:3, 3]) > _SAME_PLACE:
            return here
