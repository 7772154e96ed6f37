"""Inverse dynamics for a caller who names the joints, in any order, and leaves the rest out."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from scarakit._body.tools import choose_tool
from scarakit._dynamics.body import DynamicBody
from scarakit._dynamics.duty import Torques, split_torques
from scarakit._errors import InputError, ModelError
from scarakit._geometry import Array, Vector, as_vector


class NamedDynamics:
    """A body that carries `payload` (kg) at `center` (m) in the frame of `link`.

    Without a `link`, the payload is on the body's tool. Raises InputError if that is not plain.
    """

    def __init__(self, body: DynamicBody, payload: float, link: str, center: Vector):
        if payload:
            try:
                link = link or choose_tool(body, None)[0]
            except ModelError as error:
                raise InputError(
                    "it is not plain which link is the tool; give payload_link"
                ) from error
            body = body.with_payload(link, payload, center)
        self._body = body

    def torques(
        self,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        acceleration: Sequence[float],
        gravity: Vector | None,
    ) -> Torques:
        """Return the torques (N m or N) of the named joints, in their order.

        The other joints rest at their neutral values. An empty `velocity` or `acceleration` is
        zero. Raises InputError for an unknown or repeated name, or a wrong count of values.
        """
        body = self._body
        if len(set(names)) < len(names):
            raise InputError("joint_names has a name twice")
        in_q = np.r_[tuple(map(body.q_slice, names))]
        in_v = np.r_[tuple(map(body.v_slice, names))]
        q = _filled(body.neutral, in_q, position, "position")
        v, a = (
            _filled(np.zeros(body.nv), in_v, values or [0.0] * len(in_v), what)
            for what, values in (("velocity", velocity), ("acceleration", acceleration))
        )
        return Torques(*(part[in_v] for part in split_torques(body, q, v, a, gravity=gravity)))


def _filled(default: Array, entries: Any, values: Sequence[float], what: str) -> Array:
    whole = default.copy()
    whole[entries] = as_vector(values, what, len(entries))
    return whole
