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
    """Any tree of links and joints, with its kinematics, inverse kinematics and dynamics.

    Make one with ``load``, ``from_urdf`` or ``from_dh``, or from its parts. Its joint values, q,
    are in rad and m, in the order of ``joint_names``. A ball joint has a quaternion (x, y, z, w) in
    q, and a floating joint has a position and then a quaternion.

    Args:
        joints: The joints, in any order.
        links: The links. Those that only a joint names are added without mass or shapes.
        name: The robot's name.

    Attributes:
        links: Each ``Link``, by name.
        joints: Each ``Joint``, by name, with parents before their children.
        root: The name of the link that is no joint's child.
        joint_names: The independent joints, which are neither fixed nor mimics.
        nq: The length of q.
        nv: The length of a velocity: one less than ``nq`` for each ball or floating joint.
        lower: The least value of each entry of q, in rad or m; -inf where there is no limit.
        upper: The greatest value of each entry of q, in rad or m; inf where there is no limit.
        neutral: The q with each joint at zero, or as near to it as its limits allow.
        gravity: In m/s^2 in the root's axes, for calls that give none. It starts as (0, 0, -9.81).
        assumptions: What had to be assumed about the robot's description, as sentences.

    Raises:
        ModelError: If a name is repeated, the links form no single tree, a mimic joint cannot
            follow the joint that it names, or a joint's limits are impossible.

    Example:
        >>> body = scarakit.Body.from_dh([(0, 0, 0.3, 0), (0, 0, 0.2, 0)])
        >>> result = body.solve(scarakit.PositionGoal("tool0", [0.3, 0.2, 0.0]))
        >>> body.forward(result.q, "tool0")[:3, 3].round(3).tolist()
        [0.3, 0.2, 0.0]
    """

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
        """Read a body from a URDF or xacro file.

        Args:
            urdf: The file's path.
            floating: Whether the root moves freely. That adds a floating joint ``root_joint`` from
                a new link ``world``, or ``floating_world`` if that name is taken.
            limits: A YAML file with ``joint_limits``, which override those of the description.
            xacro_args: The arguments of a xacro file, by name.

        Returns:
            The body.

        Raises:
            InputError: If a file cannot be read or is malformed. For a fault in the robot itself,
                it is a ``ModelError``.

        Example:
            >>> body = scarakit.Body.load("urdf/scara.urdf.xacro", floating=True)
            >>> body.root, body.nq, body.nv
            ('world', 10, 9)
        """
        model = parse_urdf(read_description(urdf, xacro_args), str(urdf))
        return cls._of(model, floating, limits)

    @classmethod
    def from_urdf(
        cls, text: str, *, floating: bool = False, limits: PathLike | None = None
    ) -> Body:
        """Make a body from the text of a URDF, such as ``robot_description``.

        Args:
            text: The URDF's XML.
            floating: As for ``load``.
            limits: As for ``load``.

        Returns:
            The body.

        Raises:
            InputError: As for ``load``.
        """
        return cls._of(parse_urdf(text), floating, limits)

    @classmethod
    def from_dh(cls, table: Table) -> Body:
        """Make a chain from a standard Denavit-Hartenberg table.

        Args:
            table: A row for each joint: a ``DHRow``, a mapping of its fields, or a sequence
                (theta, d, a, alpha[, kind]), in rad and m.

        Returns:
            A chain from ``base_link`` to ``tool0``. Its links have no mass.

        Raises:
            InputError: If the table is empty, or a row is malformed.
        """
        return cls._of(model_from_dh(table))

    @classmethod
    def _of(cls, model: Model, floating: bool = False, limits: PathLike | None = None) -> Body:
        """Make a body of a model, with the limits of a file and a floating root if asked for."""
        if limits:
            model = with_limits(model, read_limits(limits, model))
        joints = list(model.joints.values())
        if floating:
            world = "floating_world" if "world" in model.links else "world"
            joints.insert(0, Joint("root_joint", "floating", world, model.root))
        body = cls(joints, model.links.values(), model.name)
        body.assumptions = (*model.assumptions, *body.assumptions)
        return body
