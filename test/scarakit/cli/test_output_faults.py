"""Outputs that cannot be written, or are not what their name says."""

import os
import signal
import subprocess
import sys
import time

import pytest

from support import ROOT, command

SCARAKIT = [sys.executable, "-m", "scarakit"]
DRAWING = ROOT / "config/programs/drawing.svg"


@pytest.mark.parametrize("name", ["x.gcode", "x.NC", "x.yaml", "x.png"])
def test_a_table_is_not_written_under_another_formats_name(capsys, tmp_path, name):
    status, _, err = command(capsys, "simulate", DRAWING, "--out", tmp_path / name)
    assert status == 2 and "CSV" in err and not list(tmp_path.iterdir())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
@pytest.mark.parametrize("words", [["info"], ["fk", "0", "1", "0", "--json"]])
def test_a_full_disk_is_an_error_without_a_traceback(words):
    with open("/dev/full", "w") as full:
        run = subprocess.run([*SCARAKIT, *words], stdout=full, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 2
    assert run.stderr.splitlines() == ["error: cannot use the output: No space left on device"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_while_writing_leaves_the_old_file_and_no_draft(tmp_path, number):
    (out := tmp_path / "out.csv").write_text("old")
    words = [*SCARAKIT, "plan", DRAWING, "--rate", "1000000", "--out", out]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        deadline = time.monotonic() + 120
        while len(list(tmp_path.iterdir())) < 2:
            assert time.monotonic() < deadline and process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert "Traceback" not in process.communicate(timeout=120)[1]
    assert process.returncode == 128 + number
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "old"
