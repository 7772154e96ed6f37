"""Nothing comes nearer than the clearance, and nothing that clears is refused; coal judges."""

import json
import math
import subprocess
import sys

import coal
import numpy as np
import pytest
import trimesh

import scarakit
from scarakit import Carry, Cell, Circle, InputError, Joints, Jump, Line, Unreachable, plan
from scarakit._body.description import shipped_description
from support import ROOT, command
from support.obstacles import (
    CLEARANCE,
    Distances,
    cell_with,
    clear_pose,
    random_obstacles,
    six_joint_cell,
    six_joint_urdf,
)

WALL = {"wall": {"box": [0.2, 1e-5, 0.14], "at": [0.3, 0, 0.07]}}
LEFT, RIGHT = [0.3, 0.1, 0.1], [0.3, -0.1, 0.1]


def tumbled(random, count):
    """Obstacles that lie every way, which are coal's to judge."""
    obstacles = random_obstacles(random, count)
    for keys in obstacles.values():
        keys["rpy"] = [*random.uniform(-0.6, 0.6, 2), keys.pop("yaw")]
    return obstacles


def random_move(random, arm, start):
    goal = np.clip(
        start + random.normal(size=len(start)) * [0.4, 0.4, 0.04, 1][: len(start)],
        arm.lower,
        arm.upper,
    )
    goal[1] = max(goal[1], 0.2)
    here, there = np.array(arm.forward(start)), arm.forward(goal)
    return [
        Joints(goal, speed=math.inf),
        Line(there, speed=math.inf),
        Jump(there, 0.01, clear=0.003, speed=math.inf),
        Circle(here[:2] + random.uniform(-0.03, 0.03, 2), speed=1.0),
    ][random.integers(4)]


def assert_judged_rightly(cell, distances, start, move):
    """Returns whether it was refused; None if even an empty cell refuses it."""
    try:
        free = plan(cell.arm._in(cell.arm._scene.cleared()), [move], start=start)
    except Unreachable:
        return None
    least = distances.along(free)
    try:
        plan(cell, [move], start=start)
    except Unreachable:
        assert least < CLEARANCE + 0.002
        return True
    assert least > CLEARANCE - 1e-4
    return False


@pytest.mark.parametrize("seed", range(6))
def test_a_move_is_refused_just_where_it_comes_too_near(seed):
    random, wrist, verdicts = np.random.default_rng(seed), bool(seed % 2), []
    obstacles = (tumbled if seed > 3 else random_obstacles)(random, 12)
    cell, distances = cell_with(obstacles, wrist=wrist), Distances(obstacles, wrist=wrist)
    for _ in range(14):
        start = clear_pose(random, cell.arm, distances)
        assert cell.distance(start) == pytest.approx(distances(start), abs=1e-5)
        verdicts.append(
            assert_judged_rightly(cell, distances, start, random_move(random, cell.arm, start))
        )
    assert True in verdicts and False in verdicts


def test_the_same_holds_for_an_arm_of_six_joints():
    random, verdicts = np.random.default_rng(0), []
    obstacles = tumbled(random, 14)
    cell, distances = six_joint_cell(obstacles), Distances(obstacles, urdf=six_joint_urdf())
    cell.arm.max_speed, cell.arm.max_acceleration, cell.arm.max_jerk = np.outer(
        [5, 100, 5e3], np.ones(6)
    )
    while len(verdicts) < 25:
        start = random.uniform(cell.arm.lower, cell.arm.upper)
        if CLEARANCE + 0.001 < distances(start) < 0.04:
            assert cell.distance(start) == pytest.approx(distances(start), abs=1e-5)
            goal = np.clip(start + random.normal(0, 0.3, 6), cell.arm.lower, cell.arm.upper)
            verdicts.append(
                assert_judged_rightly(cell, distances, start, Joints(goal, speed=math.inf))
            )
    assert 3 < sum(verdicts) < 22


