"""A model with dynamics: torques = M(q) a + C(q, v) v + g(q) + friction.

q, (nq,), holds the joint values, and v and a, (nv,), their velocity and acceleration. M is the mass
matrix, C v holds the Coriolis and centrifugal torques, and g those that hold up the weight. The
algorithms are those of Featherstone, *Rigid Body Dynamics Algorithms*.
"""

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

# The two ways to find g(q).
METHODS = EULER_LAGRANGE, ANALYTIC_POTENTIAL = "euler-lagrange", "analytic-potential"

_WEIGHTLESS = np.zeros(3)  # m/s^2; without gravity, only the torques of the motion are left
_LEAST_NORM = 1e-9  # a quaternion that is shorter than this is no rotation
_ENTRIES_AT_ONCE = 2_000_000  # bounds the memory that a batch's mass matrices take


class DynamicBody(Model):
    """The part of `Body` that relates torques to motion.

    Every method takes one state, or a batch with a row for each, and answers in kind. Torques are
    ordered like a velocity; a sliding joint's is a force.
    """

    gravity: Vector = (0.0, 0.0, -9.81)  # m/s^2, in the root's axes

    def with_payload(
        self,
        link: str,
        mass: float,
        center: Vector = (0.0, 0.0, 0.0),
        inertia: Array | None = None,
    ) -> Self:
        """Make a copy of the body in which a link carries a further mass.

        Args:
            link: The link's name.
            mass: The payload's mass, in kg.
            center: Its centre of mass, in m in the link's frame.
            inertia: Its 3x3 inertia about ``center``, in kg m^2 in the link's axes. By default it
                is a point mass.

        Returns:
            The loaded body. This one is unchanged.

        Raises:
            InputError: If there is no such link, or no rigid body has this mass and inertia.
            ModelError: If no moving link has a mass, or one has an impossible inertia.
        """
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
        """Compute the torques that a motion needs, by the recursive Newton-Euler algorithm.

        With v the velocity and a the acceleration::

            torques = M(q) a + C(q, v) v + g(q) + friction

        Like the other methods of dynamics, it takes one state, or n states with a row for each. The
        result for n states has a first axis of length n.

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.
            velocity: Of shape (nv,) or (n, nv), in rad/s and m/s.
            acceleration: Of the same shape, in rad/s^2 and m/s^2.
            gravity: (x, y, z) in m/s^2 in the root's axes. By default it is the body's ``gravity``.
            friction: Whether to add b v + c sign(v), for a joint's damping b and dry friction c.

        Returns:
            The torques, shaped like ``velocity``, in N m; a sliding joint has a force, in N.

        Raises:
            InputError: If an argument has the wrong shape or is not finite, ``q`` holds a
                quaternion of zeros, or the torques overflow.
            ModelError: If no moving link has a mass, or an inertia or a friction is impossible.

        Example:
            >>> body = scarakit.Body.load("urdf/scara.urdf.xacro")
            >>> loaded = body.with_payload("tool0", 1.0)
            >>> state = body.neutral, [0, 0, 0], [0, 0, 0]
            >>> extra = loaded.inverse_dynamics(*state) - body.inverse_dynamics(*state)
            >>> abs(extra).round(2).tolist()  # the slide alone bears the kilogram
            [0.0, 0.0, 9.81]
        """
        shape, (q, v, a) = self._rows(q, velocity=velocity, acceleration=acceleration)
        torques = self._newton_euler(q, v, a, self._gravity(gravity))
        if friction and self._losses:
            torques += self._friction(v)
        return torques.reshape(*shape, self.nv)

    def prepare_dynamics(
        self, *, gravity: Vector | None = None, friction: bool = True
    ) -> PreparedDynamics:
        """Make a solver that does ``inverse_dynamics`` for single states in a tenth of the time.

        Args:
            gravity: As for ``inverse_dynamics``, in m/s^2.
            friction: As for ``inverse_dynamics``.

        Returns:
            The solver.

        Raises:
            InputError: If ``gravity`` is not three finite numbers.
            ModelError: As for ``inverse_dynamics``.
        """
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
        """Compute the acceleration that torques give.

        It solves the equation of motion for a. A joint at rest has no dry friction::

            M(q) a = torques - C(q, v) v - g(q) - friction

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.
            velocity: Of shape (nv,) or (n, nv), in rad/s and m/s.
            torques: Of the same shape, in N m and N.
            gravity: As for ``inverse_dynamics``, in m/s^2.
            friction: As for ``inverse_dynamics``.

        Returns:
            The acceleration, shaped like ``velocity``, in rad/s^2 and m/s^2.

        Raises:
            InputError: As for ``inverse_dynamics``.
            ModelError: As for ``inverse_dynamics``, or if a joint can move without moving any mass.

        Example:
            >>> body = scarakit.Body.load("urdf/scara.urdf.xacro")
            >>> falling = body.forward_dynamics(body.neutral, [0, 0, 0], [0, 0, 0])
            >>> abs(falling).round(2).tolist()  # without a force, the slide falls freely
            [0.0, 0.0, 9.81]
        """
        shape, (q, v, given) = self._rows(q, velocity=velocity, torques=torques)
        bias = self.inverse_dynamics(q, v, np.zeros_like(v), gravity=gravity, friction=friction)
        net = given - bias
        step = max(1, _ENTRIES_AT_ONCE // self.nv**2)
        for first in range(0, len(q), step):
            rows = slice(first, first + step)
            net[rows] = self._divide_by_mass(q[rows], net[rows])
        return net.reshape(*shape, self.nv)

    def mass_matrix(self, q: States) -> Array:
        """Compute the mass matrix M(q), by the composite rigid body algorithm.

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.

        Returns:
            A symmetric matrix of shape (nv, nv), or (n, nv, nv). An entry is in kg m^2 between
            turning joints, in kg between sliding ones, and in kg m between one of each.

        Raises:
            InputError: If ``q`` is malformed.
            ModelError: If no moving link has a mass, or one has an impossible inertia.
        """
        shape, (q,) = self._rows(q)
        return self._mass_matrices(q).reshape(*shape, self.nv, self.nv)

    def coriolis_matrix(self, q: States, velocity: States) -> Array:
        """Compute C(q, v), whose product with v is the Coriolis and centrifugal torques.

        Many matrices have that product. This is the one of Christoffel's symbols, for which
        dM/dt - 2 C is skew-symmetric. For joints of one axis, it is::

            C_ij = sum_k (dM_ij/dq_k + dM_ik/dq_j - dM_jk/dq_i) v_k / 2

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.
            velocity: Of shape (nv,) or (n, nv), in rad/s and m/s.

        Returns:
            A matrix of shape (nv, nv), or (n, nv, nv), in the units of M per second.

        Raises:
            InputError: As for ``inverse_dynamics``.
            ModelError: As for ``mass_matrix``.
        """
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
        """Compute g(q), the torques that hold the body still against gravity.

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.
            gravity: As for ``inverse_dynamics``, in m/s^2.
            method: "euler-lagrange" evaluates the equation of motion at rest. "analytic-potential"
                finds the same from the moments of the links' weights about each joint.

        Returns:
            The torques, of shape (nv,) or (n, nv), in N m and N.

        Raises:
            InputError: If ``q`` or ``gravity`` is malformed, or the method is unknown.
            ModelError: As for ``mass_matrix``.
        """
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
        """Compute the kinetic energy, v^T M(q) v / 2.

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.
            velocity: Of shape (nv,) or (n, nv), in rad/s and m/s.

        Returns:
            The energy in J: one number, or an array of shape (n,).

        Raises:
            InputError: As for ``inverse_dynamics``.
            ModelError: As for ``mass_matrix``.
        """
        shape, (q, v) = self._rows(q, velocity=velocity)
        momentum = self._newton_euler(q, np.zeros_like(v), v, _WEIGHTLESS)
        energy: Array = np.einsum("ni,ni->n", v, momentum).reshape(shape) / 2
        return energy

    def potential_energy(self, q: States, *, gravity: Vector | None = None) -> Array:
        """Compute the potential energy of the links that move, from zero at the root's origin.

        It is -sum(m_i gravity . c_i), for links with the masses m_i and the centres of mass c_i.

        Args:
            q: The joint values, of shape (nq,) or (n, nq), in rad and m.
            gravity: As for ``inverse_dynamics``, in m/s^2.

        Returns:
            The energy in J: one number, or an array of shape (n,).

        Raises:
            InputError: If ``q`` or ``gravity`` is malformed.
            ModelError: As for ``mass_matrix``.
        """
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
        """Solve M(q) a = torques for each row, or name a joint that makes M singular."""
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
        """Return the matrices, (n, nv, nv), of the Lie bracket w -> [v, w].

        They are zero but for ball and floating joints, whose rates are no derivatives of q.
        """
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
        """The rates that are resisted, with the damping and the dry friction on them.

        A mimic with the multiplier k loads the joint it follows with k^2 times its damping and |k|
        times its friction.
        """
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
        """Return b v + c v / |v| for each joint with the damping b and the dry friction c."""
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
        """Return the batch's shape, which is () for one state, and the arguments as rows."""
        _ = self._tree
        shape = (q := as_array(q, "q")).shape[:-1][:1]
        tables = [_checked(q, "q", (*shape, self.nq))]
        tables += [_checked(values, what, (*shape, self.nv)) for what, values in rates.items()]
        if (
            self.nq > self.nv
            and not (norms(tables[0][:, self._quaternion_entries]) > _LEAST_NORM).all()
        ):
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
