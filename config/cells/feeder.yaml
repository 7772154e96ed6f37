# yaml-language-server: $schema=../schemas/cell.json
# The shipped arm with a vacuum cup, beside a feeder. The mock's cup misses one part in five.
version: 1
outputs:
  vacuum: {on_stop: hold}    # a stop drops no part
inputs:
  part_ready: {mock: {at: {0.3: true}}}
  has_part: {mock: {follows: vacuum, delay: 0.02, fails: 0.2}}