@pytest.mark.parametrize("tilt", [0, 0.3])
def test_a_pass_is_told_from_a_touch_to_a_tenth_of_a_millimetre(tilt):
    """The tool mount, of 16 mm radius, goes by a needle; its pointer faces away."""

    def passes(gap):
        needle = {"cylinder": {"radius": 1e-4, "height": 0.001}, "rpy": [tilt, 0, 0]}
        cell = cell_with({"needle": needle | {"at": [0.25 - 0.0161 - gap, 0, 0.106]}})
        try:
            return bool(
                plan(
                    cell,
                    [Line([0.25, 0.03, 0.1], speed=math.inf)],
                    start=cell.arm.inverse([0.25, -0.03, 0.1]),
                )
            )
        except Unreachable:
            return False

    assert passes(CLEARANCE + 1e-5) and not passes(CLEARANCE - 1e-4)


def test_a_refusal_names_the_move_the_link_the_obstacle_and_the_place_and_is_drawn(
    capsys, tmp_path
):
    cell, job, picture = tmp_path / "cell.yaml", tmp_path / "job.yaml", tmp_path / "job.svg"
    cell.write_text(json.dumps({"obstacles": {"<foil> $x$": WALL["wall"]}}))
    job.write_text(f"speed: max\nmoves:\n  - go: {LEFT}\n  - line: {RIGHT}")
    status, _, errors = command(capsys, "plan", job, "--cell", cell, "--plot", picture)
    assert status == 1
    assert "line 4 (line): at (0.3, 0.018" in errors
    assert "tool_mount would come within 2 mm of the obstacle <foil> $x$" in errors
    assert "#c5221f" in picture.read_text()


def test_the_arm_keeps_clear_of_its_own_column_only_where_that_is_asked():
    long_tool = "robot: {joints: {theta2: {lower: -3, upper: 3}}}\n"
    move = [Joints([0, 2.9, 0.1])]
    assert plan(Cell.from_text(long_tool), move).duration
    with pytest.raises(Unreachable, match=r"would come within 2 mm of (base_link|upper_arm)"):
        plan(Cell.from_text(long_tool + "self_collision: true"), move)
    far = "obstacles: {far: {sphere: {radius: 0.01}, at: [2, 0, 0]}}\n"
    with pytest.raises(Unreachable):
        plan(Cell.from_text(long_tool + far), move)
    assert plan(Cell.from_text(long_tool + far + "self_collision: false"), move).duration


def test_the_base_may_stand_in_an_obstacle_and_links_that_always_touch_do_not_count():
    floor = {"floor": {"box": [2, 2, 0.04], "at": [0, 0, 0]}}
    assert plan(cell_with(floor), [Line(LEFT), Line(RIGHT)]).duration
    sleeve = {"shapes": [{"cylinder": {"radius": 0.02, "height": 0.3}, "at": [0, 0, -0.15]}]}
    cell = cell_with(
        floor, wrist=True, tools={"sleeve": sleeve}, tool="sleeve"
    )  # through the forearm
    assert cell.distance(cell.arm.home) > CLEARANCE


def test_a_part_is_kept_clear_while_it_is_carried_and_contact_can_be_declared():
    pen = {"offset": [0, 0, 0.03], "shapes": [{"cylinder": {"radius": 0.004, "height": 0.03}}]}
    more = {"tools": {"pen": pen}, "tool": "pen", "parts": {"block": {"box": [0.02, 0.02, 0.03]}}}
    table, down = {"box": [1, 1, 0.1], "at": [0, 0, 0]}, Line([0.3, 0.1, 0.05])
    cell = cell_with({"table": table}, **more)
    with pytest.raises(Unreachable, match="the tool pen would come"):
        plan(cell, [down])
    cell = cell.with_obstacle("table", may_touch=["pen"])
    assert plan(cell, [down, Line([0.3, -0.1, 0.05])]).duration
    with pytest.raises(Unreachable, match=r"at \(.*, 0.08[12]\d*\), the part block would come"):
        plan(cell, [Carry("block"), down])
    assert plan(cell, [Carry("block"), Carry(""), down]).duration
    with pytest.raises(Unreachable, match="block would be 30 mm inside the obstacle table"):
        plan(cell, [down, Carry("block")])


def test_many_tiny_moves_do_not_creep_into_the_clearance():
    cell = cell_with({"table": {"box": [1, 1, 0.1], "at": [0, 0, 0]}})
    steps = [Joints([0, 0, 1.5e-6], relative=True)] * 50
    with pytest.raises(Unreachable, match="obstacle table"):
        plan(cell, steps, start=[0, 1.2, 0.148 - 1e-5])


