"""Finds the ROS packages that a robot's files name, whether or not ROS is installed."""

from __future__ import annotations

import os
import re
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from scarakit._errors import InputError
from scarakit._files.text import read_text

_DESCRIPTION_FOLDERS = ("urdf", "urdfs", "xacro", "robots")  # where a package keeps its robots
_REPOSITORY_MARKS = (".git", ".gitignore", "readme", "license")
_NOT_SOURCES = ("build", "install", "log", "devel", "node_modules")
_LEVELS_UP = 3  # from a package to its repository or workspace
_LEVELS_DOWN = 4  # from there to a package
_MOST_FOLDERS = 5000  # that one search looks into, in case it begins in a very large one
_NAME = re.compile(r"<name>\s*([^<\s]+)\s*</name>")
_ADDRESS = re.compile(r"(?:package|model)://([^/]+)/+(.+)")
_LEVELS_ABOVE_FILE = 3  # folders, the file's and those above it, that may be its package
_LEVELS_FOR_PATHS = 2  # folders, the file's and its parent, where a relative path may begin


class Packages:
    """The packages as seen from the folder of a robot's file.

    Its own package comes first, then the others in its repository or workspace and beside that,
    then those of AMENT_PREFIX_PATH and ROS_PACKAGE_PATH. A package goes by the name in its
    package.xml, or else by its folder's.
    """

    def __init__(self, folder: Path | None = None):
        self._given = folder is not None
        self._folder = Path(os.path.abspath(folder or "."))
        self._found: dict[str, Path | None] = {}
        self._indexes: dict[Path, dict[str, Path]] = {}

    def find(self, name: str) -> Path | None:
        """The folder of the package with this name, or None if it is not found."""
        if name not in self._found:
            self._found[name] = next(self._candidates(name), None)
        return self._found[name]

    def missing(self, name: str) -> str:
        """Say that a package is missing, and how to supply it."""
        beside = f"Clone it into {self._neighbourhoods[0]}, name" if self._given else "Name"
        return (
            f"the package {name!r} was not found. {beside} its folder in ROS_PACKAGE_PATH, or "
            "source a ROS 2 workspace that has it"
        )

    def file(self, address: str) -> Path:
        """The file that a URDF names by package://, file:// or a path; else an InputError."""
        for spelling in (address, unquote(address)):
            for path in self._files(spelling.strip().replace("\\", "/")):
                if os.path.isfile(path):
                    return path
        match = _ADDRESS.fullmatch(address.strip())
        why = f": {self.missing(match[1])}" if match and not self.find(match[1]) else ""
        raise InputError(f"{address[:200]!r} was not found{why}")

    def _files(self, address: str) -> Iterator[Path]:
        """The paths that an address may mean, the likeliest first. They need not exist."""
        near = [self._folder, *self._folder.parents]
        if match := _ADDRESS.fullmatch(address):
            package, rest = match.groups()
            yield from (folder / rest for folder in self._candidates(package))
            yield from (
                folder / package / rest for folder in near[: _LEVELS_UP + _LEVELS_ABOVE_FILE]
            )
            # A package under another name.
            yield from (folder / rest for folder in near[:_LEVELS_ABOVE_FILE])
        elif "://" not in (address := address.removeprefix("file://")):
            yield from (folder / address for folder in near[:_LEVELS_FOR_PATHS])

    def _candidates(self, name: str) -> Iterator[Path]:
        """The folders that may be this package, in the order that the class describes."""
        if self._enclosing and name in (_stated_name(self._enclosing), self._enclosing.name):
            yield self._enclosing
        for top in self._neighbourhoods:
            if name in self._index(top):
                yield self._index(top)[name]
        yield from (f for f in (self._folder, *self._folder.parents) if f.name == name)
        for prefix in _listed("AMENT_PREFIX_PATH"):
            if os.path.isdir(prefix / "share" / name):
                yield prefix / "share" / name
        for top in _listed("ROS_PACKAGE_PATH"):
            if name in self._index(top):
                yield self._index(top)[name]

    @cached_property
    def _enclosing(self) -> Path | None:
        """The folder of the package that holds the robot's file, if there is one."""
        above = (self._folder, *self._folder.parents)
        usual = (folder.parent for folder in above[:2] if folder.name in _DESCRIPTION_FOLDERS)
        return next(filter(_stated_name, above), None) or next(usual, None)

    @cached_property
    def _neighbourhoods(self) -> list[Path]:
        """The folders in which sibling packages are sought, the nearest first."""
        if not self._given:
            return [self._folder]
        tops = [self._enclosing.parent if self._enclosing else self._folder]
        for folder in [tops[0], *tops[0].parents][:_LEVELS_UP]:
            if folder.name == "src":
                tops.append(folder)
            elif any(name.lower().startswith(_REPOSITORY_MARKS) for name in _names_in(folder)):
                tops += [folder, folder.parent]
        return [top for top in dict.fromkeys(tops) if top is tops[0] or top != top.parent]

    def _index(self, top: Path) -> dict[str, Path]:
        """The packages in and below a folder. The nearest of two with one name is kept."""
        if top not in self._indexes:
            stated: dict[str, Path] = {}
            by_folder: dict[str, Path] = {}
            pending = deque([(top, 0)])
            for _ in range(_MOST_FOLDERS):
                if not pending:
                    break
                folder, depth = pending.popleft()
                name, inside = _stated_name(folder), list(_subfolders(folder))
                if name or depth <= 1 or any(f.name in _DESCRIPTION_FOLDERS for f in inside):
                    by_folder.setdefault(folder.name, folder)
                if name:
                    stated.setdefault(name, folder)
                if depth < _LEVELS_DOWN and not (name and depth):
                    pending += ((each, depth + 1) for each in inside)
            self._indexes[top] = by_folder | stated
        return self._indexes[top]


def _stated_name(folder: Path) -> str:
    """The name in the folder's package.xml; empty if it has none."""
    if not os.path.isfile(folder / "package.xml"):
        return ""
    try:
        text = re.sub(r"<!--.*?(-->|\Z)", "", read_text(folder / "package.xml"), flags=re.DOTALL)
    except InputError:
        return folder.name
    return match[1] if (match := _NAME.search(text)) else folder.name


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _subfolders(folder: Path) -> Iterator[Path]:
    for name in _names_in(folder):
        if not name.startswith(".") and name not in _NOT_SOURCES and os.path.isdir(folder / name):
            yield folder / name


def _listed(variable: str) -> list[Path]:
    """The folders in an environment variable that is written like PATH."""
    entries = os.environ.get(variable, "").split(os.pathsep)
    return [Path(os.path.abspath(entry)) for entry in entries if entry]
