# PRIVATE, may change in any release: from path_generator to velocity_controller.
# Sent at a steady rate during a move, with or without points, as a sign of life.
builtin_interfaces/Time stamp
builtin_interfaces/Time requested   # a stop since then also ends this move
uint64 move
string model          # the fingerprint of the arm that it was planned for
bool cancel
bool answered         # a controller has begun this move
float64[] start       # the joints at point 0
uint64 first          # the number of this piece's first point; points are a millisecond apart
float64[] positions   # one row of joints for each point
bool last             # the move ends with this piece
float64[] switch_times
bool[] switch_states
float64[] waits       # the start and the end of each
Load load             # what the arm carries in this piece