@pytest.mark.parametrize("depth", [-0.001, 0.003])
@pytest.mark.parametrize("tilt", [0, 0.02])
def test_an_arm_that_starts_too_near_may_only_draw_away(depth, tilt):
    cell = cell_with(
        {"block": {"box": [0.1, 0.1, 0.1], "at": [0.3, 0.1, 0.05 + depth], "rpy": [0, tilt, 0]}}
    )
    start = cell.arm.inverse(LEFT)
    level = [] if tilt else [[0, 0.01, 0]]  # over a slope, sideways is not away
    for way in [[0, 0, 0.0005], [0, 0, 0.02], *level]:
        assert plan(cell, [Line(way, relative=True)], start=start).duration
    for ways in ([[0, 0, -0.0003]], [[0, 0, 0.02], [0, 0, -0.02]]):
        with pytest.raises(Unreachable, match="obstacle block"):
            plan(cell, [Line(way, relative=True) for way in ways], start=start)


def gate(path):
    """Two posts of one mesh, in millimetres, with room for the tool between them."""
    posts = [trimesh.creation.box([40, 40, 240]).apply_translation([x, 0, 0]) for x in (-60, 60)]
    trimesh.util.concatenate(posts).export(path)
    return {"mesh": str(path), "at": [0.3, 0, 0]}


@pytest.mark.parametrize("suffix", ["stl", "obj"])
def test_each_piece_of_a_mesh_is_an_obstacle_of_its_own(tmp_path, suffix):
    keys = gate(tmp_path / f"gate.{suffix}")
    with pytest.raises(InputError, match=r"scale: 0\.001"):
        plan(cell_with({"gate": keys}), [Line(LEFT)])
    cell = cell_with({"gate": keys | {"scale": 0.001}})
    assert plan(cell, [Line(LEFT), Line(RIGHT)]).duration
    with pytest.raises(Unreachable, match="obstacle gate"):
        plan(cell, [Line([0.26, 0.1, 0.1]), Line([0.26, -0.1, 0.1])])
    boxes = {x: {"box": [0.04, 0.04, 0.24], "at": [x, 0, 0]} for x in (0.24, 0.36)}
    q = cell.arm.inverse([0.295, 0.03, 0.11])
    assert cell.distance(q) == pytest.approx(Distances(boxes)(q), abs=1e-5)


def with_link_mesh(folder, name):
    mount = '<link name="tool0"/>'
    mesh = f'<collision><geometry><mesh filename="{name}"/></geometry></collision>'
    text = shipped_description().replace(mount, f'<link name="tool0">{mesh}</link>')
    assert mesh in text
    (folder / "arm.urdf").write_text(text)
    return {"robot": {"urdf": str(folder / "arm.urdf")}}


def test_a_links_mesh_counts_by_its_triangles_and_a_missing_one_is_never_clear(tmp_path):
    ring = trimesh.creation.annulus(0.03, 0.04, 0.01).apply_translation([0, 0, 0.03])
    ring.export(tmp_path / "ring.stl")
    peg = {"peg": {"cylinder": {"radius": 0.005, "height": 0.08}, "at": [0.3, 0.1, 0.04]}}
    cell = cell_with(peg, **with_link_mesh(tmp_path, "ring.stl"))
    over = [Line([0.3, 0.1, 0.15]), Line([0.3, 0.1, 0.1])]
    assert plan(cell, over).duration  # the peg is inside the ring's hull
    with pytest.raises(Unreachable, match=r"at \(0.32[23].*tool0 would come"):
        plan(cell, [*over, Line([0.34, 0.1, 0.1])])
    with pytest.raises(scarakit.ModelError, match=r"link 'tool0' cannot be checked.*gone\.stl"):
        plan(cell_with(peg, **with_link_mesh(tmp_path, "gone.stl")), over)


