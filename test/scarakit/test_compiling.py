"""Processes that start together share one compilation."""

import os
import subprocess
import sys

import pytest

pytest.importorskip("numba")
pytestmark = pytest.mark.skipif("SCARAKIT_NO_NUMBA" in os.environ, reason="nothing is compiled")

KERNEL = """
from scarakit._compile import kernel

@kernel
def double(x):
    return 2 * x
"""
USER = """
import sys
from scarakit._compile import turns
from example import double

turns._PATIENCE = 0.001
print("ready", flush=True)
sys.stdin.read()
print(double(21), len(double.stats.cache_misses))
"""


def test_of_several_processes_one_compiles_and_says_so(tmp_path):
    (tmp_path / "example.py").write_text(KERNEL)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, "-c", USER]
    processes = [subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) for _ in range(3)]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
    for process in processes:
        process.stdin.close()
    results = sorted((process.stdout.read(), process.stderr.read()) for process in processes)
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert [answer for answer, _ in results] == ["42 0\n", "42 0\n", "42 1\n"]
    assert "note: compiling" in results[-1][1]
