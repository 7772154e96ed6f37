"""The repository as a wheel, and as packages in someone's colcon workspace."""

import ast
import os
import re
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest

from support import ROOT, command

# Where each package's Python code is.
CODE = {
    "scarakit": "src/scarakit",
    "scarakit_nodes": "src/scarakit_nodes",
    "scarakit_bringup": "launch",
}
ROSDEP_KEYS = {
    "matplotlib": "python3-matplotlib",
    "mpl_toolkits": "python3-matplotlib",
    "numpy": "python3-numpy",
    "tf2_ros": "tf2_ros_py",
    "tqdm": "python3-tqdm",
    "yaml": "python3-yaml",
}
FROM_PIP = {"collada", "numba", "svgelements", "trimesh", "viser", "PIL"}
FOR_TYPE_CHECKERS = {"typing_extensions"}


def python(*words, **more):
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, **more)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A folder into which the wheel is installed."""
    pytest.importorskip("hatchling")
    target = tmp_path_factory.mktemp("installed")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    python("-m", "pip", "install", *options, ROOT)
    return target


@pytest.fixture
def run(installed, tmp_path):
    """Runs Python in an empty folder, where the wheel's scarakit hides the clone's."""
    path = os.pathsep.join(filter(None, [str(installed), os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": path, "SCARAKIT_NO_NUMBA": "1"}
    return lambda *words: python(*words, cwd=tmp_path, env=env)


def test_the_wheel_uses_its_own_robots_and_examples(installed, run):
    found = run("-c", "from scarakit._files.shipped import shipped; print(shipped('urdf'))")
    assert found.strip() == str(installed / "scarakit/_data/urdf")
    assert (installed / "scarakit/py.typed").exists()


def test_the_wheel_simulates_an_example_that_it_copies_out(installed, run, tmp_path):
    scarakit = installed / "bin/scarakit"
    assert "line_and_circle.yaml" in run(scarakit, "examples")
    run(scarakit, "examples", "line_and_circle")
    assert "error" in run(scarakit, "simulate", "line_and_circle.yaml").lower()


def test_the_wheel_gives_the_torques_of_the_shipped_trunk(installed, run, capsys):
    assert (
        run(installed / "bin/scarakit", "torques", "published")
        == command(capsys, "torques", "published")[1]
    )


def imports(folder):
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module


def declared(package):
    manifest = ET.parse(ROOT / "src" / package / "package.xml").getroot()
    return {item.text for item in manifest if item.tag in ("depend", "exec_depend")}


@pytest.mark.parametrize("package", CODE)
def test_a_package_declares_all_that_it_imports(package):
    modules = {name.partition(".")[0] for name in imports(ROOT / CODE[package])}
    modules -= {package, *sys.stdlib_module_names, *FROM_PIP, *FOR_TYPE_CHECKERS}
    assert modules
    assert {ROSDEP_KEYS.get(name, name) for name in modules} - declared(package) == set()


def test_the_interfaces_declare_the_packages_of_their_fields():
    text = "\n".join(path.read_text() for path in ROOT.glob("src/scarakit_msgs/*/*.*"))
    used = set(re.findall(r"^(\w+)/\w", text, re.MULTILINE)) - {"scarakit_msgs"}
    assert used
    assert used - declared("scarakit_msgs") == set()


@pytest.mark.parametrize("name", ["package.xml", "setup.py", "CMakeLists.txt"])
def test_nothing_at_the_root_hides_the_packages_from_colcon(name):
    assert not (ROOT / name).exists()


def test_the_launch_folder_does_not_hide_the_launch_package():
    assert not (ROOT / "launch/__init__.py").exists()


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is not a git clone")
def test_the_repository_has_no_symbolic_link():
    listing = subprocess.check_output(["git", "ls-files", "--stage"], cwd=ROOT, text=True)
    assert [line for line in listing.splitlines() if line.startswith("120000")] == []
