"""Runs xacro, with our own way of finding packages and of reading the files that it includes."""

from __future__ import annotations

import contextlib
import io
import os
import re
import threading
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from scarakit._body.packages import Packages
from scarakit._errors import ModelError, require, unknown_name
from scarakit._files.text import PathLike, read_text
from scarakit._files.xml import robot_xml

# What $(find NAME) gives for a missing package. It is an error only once a file in it is read:
# many robots name the packages of a simulator or a driver, which their links do not need.
_NOWHERE = "/missing-ros-package/"
MISSING_PACKAGE = re.compile(_NOWHERE + r"([\w.-]+)")
_UNDEFINED = re.compile(r"Undefined substitution argument:? *([^\s'\"]+)")
_ONE_AT_A_TIME = threading.Lock()  # xacro keeps its state in globals
# difflib's similarity, 0 to 1, from which a name is taken for a misspelling. A lower one catches
# more slips, but refuses more names that are no slips.
_NEAR_MISS = 0.8


def expand(path: PathLike, text: str, arguments: Mapping[str, str]) -> str:
    """The URDF that a xacro file's text stands for."""
    xacro = require("xacro", f"reading {path}")
    substitutions = require("xacro.substitution_args", f"reading {path}")
    packages, warnings = Packages(Path(path).parent), io.StringIO()
    texts, parse = [text], xacro.parse

    def find(name: str) -> str:
        """Stand in for xacro's $(find NAME)."""
        return str(packages.find(name) or _NOWHERE + name)

    def parse_included(_: None, filename: str) -> Any:
        """Stand in for xacro's parser, so that included files are checked as the main one is."""
        if not os.path.exists(filename) and not filename.startswith(_NOWHERE):
            return parse(None, filename)  # for xacro's own error, which an optional include passes
        texts.append(robot_xml(read_text(filename), filename)[0])
        return parse(texts[-1].lstrip())

    try:
        with (
            _ONE_AT_A_TIME,
            contextlib.redirect_stderr(warnings),  # xacro prints an error before it raises it
            _replaced(vars(xacro), "parse", parse_included),
            _replaced(vars(substitutions), "_eval_find", find),
            _replaced(substitutions._eval_dict, "find", find),
        ):
            xacro.init_stacks(os.path.abspath(path))
            document = parse(text.lstrip())
            xacro.process_doc(document, mappings=dict(arguments))
            expanded = str(document.toxml())
    except Exception as error:  # a xacro runs its author's expressions, which raise anything
        inside = str(xacro.filestack[-1]) if xacro.filestack[1:] else ""
        where = f"{path}, in {inside}" if inside and not inside.startswith(_NOWHERE) else path
        raise ModelError(f"xacro cannot expand {where}: {_cause(error, packages)}") from error
    if missing := MISSING_PACKAGE.search(warnings.getvalue()):  # of an include by a pattern
        raise ModelError(f"xacro cannot expand {path}: {packages.missing(missing[1])}")
    _check_arguments(path, arguments, texts)
    return expanded


def _cause(error: Exception, packages: Packages) -> str:
    """Reword an error of xacro's, with the remedy where one is known."""
    text = " ".join(str(error).split())
    if missing := MISSING_PACKAGE.search(text):
        return packages.missing(missing[1])
    if undefined := _UNDEFINED.search(text):
        name = undefined[1]
        return f"it needs the argument {name!r}; give --xacro-arg {name}=VALUE (xacro_args=)"
    return text


def _check_arguments(path: PathLike, arguments: Mapping[str, str], texts: list[str]) -> None:
    """Refuse a near miss of a declared name, which would leave that one at its default."""
    import difflib

    declared = {
        name for text in texts for name in re.findall(r"<xacro:arg\s[^>]*?name=.([\w.-]+)", text)
    }
    for name in arguments:
        mentioned = any(re.search(rf"\b{re.escape(name)}\b", text) for text in texts)
        if not mentioned and difflib.get_close_matches(
            name, declared - set(arguments), cutoff=_NEAR_MISS
        ):
            raise ModelError(f"{path}: {unknown_name('xacro argument', name, sorted(declared))}")


@contextlib.contextmanager
def _replaced(names: dict[str, Any], name: str, value: Any) -> Iterator[None]:
    """Set `names[name]` to `value` for the length of a `with` block."""
    before, names[name] = names[name], value
    try:
        yield
    finally:
        names[name] = before
