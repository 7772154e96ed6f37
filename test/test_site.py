"""The site that `make docs` builds."""

import re
import subprocess
import sys

import pytest

from support import ROOT

pytest.importorskip("sphinx")


def test_the_site_builds_without_a_warning_and_loads_nothing_from_elsewhere(tmp_path):
    command = [sys.executable, "-m", "sphinx", "-qW", "--keep-going", ROOT / "docs", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    loads = r"""(?:\bsrc=|<link[^>]*href=|url\(|@import\s*)["']?(?:https?:)?//\S+"""
    for path in [*tmp_path.rglob("*.html"), *tmp_path.rglob("*.css")]:
        assert re.findall(loads, path.read_text()) == [], path
    assert "<mfrac>" in (tmp_path / "mathematics.html").read_text()
    assert "scarakit.Scara.inverse" in (tmp_path / "api/arms.html").read_text()
    assert "singularity_distance" in (tmp_path / "searchindex.js").read_text()
