"""Declared, described and range-checked parameters, which take values as people type them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult

from scarakit import InputError
from scarakit._for_nodes import ALL_OPTIONS, finite, items, unknown_name
from scarakit_nodes._distro import watch_parameters

_Value = TypeVar("_Value")


class Parameters:
    """Declares a node's parameters. Each method returns the value, or raises InputError.

    A parameter is read-only unless it is given `on_change`, which is called with each new value.
    `about` is its description.
    """

    def __init__(self, node: Any):
        self._node = node
        self._converters: dict[str, Callable[[Any], Any]] = {}
        self._listeners: dict[str, Callable[[Any], None]] = {}
        watch_parameters(node, self._check, self._notify)

    def number(
        self,
        name: str,
        default: float,
        about: str,
        lowest: float,
        highest: float,
        on_change: Callable[[float], None] | None = None,
    ) -> float:
        """Declare a finite number from `lowest` to `highest`."""

        def convert(value: Any) -> float:
            number = finite(value)
            if not lowest <= number <= highest:
                raise InputError(f"{number:g} is not from {lowest:g} to {highest:g}")
            return number

        span = FloatingPointRange(from_value=float(lowest), to_value=float(highest))
        return self._declare(
            name, float(default), about, convert, on_change, floating_point_range=[span]
        )

    def flag(
        self, name: str, default: bool, about: str, on_change: Callable[[bool], None] | None = None
    ) -> bool:
        """Declare a bool, which may also be given as the text true or false."""

        def convert(value: Any) -> bool:
            if str(value).lower() not in ("true", "false"):
                raise InputError(f"expected true or false, got {value!r}")
            return str(value).lower() == "true"

        return self._declare(name, default, about, convert, on_change)

    def text(self, name: str, default: str, about: str) -> str:
        """Declare a text."""
        return self._declare(name, default, about, str)

    def choice(self, name: str, default: str, about: str, valid: Sequence[str]) -> str:
        """Declare a word that must be one of `valid`."""

        def convert(value: Any) -> str:
            word = "off" if value is False else str(value)  # YAML reads a bare off as false
            if word not in valid:
                raise InputError(unknown_name("value", word, valid))
            return word

        return self._declare(
            name, default, about, convert, additional_constraints=" or ".join(valid)
        )

    def names(self, name: str, about: str) -> list[str]:
        """Declare a list of names, which may also be one text with commas; empty by default."""
        return self._declare(name, "", about, lambda value: [str(v) for v in items(value, ",")])

    def numbers(self, name: str, about: str) -> list[float]:
        """Declare a list of numbers, or one text with commas or spaces; empty by default."""
        return self._declare(name, "", about, lambda value: [finite(v) for v in items(value, None)])

    def option(self, name: str) -> Any:
        """Declare `cell` or one of the robot's options. Its value is None unless it is given."""
        option = ALL_OPTIONS[name]
        return self._declare(name, "", option.sentence, option.read)

    def _declare(
        self,
        name: str,
        default: Any,
        about: str,
        convert: Callable[[Any], _Value],
        on_change: Callable[[_Value], None] | None = None,
        **constraints: Any,
    ) -> _Value:
        descriptor = ParameterDescriptor(
            description=about, read_only=on_change is None, dynamic_typing=True, **constraints
        )
        try:
            value = convert(self._node.declare_parameter(name, default, descriptor).value)
        except Exception as error:  # rclpy has a family of its own for a value out of range
            raise InputError(f"the parameter {name}: {error}") from error
        self._converters[name] = convert
        if on_change:
            self._listeners[name] = on_change
        return value

    def _check(self, parameters: Sequence[Any]) -> Any:
        for parameter in parameters:
            try:
                self._converters.get(parameter.name, str)(parameter.value)
            except InputError as error:
                return SetParametersResult(successful=False, reason=f"{parameter.name}: {error}")
        return SetParametersResult(successful=True)

    def _notify(self, parameters: Sequence[Any]) -> None:
        for parameter in parameters:
            if listener := self._listeners.get(parameter.name):
                listener(self._converters[parameter.name](parameter.value))
