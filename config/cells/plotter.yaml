# A home-built arm on a GRBL board. A belt drives its elbow from the base, and Z lifts a pen.
version: 1
robot:
  a1: 0.2
  a2: 0.2
  z0: 0.2
  stroke: 0.08
  degrees: true
  joints:
    theta1: {lower: -110, upper: 110, max_speed: 180, max_acceleration: 1500}
    theta2: {lower: -150, upper: 150, max_speed: 180, max_acceleration: 1500}
    d3: {max_speed: 0.04, max_acceleration: 0.4}
efforts: false
board: {firmware: grbl}
motors:
  X: {joints: {theta1: 1}, unit: deg, max_speed: 180, max_acceleration: 1500, steps_per_unit: 88.889, home: 90}
  Y: {joints: {theta1: 1, theta2: 1}, unit: deg, max_speed: 180, max_acceleration: 1500, steps_per_unit: 88.889, home: 180}
  Z: {joints: {d3: -1}, unit: mm, max_speed: 40, max_acceleration: 400, steps_per_unit: 400, home: 0}