def test_without_collision_shapes_the_visual_ones_count_and_without_those_rods(tmp_path):
    (tmp_path / "arm.urdf").write_text(shipped_description().replace("collision>", "unused>"))
    cell = cell_with(WALL, robot={"urdf": str(tmp_path / "arm.urdf")})
    assert "its visual ones are kept clear" in str(plan(cell, [Line(LEFT)]).notes)
    table = cell_with({}, robot={"dh": str(ROOT / "test/released/v1/dh.yaml")})
    here = table.arm.forward(table.arm.home)[:3]
    bare = table.with_obstacle("ball", sphere={"radius": 0.01}, at=np.add(here, [0, -0.06, 0]))
    for each, move in (
        (cell, [Line(LEFT), Line(RIGHT)]),
        (bare, [Line([0, -0.06, 0], relative=True)]),
    ):
        with pytest.raises(Unreachable, match="would come within"):
            plan(each, move)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("obstacles: {a: {box: [1, 1, 1]}}", "'at' is missing"),
        ("obstacles: {a: {box: [1, 1, 0], at: [0, 0, 0]}}", "above 0"),
        ("obstacles: {a: {at: [0, 0, 0]}}", "one of box, cylinder"),
        ("obstacles: {a: {mesh: gone.stl}}", "there is no file"),
        (
            "obstacles: {a: {sphere: {radius: 1}, at: [0, 0, 0], may_touch: pen}}",
            "unknown link, tool or part",
        ),
        ("obstacles: {a: {sphere: {radius: 1}, at: [0, 0, 0], yaw: 45}}", "at most 7"),
        ("clearance: 2", "at most 0.5"),
        ("may_touch: [quill, base_link]", "expected a list"),
    ],
)
def test_a_malformed_scene_is_refused_with_its_line(text, words):
    with pytest.raises(InputError, match=f"line 1: .*{words}"):
        Cell.from_text(text)


def test_an_obstacle_may_stand_in_a_frame_of_the_cell():
    text = """
    frames: {tray: {origin: [0.3, 0, 0.05], yaw: 1.5707963267948966}}
    obstacles: {lip: {box: [0.1, 0.01, 0.1], at: [0.1, 0, 0], frame: tray}}
    """
    cell, q = Cell.from_text(text), scarakit.Scara.load().inverse([0.33, 0.1, 0.09])
    same = {"lip": {"geometry": coal.Box(0.01, 0.1, 0.1), "at": [0.3, 0.1, 0.05]}}
    assert cell.distance(q) == pytest.approx(Distances(same)(q), abs=1e-6)
    assert cell.obstacles["lip"]["at"] == pytest.approx([0.3, 0.1, 0.05])
    moved = cell.with_obstacle("lip", at=[0.2, 0, 0], frame="tray").obstacles["lip"]
    assert [*moved["at"], *moved["rpy"]] == pytest.approx([0.3, 0.2, 0.05, 0, 0, math.pi / 2])


def test_the_ik_command_gives_only_the_solutions_that_are_clear(capsys, tmp_path):
    (cell := tmp_path / "cell.yaml").write_text(
        "obstacles: {post: {cylinder: {radius: 0.02, height: 0.4}, at: [0.19, -0.13, 0.2]}}"
    )
    status, out, _ = command(capsys, "ik", 0.3, 0, 0.1, "--cell", cell)
    assert status == 0 and "left" in out and "right" not in out
    status, _, errors = command(capsys, "ik", 0.3, 0, 0.1, "--cell", cell, "--elbow", "right")
    assert status == 1 and "the obstacle post" in errors


def test_an_empty_cell_loads_nothing_and_upright_shapes_need_no_coal():
    code = f"""
import sys, scarakit
sys.modules["coal"] = None
robot = scarakit.Robot(scarakit.Cell.load())
robot.go({LEFT}, avoid=True); robot.jog([0.01, 0, 0], 0.1)
assert not [name for name in sys.modules if "collision" in name or "numba" in name]
robot.add_obstacle("wall", **{WALL["wall"]})
robot.go({RIGHT}, avoid=True, speed=1)
try:
    robot.add_obstacle("ramp", box=[0.1, 0.1, 0.01], at=[0.3, 0, 0], rpy=[0.5, 0, 0])
except scarakit.MissingDependency as error:
    print(error, list(robot.obstacles))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "extra 'collision': pip install 'coal>=3.0'" in done.stdout, done.stderr
    assert done.stdout.endswith("['wall']\n")
