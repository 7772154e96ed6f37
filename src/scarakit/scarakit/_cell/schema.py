"""The keys of a cell file, as a JSON Schema. The reader takes its valid keys from here."""

from __future__ import annotations

from collections.abc import Set

from scarakit._arm.equipment import AXES, MOTOR_UNITS, PINS
from scarakit._body.description import LENGTHS
from scarakit._cell import options
from scarakit._files import schema as s

VERSION = 1
JOINT_LIMITS = ("lower", "upper", "max_speed", "max_acceleration", "max_jerk")


def _option(option: options.Option) -> s.Schema:
    forms = {
        options.FLAG: s.FLAG,
        options.NUMBER: s.NUMBER | dict(zip(("minimum", "maximum"), LENGTHS, strict=True)),
        options.NUMBERS: s.numbers(*option.lengths),
        options.NAMED_TEXTS: s.named({"type": ["string", "number", "boolean"]}),
        options.NAMED_NUMBERS: s.named(s.NUMBER),
    }
    return s.about(option.about, forms.get(option.kind, s.TEXT))


JOINT = s.keys(
    {**dict.fromkeys(JOINT_LIMITS[:2], s.NUMBER), **dict.fromkeys(JOINT_LIMITS[2:], s.POSITIVE)}
)
ROBOT = s.keys(
    {
        **{name: _option(option) for name, option in options.ROBOT.items()},
        "joints": s.about("limits that replace the description's", s.named(JOINT)),
        "degrees": s.about("whether the angles under joints are in degrees", s.FLAG),
    }
)
CYLINDER = s.keys({"radius": s.POSITIVE, "height": s.POSITIVE}, "radius", "height")
SPHERE = s.keys({"radius": s.POSITIVE}, "radius")
SHAPE = s.keys(
    {
        "box": s.about("its three edges", s.numbers(3)),
        "cylinder": s.about("upright", CYLINDER),
        "sphere": SPHERE,
        "at": s.about("its centre; by default halfway to the tool's point", s.numbers(3)),
    }
)
TOOL = s.keys(
    {
        "offset": s.about("its point on the tool link: x y z [roll pitch yaw]", s.numbers(3, 6)),
        "mass": s.about("kg", s.AT_LEAST_0),
        "center": s.about("of its mass, on the tool link; by default its point", s.numbers(3)),
        "shapes": s.about("what it looks like", s.listed(SHAPE)),
    }
)
FRAME = s.keys(
    {
        "origin": s.about("in the base frame", s.numbers(3)),
        "x_point": s.about("a point on its x axis", s.numbers(3)),
        "y_point": s.about("a point in its plane, on the side of +y", s.numbers(3)),
        "yaw": s.about("rad about the arm's axes, instead of the two points", s.NUMBER),
    }
)
MOTOR = s.keys(
    {
        "joints": s.about("it stands at the sum of factor x joint", s.named(s.NUMBER)),
        "unit": s.about("of its position, limits and home", {"enum": list(MOTOR_UNITS)}),
        "max_speed": s.about("units a second", s.POSITIVE),
        "max_acceleration": s.about("units a second squared", s.POSITIVE),
        "home": s.about("where its switch is", s.NUMBER),
        "steps_per_unit": s.POSITIVE,
    },
    "joints",
    "unit",
)
LOWEST_RESONANCE = 0.5  # Hz; the lower it is, the more time shaping adds to every move
MOST_DAMPING = 0.7  # a damping ratio beyond which nothing rings
_FREQUENCY = {"type": "number", "minimum": LOWEST_RESONANCE}
RESONANCE = s.keys(
    {"frequency": _FREQUENCY, "damping": s.AT_LEAST_0 | {"maximum": MOST_DAMPING}}, "frequency"
)
SIGNAL_NAME = "^[A-Za-z](_?[A-Za-z0-9])*$"  # what ROS takes for a part of a topic's name
_ANALOG = s.about("whether it is a number, and not only on or off", s.FLAG)
OUTPUT = s.keys(
    {
        "analog": _ANALOG,
        "range": s.about("an analog output's lowest and highest value", s.numbers(2)),
        "on_stop": s.about(
            "its value after a stop: off, hold, or another", s.either(s.LEVEL, {"enum": ["hold"]})
        ),
    }
)
SCRIPT = s.keys(
    {
        "value": s.about("at the start", s.LEVEL),
        "at": s.about("its value from each of these seconds on", s.named(s.LEVEL)),
        "follows": s.about("an output, whose value it takes", s.TEXT),
        "delay": s.about("seconds after which it follows", s.AT_LEAST_0),
        "fails": s.about(
            "the chance that it does not follow, or a list of those attempts",
            s.either(s.AT_LEAST_0 | {"maximum": 1}, s.listed({"type": "integer", "minimum": 1})),
        ),
        "below": s.about("it is on while the tool's z is lower than this", s.NUMBER),
    }
)
INPUT = s.keys({"analog": _ANALOG, "mock": s.about("what the mock reports for it", SCRIPT)})
_NAMES = {"propertyNames": {"pattern": SIGNAL_NAME}}
BAUDS = 1200, 4_000_000  # bits a second; the span of usual serial ports
TOLERANCES = 1e-6, 0.01  # m; a finer one is below the digits that a board reads
SEGMENT_RATES = 1, 500  # per second; a plan is sampled in each millisecond
LONGEST_SWITCH_DELAY = 60  # s; a longer one was probably meant in milliseconds


