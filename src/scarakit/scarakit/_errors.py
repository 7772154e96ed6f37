"""The one family of exceptions, and the helpers that word them."""

from __future__ import annotations

import importlib
import shlex
from collections.abc import Iterable
from types import ModuleType

_LEAST_SIMILARITY = 0.5  # difflib's ratio, from 0 to 1; a name that is less alike is not suggested
_MOST_LISTED = 30  # valid names in a message, which keeps it readable
_LONGEST_NAME = 80  # characters of an unknown name that a message repeats, for the same reason


class ScarakitError(Exception):
    """The base of every error that scarakit raises for a user's input.

    Catch it to handle all of them at once. The message is written to be shown to a user.

    Example:
        >>> try:
        ...     scarakit.Scara.load().inverse([2.0, 0.0, 0.1])
        ... except scarakit.ScarakitError as error:
        ...     print(type(error).__name__)
        Unreachable
    """


class InputError(ScarakitError, ValueError):
    """A file, an argument or a value is malformed. This is also a ``ValueError``."""


class ModelError(InputError):
    """A robot's description is malformed, or is not of the kind that was asked for.

    For example, ``Scara.load`` raises it for an arm whose axes are not parallel.
    """


class Unreachable(ScarakitError):
    """The input is well formed, but the robot cannot do it.

    A point may be out of reach, or a path may pass a limit or meet an obstacle. The message says
    which.
    """


class MissingDependency(ScarakitError, ImportError):
    """An optional package is needed and is not installed. This is also an ``ImportError``.

    The message gives the ``pip`` command that installs it.
    """


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """Word the refusal of a name, with the nearest valid one and a list of them."""
    import difflib

    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=_LEAST_SIMILARITY)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    return f"unknown {what} {name[:_LONGEST_NAME]!r}{hint} (valid: {listed or 'none'})"


def require(module: str, purpose: str, extra: str = "", package: str = "") -> ModuleType:
    """Import an optional package, or raise MissingDependency, which says how to install it.

    `purpose` is what needs it, `extra` is scarakit's extra that has it, and `package` is its name
    for pip.
    """
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        also = f", which is in scarakit's extra {extra!r}" if extra else ""
        wanted = shlex.join(_requirements_of(extra) or [package])
        message = f"{purpose} needs {package}{also}: pip install {wanted}"
        raise MissingDependency(message) from error


def _requirements_of(extra: str) -> list[str]:
    """All that an extra brings, with versions; nothing if scarakit was not installed by pip."""
    from importlib import metadata  # it takes 20 ms to import

    # colcon installs a second record, which lists no requirements.
    records = metadata.distributions(name="scarakit")
    stated = [line.partition(";") for record in records for line in record.requires or ()]
    return [*dict.fromkeys(name.strip() for name, _, marker in stated if extra and extra in marker)]
