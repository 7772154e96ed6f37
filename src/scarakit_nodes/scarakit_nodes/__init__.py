"""scarakit's ROS 2 nodes, and a Python client for them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scarakit_nodes._client import Client, MoveResult, RequestFailed

__all__ = ["Client", "MoveResult", "RequestFailed"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'scarakit_nodes' has no attribute {name!r}")
    return getattr(importlib.import_module("scarakit_nodes._client"), name)
