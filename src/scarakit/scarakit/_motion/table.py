"""Writes a trajectory as a CSV file, with one row for each time."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from scarakit._arm.arm import Arm
from scarakit._files.text import PathLike, spreadsheet_text, whole_file
from scarakit._geometry import Array, Mask


def write_table(
    path: PathLike,
    arm: Arm,
    poses_of: Callable[[Array, Array], Array],
    blocks: Iterable[Sequence[Array | Mask]],
    extra: Sequence[str] = (),
) -> None:
    """Write the file at `path`, a block of rows at a time.

    Each block is times, positions, velocities, the tool output, and then the `extra` columns.

    `poses_of` gives the tool's poses for times and positions.
    """
    joints = [f"{name}.{part}" for name in arm.joint_names for part in ("position", "velocity")]
    header = ["t", *map(spreadsheet_text, joints), "x", "y", "z", "yaw", "tool", *extra]
    row = ",".join(["%.13g"] * len(header)) + "\n"
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(header)
        for times, positions, velocities, *rest in blocks:
            paired = np.stack([positions, velocities], axis=2).reshape(len(times), -1)
            poses = poses_of(np.asarray(times, float), np.asarray(positions, float))
            table = np.column_stack([times, paired, poses, *rest]).astype(float) + 0.0  # no -0
            file.writelines(row % tuple(values) for values in table.tolist())
