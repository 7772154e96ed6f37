"""Inverse kinematics for any articulated body.

Start with `goals.py`, which says what can be asked for, and `body.py`, which has the calls. A
`Problem` turns the goals and the model into tables of numbers, which `kernels/` solves. The
`serial_*` modules use the same kernels to make an `Arm` of any chain.
"""
