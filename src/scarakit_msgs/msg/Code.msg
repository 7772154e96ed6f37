# The values of `code` in every scarakit reply.
uint8 OK=0
uint8 BAD_INPUT=1         # malformed, not finite, or in an unknown frame
uint8 UNREACHABLE=2       # the arm cannot do it; the message says why and where
uint8 NOT_READY=3         # no model, no joint states, or no controller yet
uint8 BUSY=4              # another motion is running, and goes on
uint8 CANCELED=5
uint8 STOPPED=6           # by ~/stop, which holds until ~/reset, or by a node's exit
uint8 FOLLOWING_ERROR=7   # the measured arm left the reference, or never arrived
uint8 LOST=8              # joint states, the other node or the clock failed during the motion
uint8 REPLACED=9          # a newer trajectory took over
uint8 TIMEOUT=10          # an input did not come in time, or a probe or a retry ended without it
