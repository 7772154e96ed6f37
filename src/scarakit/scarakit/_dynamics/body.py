"""A model with dynamics ."""

from scarakit._body.model import Model


class DynamicBody(Model):
    pass
