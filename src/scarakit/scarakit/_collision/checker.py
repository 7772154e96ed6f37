"""The one check of an arm against its obstacles and against itself."""

from __future__ import annotations

import itertools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._arm.scene import Obstacle
from scarakit._collision import kernels as k
from scarakit._collision.general import advance, distance_between
from scarakit._collision.robot import Piece, RobotSolids
from scarakit._collision.solids import Prism, require_coal, solids_of
from scarakit._errors import InputError
from scarakit._geometry import Array, Indices, Vector, norms, transform

_POSES = 500  # in which links must all be too near each other, to count as always touching
_PASSING = 1e-3  # m beyond the clearance, by which a pair's heights must differ to be left out
_LEVEL = 1e-6  # m that a unit of a joint may lift a shape, which then counts as staying level
_LARGEST_MESH = 30  # reaches; a larger one was saved in millimetres


class Hit(NamedTuple):
    """The first `place`, in rows, at which a way comes too near; the joints are then at `q`."""

    place: float
    q: Array
    pair: int
    link: str
    other: str  # an obstacle, or another link
    clearance: float

    def at(self, distance: float) -> str:
        """Describe the hit in words, for a pose in which the two are this far apart, in m."""
        if distance < 0:
            return f"{self.link} would be {-distance * 1e3:.3g} mm inside {self.other}"
        return f"{self.link} would be only {distance * 1e3:.3g} mm from {self.other}"

    def __str__(self) -> str:
        if not self.clearance:
            return f"{self.link} would hit {self.other}"
        return f"{self.link} would come within {self.clearance * 1e3:g} mm of {self.other}"


