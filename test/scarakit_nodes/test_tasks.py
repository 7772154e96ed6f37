"""What a goal's message carries to the planner."""

import pytest

from scarakit import Placement, parse_program
from support.robots import shipped_arm

action = pytest.importorskip("scarakit_msgs.action")

from scarakit_msgs.msg import Motion  # noqa: E402

from scarakit_nodes._tasks import placement_message, program_of  # noqa: E402

SVG = """<svg width="50mm" height="50mm" viewBox="0 0 50 50">
<g id="a"><circle cx="9" cy="9" r="5" fill="red"/><text y="30" fill="red">A</text></g>
<circle cx="30" cy="9" r="5" fill="red"/></svg>"""
PLOTTING = {"layers": ["a"], "colors": ["red"], "hatch": 0.002, "hatch_angle": 0.0, "join": 0.003}


@pytest.mark.parametrize(
    ("text", "format", "options"),
    [
        (SVG, "svg", {**PLOTTING, "reorder": True, "text": True}),
        ("G21 G0 X0 Y0\nG4 P50\nG1 X5", "gcode", {"dialect": "marlin"}),
        ("A", "text", {"text_height": 0.02}),
    ],
)
def test_every_option_of_a_placement_travels(text, format, options):
    arm, placement = shipped_arm(), Placement(**options)
    goal = action.Move.Goal(program=text, format=format, placement=placement_message(placement))
    direct = parse_program(text, arm, format=format, placement=placement)
    assert (
        program_of(goal, arm).moves == direct.moves != parse_program(text, arm, format=format).moves
    )


def test_a_motion_carries_its_yaw_speed():
    motions = [Motion(kind=Motion.GO, to=[0.3, 0.0, 0.1], yaw_speed=each) for each in (0.0, 0.5)]
    moves = program_of(action.Move.Goal(moves=motions), shipped_arm()).moves
    assert [move.yaw_speed for move in moves] == [None, 0.5]
