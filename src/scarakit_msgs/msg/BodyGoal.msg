# One goal for any body, as in a pose file. Targets are in the root's frame.
uint8 POSITION=0
uint8 ORIENTATION=1
uint8 POSE=2
uint8 ALIGN=3
uint8 LOOK_AT=4
uint8 POLE=5
uint8 POSTURE=6
uint8 CENTER_OF_MASS=7
uint8 kind

string link                           # all but POSTURE and CENTER_OF_MASS
geometry_msgs/Point target            # POSITION, POSE, LOOK_AT, POLE, CENTER_OF_MASS
geometry_msgs/Quaternion orientation  # ORIENTATION, POSE
geometry_msgs/Vector3 direction       # ALIGN; for CENTER_OF_MASS it is up, and zero means z
geometry_msgs/Vector3 axis            # in the link's frame; zero means z for ALIGN, x for LOOK_AT
geometry_msgs/Point offset            # POSITION, LOOK_AT: a point in the link's frame
string start                          # POLE: the links at the limb's ends; empty finds them
string end
float64 weight -1.0                   # negative takes the kind's default; 0 switches the goal off
float64 orientation_weight 1.0        # POSE: multiplies `weight` for the angle
bool strict                           # all other goals yield to this one

string[] joints                       # POSTURE: these rest at `rest`, the others at neutral
float64[] rest                        # one value for each; four for a ball, seven if floating
float64[] weights                     # one for each of `joints`, or empty

string[] over                         # CENTER_OF_MASS: `target` counts from these links' middle
float64 radius                        # m by which it may lie beside that
