"""The body model: a tree of links and joints, from a URDF, a DH table or Python."""
