"""Joint states, matched by name and merged from any number of publishers."""

from __future__ import annotations

import math
from collections.abc import Sequence

from scarakit._control.drive import DriveState
from scarakit._errors import InputError

_REORDERED = 1.0  # s; a stamp that goes back by less is a late message, by more a new clock
_LARGEST_POSITION = 1e6  # rad or m; far beyond any joint, so that more is a broken reading


class JointStates:
    """The newest position, velocity and stamp of each joint."""

    def __init__(self, joint_names: Sequence[str]):
        self._names = tuple(joint_names)
        self._index = {name: index for index, name in enumerate(joint_names)}
        self.clear()

    def clear(self) -> None:
        """Forget every joint's state."""
        count = len(self._names)
        self.positions, self.velocities = [math.nan] * count, [math.nan] * count
        self.stamps = [-math.inf] * count

    def update(
        self,
        names: Sequence[str],
        positions: Sequence[float],
        velocities: Sequence[float],
        stamp: float,
    ) -> bool:
        """Take our joints from a message, all or none. Returns whether any was newer."""
        ours = [(self._index[name], i) for i, name in enumerate(names) if name in self._index]
        if ours and len(positions) != len(names):
            raise InputError(f"a joint state has {len(names)} names and {len(positions)} positions")
        for _, i in ours:
            if not abs(positions[i]) < _LARGEST_POSITION:
                raise InputError(f"the position of {names[i]} is {positions[i]}")
        given, taken = len(velocities) == len(names), False
        for joint, i in ours:
            if 0 < self.stamps[joint] - stamp < _REORDERED:
                continue
            velocity = velocities[i] if given else math.nan
            if not math.isfinite(velocity) and stamp > self.stamps[joint]:
                velocity = (positions[i] - self.positions[joint]) / (stamp - self.stamps[joint])
            self.velocities[joint] = velocity if math.isfinite(velocity) else 0.0
            self.positions[joint], self.stamps[joint] = positions[i], stamp
            taken = True
        return taken

    def reading(self) -> DriveState | None:
        """Return the joints' positions and stamps, or None until every joint has been seen."""
        return DriveState(self.positions, self.stamps) if min(self.stamps) > -math.inf else None
