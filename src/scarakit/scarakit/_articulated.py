"""The public body: a model with inverse kinematics and dynamics, and the ways to load one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from scarakit._body.description import read_description
from scarakit._body.dh import Table, model_from_dh
from scarakit._body.limits import check_limits, read_limits, with_limits
from scarakit._body.mimics import bounded_by_mimics
from scarakit._body.model import Model
from scarakit._body.parts import Joint, Link
from scarakit._body.urdf import parse_urdf
from scarakit._dynamics.body import DynamicBody
from scarakit._files.text import PathLike
from scarakit._ik.body import KinematicBody


class Body(KinematicBody, DynamicBody):
    """Any tree of links and joints."""

    def __init__(self, joints: Iterable[Joint], links: Iterable[Link] = (), name: str = "body"):
        stated = Model(joints, links, name)
        bounded, narrowed = bounded_by_mimics(stated.joints.values())
        super().__init__(bounded, stated.links.values(), name)
        self.assumptions = tuple(note for notes in narrowed.values() for note in notes)
        for joint in self.joint_names:
            check_limits(self.joints[joint])

    @classmethod
    def load(
        cls,
        urdf: PathLike,
        *,
        floating: bool = False,
        limits: PathLike | None = None,
        xacro_args: Mapping[str, object] | None = None,
    ) -> Body:
        """Read a URDF or xacro file. With `floating`, the root moves freely in a link `world`."""
        model = parse_urdf(read_description(urdf, xacro_args), str(urdf))
        return cls._of(model, floating, limits)

    @classmethod
    def from_urdf(
        cls, text: str, *, floating: bool = False, limits: PathLike | None = None
    ) -> Body:
        """From the text of a URDF, such as `robot_description`."""
        return cls._of(parse_urdf(text), floating, limits)

    @classmethod
    def from_dh(cls, table: Table) -> Body:
        """From a Denavit-Hartenberg table: a chain from `base_link` to `tool0`."""
        return cls._of(model_from_dh(table))

    @classmethod
    def _of(cls, model: Model, floating: bool = False, limits: PathLike | None = None) -> Body:
        if limits:
            model = with_limits(model, read_limits(limits, model))
        joints = list(model.joints.values())
        if floating:
            world = "floating_world" if "world" in model.links else "world"
            joints.insert(0, Joint("root_joint", "floating", world, model.root))
        body = cls(joints, model.links.values(), model.name)
        body.assumptions = (*model.assumptions, *body.assumptions)
        return body
