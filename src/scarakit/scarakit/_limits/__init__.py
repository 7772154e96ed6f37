"""What a motion must keep to: constraints on its rates, and one check of where it may be.

Planning, braking, jogging and the safety filter all take their limits from here. The numbers
themselves are the arm's attributes, and are read afresh for each plan and each motion.
"""
