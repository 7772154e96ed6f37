"""Checks of the ROS graph around an arm, which the controller and the doctor share."""

from __future__ import annotations

from typing import Any, NamedTuple


class Finding(NamedTuple):
    """What is wrong and what to change. One that is not `certain` is still being looked into."""

    text: str
    certain: bool = True


def full_name(endpoint: Any) -> str:
    """Return the full name of the node that has this end of a topic."""
    return f"{endpoint.node_namespace.rstrip('/')}/{endpoint.node_name}"


def listed(names: list[str]) -> str:
    """Return the names in alphabetical order, as in "a, b and c"."""
    *others, last = sorted(names)
    return f"{', '.join(others)} and {last}" if others else last
