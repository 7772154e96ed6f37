"""Asks for the distances that a sheet still lacks, and saves each as it is typed."""

from __future__ import annotations

import csv
from collections.abc import Callable

from scarakit._arm.arm import Arm
from scarakit._calibration.measurements import DISTANCE, ENDS, find_header
from scarakit._drawings.placement import UNITS
from scarakit._drawings.table import number_in, rows_of
from scarakit._files.text import PathLike, read_text, whole_file


def fill_in(path: PathLike, arm: Arm, ask: Callable[[str], str]) -> None:
    """Ask for each distance that the file lacks, and write the answers into it.

    `ask` is a function like `input`. An empty answer skips a distance, and the end of the input
    skips the rest.
    """
    text = read_text(path)
    header = find_header(text, str(path), arm)
    if not header.columns.keys() >= {DISTANCE, *ENDS}:
        return
    column, unit = header.columns[DISTANCE]
    name = next((f" in {name}" for name, size in UNITS.items() if size == unit), "")
    rows = [
        (n, [*cells, *[""] * (len(header.cells) - len(cells))])
        for n, cells in rows_of(text, str(path), header.separator)
    ]
    data = [
        cells for line, cells in rows if line > header.last_line and not cells[0].startswith("#")
    ]
    mark = "," if any("," in cell for cells in data for cell in cells) else "."
    for cells in (cells for cells in data if not cells[column]):
        ends = " to ".join(cells[header.columns[end][0]] for end in ENDS)
        try:
            number = _distance(ask, f"{ends}{name}: ")
        except EOFError:
            return
        if number:
            cells[column] = f"{number:.6g}".replace(".", mark)
            with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
                table = csv.writer(file, delimiter=header.separator, lineterminator="\n")
                table.writerows(cells for _, cells in rows)


def _distance(ask: Callable[[str], str], question: str) -> float | None:
    answer = ask(question).strip()
    while answer and not (number_in(answer.replace(",", "."), ".") or 0) > 0:
        answer = ask(f"type a number above 0, or nothing to skip it; {question}").strip()
    return number_in(answer.replace(",", "."), ".")
