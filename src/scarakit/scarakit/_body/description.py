"""A robot's file to URDF text, expanding xacro where it is one."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Mapping

from scarakit._errors import InputError, ModelError, require
from scarakit._files.shipped import shipped
from scarakit._files.text import PathLike, read_text
from scarakit._files.xml import parse_xml


def read_description(path: PathLike, arguments: Mapping[str, object] | None = None) -> str:
    """The URDF in a .urdf or xacro file; `arguments` are xacro's."""
    text = read_text(path)
    root = parse_xml(text, str(path))
    if not any("xacro}" in element.tag for element in root.iter()) and "${" not in text:
        if arguments:
            raise InputError(f"{path} is no xacro, so it takes no {', '.join(arguments)}")
        return text
    xacro = require("xacro", f"reading {path}")
    mappings = {name: _spell(value) for name, value in (arguments or {}).items()}
    try:
        # xacro prints its own account of an error before it raises it.
        with contextlib.redirect_stderr(io.StringIO()):
            xacro.init_stacks(str(path))
            document = xacro.parse(text.lstrip())
            xacro.process_doc(document, mappings=mappings)
        return str(document.toxml())
    except Exception as error:  # a xacro runs its author's expressions, which raise anything
        needs_ros = "ament_index_python" in str(error) or "AMENT_PREFIX_PATH" in str(error)
        hint = "; $(find ...) needs a sourced ROS 2 workspace" if needs_ros else ""
        raise ModelError(f"xacro cannot expand {path}: {error}{hint}") from error


def shipped_description(
    *,
    wrist: bool = False,
    prefix: str = "",
    a1: float | None = None,
    a2: float | None = None,
    z0: float | None = None,
) -> str:
    """The URDF of the shipped arm, resized where a length is given."""
    arguments: dict[str, object] = {"wrist": bool(wrist), "prefix": prefix}
    for name, length in (("a1", a1), ("a2", a2), ("z0", z0)):
        if length is not None:
            if not (isinstance(length, int | float) and 0.001 <= length <= 100):
                raise InputError(f"{name} must be a length from 0.001 to 100 m, got {length!r}")
            arguments[name] = float(length)
    return read_description(shipped("urdf/scara.urdf.xacro"), arguments)


def _spell(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
