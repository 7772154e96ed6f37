"""`Robot`: an arm on any drive, with calls that move it and wait."""
