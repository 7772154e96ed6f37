"""The library's settings as parameters, from the one place where they are declared."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import fields
from functools import partial
from typing import Any

from scarakit_nodes._parameters import Parameters


def declare_settings(
    parameters: Parameters,
    kind: type[Any],
    change: Callable[[str, Any], None],
    only: Container[str] | None = None,
) -> dict[str, Any]:
    """Declare a parameter for each field of a `Checked` dataclass, and return their values.

    `only` picks some of the fields. `change` is called with the name and the new value of one that
    may change while the node runs.
    """
    values: dict[str, Any] = {}
    for field in (each for each in fields(kind) if only is None or each.name in only):
        name, declared = field.name, field.metadata
        default: Any = field.default
        about, on_change = declared["about"], partial(change, name) if declared["live"] else None
        if "range" in declared:
            lowest, highest = declared["range"]
            values[name] = parameters.number(name, default, about, lowest, highest, on_change)
        elif isinstance(default, bool):
            values[name] = parameters.flag(name, default, about, on_change)
        elif declared["valid"]:
            values[name] = parameters.choice(name, default, about, declared["valid"])
        else:
            values[name] = parameters.text(name, default, about)
    return values
