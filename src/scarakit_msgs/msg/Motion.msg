# One move, as in a program file. SI units, in the base frame.
uint8 LINE=0
uint8 GO=1
uint8 JOINTS=2
uint8 ARC=3
uint8 CIRCLE=4
uint8 SPLINE=5
uint8 JUMP=6
uint8 TOOL=7
uint8 WAIT=8
uint8 USE_TOOL=9
uint8 PAYLOAD=10
uint8 CARRY=11
uint8 kind

float64[] to          # [x, y, z], then a yaw or roll, pitch, yaw; joint values for JOINTS
float64[] via         # ARC: [x, y, z]. SPLINE: x, y, z of each point before `to`
float64[] center      # CIRCLE: [x, y] or [x, y, z]
float64 turns 1.0     # CIRCLE
bool clockwise        # CIRCLE
float64 rise          # CIRCLE: makes it a helix
float64 height        # JUMP: above the higher end
float64 clear -1.0    # JUMP: negative means `height`
string elbow          # GO, JUMP: "right", "left", or empty to keep the side
string yaw            # "hold", "interpolate", "tangent", or empty for the default
float64 speed         # a ceiling; 0 takes the task's, infinity the joints' limits
float64 blend         # rounds the corner at the end of this move within this distance
bool on               # TOOL
float64 seconds       # WAIT
float64 yaw_speed     # rad/s, a ceiling on the tool's turning; 0 lets it follow from the speed
float64 joint_blend -1.0  # GO, JOINTS: their `blend`; negative stops before and after them
string tool           # USE_TOOL: a tool of the cell; empty for none
float64 mass          # PAYLOAD: kg
bool avoid            # GO, JOINTS, JUMP: find a way round the obstacles
string part           # CARRY: a part of the cell; empty for none
