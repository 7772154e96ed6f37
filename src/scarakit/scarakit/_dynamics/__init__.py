"""Rigid-body dynamics on the body model.

Start with `body.py`, which has the calls. `tree.py` turns a model into tables for the compiled
algorithms in `kernels.py`. `planar.py` and `chain.py` give a SCARA's torques with numpy alone.
"""
