# PRIVATE, may change in any release: velocity_controller's answer to a Reference.
uint64 move
string state
uint64 next           # the number of the first point that it still lacks
float64 elapsed       # s, on the move's own time line
float64 error
float64 max_error
bool finished
uint8 code            # see Code; valid once finished
string message
Load load
