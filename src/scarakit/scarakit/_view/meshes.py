"""Finds and reads the mesh files that a URDF names. Only files on this machine are read."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from scarakit._body.meshes import read_mesh
from scarakit._body.packages import Packages
from scarakit._body.parts import Shape
from scarakit._errors import ScarakitError


class Meshes:
    """Reads each mesh file once, and notes those that cannot be read.

    `folder` is the URDF's. A mesh that cannot be shown gives no parts, and a note.
    """

    def __init__(self, folder: Path | None = None):
        self._packages = Packages(folder)
        self._read: dict[str, list[trimesh.Trimesh]] = {}
        self._problems: list[str] = []

    @property
    def notes(self) -> list[str]:
        """A note for the user on the meshes that could not be shown, if there were any."""
        if not self._problems:
            return []
        more = f" (and {len(self._problems) - 1} more)" if self._problems[1:] else ""
        return [f"a skeleton stands in for meshes: {self._problems[0]}{more}"]

    def parts(self, shape: Shape) -> list[trimesh.Trimesh]:
        """Return the parts of a shape's mesh, scaled and placed in the link's frame."""
        if shape.mesh not in self._read:
            try:
                self._read[shape.mesh] = _read(self._packages.file(shape.mesh))
            except ScarakitError as error:
                self._read[shape.mesh] = []
                self._problems.append(str(error))
        matrix = shape.origin @ np.diag([*shape.size, 1.0])
        return [part.copy().apply_transform(matrix) for part in self._read[shape.mesh]]


def _read(path: Path) -> list[trimesh.Trimesh]:
    parts: list[trimesh.Trimesh] = read_mesh(path)
    for part in parts:
        _make_matt(part)
    return parts


def _make_matt(part: Any) -> None:
    """glTF's materials are metal by default, which is black where there is nothing to reflect."""
    if (material := getattr(part.visual, "material", None)) is not None:
        part.visual.material = material.to_pbr() if hasattr(material, "to_pbr") else material
        part.visual.material.metallicFactor = 0.0
