"""Reads a mesh file, for the view and for the collision check."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from scarakit._errors import InputError, ScarakitError, require
from scarakit._files.text import MAX_FILE_BYTES

_SUFFIXES = (".stl", ".obj", ".dae", ".ply", ".glb", ".gltf", ".off")


def read_mesh(path: Path) -> list[Any]:
    """Read each geometry in a mesh file as a trimesh.Trimesh.

    Raises InputError, naming the file.
    """
    trimesh, suffix = require("trimesh", "a mesh", "collision"), path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"{path} is none of {', '.join(_SUFFIXES)}")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if suffix == ".dae":
        try:
            require("collada", "")
        except ScarakitError as error:
            raise InputError(f"{path} needs pycollada: pip install pycollada") from error
    try:
        # In an OBJ file, each object is a geometry of its own.
        scene = trimesh.load(
            path, force="scene", **{"split_objects": True} if suffix == ".obj" else {}
        )
        parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]
        if suffix == ".dae" and scene.units:
            unit = trimesh.units.unit_conversion(scene.units, "meters")
            parts = [part.apply_transform(np.diag([unit, unit, unit, 1.0])) for part in parts]
    except Exception as error:  # each of trimesh's readers raises errors of its own
        raise InputError(f"{path} cannot be read, and may be damaged: {error}") from error
    if not (parts := [part for part in parts if len(part.faces)]):
        raise InputError(f"{path} holds no triangles")
    return parts
