# The shipped arm: a composite of two Epson models' figures (T3 geometry, GX4 speeds), and a model
# of neither. Metres, kilograms and seconds; ranges of turning joints are in degrees.
a1: 0.225
a2: 0.175
z0: 0.20   # the tool's height above base_link at d3 = 0

theta1: {range: 132, speed: 7.854, effort: 60.0, start: 0.0}
theta2: {range: 141, speed: 12.566, effort: 30.0, start: 1.2}
d3: {stroke: 0.15, speed: 1.152, effort: 150.0, start: 0.02}
theta4: {range: 360, speed: 55.12, effort: 3.0, start: 0.0}

# Masses and efforts are our own plausible choices.
mass: {base: 7.0, upper_arm: 2.5, forearm: 3.0, quill: 0.4, flange: 0.1}
