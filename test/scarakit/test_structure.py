import ast
import re

import scarakit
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
    *("_poses", "_plots", "_view", "_cli", "__init__", "__main__"),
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
