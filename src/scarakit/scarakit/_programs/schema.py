"""The JSON Schema of a YAML program, made from the reader's own tables of keys."""

from __future__ import annotations

from scarakit._files import schema as s
from scarakit._motion.listing import MOST_TRIES
from scarakit._motion.moves import POSE_LENGTHS, YAW_MODES
from scarakit._programs.places import PALLET_KEYS
from scarakit._programs.script import FORMAT_VERSION, KINDS, STEPS, TOP_KEYS
from scarakit._programs.signals import CONDITION_KEYS, FOREVER, LOGIC_KEYS, SET_KEYS

_POINT: s.Schema = {"$ref": "#/definitions/point"}
_MOVES: s.Schema = {"$ref": "#/definitions/moves"}
_COUNT = {"type": "integer", "minimum": 1}
_SPEED = s.either(s.POSITIVE, {"enum": ["max"]})
_FRAME = s.about(
    "a frame of the cell by its name, or an origin and a yaw",
    s.either(s.TEXT, s.keys({"origin": s.numbers(3), "yaw": s.NUMBER})),
)
_SIGNAL = {
    "input": s.TEXT,
    "is": s.about("of a digital input; by default true", s.LEVEL),
    "above": s.about("of an analog input", s.NUMBER),
    "below": s.about("of an analog input", s.NUMBER),
    "timeout": s.about("seconds", s.either(s.AT_LEAST_0, {"enum": [FOREVER]})),
    "required": s.about("false goes on if it never comes true", s.FLAG),
    "times": s.about("how many tries at most", _COUNT | {"maximum": MOST_TRIES}),
    **dict.fromkeys(("then", "else", "moves", "recover"), _MOVES),
    "output": s.TEXT,
    "value": s.LEVEL,
    "distance": s.about("m along the path after the last move's end; negative is before", s.NUMBER),
    "time": s.about("s after the last move's end; negative is before", s.NUMBER),
    "at_speed": s.about(
        "m/s of the tool at which it has the value; it follows the speed", s.POSITIVE
    ),
}


def _condition(*more: str) -> s.Schema:
    return s.either(
        s.TEXT, s.keys({key: _SIGNAL[key] for key in (*CONDITION_KEYS, *more)}, "input")
    )


def _logic(kind: str) -> s.Schema:
    valid, required = LOGIC_KEYS[kind]
    return s.keys({key: (_SIGNAL | {"until": _condition()})[key] for key in valid}, *required)


_FIELDS = {
    "to": _POINT,
    "by": s.about("relative to where the move starts", s.numbers(*POSE_LENGTHS)),
    "via": s.either(s.numbers(3), s.TEXT, {"type": "object"}),
    "center": s.either(s.numbers(2, 3), s.TEXT, {"type": "object"}),
    "through": s.listed(_POINT),
    "speed": s.about("m/s, a ceiling", _SPEED),
    "yaw_speed": s.about("rad/s, a ceiling", _SPEED),
    "blend": s.about("m, within which the corner at its end is rounded", s.AT_LEAST_0),
    "tolerance": s.about("m by which the corner at its end may be cut", s.AT_LEAST_0),
    "height": s.about("m above the higher end", s.AT_LEAST_0),
    "clear": s.about("m above an end, from where the arm may swing", s.AT_LEAST_0),
    "elbow": {"enum": ["right", "left"]},
    "yaw": {"enum": list(YAW_MODES)},
    "turns": s.AT_LEAST_0,
    "avoid": s.about("find a way round the obstacles", s.FLAG),
    "clockwise": s.FLAG,
    "rise": s.NUMBER,
    "until": s.about("an input, at which the move brakes", _condition("required")),
}
_PALLET = {
    "corners": s.listed(_POINT, 3, 4),
    **dict.fromkeys(("rows", "columns", "layers"), _COUNT),
    "layer_height": s.NUMBER,
    "order": {"enum": ["rows", "snake"]},
}


def program_schema() -> s.Schema:
    """Return the JSON Schema of a whole program, for an editor."""
    repeat = {"times": _COUNT | {"minimum": 0}, "over": s.TEXT, "moves": _MOVES}
    steps = {
        **{kind: _move(kind) for kind in KINDS},
        "tool": s.about("switches the tool output", s.FLAG),
        "use_tool": s.about("a tool of the cell, or none", s.either(s.TEXT, s.NOTHING)),
        "payload": s.about("kg at the tool from here on", s.AT_LEAST_0),
        "carry": s.about("a part of the cell, or none", s.either(s.TEXT, s.NOTHING)),
        "wait": s.about("seconds", s.AT_LEAST_0),
        "repeat": s.keys(repeat, "moves") | _one_of("times", "over"),
        "frame": _FRAME,
        "set": s.about(
            "outputs and their values, or one output with more keys",
            s.either(
                s.keys({key: _SIGNAL[key] for key in SET_KEYS}, *SET_KEYS[:2]),
                s.named(s.LEVEL) | {"minProperties": 1},
            ),
        ),
        "wait_for": s.about("an input", s.either(s.TEXT, _logic("wait_for"))),
        "if": _logic("if"),
        "retry": _logic("retry"),
        "call": s.about("a routine, by its name", s.TEXT),
    }
    top = {
        "version": {"enum": [FORMAT_VERSION]},
        "start": s.about("joint values, for plan and simulate", s.numbers()),
        "speed": _FIELDS["speed"],
        "yaw_speed": _FIELDS["yaw_speed"],
        "frame": _FRAME,
        "points": s.named(s.numbers(*POSE_LENGTHS)),
        "pallets": s.named(s.keys({k: _PALLET[k] for k in PALLET_KEYS}, *PALLET_KEYS[:3])),
        "routines": s.about("lists of moves, by their names", s.named(_MOVES)),
        "moves": _MOVES,
    }
    offset = s.numbers(*POSE_LENGTHS)
    placed = s.keys({"point": _POINT, "pallet": s.TEXT, "slot": _COUNT, "offset": offset})
    step = s.keys({name: steps[name] for name in STEPS}) | {"minProperties": 1, "maxProperties": 1}
    definitions = {"point": s.either(offset, s.TEXT, placed), "moves": s.listed(step)}
    form = s.keys({name: top[name] for name in TOP_KEYS}, "moves") | {"definitions": definitions}
    return s.document("A scarakit program", form)


def _move(kind: str) -> s.Schema:
    """Return the schema of one kind of move, with its short form if it has one."""
    _, valid, required = KINDS[kind]
    fields = _FIELDS | (dict.fromkeys(("to", "by"), s.numbers()) if kind == "joints" else {})
    form = s.keys({key: fields.get(key, s.AT_LEAST_0) for key in valid}, *required)
    form |= _one_of("to", "by") if "to" in valid else {}
    if "to" not in valid or required:
        return form
    return s.either(
        form, *([s.numbers()] if kind == "joints" else [s.numbers(*POSE_LENGTHS), s.TEXT])
    )


def _one_of(*names: str) -> s.Schema:
    return {"oneOf": [{"required": [name]} for name in names]}
