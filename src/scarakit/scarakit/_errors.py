"""The one family of exceptions, and the helpers that word them."""

from __future__ import annotations

import importlib
import shlex
from collections.abc import Iterable
from types import ModuleType


class ScarakitError(Exception):
    """Every error that scarakit raises for a user's input derives from this."""


class InputError(ScarakitError, ValueError):
    """A file, an argument or a value is malformed."""


class ModelError(InputError):
    """A robot's description is malformed, or is not of the kind that was asked for."""


class Unreachable(ScarakitError):
    """The input is well formed, but the robot cannot do it."""


class MissingDependency(ScarakitError, ImportError):
    """An optional package is needed and is not installed."""


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    """Word the refusal of a name, with the nearest valid one and a list of them."""
    import difflib

    names = list(valid)
    nearest = difflib.get_close_matches(name.lower(), names, n=1, cutoff=0.5)
    hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"unknown {what} {name[:80]!r}{hint} (valid: {listed or 'none'})"


def require(module: str, purpose: str, extra: str = "", package: str = "") -> ModuleType:
    """Import an optional package, or say how to install it. `package` is its name for pip."""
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
