# PRIVATE, may change in any release: from path_generator to velocity_controller.
# Sent at a steady rate during a move, with or without samples, as a sign of life.
builtin_interfaces/Time stamp
builtin_interfaces/Time requested   # a stop since then also ends this move
uint64 move
string model          # the fingerprint of the arm that it was planned for
bool cancel
float64[] times       # from the move's start; a piece starts on the last sample of the one before
float64[] positions   # one row of joints for each time
float64[] velocities
float64[] switch_times
bool[] switch_states
float64 duration      # of the whole move
