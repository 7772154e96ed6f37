# Where a drawing goes: the command line's --origin, --units, --scale and --fit.
float64[] origin      # empty, or [x, y, z]
string units          # empty if the file says
float64 scale 1.0
bool fit
float64 lift -1.0     # of the tool between strokes; negative takes the default
float64 tolerance -1.0  # by which corners may be cut; negative takes the default
string dialect        # of G-code; empty to have it detected

# For SVG, DXF and text: the command line's options of the same names.
string[] layers       # empty for all
string[] colors       # empty for all
float64 hatch         # the spacing of the lines that fill shapes; 0 for none
float64 hatch_angle 0.7853981633974483
float64 join -1.0     # the gap that is closed; negative joins nothing
bool reorder
bool text
float64 text_height   # 0 takes the default
