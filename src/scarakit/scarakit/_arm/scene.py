"""What an arm must keep clear of, as a cell states it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scarakit._body.parts import Shape

DEFAULT_CLEARANCE = 0.002  # m; well above the following error of a tuned drive
ANY_TOOL, ANY_PART = "tool", "part"  # in `may_touch`, whichever is in use


@dataclass(frozen=True, eq=False)
class Obstacle:
    """A solid that the arm must keep clear of, except with the links in `may_touch`.

    `shape` is in the base frame, and a mesh has its whole path. `keys` are the cell file's.
    """

    shape: Shape
    may_touch: tuple[str, ...]
    keys: Mapping[str, Any]
    derived: dict[Hashable, Any] = field(default_factory=dict)  # what is worked out once


@dataclass(frozen=True, eq=False)
class Scene:
    """The obstacles, and the rules for keeping clear of them.

    A scene never changes. Adding an obstacle gives a new one, so a thread may go on planning in the
    old one.
    """

    obstacles: Mapping[str, Obstacle] = field(default_factory=dict)
    clearance: float = DEFAULT_CLEARANCE  # m that the arm keeps from obstacles
    self_collision: bool | None = None  # None: where there are obstacles
    may_touch: tuple[tuple[str, str], ...] = ()  # pairs of the robot's links, tools and parts
    parts: Mapping[str, tuple[Shape, ...]] = field(default_factory=dict)  # at the tool's point
    folder: Path | None = None  # the URDF's, from which its meshes are found
    derived: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to check."""
        return not (self.obstacles or self.self_collision)

    @property
    def summary(self) -> str:
        """Equal for two scenes only if they judge alike among the same obstacles."""
        return repr((self.clearance, self.self_collision, self.may_touch, [*self.parts]))

    def cleared(self) -> Scene:
        """The same with nothing to check."""
        return replace(self.among({}), self_collision=False)

    def among(self, obstacles: Mapping[str, Obstacle]) -> Scene:
        """The same with other obstacles."""
        return replace(self, obstacles=obstacles, derived={})
