import codecs
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scarakit import InputError, Line, ScarakitError, Tool, load_program, parse_program, plan
from support.robots import shipped_arm

EVERY_MOVE = """\
start: [0.0, 1.2, 0.02]
speed: 0.25
moves:
  - joints: {to: [0.0, 1.2, 0.0]}
  - go: {to: [0.25, -0.15, 0.15], elbow: right}
  - tool: true
  - line: {to: [0.25, 0.0, 0.15], blend: 1e-2}
  - line: {to: [0.33, 0.0, 0.15]}
  - circle: {center: [0.27, 0.0], turns: 1, clockwise: false}
  - arc: {via: [0.30, 0.05, 0.15], to: [0.25, 0.08, 0.15]}
  - helix: {center: [0.25, 0.06], rise: -0.01, speed: max}
  - spline: {through: [[0.27, 0.1, 0.15], [0.3, 0.08, 0.15]], yaw: hold}
  - tool: off
  - wait: 0.2
  - jump: {to: [0.25, -0.15, 0.15], height: 0.025, clear: 0.010}
"""
TRAY = "pallets: {tray: {corners: [[0, 0, 0], [2, 0, 0], [0, 1, 0]], columns: 3, rows: 2%s}}\n"


def moves_of(text):
    return parse_program(text, shipped_arm()).moves


def targets(text):
    return [tuple(round(value, 9) for value in move.to) for move in moves_of(text)]


@pytest.mark.parametrize("wrist", [False, True])
def test_every_kind_of_move_plans_with_and_without_the_wrist(wrist):
    arm = shipped_arm(wrist)
    trajectory = plan(arm, parse_program(EVERY_MOVE, arm))
    end = trajectory.sample([trajectory.duration])
    assert arm.forward(end.positions[0])[:3] == pytest.approx((0.25, -0.15, 0.15))
    assert not end.tool[0]
    assert trajectory.program.moves[7].speed == math.inf


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + EVERY_MOVE.replace("\n", "\r\n").encode(),
        EVERY_MOVE.encode("utf-16"),
        EVERY_MOVE.replace("  -", "\xa0\xa0-").replace("-0.", "\u22120.").encode(),
        EVERY_MOVE.replace("0.25\n", "'0.25'  # caf\xe9\n").encode("cp1252") + b"---\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, tmp_path):
    (tmp_path / "saved.YML").write_bytes(saved)
    assert load_program(tmp_path / "saved.YML", shipped_arm()) == parse_program(
        EVERY_MOVE, shipped_arm()
    )


def test_a_pallet_gives_its_slots_by_row_column_and_layer():
    repeat = "moves: [repeat: {over: tray, moves: [go: tray]}]"
    layer = [(0, 0), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1)]
    stacked = [(x, y, z) for z in (0, 0.5) for x, y in layer]
    assert targets(TRAY % ", layers: 2, layer_height: 0.5" + repeat) == stacked
    assert targets(TRAY % ", order: snake" + repeat)[3:] == [(2, 1, 0), (1, 1, 0), (0, 1, 0)]
    assert targets(TRAY % "" + "moves: [go: {to: {pallet: tray, slot: 5, offset: [0, 0, 3]}}]") == [
        (1, 1, 3)
    ]


def test_the_work_frame_moves_and_turns_points_and_only_turns_steps():
    frame = f"frame: {{origin: [1, 2, 3], yaw: {math.pi / 2}}}\npoints: {{a: [1, 0, 0, 0.5]}}\n"
    assert targets(frame + "moves: [go: a, line: {by: [1, 0, 0]}, frame: {}, go: a]") == [
        (1, 3, 3, round(0.5 + math.pi / 2, 9)),
        (0, 1, 0),
        (1, 0, 0, 0.5),
    ]
    assert moves_of(frame + "moves: [circle: {center: [1, 0]}]")[0].center == pytest.approx((1, 3))


def test_repeats_nest_and_aliases_are_followed():
    inner = "repeat: {times: 2, moves: [line: [1, 2, 3]]}"
    text = f"moves: [&on {{tool: yes}}, repeat: {{times: 2, moves: [*on, {inner}]}}]"
    assert [type(move) for move in moves_of(text)] == [Tool, Tool, Line, Line, Tool, Line, Line]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "moves:\n- line: {to: [1, 2, 3], sped: 1}",
            "line 2: unknown key 'sped'; did you mean 'speed'",
        ),
        ("moves:\n- line: [1, 2, 3]\n  tool: true", "a dash of its own"),
        ("speed: 0,25\nmoves: []", "decimal point"),
        ("speed: .nan\nmoves: []", "finite number"),
        ("speed: 1\nspeed: 2\nmoves: []", "line 2: 'speed' is given twice"),
        ("moves:\n\t- wait: 1", "not tabs"),
        ("moves: [line: {to: [1, 2, 3], by: [1, 2, 3]}]", "either 'to', or 'by'"),
        ("moves: [go: nowhere]", "unknown point 'nowhere'"),
        ("moves: [joints: [1, 2]]", "3 joint values"),
        ("moves: [jump: {to: [1, 2, 3]}]", "'height' is missing"),
        (TRAY % "" + "moves: [go: tray]", "needs a slot"),
        (TRAY % "" + "moves: [repeat: {times: 7, moves: [go: tray]}]", "beyond the pallet's 6"),
        ("version: 2\nmoves: []", "newer scarakit"),
        ("# nothing", "is empty"),
        (
            "moves: [repeat: {times: 1e5, moves: [repeat: {times: 1e5, moves: []}]}]",
            "limit of 1,000,000",
        ),
        ("moves: " + "[" * 500 + "]" * 500, "100 levels"),
        (
            "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases expand",
        ),
        ("moves: &a [*a]", "no finished anchor"),
    ],
)
def test_a_faulty_program_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        moves_of(text)


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(EVERY_MOVE)),
            st.integers(0, 6),
            st.sampled_from([*'[]{}:,-&*!#\n"', "", "1e300", "0", "by", "max", "null", "\ud800"]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_a_mangled_program_plans_or_raises_one_of_our_errors(edits):
    text = EVERY_MOVE
    for place, length, insert in edits:
        text = text[:place] + insert + text[place + length :]
    try:
        assert plan(shipped_arm(), parse_program(text, shipped_arm())).duration >= 0
    except ScarakitError as error:
        assert str(error)


def test_a_pallets_yaws_go_the_short_way_round():
    corners = "[[0, 0, 0, 3.14], [2, 0, 0, -3.14], [0, 1, 0, 3.14]]"
    text = f"pallets: {{tray: {{corners: {corners}, columns: 4, rows: 2}}}}\n"
    yaws = [to[3] for to in targets(text + "moves: [{repeat: {over: tray, moves: [go: tray]}}]")]
    assert yaws == pytest.approx([math.pi] * 8, abs=0.002)


def test_a_yaw_speed_is_the_programs_or_a_moves_own():
    text = "yaw_speed: 0.5\nmoves: [go: {by: [0, 0, 0, 1]}, line: {by: [0, 0, 0, 1], yaw_speed: 2}]"
    trajectory = plan(shipped_arm(True), parse_program(text, shipped_arm(True)))
    assert (trajectory.start_times[1], trajectory.duration) == pytest.approx((2, 2.5), abs=0.1)
