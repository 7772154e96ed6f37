"""RRT-Connect (Kuffner and LaValle, 2000), for the ways that no plain detour finds.

A tree grows from each end. One reaches for a random pose, as far as it is clear, and the other then
reaches for where that one got to. The path through both trees is then cut short where it can be.
"""

from __future__ import annotations

import numpy as np

from scarakit._geometry import Array
from scarakit._motion.routes.space import Space

_SHORT_OF_IT = 0.8  # the share of the way to a hit at which a branch ends, to leave it room to grow
_LEAST_GROWTH = 2e-4  # of a typical move; a shorter branch is not kept
_NEARBY = 0.5  # the share of the poses that lie near the tree, which gets it through narrow places
_REACHES = np.log([0.005, 0.5])  # how near, in typical moves
_SHORTCUTS = 40  # tries to draw a corner in; more give a shorter way, and take longer
_FROM_SHARE, _TO_SHARE = 0.2, 0.8  # of its neighbours' line, between which a corner is aimed
_FIRST_SIZE = 256  # nodes for which a tree has room at first; it doubles when full
_LARGER_EVERY = 3  # tries, of which the larger tree gets one
_HINTED = 0.3  # the share of the poses that lie near a hint, if there are any
_NEARER_TO_HINT = 20  # times nearer than to a node, as a hint marks a narrow place
_STEPPING = 0.6  # the chance that a joint takes part in a step from a node
_LEAST_PULL = 0.3  # of the way to that line, by which a shortcut draws a corner
_PULLED = 0.5  # the chance that a joint takes part in a shortcut


class _Tree:
    """Joint values that are joined to a root by clear straight lines."""

    def __init__(self, root: Array, scale: Array):
        self._scale, self.size = scale, 1
        self.nodes, self._parents = np.empty((_FIRST_SIZE, len(root))), [0]
        self._scaled, self._squares = np.empty_like(self.nodes), np.empty(_FIRST_SIZE)
        self._store(0, root)

    def nearest(self, q: Array) -> int:
        """The index of the node nearest to `q`, in scaled joints.

        The node n with the least |n - q|^2 also has the least |n|^2 / 2 - n . q.
        """
        filled = slice(self.size)
        return int((self._squares[filled] - self._scaled[filled] @ (q / self._scale)).argmin())

    def add(self, q: Array, parent: int) -> int:
        """Add a node, and return its index."""
        if self.size == len(self.nodes):
            self.nodes, self._scaled, self._squares = (
                np.concatenate([each, each]) for each in (self.nodes, self._scaled, self._squares)
            )
        self._store(self.size, q)
        self._parents.append(parent)
        self.size += 1
        return self.size - 1

    def way_to(self, node: int) -> list[Array]:
        """The joint values from the root to this node."""
        way = [self.nodes[node]]
        while node:
            way.append(self.nodes[node := self._parents[node]])
        return way[::-1]

    def _store(self, index: int, q: Array) -> None:
        self.nodes[index], self._scaled[index] = q, q / self._scale
        self._squares[index] = self._scaled[index] @ self._scaled[index] / 2


class Trees:
    """The two trees of a search. They keep what they have grown, from one `grow` to the next."""

    def __init__(self, space: Space):
        self._space = space
        self._trees = _Tree(space.start, space.scale), _Tree(space.goal, space.scale)
        self.tries = 0

    def grow(self, tries: int, hints: Array | None = None) -> Array | None:
        """The corners of a clear way, or None. `hints` are poses that may lie on one."""
        first, second = self._trees
        for _ in range(tries):
            self.tries += 1
            # The smaller tree is the one that is hemmed in, and gets most of the turns.
            smaller = int(second.size < first.size)
            side = smaller if self.tries % _LARGER_EVERY else 1 - smaller
            tree = self._trees[side]
            node, _ = self._reach(tree, self._pose(tree, hints))
            if node is None:
                continue
            other, arrived = self._reach(self._trees[1 - side], tree.nodes[node])
            if arrived and other is not None:
                ends = (other, node) if side else (node, other)
                return _shortened(
                    self._space, [*first.way_to(ends[0]), *second.way_to(ends[1])[-2::-1]]
                )
        return None

    def _pose(self, tree: _Tree, hints: Array | None) -> Array:
        """Random joint values to reach for: anywhere, near a hint, or near the tree."""
        space, random = self._space, self._space.random
        kind = random.random()
        if kind > _NEARBY + (_HINTED if hints is not None else 0):
            anywhere: Array = space.lower + random.random(len(space.start)) * (
                space.upper - space.lower
            )
            return anywhere
        step = (
            np.exp(random.uniform(*_REACHES)) * space.scale * random.normal(size=len(space.start))
        )
        if hints is not None and kind > _NEARBY:
            near = hints[random.integers(len(hints))] + step / _NEARER_TO_HINT
        else:  # some joints only, as a way out of a slot is often along one of them
            near = tree.nodes[random.integers(tree.size)] + step * (
                random.random(len(step)) < _STEPPING
            )
        pose: Array = np.minimum(np.maximum(near, space.lower), space.upper)
        return pose

    def _reach(self, tree: _Tree, q: Array) -> tuple[int | None, bool]:
        """Grow a tree towards `q`: the new node if there is one, and whether it is at `q`."""
        space, near = self._space, tree.nearest(q)
        start = tree.nodes[near]
        if hit := space.hit_on(start, q):
            q = start + _SHORT_OF_IT * hit.place * (q - start)
            # A place between two looks of the check may lie a hair too near, so it is looked at
            # too.
            if np.abs((q - start) / space.scale).max() < _LEAST_GROWTH or space.hit_on(start, q):
                return None, False
        return (tree.add(q, near), not hit) if space.in_the_box(start, q) else (None, False)


def _shortened(space: Space, corners: list[Array]) -> Array:
    """A shorter way: corners are left out, or drawn towards their neighbours' line, if clear."""
    corners = _without_spare(space, corners)
    for _ in range(_SHORTCUTS * (len(corners) > 2)):
        index = int(space.random.integers(1, len(corners) - 1))
        before, corner, after = corners[index - 1 : index + 2]
        between = before + space.random.uniform(_FROM_SHARE, _TO_SHARE) * (after - before)
        pull = space.random.uniform(_LEAST_PULL, 1) ** space.random.integers(2) * (
            space.random.random(len(corner)) < _PULLED
        )
        moved = corner + pull * (between - corner)
        if space.is_clear(before, moved) and space.is_clear(moved, after):
            corners[index] = moved
    return np.array(_without_spare(space, corners))


def _without_spare(space: Space, corners: list[Array]) -> list[Array]:
    """The corners that remain if each is joined to the farthest that it has a clear line to."""
    kept, index = corners[:1], 0
    while index < len(corners) - 1:
        later = range(len(corners) - 1, index + 1, -1)
        index = next((n for n in later if space.is_clear(corners[index], corners[n])), index + 1)
        kept.append(corners[index])
    return kept
