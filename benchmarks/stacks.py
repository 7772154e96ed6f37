"""The stack and its bare twin as processes, for the benchmarks over DDS."""

import contextlib
import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

import scarakit
from scarakit_nodes import Client
from scarakit_nodes._conversions import seconds
from scarakit_nodes._distro import prefer_udp
from scarakit_nodes._inbox import Inbox, best_effort
from scarakit_nodes._stack import NODES, Stack

ARM = scarakit.Scara.load(wrist=True)
CENTER, RADIUS, ON_CIRCLE = (0.27, 0.0), 0.06, (0.33, 0.0, 0.15)
_numbers = itertools.count()
prefer_udp()  # for this process and the bare nodes too


@contextlib.contextmanager
def running(names=NODES, *, bare=False, **parameters):
    """Yields the stack and a client. Our arm stands on the circle."""
    with Stack(
        f"/bench_{os.getpid()}_{next(_numbers)}",
        {"use_shipped_arm": True, "wrist": True} | parameters,
    ) as stack:
        for name in names:
            if bare:
                words = [
                    Path(__file__).with_name("bare_node.py"),
                    name,
                    str(parameters.get("rate", 250)),
                ]

                command = [sys.executable, *words, "--ros-args", "-r", f"__ns:={stack.namespace}"]
                stack.processes[name] = subprocess.Popen(
                    command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
                )
            else:
                stack.start(name)
        with Client(stack.namespace, timeout=120) as client:
            time.sleep(4)
            if not bare and names == NODES:
                client.go(ON_CIRCLE, elbow="right", speed=0.5)
            yield stack, client


def cpu_shares(stack, work):
    """Each node's share of a core while `work` runs."""

    def used():
        return np.array(
            [sum(psutil.Process(p.pid).cpu_times()[:2]) for p in stack.processes.values()]
        )

    before, began = used(), time.perf_counter()
    work()
    return dict(
        zip(stack.processes, (used() - before) / (time.perf_counter() - began), strict=True)
    )


def recorded(client, work, kind=JointState, topic="joint_states"):
    """The messages during `work`. They wait in DDS until it is over, so recording costs little."""
    inbox = Inbox(client._connection.node, kind, topic, best_effort(20_000))
    time.sleep(0.5)
    list(inbox.take(raw=True))
    work()
    raws = list(inbox.take(raw=True))
    client._connection.node.destroy_subscription(inbox._subscription)
    return [deserialize_message(raw, kind) for raw in raws]


def periods(messages):
    return np.diff([seconds(message.header.stamp) for message in messages])


def from_circle(points):
    x, y, z = np.transpose(points)[:3]
    return np.hypot(np.hypot(x - CENTER[0], y - CENTER[1]) - RADIUS, z - ON_CIRCLE[2])
