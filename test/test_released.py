"""Files as a release saved or read them. The figures are those that the release gave for them.

The files in test/released are never edited. A new version of a format adds a folder.
"""

import csv
import re

import pytest

from support import ROOT, command

V1 = ROOT / "test/released/v1"


@pytest.mark.parametrize(
    ("words", "figures"),
    [
        (["plan", V1 / "program.yaml"], {"length": 10.415284, "moves": 74}),
        (["plan", V1 / "planned.csv", "--units", "m"], {"length": 0.070829}),
        (["plan", V1 / "simulated.csv", "--units", "m"], {"length": 0.070829}),
        (["pose", V1 / "pose.yaml"], {"left_shoulder_roll": 0.139626, "neck_pitch": 0.346693}),
        (["torques", V1 / "trunk.yaml"], {"1 +x +N m": 0.002082, "2 +y +N m": 0.0003838}),
        (
            ["fk", "--dh", V1 / "dh.yaml", 0.3, 0.5, 0.05, "--json"],
            {'"x":': 0.378175, '"z":': 0.25},
        ),
    ],
)
def test_a_file_of_version_1_means_what_it_meant(capsys, words, figures):
    status, out, _ = command(capsys, *words)
    assert status == 0
    for label, figure in figures.items():
        assert float(re.search(rf"{label} +([-\d.e]+)", out)[1]) == pytest.approx(figure, rel=1e-4)


@pytest.mark.parametrize(("verb", "name"), [("plan", "planned.csv"), ("simulate", "simulated.csv")])
def test_a_trajectory_csv_keeps_its_columns_and_their_places(capsys, tmp_path, verb, name):
    command(capsys, verb, V1 / "program.yaml", "--rate", 50, "--out", tmp_path / name)
    released, now = (
        next(csv.reader(p.read_text().splitlines())) for p in (V1 / name, tmp_path / name)
    )
    assert now[: len(released)] == released
