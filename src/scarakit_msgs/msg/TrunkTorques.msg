# For each actuator from the base outward, in N m about the x, y and z axes of its own tube.
std_msgs/Header header
float64 time                        # s since the start of the motion
geometry_msgs/Vector3[] potential   # holds the weight
geometry_msgs/Vector3[] kinetic     # makes the motion, and overcomes friction
geometry_msgs/Vector3[] total
