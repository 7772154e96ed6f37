# PRIVATE, may change in any release: from path_generator to velocity_controller.
# Sent at a steady rate during a stage of a move, with or without points, as a sign of life.
builtin_interfaces/Time stamp
builtin_interfaces/Time requested   # a stop since then also ends this move
uint64 move           # names the stage
uint64 follows        # the stage before it in the same move; 0 for none
string model          # the fingerprint of the arm that it was planned for
bool cancel
bool answered         # a controller has begun this stage
bool more             # another stage may follow
string gate           # JSON: what the stage waits for
uint32 revision       # of the stage's track
bool offered          # that revision is new, and replaces all from this piece on
float64[] start       # the joints at point 0
uint64 first          # the number of this piece's first point; points are a millisecond apart
float64[] positions   # one row of joints for each point
bool last             # the track ends with this piece
string[] switch_names
float64[] switches    # the time, the value and the speed of each
float64[] waits       # the start and the end of each
Load load             # what the arm carries in this piece
