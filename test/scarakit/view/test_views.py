"""What the views do with each kind of file, without a browser."""

import contextlib
import json
import re
import signal
import socket
import subprocess
import sys
import urllib.request

import numpy as np
import pytest

import scarakit
from support import ROOT, SHARED, command, needs_shared, shared_index
from support.browser import opened
from support.panel import Panel
from support.robots import joint_xml, random_scara_urdf, robot_xml, shipped_arm

pytest.importorskip("viser")

import trimesh

from scarakit._cell.draft import CellDraft
from scarakit._geometry import transform
from scarakit._programs.draft import Draft
from scarakit._view.chart import _envelope
from scarakit._view.goals import HANDLED_KINDS, ground_under
from scarakit._view.live import LiveView
from scarakit._view.meshes import Meshes
from scarakit._view.saving import file_in
from scarakit._view.server import Server
from scarakit._view.stage import Stage
from scarakit._view.work import Opened

POSES = ROOT / "config/poses"


def said(stage):
    return stage.status._handle.content


def save(view, path):
    for file, text in view._contents(path).items():
        file.write_text(text)


def test_the_command_serves_this_machine_alone_until_it_is_stopped():
    words = [sys.executable, "-m", "scarakit", "view", "--port", "0"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        try:
            url = run.stdout.readline().split()[1]
            assert url.startswith("http://127.0.0.1:")
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
                assert page.status == 200
        finally:
            run.send_signal(signal.SIGTERM)
        assert (run.communicate(timeout=60), run.returncode) == (("", ""), 0)


def test_a_busy_port_gives_way_to_the_next():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        server = Server("127.0.0.1", port)
        server.stop()
    assert server.get_port() != port
    assert server.notes == [f"port {port} is not free; using {server.get_port()}"]


def test_asking_for_a_share_link_opens_no_tunnel(monkeypatch):
    tunnels = []
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *args: tunnels.append(args))
    with opened() as (stage, _):
        assert stage.server.request_share_url() is None
    assert not tunnels


@pytest.mark.parametrize(
    ("words", "status", "reason"),
    [
        (["missing.urdf"], 2, "cannot read"),
        (["notes.doc"], 2, "unknown suffix"),
        (["--port", "70000"], 2, "from 0 to 65535"),
        (["--host", " "], 2, "the host is empty"),
        (["--host", "a..b"], 2, "cannot listen"),
        (["--folder", "missing"], 2, "not a folder"),
        (["--fit"], 2, "--fit does not apply to a robot"),
        (["five_links", "--wrist"], 2, "--wrist does not apply to a trunk"),
        ([POSES / "look.yaml", "--speed", "1"], 2, "--speed does not apply to a pose file"),
        (["humanoid", "--urdf", "other.urdf"], 2, "give one"),
        (["humanoid", "--tool", "nose"], 2, "unknown link"),
        ([ROOT / "config/programs/drawing.svg", "--origin", "1", "0", "0.1"], 1, "too far"),
    ],
)
def test_bad_input_is_refused_with_its_cause(capsys, words, status, reason):
    found, out, err = command(capsys, "view", "--port", "0", *words)
    assert (found, out) == (status, "")
    assert reason in err


