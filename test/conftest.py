import importlib.util
import os
import signal

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("support.cell_suite")

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# Tests kill nodes, which can wedge the shared memory of any process that talks to them.
if importlib.util.find_spec("rclpy"):
    from scarakit_nodes._distro import localhost_only, prefer_udp

    os.environ.update(localhost_only())
    prefer_udp()

# Started in the background, a process ignores these, and so would those that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


# Some tests in these folders and files go by the wall clock, and could starve at a low priority.
CLOCKED = {
    "board",
    "view",
    "test_moving.py",
    "test_queue.py",
    "test_robot.py",
    "test_output_faults.py",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name == "scarakit_nodes":
            item.add_marker("nodes")
        elif CLOCKED & {item.path.parent.name, item.path.name}:
            item.add_marker("clocked")
