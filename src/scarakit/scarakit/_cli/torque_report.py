"""The tables that `scarakit torques` prints and writes."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scarakit._dynamics.duty import Axis, Demand, Duty
from scarakit._files.text import spreadsheet_text
from scarakit._geometry import Array
from scarakit._trunk.trunk import Trunk

_COLUMNS = ("t", "actuator", "axis", "potential", "kinetic", "total")


def print_spins(trunk: Trunk) -> None:
    """Print each actuator's motion, in the syntax of a trunk file."""
    for number, spins in enumerate(trunk.spins, 1):
        print(f"# actuator {number}\nmotion:{'' if spins else ' []'}")
        for spin in spins:
            print(
                f"  - {{axis: {spin.axis}, angle: {spin.angle:.7f}, "
                f"duration: {spin.duration:.4g}, profile: {spin.profile}}}"
            )
    print()


def print_duty(axes: Sequence[Axis], duty: Duty) -> None:
    """Print each axis's peak and RMS torque, and how much of its limit the peak uses."""
    table = [("actuator", "axis", "unit", "peak", "at (s)", "RMS", "limit", "used", "left out", "")]
    for axis, peak, time, rms, left_out in zip(axes, *duty, strict=True):
        limited = math.isfinite(axis.limit)
        table.append(
            (
                *(str(axis.actuator), axis.name, axis.unit),
                *(f"{peak:.4g}", f"{time:.3f}", f"{rms:.4g}"),
                f"{axis.limit:.4g}" if limited else "none",
                f"{peak / axis.limit:.1%}" if limited else "-",
                f"{left_out:.3g}",
                f"({left_out / peak:.1%})" if peak else "",
            )
        )
    _print_table(table)
    print("left out: the most that the analytic-potential method misses, and its share of the peak")


def print_rows(demand: Demand, times: Array, method: str) -> None:
    """Print the torque of each axis at these times (s): potential, kinetic and total."""
    table: list[Sequence[str]] = [_COLUMNS]
    for time, axis, torques in _rows(demand, times, method):
        table.append((f"{time:g}", str(axis.actuator), axis.name, *(f"{t:.4e}" for t in torques)))
    print()
    _print_table(table)


def write_rows(path: Path, demand: Demand, times: Array, method: str) -> None:
    """Write the table of `print_rows` as a CSV file."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(_COLUMNS)
        for time, axis, torques in _rows(demand, times, method):
            writer.writerow((time, axis.actuator, spreadsheet_text(axis.name), *torques))


def _rows(demand: Demand, times: Array, method: str) -> Iterator[tuple[float, Axis, list[float]]]:
    for rows in demand.batches(times):
        torques = np.stack(demand.torques(times[rows], method), axis=-1) + 0.0
        for time, values in zip(times[rows].tolist(), torques.tolist(), strict=True):
            for axis, parts in zip(demand.axes, values, strict=True):
                yield time, axis, parts


def _print_table(table: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(str.rjust, row, widths)).rstrip())