class Checker:
    """The collision check of one arm with one load, in one scene.

    `pieces` are the arm's, and then the obstacles'. Each row of `pairs` names two of them, in the
    columns that `kernels` defines. `rates`, (motions, 3, joints), are the most that a unit of each
    joint changes a pair's distance d, its horizontal part h and its vertical part v. Pairs that
    move alike share a *motion*. `levers` are the most that a unit of each joint changes any
    distance.
    """

    def __init__(self, arm: Arm, robot: RobotSolids):
        scene = arm._scene
        self.clearance, self.robot, self.notes = scene.clearance, robot, robot.notes
        self.pieces, self_pairs = list(robot.pieces), _self_pairs(arm, robot)
        self.robot_count = len(robot.pieces)
        moving = [index for index, piece in enumerate(robot.pieces) if piece.body]
        rates = [robot.by_joint(robot.pieces[index].rates) for index in moving]
        pairs = [(a, b, len(moving) + n) for n, (a, b, _) in enumerate(self_pairs)]
        for name, obstacle in scene.obstacles.items():
            near = [a for a in moving if set(obstacle.may_touch).isdisjoint(robot.pieces[a].names)]
            for piece in _obstacle_pieces(arm, name, obstacle):
                pairs += [(a, len(self.pieces), a) for a in near]
                self.pieces.append(piece)
        self._set_tables(
            pairs, [*rates, *(each for _, _, each in self_pairs)], len(arm.joint_names)
        )

    def _set_tables(
        self, pairs: list[tuple[int, int, int]], rates: list[Array], joints: int
    ) -> None:
        """Build the kernels' arrays, from pairs of (one piece, the other, their motion)."""
        table = np.array(pairs, np.int64).reshape(-1, 3)
        exact = np.array([piece.prism.exact for piece in self.pieces], bool)[table[:, :2]].all(
            axis=1
        )
        self.rates = np.array(rates).reshape(-1, 3, joints)
        # Those that always pass above or below each other count only for `nearest`, and come last.
        heights = np.array([_heights(piece.prism) for piece in self.pieces]).reshape(-1, 2)
        one, other = heights[table[:, 0]], heights[table[:, 1]]
        apart = (
            np.maximum(one[:, 0] - other[:, 1], other[:, 0] - one[:, 1]) > self.clearance + _PASSING
        )
        apart &= self.rates[table[:, 2], 2].max(axis=1, initial=0.0) < _LEVEL
        order = np.argsort(apart, kind="stable")
        self._all_pairs: Indices = np.column_stack([table, exact]).astype(np.int64)[order]
        self.pairs = self._all_pairs[: np.count_nonzero(~apart)]
        self.levers: Array = self.rates[:, 0].max(axis=0, initial=0.0)
        self.shapes, self.vertices = _tables(self.pieces)
        self.model = self.robot.bodies, self.shapes, self.vertices, self.pairs
        self.wanted = np.full(len(self.pairs), self.clearance)
        self.inexact = np.flatnonzero(self.pairs[:, k.EXACT] == 0)
        if len(self.inexact):
            require_coal()

    def distances(self, qs: Array, enough: float = math.inf) -> Array:
        """Return each pair's distance, (n, pairs) in m, at the joint values `qs`, (n, joints).

        It is negative where two overlap. A distance beyond `enough` may be too small.
        """
        found, _ = k.distances(*self.model, qs, enough)
        if len(self.inexact):
            for row, column in np.argwhere(found[:, self.inexact] < enough).tolist():
                pair = int(self.inexact[column])
                found[row, pair] = self._general_distance(pair, qs[row], enough)
        return found

    def approaches(self, q: Array, step: Array, enough: float) -> list[tuple[int, float, float]]:
        """Return the pairs within `enough` m that may be nearing as the joints move by `step`.

        Each comes with its distance at `q`, and that at `q + step`.
        """
        found = [
            (int(p), now, soon)
            for p, now, soon in k.approaches(*self.model, q, step, enough).tolist()
        ]
        for index, (pair, _, _) in enumerate(found if len(self.inexact) else ()):
            if not self.pairs[pair, k.EXACT]:
                now = self._general_distance(pair, q, enough)
                found[index] = (
                    pair,
                    now,
                    self._general_distance(pair, q + step, math.inf) if now < enough else now,
                )
        return found

    def nearest(self, q: Vector) -> tuple[float, Hit | None]:
        """Return the least distance at these joint values, in m, and between what.

        If there is no pair, these are infinity and None.
        """
        row = np.array([q], float)
        found = k.distances(*self.model[:3], self._all_pairs, row, math.inf)[0][0]
        inexact = np.flatnonzero(self._all_pairs[:, k.EXACT] == 0)
        for pair in inexact[np.argsort(found[inexact])].tolist():
            if found[pair] <= found.min():
                found[pair] = self._general_distance(pair, row[0], math.inf)
        if not len(found):
            return math.inf, None
        return float(found.min()), self._hit(int(found.argmin()), 0.0, row)

    def first_hit(self, rows: Array, slack: float, wanted: Array | None = None) -> Hit | None:
        """Return the first hit along the straight lines between these rows; None if all is clear.

        `rows` are joint values, (n, joints). Each pair keeps the clearance, or what is `wanted` of
        it, less `slack` at the rows, and less 0.03 mm more between them. One that is nearer at the
        first row may only draw away.
        """
        return self.first_clear(np.ascontiguousarray(rows, float)[None], slack, wanted)[1]

    def first_clear(
        self, ways: Array, slack: float, wanted: Array | None = None
    ) -> tuple[int, Hit | None]:
        """Return the number of the first clear way of these, (k, rows, joints), and None.

        If none is clear, return the last one's number, and its hit.
        """
        wanted, doubts, first = (
            self.wanted if wanted is None else wanted,
            np.empty(len(self.pairs)),
            0,
        )
        while True:
            way, pair, place = k.sweep(*self.model, self.rates, wanted, slack, ways[first:], doubts)
            way += first
            if len(self.inexact):
                pair, place = self._settle(ways[way], doubts, wanted, slack, pair, place)
            if pair < 0 or way == len(ways) - 1:
                return way, self._hit(pair, place, ways[way]) if pair >= 0 else None
            first = way + 1

    def get_ready(self, q: Array) -> None:
        """Compile the kernels and build coal's shapes now, so that the first check is quick."""
        self.first_hit(np.array([q, q]), 0.0)
        self.approaches(q, q, 0.0)
        self.frames(q)
        for index in np.unique(self.pairs[self.inexact, :2]).tolist():
            solid = self.pieces[index].solid
            _ = solid.geometry, solid.triangles is None or solid.surface

    def names_of(self, pair: int) -> tuple[str, str]:
        """Return a pair's names for messages: what moves, and what it must keep clear of."""
        one, other = self._all_pairs[pair, :2]
        return self.pieces[one].names[0], self.pieces[other].names[0]

    def frames(self, q: Array) -> Array:
        """Return each body's (3, 4) displacement from where it is with all joints at 0."""
        return k.distances(*self.model[:3], self.pairs[:0], q[None], 0.0)[1]

    def _settle(
        self, rows: Array, doubts: Array, wanted: Array, slack: float, pair: int, place: float
    ) -> tuple[int, float]:
        """Let coal follow each pair whose prisms came too near. Returns the earliest hit."""
        place = place if pair >= 0 else len(rows) - 1.0
        doubted = np.flatnonzero(doubts >= 0)
        for each in doubted[np.argsort(doubts[doubted])].tolist():

            def distance(q: Array, enough: float, each: int = each) -> float:
                return self._general_distance(each, q, enough)

            levers, span = self.rates[self.pairs[each, k.MOTION], 0], (doubts[each], place)
            found = advance(distance, rows, levers, span, wanted[each], slack)
            if found is not None:
                pair, place = each, found
        return pair, place

    def _general_distance(self, pair: int, q: Array, enough: float) -> float:
        one, other = (self.pieces[index] for index in self._all_pairs[pair, :2])
        frames = self.frames(q)
        return distance_between(
            one.solid, frames[one.body], other.solid, frames[other.body], enough
        )

    def _hit(self, pair: int, place: float, rows: Array) -> Hit:
        row = min(int(place), len(rows) - 1)
        q = rows[row] + (place - row) * (rows[min(row + 1, len(rows) - 1)] - rows[row])
        return Hit(place, q, pair, *self.names_of(pair), self.clearance)


