# Where a drawing goes: the command line's --origin, --units, --scale and --fit.
float64[] origin      # empty, or [x, y, z]
string units          # empty if the file says
float64 scale 1.0
bool fit
float64 lift -1.0     # of the tool between strokes; negative takes the default
float64 tolerance -1.0  # by which corners may be cut; negative takes the default
