# What the arm carries. The controller publishes it, latched, and a program may change it.
string tool       # a tool of the cell; empty for none
float64 payload   # kg at that tool
string part       # a part of the cell that it holds; empty for none
