"""A model with inverse kinematics."""

from scarakit._body.model import Model


class KinematicBody(Model):
    pass
