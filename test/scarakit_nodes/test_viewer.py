import re
import socket

import pytest

import scarakit
from support import ROOT
from support.browser import browser as browser  # a fixture
from support.browser import visit
from support.ros import live_arm, nodes


def address(stack, probe):
    return probe.wait(lambda: re.search(r"open (http://127\.0\.0\.1:\d+)", stack.log("viewer")))[1]


def test_the_running_arm_is_shown_and_taught_but_cannot_be_moved_from_the_page(browser, tmp_path):
    cell = str(ROOT / "config/cells/feeder.yaml")
    with live_arm(cell=cell, use_shipped_arm=False) as arm:
        arm.stack.start("viewer", port=0, folder=str(tmp_path))
        with visit(browser, address(arm.stack, arm.probe)) as tab:
            tab.wait_for_text("controller holding")
            tab.wait_for_text("input part_ready on")
            program = "moves:\n- line: [0.3, 0.1, 0.15]\n- set: {vacuum: on}\n- wait: 600"
            handle, result = arm.start(program)
            tab.wait_for_text("line 4")
            tab.wait_for_text("output vacuum on")
            handle.cancel_goal_async()
            arm.probe.result(result)
            tab.wait_for_text("none is running")
            tab.wait_for_text("0.3000, 0.1000, 0.1500 m")

            stands = arm.position()
            tab.unfold("Teach")
            tab.press("Record point")
            tab.wait_for_text("2 go")
            tab.type("point", 0.25)
            tab.press("Save program")
            tab.wait_for_text("saved program.yaml")
            [move] = scarakit.load_program(
                tmp_path / "program.yaml", scarakit.Cell.load(cell)
            ).moves
            assert move.to == pytest.approx([0.25, 0.1, 0.15], abs=2e-5)
            assert arm.position() == pytest.approx(stands, abs=1e-4)

            arm.stack.processes["mock_hardware"].terminate()
            tab.wait_for_text("this pose is old")
            tab.press("Record point")
            tab.wait(lambda: tab.text().count("this pose is old") == 2)
            arm.stack.processes["velocity_controller"].terminate()
            tab.wait_for_text("controller silent")
        node, names = arm.probe.node, ("viewer", arm.stack.namespace)
        published = {topic for topic, _ in node.get_publisher_names_and_types_by_node(*names)}
        assert published == {"/rosout", "/parameter_events"}
        assert not node.get_client_names_and_types_by_node(*names)


def test_a_busy_port_does_not_end_the_viewer():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with nodes("viewer", use_shipped_arm=True, port=port) as (stack, probe):
            assert not address(stack, probe).endswith(f":{port}")
            probe.wait(lambda: "ready" in stack.log("viewer"))
            stack.processes["viewer"].terminate()
            assert stack.processes["viewer"].wait(60) == 0
