builtin_interfaces/Time stamp

# waiting (for joint states), holding, jogging, moving, paused, braking or stopped (until ~/reset)
string state
# Why the arm is not doing what was last asked of it; empty if it is.
string message

float64 following_error   # m
float64 speed_scale
bool tool

# The running or latest motion
uint64 move
float64 elapsed           # s, on the motion's own time line
bool finished
uint8 code                # see Code; valid once finished
string result
