"""Boards that take G-code and make the step pulses themselves: GRBL 1.1 and its kin.

On its way to the motors, a track is cut into straight `segments`, which become `lines` of G-code. A
`stream` feeds those to the serial `wire`, and follows the board's `reports`. `controller` holds the
states and takes the requests. Positions are in the motors' units, degrees or millimetres.
"""
