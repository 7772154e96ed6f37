import ast
import importlib
import re
import subprocess
import sys

import scarakit
from scarakit import _for_nodes, geometry
from support import ROOT

PACKAGE = ROOT / "src/scarakit/scarakit"
# From the bottom up. A layer may import itself and those before it.
LAYERS = [
    *(
        "_errors",
        "_compile",
        "_geometry",
        "geometry",
        "_files",
        "_body",
        "_arm",
        "_scara",
        "_ik",
        "_dynamics",
    ),
    *("_articulated", "_trunk", "_arms", "_collision", "_limits", "_cell", "_motion"),
    *("_sources", "_control"),
    *("_execution", "_board", "_simulation", "_drawings", "_programs", "_calibration", "_robot"),
    *("_remote", "_poses", "_plots", "_view", "_cli", "_for_nodes", "__init__", "__main__"),
]


def imports_of(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_flow_downward_and_never_to_ros():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        allowed = LAYERS[: LAYERS.index(path.relative_to(PACKAGE).parts[0].removesuffix(".py")) + 1]
        for module in imports_of(path):
            top, *below = module.split(".")
            upward = top == "scarakit" and below and below[0] not in allowed
            if upward or re.fullmatch(r"rclpy|launch\w*|\w+_msgs|scarakit_nodes", top):
                wrong.append(f"{path.relative_to(PACKAGE)} imports {module}")
    assert wrong == []


def test_every_public_name_exists_and_is_in_the_stub():
    stub = ast.parse((PACKAGE / "__init__.pyi").read_text()).body
    declared = {
        a.name: node.module for node in stub if isinstance(node, ast.ImportFrom) for a in node.names
    }
    assert declared == {name: getattr(scarakit, name).__module__ for name in scarakit.__all__}


def imported_by_the_nodes():
    """Each file of the nodes and launch/, with each module and name that it takes from scarakit."""
    for path in [*(ROOT / "src/scarakit_nodes").rglob("*.py"), *(ROOT / "launch").glob("*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                found = [(node.module or "", alias.name) for alias in node.names]
            elif isinstance(node, ast.Import):  # a whole module would give access to anything in it
                found = [(alias.name, "*") for alias in node.names]
            else:
                continue
            yield from ((path.name, m, name) for m, name in found if m.split(".")[0] == "scarakit")


def test_the_nodes_import_only_public_names_and_their_one_interface():
    allowed = {
        "scarakit": scarakit.__all__,
        "scarakit.geometry": geometry.__all__,
        "scarakit._for_nodes": _for_nodes._HOMES,
    }
    wrong = [
        f"{file} imports {name} from {module}"
        for file, module, name in imported_by_the_nodes()
        if name not in allowed.get(module, ())
    ]
    assert wrong == []


def test_the_nodes_interface_is_small_and_holds_only_what_they_use():
    used = {name for _, module, name in imported_by_the_nodes() if module == "scarakit._for_nodes"}
    assert used == _for_nodes._HOMES.keys()
    assert not used & {*scarakit.__all__, *geometry.__all__}
    assert len(used) <= 50


def test_every_name_of_the_nodes_interface_exists_and_is_in_its_stub():
    stub = ast.parse((PACKAGE / "_for_nodes.pyi").read_text()).body
    declared = {alias.name: node.module for node in stub for alias in node.names}
    assert declared == {name: f"scarakit.{home}" for name, home in _for_nodes._HOMES.items()}
    for name, module in declared.items():
        assert getattr(_for_nodes, name) is getattr(importlib.import_module(module), name)


def test_the_nodes_interface_loads_nothing_until_a_name_is_used():
    code = "import sys, scarakit._for_nodes; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in loaded if "scarakit" in name} == {"scarakit", "scarakit._for_nodes"}
