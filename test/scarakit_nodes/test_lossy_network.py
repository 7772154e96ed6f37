"""Packet loss and a cut link, in a network namespace, where the system allows one.

The test runs this very file inside it.
"""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT
from support.ros import live_arm

# isort: split
from scarakit_nodes import Client

FILTER = next(filter(shutil.which, ("iptables-legacy", "iptables")), "iptables")
DROP = [FILTER, "-w", "-A", "INPUT", "-p", "udp", "-j", "DROP"]
ENTER = ["unshare", "--map-root-user", "--net"]
CIRCLE = "{{speed: 0.2, moves: [circle: {{center: [0.27, 0.12], turns: {}}}]}}"


def test_moves_arrive_through_packet_loss_and_a_cut_stops_the_arm():
    allowed = (
        shutil.which("unshare")
        and subprocess.run([*ENTER, *DROP], capture_output=True).returncode == 0
    )
    if not allowed:
        pytest.skip("this system allows no network namespace with a packet filter")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT / "test"), *sys.path])}
    command = [*ENTER, sys.executable, __file__]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stdout + done.stderr


def inside():
    subprocess.run(["ip", "link", "set", "lo", "up", "mtu", "1500"], check=True)
    for interface in ("position", "trajectory"):
        with live_arm(command_interface=interface, generator_timeout=1.0, rate=250.0) as arm:
            with Client(arm.stack.namespace, timeout=60) as client:
                client.run(CIRCLE.format(0.1))
                subprocess.run(
                    [*DROP, "-m", "statistic", "--mode", "random", "--probability", "0.05"],
                    check=True,
                )
                for _ in range(2):
                    assert client.run(CIRCLE.format(2)).message == "arrived"
            subprocess.run([FILTER, "-F"], check=True)
            _, result = arm.start_and_get_going(CIRCLE.format(30), 0.01)
            subprocess.run(DROP, check=True)
            arm.probe.spin(2.5)
            subprocess.run([FILTER, "-F"], check=True)
            assert not arm.probe.result(result).success
            assert arm.stays_still()


if __name__ == "__main__":
    inside()
