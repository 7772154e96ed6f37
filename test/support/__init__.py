"""What several tests share."""

import csv
from pathlib import Path

import pytest

from scarakit._cli.main import main

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="there is no ../shared folder")


def shared_index(folder):
    """The rows of an INDEX.tsv in ../shared; none where that is absent."""
    index = SHARED / folder / "INDEX.tsv"
    if not index.exists():
        return []
    return list(csv.DictReader(index.read_text().splitlines(), delimiter="\t"))


def command(capsys, *words):
    """Run `scarakit` in this process: its exit status, standard output and standard error."""
    try:
        status = main([str(word) for word in words])
    except SystemExit as stop:
        status = stop.code
    return (status, *capsys.readouterr())