def test_without_viser_the_command_says_how_to_install_it(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    status, _, err = command(capsys, "view")
    assert status == 2
    assert re.search(r"extra 'view': pip install .*viser[<>]", err)


@pytest.mark.parametrize("order", ["RR", "RRPR", "PRR"])
def test_the_target_of_a_tilted_arm_stays_on_its_tool(tmp_path, order):
    (urdf := tmp_path / "arm.urdf").write_text(random_scara_urdf(1, order))
    arm = scarakit.Scara.load(urdf)
    with opened(urdf) as (_, view):
        pose = arm.forward(arm.home + 0.05)
        view.aim(pose[:3], [pose.yaw])
        assert not view.problem
        assert np.allclose(view.scene.figure.frames["tool0"].position, pose[:3])
        assert np.allclose(arm.plane @ view.handle.position, pose[:3])


def test_typing_one_coordinate_keeps_the_others_exact():
    with opened("--z0", 0.200006) as (stage, view):
        Panel(stage).enter("d3", 0).enter("x, y, z", 0.25)
        assert not view.problem
        assert view.q[2] == pytest.approx(0, abs=1e-12)


def test_a_target_outside_the_box_leaves_the_arm_where_it_was():
    with opened("--box", 0, 0, 0, 0.4, 0.4, 0.4) as (_, view):
        view.aim((0.3, -0.1, 0.1))
        assert "outside the box" in view.problem
        assert np.array_equal(view.q, shipped_arm().home)


def test_a_dh_table_is_shown_as_a_skeleton(tmp_path):
    (table := tmp_path / "arm.yaml").write_text("dh: [{a: 0.3}, {a: 0.2}]")
    with opened(table) as (_, view):
        figure = view.scene.figure
        assert np.ptp(figure.extent([0, 0]), axis=0).min() > 0.005
        view.aim((0.3, 0.2, 0))
        assert np.allclose(figure.frames["tool0"].position, (0.3, 0.2, 0))


@needs_shared
@pytest.mark.parametrize("row", shared_index("robots"), ids=lambda row: row["file"])
def test_public_robots_are_shown_without_their_meshes(row, capsys):
    if row["file"] == "abb_irb920_alt.urdf":
        _, _, err = command(capsys, "view", SHARED / "robots" / row["file"], "--port", "0")
        assert "impossible limits" in err
        return
    with opened(SHARED / "robots" / row["file"]) as (stage, view):
        assert not Panel(stage).problems()
        assert np.isfinite(view.q).all()


@pytest.mark.parametrize(
    "name",
    [
        "../meshes/a b.stl",
        "package://cell/meshes/a%20b.stl",
        "package://renamed/meshes/a b.stl",
        "file://{}/cell/meshes/a b.stl",
    ],
)
def test_a_mesh_is_found_scaled_and_placed(tmp_path, name):
    for folder in ("urdf", "meshes"):
        (tmp_path / "cell" / folder).mkdir(parents=True)
    trimesh.creation.box((100, 200, 300)).export(tmp_path / "cell/meshes/a b.stl")
    origin = transform(None, (1, 0, 0))
    shape = scarakit.Shape("mesh", (0.001, -0.001, 0.001), origin, mesh=name.format(tmp_path))
    [part] = Meshes(tmp_path / "cell/urdf").parts(shape)
    assert np.allclose(part.bounds, [(0.95, -0.1, -0.15), (1.05, 0.1, 0.15)])
    assert part.volume > 0


@pytest.mark.parametrize("name", ["absent.stl", "broken.stl", "broken.glb", "broken.step"])
def test_a_skeleton_stands_in_for_a_mesh_that_cannot_be_read(tmp_path, capsys, name):
    if name.startswith("broken"):
        (tmp_path / name).write_text("no mesh")
    mesh = f'<geometry><mesh filename="{name}"/></geometry>'
    visual = f'<link name="base_link"><visual>{mesh}</visual></link>'
    text = robot_xml(joint_xml("j", "revolute", "base_link", "arm", (0, 0, 1), limits=(-1, 1, 1)))
    (urdf := tmp_path / "robot.urdf").write_text(text.replace('<link name="base_link"/>', visual))
    with opened(urdf) as (_, view):
        assert np.ptp(view.figure.extent([0])[:, 0]) > 0.01
    err = capsys.readouterr().err
    assert "a skeleton stands in" in err and name in err


@pytest.mark.parametrize(
    "name", ["", "..", "../a", "/tmp/a", "a/b", "a\\b", "C:a", ".a", "a\0", "a" * 61]
)
def test_a_name_cannot_leave_the_folder(tmp_path, name):
    with pytest.raises(scarakit.InputError, match="no folder"):
        file_in(tmp_path, name)


@pytest.mark.parametrize("linked", [False, True])
def test_a_file_of_another_kind_or_a_link_is_never_replaced(tmp_path, linked):
    path, kept = tmp_path / "program.yaml", "moves: []" if linked else "services: {}"
    if linked:
        path.symlink_to(tmp_path / "elsewhere.yaml")
    path.write_text(kept)
    with opened("--folder", tmp_path) as (stage, _):
        panel = Panel(stage).press("Record point").press("Save program")
        assert "take another name" in panel.refusal()
        panel.press("Replace it")
    assert path.read_text() == kept


def test_goals_of_every_kind_follow_a_slider_and_save_that_pose(tmp_path, capsys):
    with opened(POSES / "reach.yaml") as (_, view):
        for kind in HANDLED_KINDS:
            view._add(kind, "left_forearm")
        for joint, value in (("waist_yaw", 0.4), ("left_shoulder_roll", 0.7)):
            view._sliders.set(joint, 0, value)
        assert view.q[view._body.q_slice("waist_yaw")] == 0.4
        save(view, tmp_path / "pose.yaml")
    status, out, _ = command(capsys, "pose", tmp_path / "pose.yaml", "--json")
    assert status == 0
    assert np.allclose(json.loads(out)["q"], view.q, atol=1e-6)


def test_a_goal_out_of_reach_gives_the_closest_pose_and_says_so():
    with opened("humanoid") as (stage, view):
        assert len(view.handles) == 5
        view.drag(view.handles[0], transform(None, (3, 0, 0)))
        unmet, verdict = Panel(stage).problems()
        assert "off by" in unmet and "closest pose" in verdict


def test_keyframes_play_as_they_are_solved_and_keep_their_choice_of_joints(tmp_path, capsys):
    frames = json.loads(command(capsys, "pose", POSES / "look.yaml", "--json")[1])
    with opened(POSES / "look.yaml") as (_, view):
        view.player.seek(frames["times"][70])
        assert np.allclose(view.q, frames["q"][70])
        save(view, tmp_path / "pose.yaml")
    assert "- neck_pitch" in (tmp_path / "pose.yaml").read_text()
    assert command(capsys, "pose", tmp_path / "pose.yaml")[0] == 0


def test_the_floor_lies_on_the_slope_that_the_soles_stand_on():
    with opened(POSES / "slope.yaml") as (_, view):
        ground = ground_under([handle.goal for handle in view.handles], view._poses)
    assert np.allclose(ground[:3, 2], (0, -np.sin(np.pi / 12), np.cos(np.pi / 12)), atol=1e-3)


def test_a_trunk_hangs_plays_its_torques_and_saves_a_pose(tmp_path, capsys):
    trunk = scarakit.Trunk.load("five_links")
    with opened("five_links") as (_, view):
        assert np.allclose(view._subject.mounting[:3, :3] @ trunk.body.gravity, (0, 0, -9.81))
        view.player.seek(2.0)
        assert np.allclose(view.q, trunk.state(2.0)[0])
        assert (
            f"{trunk.torques(2.0).total[0, 0]:.5f} N m"
            in view.player._chart._legend._handle.content
        )
        view.drag(view.handles[0], transform(None, (0.05, 0.03, 0.17)))
        save(view, tmp_path / "pose.yaml")
        assert np.allclose(view._poses["tip"][:3, 3], (0.05, 0.03, 0.17), atol=1e-6)

        view._sliders.set("actuator1", 0, 2.0)
        assert np.isclose(np.degrees(np.arccos(view._poses["link1"][2, 2])), 40)
    assert command(capsys, "pose", tmp_path / "pose.yaml")[0] == 0


def test_the_trace_is_inked_only_where_the_tool_has_been_on():
    with opened(ROOT / "config/programs/line_and_circle.yaml") as (_, view):
        [trace] = view.player._traces

        def ink():
            drawn = [p._handle.points for p in trace._pieces if p._handle and p._handle.visible]
            return sum(np.linalg.norm(steps[:, 1] - steps[:, 0], axis=1).sum() for steps in drawn)

        view.player.seek(1e9)
        assert np.isclose(ink(), 0.3 + 2 * np.pi * 0.06, rtol=1e-3)
        view.player.seek(0.1)
        assert ink() == 0
        view.player._choose("torques")
        assert "N m" in view.player._chart._legend._handle.content


def test_a_chart_keeps_a_peak_of_one_sample():
    values = np.zeros((4000, 1))
    values[1234], values[1235] = 3, -2
    assert [v for v in _envelope(values)[:, 0] if v] == [3, -2]


def test_the_live_trace_is_inked_from_the_moment_that_the_tool_came_on(tmp_path):
    cell = CellDraft.open(None, {})
    with contextlib.closing(Stage("127.0.0.1", 0, "live")) as stage:
        view = LiveView(stage, Opened(cell, Draft(cell.cell.arm)), Meshes(), tmp_path)
        view.reported("moving", "", 0.0, True, 10.255)
        for step in range(51):  # the tool goes down by 1 mm in each
            view.measured([0.0, 1.2, step / 1000], 10 + step / 100)
        view.measured([1.0, 1.2, 0.0], 20.0)  # after a gap, which is not drawn across
        view.show(20.0)
        ink = view._tails[True]._pieces[0]._handle.points
        assert np.allclose(ink[[0, -1], [0, 1], 2], (0.175, 0.15))
        assert not said(stage)


def test_a_log_plays_with_its_events(tmp_path):
    cell = ROOT / "config/cells/feeder.yaml"
    robot = scarakit.Robot(scarakit.Cell.load(cell))
    with robot.log(tmp_path / "log.csv"):
        robot.run(ROOT / "config/programs/fill_tray.yaml", slot=12)
    with opened(tmp_path / "log.csv", "--cell", cell) as (_, view):
        view.player.seek(robot.time)
        assert view.q == pytest.approx(robot.joint_values())
        assert "arrived" in view.player._caption()
