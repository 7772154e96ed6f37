"""The JSON Schemas say what the readers do."""

import copy
import functools
import json

import jsonschema
import pytest
import yaml

from scarakit import Cell, InputError, parse_program
from support import ROOT, command

CELL = """
version: 1
robot:
  wrist: true
  a1: 0.3
  box: [-1, -1, -1, 1, 1, 1]
  hold: {theta4: 0}
  degrees: false
  joints: {theta1: {lower: -1, upper: 1, max_speed: 2, max_acceleration: 9, max_jerk: 99}}
tools:
  hand:
    offset: [0, 0, 0.04]
    mass: 0.3
    center: [0, 0, 0.02]
    shapes:
      - {cylinder: {radius: 0.02, height: 0.04}, at: [0, 0, 0]}
      - {sphere: {radius: 0.01}}
      - {box: [1, 1, 1]}
payload: 2
efforts: {theta2: 12}
resonance: {frequency: 12, damping: 0.1}
frames:
  tray: {origin: [0.2, 0.1, 0.05], x_point: [0.3, 0.12, 0.05], y_point: [0.2, 0.2, 0.05]}
  desk: {origin: [0.2, 0.1, 0.05], yaw: 1}
motors:
  Y: {joints: {theta1: 1}, unit: deg, max_speed: 9, max_acceleration: 9, home: 0, steps_per_unit: 4}
outputs:
  cup: {on_stop: hold}
  flow: {analog: true, range: [0, 2], on_stop: 0.5}
inputs:
  held: {mock: {follows: cup, delay: 0.1, fails: [2]}}
  low: {mock: {below: 0.1}}
  level: {analog: true, mock: {value: 1}}
"""
PROGRAM = """
version: 1
start: [0, 1.2, 0.02]
speed: 0.2
yaw_speed: max
frame: {origin: [0, 0, 0], yaw: 0}
points: {a: [0.3, 0, 0.1]}
pallets:
  p: {corners: [a, [0.3, 0.1, 0.1], [0.2, 0, 0.1]], rows: 2, columns: 2, layers: 2,
      layer_height: 0.01, order: snake}
moves:
  - joints: {to: [0, 1, 0], blend: 0.01}
  - go: {to: a, elbow: left, speed: max}
  - jump: {to: {pallet: p, slot: 1, offset: [0, 0, 0.01]}, height: 0.02, clear: 0.01}
  - line: {by: [0.01, 0, 0], blend: 0.01, yaw: hold}
  - arc: {via: [0.3, 0.1, 0.1], to: {point: a}, tolerance: 0.001}
  - circle: {center: [0.2, 0], turns: 2, clockwise: true}
  - helix: {center: [0.2, 0], rise: 0.01}
  - spline: {through: [a, [0.2, 0.1, 0.1]]}
  - repeat: {times: 2, moves: [tool: true, wait: 0.1]}
  - use_tool: hand
  - payload: 1
  - frame: tray
  - set: {output: flow, value: 1, distance: -0.01, at_speed: 0.2}
  - wait_for: {input: level, above: 1, below: 2, timeout: 3, required: false}
  - if: {input: held, is: false, then: [call: dip], else: [wait: 1]}
  - retry: {times: 2, until: held, timeout: 1, moves: [set: {cup: true}], recover: [wait: 1]}
routines:
  dip: [line: {by: [0, 0, -0.01], until: {input: low, required: false}}]
"""
the_cell = functools.cache(lambda: Cell.from_text(CELL))
READERS = {
    "cell": Cell.from_text,
    "program": lambda text: parse_program(text, the_cell()),
}
NAMED = (
    "tools",
    "frames",
    "motors",
    "points",
    "pallets",
    "hold",
    "joints",
    "efforts",
    "outputs",
    "inputs",
    "routines",
    "set",
)


def validator(kind):
    schema = json.loads((ROOT / f"config/schemas/{kind}.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@pytest.mark.parametrize("kind", READERS)
def test_the_shipped_schema_is_what_the_command_prints(kind, capsys):
    assert json.loads(command(capsys, "schema", kind)[1]) == validator(kind).schema


@pytest.mark.parametrize("kind", READERS)
def test_every_shipped_file_is_valid(kind):
    files = [*ROOT.glob(f"config/{kind}s/*.yaml"), *ROOT.glob(f"test/released/*/{kind}.yaml")]
    assert files
    for file in files:
        validator(kind).validate(yaml.safe_load(file.read_text()))


def spoilt(document, path=()):
    """The document with one key misspelt, or one value of a wrong type, for each of them."""
    here = document
    for key in path:
        here = here[key]
    for key in list(here if isinstance(here, dict) else range(len(here))):
        for value in (KeyError, [[["x"]]], "nonsense"):
            changed = place = copy.deepcopy(document)
            for step in path:
                place = place[step]
            if value is not KeyError:
                place[key] = value
            elif isinstance(key, str) and not (path and path[-1] in NAMED):
                place[key + "x"] = place.pop(key)
            if changed != document and not (isinstance(here[key], str) and value == "nonsense"):
                yield (*path, key, value), changed
        if isinstance(here[key], dict | list):
            yield from spoilt(document, (*path, key))


@pytest.mark.parametrize(
    ("kind", "text"), [("cell", CELL), ("program", PROGRAM)], ids=list(READERS)
)
def test_the_schema_and_the_reader_refuse_the_same_faults(kind, text):
    schema, document = validator(kind), yaml.safe_load(text)
    schema.validate(document)
    READERS[kind](json.dumps(document))  # which is YAML too, and quicker to write
    for where, changed in spoilt(document):
        with pytest.raises(InputError) as refusal:
            READERS[kind](json.dumps(changed))
        # No schema knows the names that a file gives.
        if schema.is_valid(changed):
            assert "unknown" in str(refusal.value) and "unknown key" not in str(refusal.value), (
                where
            )
