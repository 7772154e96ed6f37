# PRIVATE, may change in any release: velocity_controller's answer to a Reference.
uint64 move
string state
float64 time
uint64 next           # the number of the first point that it still lacks; 0 if it has not begun
int64 earliest        # the point after which the track can be revised; negative if it cannot
uint32 revision       # the one in force
uint32 last_offer     # the last that it has taken or refused
float64 reached       # s, on the track
float64 error
float64 peak_error    # since the last report
float64[] stands      # the joints, once the stage has been passed
bool met              # its gate's condition
float64[] contact     # the joints where a probe's input changed
bool finished
uint8 code            # see Code; valid once finished
string message
Load load
