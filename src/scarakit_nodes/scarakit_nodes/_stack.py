"""Runs nodes as processes of their own where there is no `ros2 launch`: for the demo and tests."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from scarakit_nodes._distro import localhost_only

# The nodes of a stack on mock hardware.
NODES = (
    "mock_hardware",
    "forward_kinematics",
    "inverse_kinematics",
    "velocity_controller",
    "path_generator",
)
_SET_PARENT_DEATH_SIGNAL = 1  # PR_SET_PDEATHSIG, of Linux's prctl
_EXIT_SECONDS = 10  # that a node gets to end by itself, before it is killed


class Stack:
    """A group of nodes that end together. Use it in a `with` block, or `close` it.

    `shared` are parameters for every node. With `quiet`, each node's output goes to `log`.
    """

    def __init__(
        self, namespace: str = "", shared: Mapping[str, Any] | None = None, *, quiet: bool = True
    ):
        self.namespace = namespace
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._shared, self._quiet = dict(shared or {}), quiet
        self._folder = tempfile.TemporaryDirectory(prefix="scarakit-")

    def __enter__(self) -> Stack:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self, name: str, *ros_arguments: str, **parameters: Any) -> None:
        """Start a node by its module's name. Its traffic stays on this computer."""
        command = [sys.executable, "-m", f"scarakit_nodes.{name}", "--ros-args", *ros_arguments]
        if given := self._shared | parameters:
            path = Path(self._folder.name, f"{name}.yaml")
            path.write_text(yaml.safe_dump({"/**": {"ros__parameters": given}}))
            command += ["--params-file", str(path)]
        if self.namespace:
            command += ["-r", f"__ns:={self.namespace}"]
        environment = os.environ | localhost_only() | {"OPENBLAS_NUM_THREADS": "1"}
        with open(Path(self._folder.name, f"{name}.log"), "ab") as log:
            output = log if self._quiet else None
            self.processes[name] = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C reaches us alone, and `close` keeps the order
                preexec_fn=die_with_parent,
            )

    def log(self, name: str) -> str:
        """Return what a node has printed so far."""
        return Path(self._folder.name, f"{name}.log").read_text()

    def close(self) -> None:
        """End the nodes. The controller is first, so that the arm is still there to be braked."""
        first = [
            self.processes[name] for name in ("velocity_controller",) if name in self.processes
        ]
        for group in (first, list(self.processes.values())):
            for process in group:
                process.terminate()
            for process in group:
                try:
                    process.wait(_EXIT_SECONDS)
                except subprocess.TimeoutExpired:
                    process.kill()
                    process.wait()
        self._folder.cleanup()


def die_with_parent() -> None:
    """Have the calling child process get SIGTERM when its parent dies. Only Linux can do this."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGTERM)
