"""Where the shipped robots and examples are."""

from pathlib import Path


def shipped(relative: str) -> Path:
    """A path under `urdf/` or `config/`: inside the package when installed, else in the clone."""
    package = Path(__file__).parents[1]
    installed = package / "_data"
    return (installed if installed.is_dir() else package.resolve().parents[2]) / relative
