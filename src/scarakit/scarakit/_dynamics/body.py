"""A model with dynamics: torques = M(q) a + C(q, v) v + g(q) + friction."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from scarakit._body.model import Model
from scarakit._body.parts import Inertial
from scarakit._dynamics import potential
from scarakit._dynamics.inertia import combined, impossibility
from scarakit._errors import InputError, ModelError, unknown_name
from scarakit._geometry import Array, Indices, Vector, as_array, as_vector, norms, skew

if TYPE_CHECKING:
    from typing_extensions import Self

    from scarakit._dynamics.prepared import PreparedDynamics
    from scarakit._dynamics.tree import Tree

States: TypeAlias = "Vector | Sequence[Vector]"  # one state, or a row for each of many

METHODS = EULER_LAGRANGE, ANALYTIC_POTENTIAL = "euler-lagrange", "analytic-potential"

_WEIGHTLESS = np.zeros(3)
_ENTRIES_AT_ONCE = 2_000_000  # bounds the memory that a batch's mass matrices take


class DynamicBody(Model):
    """Every method takes one state, or a batch with a row for each, and answers in kind.

    Torques are ordered like a velocity; a sliding joint's is a force. `gravity` is in the root's
    axes, and is the attribute of that name where a call gives none.
    """

    gravity: Vector = (0.0, 0.0, -9.81)

    def with_payload(
        self,
        link: str,
        mass: float,
        center: Vector = (0.0, 0.0, 0.0),
        inertia: Array | None = None,
    ) -> Self:
        """A copy whose `link` also carries this mass; `inertia` is 3x3, about `center`."""
        self.chain(link)
        _ = self._tree  # a payload must not hide that the links have no mass
        payload = Inertial(
            float(as_vector([mass], "the payload's mass", 1)[0]),
            as_vector(center, "the payload's centre", 3),
            np.zeros((3, 3)) if inertia is None else as_array(inertia, "the payload's inertia"),
        )
        if problem := impossibility(payload):
            raise InputError(f"the payload is impossible: {problem}")
        holder = self.links[link]
        loaded = replace(holder, inertial=combined(filter(None, (holder.inertial, payload))))
        body = type(self)(self.joints.values(), (self.links | {link: loaded}).values(), self.name)
        body.gravity, body.assumptions = self.gravity, self.assumptions
        return body

    def inverse_dynamics(
        self,
        q: States,
        velocity: States,
        acceleration: States,
        *,
        gravity: Vector | None = None,
        friction: bool = True,
    ) -> Array:
        """The torques for this motion; `friction` adds the joints' damping and dry friction."""
        shape, (q, v, a) = self._rows(q, velocity=velocity, acceleration=acceleration)
        torques = self._newton_euler(q, v, a, self._gravity(gravity))
        if friction and self._losses:
            torques += self._friction(v)
        return torques.reshape(*shape, self.nv)

    def prepare_dynamics(
        self, *, gravity: Vector | None = None, friction: bool = True
    ) -> PreparedDynamics:
        """A solver for `inverse_dynamics` of one state after another, in a tenth of the time."""
        from scarakit._dynamics.prepared import PreparedDynamics

        return PreparedDynamics(self, self._gravity(gravity), friction)

    def forward_dynamics(
        self,
        q: States,
        velocity: States,
        torques: States,
        *,
        gravity: Vector | None = None,
        friction: bool = True,
    ) -> Array:
        """The acceleration that these torques give. A joint at rest has no dry friction."""
        shape, (q, v, given) = self._rows(q, velocity=velocity, torques=torques)
        bias = self.inverse_dynamics(q, v, np.zeros_like(v), gravity=gravity, friction=friction)
        spare = given - bias
        step = max(1, _ENTRIES_AT_ONCE // self.nv**2)
        for first in range(0, len(q), step):
            rows = slice(first, first + step)
            spare[rows] = self._divide_by_mass(q[rows], spare[rows])
        return spare.reshape(*shape, self.nv)

    def mass_matrix(self, q: States) -> Array:
        """M(q), (nv, nv)."""
        shape, (q,) = self._rows(q)
        return self._mass_matrices(q).reshape(*shape, self.nv, self.nv)

    def coriolis_matrix(self, q: States, velocity: States) -> Array:
        """C(q, v), (nv, nv), of Christoffel's symbols, so that M' - 2C is skew-symmetric."""
        shape, (q, v) = self._rows(q, velocity=velocity)
        # The torques c(v) = C(q, v) v are quadratic, and so determine their symmetric bilinear
        # form: (c(v + w) - c(v - w)) / 4. A unit v keeps that difference well conditioned.
        speed = norms(v)[:, None]
        unit, rest = v / np.where(speed > 0, speed, 1.0), np.zeros_like(v)
        matrices = np.empty((len(q), self.nv, self.nv))
        for column, w in enumerate(np.eye(self.nv)):
            plus, minus = (
                self._newton_euler(q, u, rest, _WEIGHTLESS) for u in (unit + w, unit - w)
            )
            matrices[:, :, column] = speed / 4 * (plus - minus)
        if self.nq > self.nv:
            matrices += self._mass_matrices(q) @ self._brackets(v) / 2
        return matrices.reshape(*shape, self.nv, self.nv)

    def gravity_torques(
        self, q: States, *, gravity: Vector | None = None, method: str = EULER_LAGRANGE
    ) -> Array:
        """g(q). The method "analytic-potential" finds the same from the moments of the weights."""
        if method not in METHODS:
            raise InputError(unknown_name("method", str(method), METHODS))
        shape, (q,) = self._rows(q)
        if method == EULER_LAGRANGE:
            rest = np.zeros((len(q), self.nv))
            torques = self._newton_euler(q, rest, rest, self._gravity(gravity))
        else:
            torques = potential.weight_torques(self, q, self._gravity(gravity))
        return torques.reshape(*shape, self.nv)

    def kinetic_energy(self, q: States, velocity: States) -> Array:
        """v M(q) v / 2, in joules."""
        shape, (q, v) = self._rows(q, velocity=velocity)
        momentum = self._newton_euler(q, np.zeros_like(v), v, _WEIGHTLESS)
        energy: Array = np.einsum("ni,ni->n", v, momentum).reshape(shape) / 2
        return energy

    def potential_energy(self, q: States, *, gravity: Vector | None = None) -> Array:
        """That of the links that move, in joules, from zero at the root's origin."""
        shape, (q,) = self._rows(q)
        return potential.potential_energy(self, q, self._gravity(gravity)).reshape(shape)[()]

    @cached_property
    def _tree(self) -> Tree:
        from scarakit._dynamics.tree import build_tree

        return build_tree(self)

    def _newton_euler(self, q: Array, v: Array, a: Array, gravity: Array) -> Array:
        from scarakit._dynamics.kernels import newton_euler

        joints, numbers = self._tree
        torques = np.zeros(v.shape)
        newton_euler(joints, numbers, gravity, q, v, a, np.zeros(numbers.shape), torques)
        if not math.isfinite(torques.sum()):
            raise InputError("the torques overflow; the motion or the masses are absurdly large")
        return torques

    def _mass_matrices(self, q: Array) -> Array:
        from scarakit._dynamics.kernels import composite_bodies

        joints, numbers = self._tree
        halves = np.zeros((len(q), self.nv, self.nv))
        rows = halves.reshape(-1, self.nv)
        composite_bodies(joints, numbers, q, np.eye(6), np.zeros(numbers.shape), rows)
        return halves + halves.swapaxes(1, 2)

    def _divide_by_mass(self, q: Array, torques: Array) -> Array:
        matrices = self._mass_matrices(q)
        try:
            np.linalg.cholesky(matrices)
        except np.linalg.LinAlgError:
            values, vectors = np.linalg.eigh(matrices)
            entry = np.abs(vectors[values[:, 0].argmin(), :, 0]).argmax()
            joint = next(name for name in self.joint_names if entry < self.v_slice(name).stop)
            raise ModelError(
                f"joint {joint!r} can move without moving any mass, so its acceleration is "
                "not defined; give the links below it a mass and an inertia"
            ) from None
        return np.asarray(np.linalg.solve(matrices, torques[:, :, None])[:, :, 0], dtype=float)

    def _brackets(self, v: Array) -> Array:
        """The matrices of w -> [v, w]; not zero where rates are not derivatives of coordinates."""
        brackets = np.zeros((len(v), self.nv, self.nv))
        generators = [skew(axis) for axis in np.eye(3)]
        for name in self.joint_names:
            rates, kind = self.v_slice(name), self.joints[name].kind
            linear, angular = slice(rates.start, rates.start + 3), slice(rates.stop - 3, rates.stop)
            if kind in ("ball", "floating"):
                brackets[:, angular, angular] = np.tensordot(v[:, angular], generators, 1)
            if kind == "floating":
                brackets[:, linear, linear] = brackets[:, angular, angular]
                brackets[:, linear, angular] = np.tensordot(v[:, linear], generators, 1)
        return brackets

    @cached_property
    def _losses(self) -> list[tuple[slice, float, float]]:
        """The rates that are resisted, with the damping and the dry friction on them."""
        losses = []
        for joint, _, _, driver, *_ in self._segments:
            if joint.damping or joint.friction:
                if not all(0 <= loss < math.inf for loss in (joint.damping, joint.friction)):
                    raise ModelError(f"joint {joint.name!r}: damping or friction is impossible")
                ratio = abs(driver.multiplier)
                rates = self.v_slice(driver.joint)
                losses.append((rates, ratio**2 * joint.damping, ratio * joint.friction))
        return losses

    def _friction(self, v: Array) -> Array:
        torques = np.zeros_like(v)
        for rates, damping, dry in self._losses:
            speed = norms(v[:, rates])[:, None]
            torques[:, rates] += v[:, rates] * (damping + dry / np.where(speed > 0, speed, 1.0))
        return torques

    def _gravity(self, given: Vector | None) -> Array:
        return as_vector(self.gravity if given is None else given, "gravity", 3).copy()

    @cached_property
    def _quaternion_entries(self) -> Indices:
        names = [n for n in self.joint_names if self.joints[n].kind in ("ball", "floating")]
        return np.add.outer([self.q_slice(name).stop for name in names], np.arange(-4, 0))

    def _rows(self, q: States, **rates: States) -> tuple[tuple[int, ...], list[Array]]:
        """The batch's shape, which is () for one state, and each argument as checked rows."""
        _ = self._tree
        shape = (q := as_array(q, "q")).shape[:-1][:1]
        tables = [_checked(q, "q", (*shape, self.nq))]
        tables += [_checked(values, what, (*shape, self.nv)) for what, values in rates.items()]
        if self.nq > self.nv and not (norms(tables[0][:, self._quaternion_entries]) > 1e-9).all():
            raise InputError("q holds a quaternion of zeros, which is no rotation; see `neutral`")
        return shape, tables


def _checked(values: States, what: str, shape: tuple[int, ...]) -> Array:
    table = as_array(values, what)
    if table.shape != shape:
        wanted = f"the shape {shape}" if len(shape) > 1 else f"{shape[0]} numbers"
        got = len(table) if table.ndim == len(shape) == 1 else f"the shape {table.shape}"
        raise InputError(f"{what} needs {wanted}, got {got}")
    if not np.isfinite(table).all():
        row = f" in row {np.argwhere(~np.isfinite(table))[0, 0]}" if table.ndim > 1 else ""
        raise InputError(f"{what} must be finite{row}")
    # Any other layout would have the kernels compiled once more.
    if not table.flags.carray:
        table = table.copy()
    return table.reshape(-1, shape[-1])