def _within(bounds: tuple[float, float]) -> s.Schema:
    return s.NUMBER | {"minimum": bounds[0], "maximum": bounds[1]}


BOARD = s.keys(
    {
        "firmware": {"enum": list(AXES)},
        "baud": s.about("of its serial port", _within(BAUDS) | {"type": "integer"}),
        "tolerance": s.about("m by which its segments may leave the path", _within(TOLERANCES)),
        "segment_rate": s.about("the most segments in a second", _within(SEGMENT_RATES)),
        "pins": s.about("the pin of each output", s.named({"enum": list(PINS)})),
        "probe": s.about("the input that is on its probe pin", s.TEXT),
        "power": s.about("the S word that switches the spindle pin on", s.POSITIVE),
        "laser_mode": s.about("its $32: the spindle pin switches without a stop", s.FLAG),
        "switch_delay": s.about(
            "seconds to stand after a switch", _within((0, LONGEST_SWITCH_DELAY))
        ),
    }
)
CALIBRATION = s.keys(
    {
        "a1": s.about("m by which the inner link is longer than described", s.NUMBER),
        "a2": s.about("m by which the outer link is longer than described", s.NUMBER),
        "zeros": s.about("where each joint really is when it reads 0", s.named(s.NUMBER)),
        "base": s.about("m by which the whole arm is shifted, in the base frame", s.numbers(3)),
        "tools": s.about("m added to each tool's offset; none is no tool", s.named(s.numbers(3))),
    }
)
LARGEST_CLEARANCE = 0.5  # m; a larger one was meant in millimetres
LARGEST_YAW = 7  # rad; a larger one was meant in degrees
_ROBOT_NAME = s.about("a link, a tool or a part; or tool or part, for whichever is in use", s.TEXT)
OBSTACLE = s.keys(
    {
        **{kind: SHAPE["properties"][kind] for kind in ("box", "cylinder", "sphere")},
        "mesh": s.about("a file; each separate piece counts as its convex hull", s.TEXT),
        "scale": s.about("of a mesh; 0.001 for millimetres", s.either(s.POSITIVE, s.numbers(3))),
        "at": s.about("its centre; a mesh's origin", s.numbers(3)),
        "yaw": s.about("rad about z", _within((-LARGEST_YAW, LARGEST_YAW))),
        "rpy": s.about("roll, pitch and yaw", s.numbers(3)),
        "frame": s.about("the frame of the cell that it is placed in", s.TEXT),
        "may_touch": s.about(
            "what need not keep clear of it", s.either(_ROBOT_NAME, s.listed(_ROBOT_NAME))
        ),
    }
)
CELL = s.keys(
    {
        "version": s.about("of this format", {"enum": [VERSION]}),
        "robot": s.about("which arm it is; by default the shipped one", ROBOT),
        "tools": s.about("by name", s.named(s.either(TOOL, s.NOTHING))),
        "tool": s.about("the one that the arm starts with", s.TEXT),
        "payload": s.about("kg at the tool; a program may change it", s.AT_LEAST_0),
        "efforts": s.about(
            "N m or N for each joint, in place of the URDF's; false for no torque limits",
            s.either(s.named(s.POSITIVE), s.FLAG),
        ),
        "resonance": s.about("Hz at which the arm rings", s.either(_FREQUENCY, RESONANCE)),
        "frames": s.about("by name", s.named(FRAME)),
        "obstacles": s.about("by name", s.named(OBSTACLE)),
        "clearance": s.about("m that the arm keeps from them", _within((0, LARGEST_CLEARANCE))),
        "self_collision": s.about("whether it keeps clear of itself; so with obstacles", s.FLAG),
        "may_touch": s.about("pairs of its own that need not", s.listed(s.listed(_ROBOT_NAME, 2))),
        "parts": s.about(
            "the shapes of what it may carry", s.named(s.either(SHAPE, s.listed(SHAPE)))
        ),
        "outputs": s.about("by name", s.named(s.either(OUTPUT, s.NOTHING)) | _NAMES),
        "inputs": s.about("by name", s.named(s.either(INPUT, s.NOTHING)) | _NAMES),
        "motors": s.about("by name, where they have limits of their own", s.named(MOTOR)),
        "board": s.about("a G-code board that drives the motors", BOARD),
        "calibration": s.about("corrections to the robot, as `calibrate` writes them", CALIBRATION),
    }
)


def is_cell(keys: Set[str]) -> bool:
    """Whether a YAML file with these top keys is a cell file."""
    return bool(keys) and keys <= CELL["properties"].keys()


def cell_schema() -> s.Schema:
    """The whole document, for an editor. An empty file is valid, and so is a key with no value."""
    emptiable = {
        name: s.either(form, s.NOTHING) | {"description": form["description"]}
        for name, form in CELL["properties"].items()
    }
    return s.document("A scarakit cell", s.keys(emptiable) | {"type": ["object", "null"]})