def checker_of(arm: Arm) -> Checker:
    """Return an arm's checker, which is kept while its load, ranges and scene stay the same."""
    load = arm._setup.load
    key = "solids", load.tool, load.part, arm.lower.tobytes(), arm.upper.tobytes()
    if key not in arm._scene.derived:
        if key not in arm._derived:
            arm._derived[key] = RobotSolids(arm)
        arm._scene.derived[key] = Checker(arm, arm._derived[key])
    checker: Checker = arm._scene.derived[key]
    return checker


def _heights(prism: Prism) -> tuple[float, float]:
    """Return the heights of a prism's bottom and top, in m."""
    levels, half = prism.vertices[:, 2], prism.half_height + prism.ball
    return float(levels.min() - half), float(levels.max() + half)


def _tables(pieces: list[Piece]) -> tuple[Array, Array]:
    """The kernels' shapes and vertices."""
    shapes, vertices, first = [], [np.zeros((0, 3))], 0
    for piece in pieces:
        points, radius, half_height, ball, _ = piece.prism
        center = points.mean(axis=0)
        extent = float(norms(points - center).max()) + radius
        shapes.append([piece.body, first, len(points), radius, half_height, ball, extent])
        vertices += [points, center[None]]
        first += len(points) + 1
    return np.array(shapes, float).reshape(-1, k.SHAPE_COLUMNS), np.vstack(vertices)


def _obstacle_pieces(arm: Arm, name: str, obstacle: Obstacle) -> list[Piece]:
    shape = obstacle.shape
    if "pieces" not in obstacle.derived:
        file = Path(shape.mesh) if shape.kind == "mesh" else None
        try:
            solids = solids_of(shape, transform(arm.plane.T), file, in_parts=True)
        except InputError as error:
            raise InputError(f"the obstacle {name}: {error}") from error
        size = float(np.ptp(np.vstack([solid.points for solid in solids]), axis=0).max())
        if file and size > _LARGEST_MESH * arm.reach:
            raise InputError(
                f"the obstacle {name} is {size:.3g} m across; if its file is in millimetres, give "
                "'scale: 0.001'"
            )
        names = (f"the obstacle {name}",)
        obstacle.derived["pieces"] = [Piece(names, 0, s, s.prism(), np.zeros(0)) for s in solids]
    pieces: list[Piece] = obstacle.derived["pieces"]
    return pieces


def _self_pairs(arm: Arm, robot: RobotSolids) -> list[tuple[int, int, Array]]:
    """Return the pairs within the robot, with their rates, unless adjacent or always touching.

    Only the joints between two pieces can change their distance, so only their rates count.
    """
    scene, key = arm._scene, ("self pairs", id(robot))
    if scene.self_collision is False:
        return []
    if key not in arm._derived:
        pairs, allowed = [], {*scene.may_touch, *((b, a) for a, b in scene.may_touch)}
        for (a, one), (b, other) in itertools.combinations(enumerate(robot.pieces), 2):
            between = {*robot.ancestors(one.body)} ^ {*robot.ancestors(other.body)}
            if len(between) > 1 and allowed.isdisjoint(itertools.product(one.names, other.names)):
                counts = np.isin(np.arange(len(robot.bodies)), [*between])[:, None]
                ends = (a, b) if one.body > other.body else (b, a)
                pairs.append((*ends, robot.by_joint((one.rates + other.rates) * counts)))
        arm._derived[key] = _ever_apart(arm, robot, pairs)
    found: list[tuple[int, int, Array]] = arm._derived[key]
    return found


def _ever_apart(
    arm: Arm, robot: RobotSolids, pairs: list[tuple[int, int, Array]]
) -> list[tuple[int, int, Array]]:
    """Keep the pairs whose links have the clearance in at least one of many seeded poses."""
    pieces, wanted = robot.pieces, arm._scene.clearance
    table = np.array([(a, b, 0, 0) for a, b, _ in pairs], np.int64).reshape(-1, 4)
    links = [(pieces[a].names, pieces[b].names) for a, b, _ in pairs]
    undecided, model = set(links), (robot.bodies, *_tables(pieces), table)
    ranges = np.maximum(arm.lower, arm.home - math.pi), np.minimum(arm.upper, arm.home + math.pi)
    for q in [arm.home, *np.random.default_rng(0).uniform(*ranges, (_POSES, len(arm.home)))]:
        found, frames = k.distances(*model, q[None], wanted)
        touching: set[tuple[tuple[str, ...], tuple[str, ...]]] = set()
        for index in np.flatnonzero(found[0] < wanted).tolist():
            one, other = (pieces[each] for each in table[index, :2])
            if links[index] in undecided - touching and (
                (one.prism.exact and other.prism.exact)
                or distance_between(
                    one.solid, frames[one.body], other.solid, frames[other.body], wanted
                )
                < wanted
            ):
                touching.add(links[index])
        if not (undecided := undecided & touching):
            break
    return [pair for pair, names in zip(pairs, links, strict=True) if names not in undecided]
