"""G-code: text -> blocks of words -> a dialect -> a machine that runs them -> a sketch.

A word is a letter with a number, such as X10, and a block is one line of words. A rapid (G0) only
gets somewhere; a feed (G1, G2 or G3) may cut. A dwell (G4) is a wait. A switch is a command that
turns the tool on and off, such as M3 and M5.

The file is read twice: `survey` gathers the signs from which `detection` tells the dialect and the
switch, and `machine` then runs each block.
"""
