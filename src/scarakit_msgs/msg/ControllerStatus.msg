builtin_interfaces/Time stamp

# waiting (for joint states), holding, jogging, moving, paused, braking, or stopped (until ~/reset);
# on a board, also unhomed or homing
string state
# Why the arm is not doing what was last asked of it; empty if it is.
string message

float64 following_error   # m, of the running motion
float64 speed_scale
bool tool
