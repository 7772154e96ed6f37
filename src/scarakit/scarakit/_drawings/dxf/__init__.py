"""DXF: the entities of the model space, and of its blocks, become figures."""
