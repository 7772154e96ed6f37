"""Reads a robot's file as URDF text, and expands it first if it is a xacro."""

from __future__ import annotations

import re
from collections.abc import Mapping

from scarakit._body.expansion import expand
from scarakit._body.urdf import parse_urdf
from scarakit._errors import InputError
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike, read_text
from scarakit._files.xml import robot_xml

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_TAG = re.compile(r"<xacro:(\w+)")

LENGTHS = 0.001, 100  # m, between which the shipped arm can be resized; others are surely mistakes


def read_description(path: PathLike, arguments: Mapping[str, object] | None = None) -> str:
    """The URDF in a .urdf or xacro file; `arguments` are xacro's."""
    text = robot_xml(read_text(path), str(path))[0]
    mappings = {name: _spell(value) for name, value in (arguments or {}).items()}
    code = _COMMENT.sub("", text)
    if "<xacro:" in code:  # xacro goes by the prefix, whatever address that is bound to
        try:
            return expand(path, text, mappings)
        except InputError:
            leftover = set(_TAG.findall(code)) == {"include"} and str(path).endswith(".urdf")
            if mappings or not (leftover and _is_urdf(text)):
                raise
            return text  # as urdfdom reads it; `parse_urdf` has a note for that
    if "${" in code or "$(" in code:
        try:
            return expand(path, text, mappings)
        except InputError:
            if mappings or not _is_urdf(text):  # else the $ is only some plugin's text
                raise
    if arguments:
        raise InputError(f"{path} is no xacro, so it takes no {', '.join(arguments)}")
    return text


def _is_urdf(text: str) -> bool:
    """Whether the text loads as it stands, with no xacro expression in a joint's name."""
    try:
        return not any("$" in name for name in parse_urdf(text).joints)
    except InputError:
        return False


def shipped_description(
    *,
    wrist: bool = False,
    prefix: str = "",
    a1: float | None = None,
    a2: float | None = None,
    z0: float | None = None,
    stroke: float | None = None,
) -> str:
    """The URDF of the shipped arm, resized where a length is given."""
    arguments: dict[str, object] = {"wrist": bool(wrist), "prefix": prefix}
    least, most = LENGTHS
    for name, length in (("a1", a1), ("a2", a2), ("z0", z0), ("stroke", stroke)):
        if length is not None:
            if not (isinstance(length, int | float) and least <= length <= most):
                raise InputError(
                    f"{name} must be a length from {least} to {most} m, got {length!r}"
                )
            arguments[name] = float(length)
    return read_description(shipped("urdf/scara.urdf.xacro"), arguments)


def _spell(value: object) -> str:
    """Write an argument's value as xacro expects it, with booleans in lower case."""
    return str(value).lower() if isinstance(value, bool) else str(value)
