"""The names under which other processes know a cell's outputs and inputs."""

from __future__ import annotations

from scarakit._arm.wiring import TOOL, Input, Output

Signal = Output | Input


def topic_of(name: str, kind: Signal) -> str:
    """Return the signal's topic, relative to the arm's namespace."""
    if isinstance(kind, Input):
        return f"inputs/{name}"
    return "tool_output" if name == TOOL else f"outputs/{name}"
