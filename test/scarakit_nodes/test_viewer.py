import re
import socket

from support.browser import browser as browser  # a fixture
from support.browser import visit
from support.ros import live_arm, nodes


def address(stack, probe):
    return probe.wait(lambda: re.search(r"open (http://127\.0\.0\.1:\d+)", stack.log("viewer")))[1]


def test_the_running_arm_is_shown_and_cannot_be_moved_from_the_page(browser):
    with live_arm() as arm:
        arm.stack.start("viewer", port=0)
        with visit(browser, address(arm.stack, arm.probe)) as tab:
            tab.wait_for_text("controller holding")
            result = arm.move("moves: [tool: true, line: [0.3, 0.1, 0.15]]")
            assert result.success, result.message
            tab.wait_for_text("0.3000, 0.1000, 0.1500 m")
            assert not tab.page.locator("input:visible").count()

            arm.stack.processes["mock_hardware"].terminate()
            tab.wait_for_text("this pose is old")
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
