"""Runs the manual's examples, page by page, in a folder that has `config` and `urdf`.

A comment `<!-- needs: WHAT -->` before a block says that it needs more: a running `stack`, a full
`ros2`, a `board` (the tests' model), the `clone` (its make targets are only looked up), or a
`workspace` or a user's `hands` (only parsed).
"""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest

from scarakit._body.description import shipped_description
from support import ROOT
from support.grbl import board

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- needs: (\w+) -->\n)?```(bash|python)\n(.*?)```", re.DOTALL)


def pages_with(*needs):
    found = {
        page: [b[1:] for b in BLOCK.findall(page.read_text()) if b[0] in needs] for page in PAGES
    }
    cases = [pytest.param(blocks, id=page.name) for page, blocks in found.items() if blocks]
    return pytest.mark.parametrize("blocks", cases)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("config", "urdf"):
        (tmp_path / name).symlink_to(ROOT / name)
    monkeypatch.chdir(tmp_path)
    # The examples use the root namespace, so they get a domain in which nobody's arm is running.
    monkeypatch.setenv("ROS_DOMAIN_ID", str(50 + os.getpid() % 50))


def run(blocks):
    """A page's Python blocks are one program."""
    python = "\n".join(code for language, code in blocks if language == "python")
    commands = [["bash", "-ec", code] for language, code in blocks if language == "bash"]
    for command in [*commands, [sys.executable, "-c", python]]:
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, command[-1] + done.stdout + done.stderr


@contextlib.contextmanager
def stack(**more):
    pytest.importorskip("rclpy")
    from scarakit_nodes._stack import NODES, Stack
    from support.ros import PATIENT

    with Stack(shared={"use_shipped_arm": True} | PATIENT) as running:
        for name in NODES:
            running.start(name)
        for name, parameters in more.items():
            running.start(name, **parameters)
        yield


@pages_with("")
def test_plain_examples_run(blocks, folder):
    run(blocks)


@pytest.mark.clocked
@pages_with("board")
def test_examples_on_a_board_run(blocks, folder, tmp_path):
    made = re.search(r"scarakit init.*?(?=```)", (ROOT / "docs/board.md").read_text(), re.DOTALL)[0]
    with board(tmp_path, pace=20) as model:
        run(
            [
                ("bash", made),
                *((kind, code.replace("/dev/ttyUSB0", model.port)) for kind, code in blocks),
            ]
        )


@pytest.mark.nodes
@pages_with("stack")
def test_examples_on_the_stack_run(blocks, folder):
    with stack():
        run(blocks)


@pytest.mark.skipif(not shutil.which("ros2"), reason="there is no ros2 command")
@pytest.mark.nodes
@pages_with("ros2")
def test_examples_for_a_full_ros_2_run(blocks, folder, tmp_path):
    launches = [code for _, code in blocks if code.startswith("ros2 launch")]
    for code in "".join(launches).splitlines():
        if "ros2_control" in code and not importlib.util.find_spec("controller_manager_msgs"):
            continue
        words = [*code.partition("#")[0].split(), "gui:=false", "use_robot_state_publisher:=false"]
        log, deadline = tmp_path / "log", time.monotonic() + 60
        with log.open("w") as file:
            environment = os.environ | {"PYTHONUNBUFFERED": "1"}
            process = subprocess.Popen(words, stdout=file, stderr=file, env=environment)
        try:
            while not re.search(r"\] \[INFO\]", log.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(60)
    if others := [block for block in blocks if block[1] not in launches]:
        services = {
            "inverse_dynamics": {"robot_description": shipped_description()},
            "body_ik": {"pose_file": "config/poses/reach.yaml"},
        }
        with stack(**{name: given for name, given in services.items() if name in str(others)}):
            discovered = "until ros2 node list | grep -q velocity_controller; do sleep 0.5; done"
            try:
                run(
                    [
                        ("bash", "python -m scarakit_nodes.jog --seconds 0.1"),
                        ("bash", discovered),
                        *others,
                    ]
                )
            finally:
                subprocess.run(["ros2", "daemon", "stop"], check=True)


@pages_with("clone")
def test_the_make_targets_exist(blocks):
    for target in re.findall(r"^make (\w+)", "".join(code for _, code in blocks), re.MULTILINE):
        assert subprocess.run(["make", "-n", target], cwd=ROOT, capture_output=True).returncode == 0


@pages_with("workspace", "hands")
def test_the_commands_that_cannot_run_here_parse(blocks):
    assert all(subprocess.run(["bash", "-nc", code]).returncode == 0 for _, code in blocks)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
