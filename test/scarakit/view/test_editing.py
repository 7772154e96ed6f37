"""Entering, correcting and saving in the view, by the events that a browser sends."""

import codecs
import math
import shutil

import numpy as np
import pytest
import yaml

import scarakit
from scarakit._programs.draft import Draft
from scarakit._programs.recording import recorded
from support import ROOT
from support.browser import opened
from support.obstacles import six_joint_urdf
from support.panel import Panel
from support.robots import four_joint_urdf, shipped_arm

PROGRAM = """\
# A job.
frame: {origin: [0.25, 0.0, 0.1], yaw: 0.3}
points:
  corner: [0, 0, 0]   # of the plate
moves:
  - go: {to: corner, elbow: right}
  # along the edge
  - line: [0.050, 0, 0]  # slowly
  - repeat:
      times: 2
      moves:
        - line:
            by: [0, 0.01, 0]
        - wait: 0.1
# The end.
"""


def end_of(trajectory):
    return trajectory.sample([trajectory.duration]).positions[0]


def test_each_recorded_move_ends_at_its_pose():
    draft = Draft(scarakit.Scara.from_urdf(four_joint_urdf()))
    for kind, q in [
        ("line", [0.0, 1.0, -0.1, 0.0]),
        ("line", [0.2, 1.2, -0.15, 0.3]),
        ("jump", [0.5, -1.0, -0.1, 0.0]),
        ("go", [0.5, -1.0, -0.1, 6.0]),  # not the wrist's nearest turn
        ("go", [0.123, 0.0, 0.0, 6.0]),  # at full stretch
    ]:
        draft = recorded(draft, draft.after(None), np.array(q), kind, 0.5, 0.02)
        assert np.allclose(end_of(draft.outcome.trajectory), q, atol=5e-3)
    assert [step.kind for step in draft.steps[:4]] == ["go", "line", "jump", "joints"]


@pytest.mark.parametrize(
    ("kind", "q", "reason"),
    [("line", [0.9, -1.2, 0.02], "elbow's side"), ("jump", [0.5, 1.2, 0.0], "d3")],
)
def test_a_move_that_the_arm_cannot_make_is_not_recorded(kind, q, reason):
    draft = Draft(shipped_arm(), "moves:\n- joints: [0, 1.2, 0.02]")
    with pytest.raises(scarakit.Unreachable, match=reason):
        recorded(draft, draft.after(None), np.array(q), kind, 0.1, 0.02)


@pytest.mark.parametrize("style", [False, True, None, "ours"])
def test_random_edits_of_the_text_agree_with_the_same_edits_of_its_data(style):
    """PyYAML writes the program in each of its styles, and judges."""
    random, data = np.random.default_rng(0), yaml.safe_load(PROGRAM)
    draft = Draft(
        shipped_arm(), PROGRAM if style == "ours" else yaml.dump(data, default_flow_style=style)
    )
    for count in range(60):
        step = draft.steps[random.integers(len(draft.steps))] if draft.steps else None
        action, keys = random.integers(3) if step else 0, draft.after(step)
        items = data
        for key in keys[:-1]:
            items = items[key]
        if action == 0:
            draft = draft.with_step(keys, f"wait: {count}")
            items.insert(keys[-1], {"wait": count})
        elif action == 1 and keys[-1] < len(items):
            draft = draft.swapped(step.keys)
            items.insert(keys[-1] - 1, items.pop(keys[-1]))
        elif action == 2:
            draft = draft.without(step)
            del items[keys[-1] - 1]
        assert yaml.safe_load(draft.text) == data
    assert style != "ours" or all(c in draft.text for c in ("A job", "along the edge", "The end"))


@pytest.mark.parametrize(
    "saved_as", [str.encode, lambda t: codecs.BOM_UTF8 + t.replace("\n", "\r\n").encode()]
)
def test_saving_changes_only_what_was_edited(tmp_path, saved_as):
    (path := tmp_path / "job.yaml").write_bytes(saved_as(PROGRAM))
    with opened(path, "--folder", tmp_path) as (stage, view):
        panel = Panel(stage).pick(0).enter("point", None, None, 0.01)
        assert shipped_arm().forward(view.q)[:3] == pytest.approx((0.25, 0, 0.11))
        panel.pick(1).enter("point", None, -0.02).enter("its speed", 0.05).press("Up").press("Undo")
        panel.pick(4).enter("as written", "0.3").press("Save program")
        assert "saved job.yaml" in panel.messages()
        wanted = PROGRAM.replace("[0, 0, 0]", "[0, 0, 0.01]").replace("wait: 0.1", "wait: 0.3")
        wanted = wanted.replace("[0.050, 0, 0]", "{to: [0.050, -0.02, 0], speed: 0.05}")
        assert path.read_bytes() == saved_as(wanted)
        planned = scarakit.plan(shipped_arm(), scarakit.load_program(path, shipped_arm()))
        assert f"cycle time {planned.duration:.3f} s" in panel.messages()

        path.write_text(other := "moves: []\n")
        panel.press("Delete").press("Save program")
        assert panel.problems() == ["changed on disk meanwhile: job.yaml"]
        assert path.read_text() == other
        assert "saved job.yaml" in panel.press("Replace it").messages()


def test_a_point_is_recorded_in_the_work_frame_and_the_rest_stays(tmp_path):
    (path := tmp_path / "job.yaml").write_text(PROGRAM)
    with opened(path, "--folder", tmp_path) as (stage, view):
        panel = Panel(stage).enter("x, y, z", 0.25 + 0.1 * math.cos(0.3), 0.1 * math.sin(0.3), 0.15)
        panel.press("Record point").press("Save program")
        added = "  - go: {to: [0.1, 0, 0.05], speed: 0.1, elbow: right}\n# The end."
        assert path.read_text() == PROGRAM.replace("# The end.", added)
        panel.press("Delete").press("Delete")
        view.player.seek(1e9)
        assert shipped_arm().forward(view.q)[0] == pytest.approx(0.25 + 0.05 * math.cos(0.3))


@pytest.mark.parametrize("name", sorted(p.name for p in (ROOT / "config/programs").glob("*.yaml")))
def test_opening_and_saving_a_shipped_program_changes_no_byte(tmp_path, name):
    path = tmp_path / name
    shutil.copy(original := ROOT / "config/programs" / name, path)
    cell = {
        "two_tools.yaml": "bench.yaml",
        "fill_tray.yaml": "feeder.yaml",
        "behind_the_post.yaml": "post.yaml",
    }.get(name)
    words = ["--cell", ROOT / "config/cells" / cell] if cell else ["--wrist"]
    with opened(path, "--folder", tmp_path, *words) as (stage, _):
        assert f"saved {name}" in Panel(stage).press("Save program").messages()
    assert path.read_bytes() == original.read_bytes()


def test_a_program_with_a_failing_move_opens_and_can_be_mended(tmp_path):
    (path := tmp_path / "job.yaml").write_text(PROGRAM.replace("0.050", "0.5"))
    with opened(path) as (stage, view):
        row, reason = (panel := Panel(stage)).problems()
        assert row.startswith("8  line") and "too far" in reason
        assert len(view.work.draft.outcome.trajectory.program.moves) == 1
        assert not panel.pick(1).enter("point", 0.05).problems()
        assert "a number above 0" in panel.enter("its speed", 0).refusal()


def test_a_refusal_goes_with_its_cause_and_changes_nothing(tmp_path):
    with opened("--folder", tmp_path) as (stage, view):
        panel = Panel(stage)
        assert panel.press("Save program").problems() == ["record a point first"]
        assert "above 0" in panel.enter("speed", 0).press("Record point").refusal()
        panel.enter("speed", 0.2).enter("speed", "fast").press("Record point", follows=True)
        assert "not a number" in panel.refusal()
        assert "not at the target" in panel.enter("x, y, z", 0.6).press("Record point").refusal()
        assert not panel.enter("x, y, z", 0.3).problems()
        assert "d3 goes from 0 to" in panel.enter("d3", -1).refusal()
        assert not view.work.draft.steps


@pytest.mark.parametrize(
    "report", ["", "[]", "1", '{"control": 0}', '{"control": -1, "index": 0, "text": "1"}']
)
def test_a_malformed_report_is_ignored(report):
    with opened() as (stage, _):
        stage.receive(report)
        stage.step()
        assert stage.events == 0


def test_steps_move_the_model_and_stop_at_the_edge():
    arm = shipped_arm()
    with opened() as (stage, view):
        panel = Panel(stage).press("x -").press("x -").press("z +")
        assert np.subtract(arm.forward(view.q), arm.forward(arm.home))[:3] == pytest.approx(
            (-0.002, 0, 0.001)
        )
        before = view.q
        assert "too far" in panel.enter("step", 0.5).press("x +").refusal()
        assert panel.press("joint +") and view.q - before == pytest.approx((math.radians(1), 0, 0))


@pytest.mark.parametrize("words", [[], ["--general"]])
def test_an_orientation_can_be_typed_and_read(tmp_path, words):
    (urdf := tmp_path / "six.urdf").write_text(six_joint_urdf())
    with opened(urdf, *words) as (stage, view):
        panel = (
            Panel(stage).enter("x, y, z", 0.3, -0.1, 0.3).enter("roll, pitch, yaw", math.pi, 0, 0)
        )
        assert not panel.problems()
        assert panel.values("roll, pitch, yaw") == ["3.1416", "0", "0"]
        pose = scarakit.Body.load(urdf).forward(view.q, "tool0")
        assert np.allclose(pose[:3], [[1, 0, 0, 0.3], [0, -1, 0, -0.1], [0, 0, -1, 0.3]], atol=1e-4)


def test_goals_that_were_met_hold_and_every_change_can_be_undone(tmp_path):
    with opened(ROOT / "config/poses/slope.yaml", "--folder", tmp_path) as (stage, view):
        panel, start = Panel(stage).press("Save pose"), view.q
        unmet, _ = panel.pick(2).enter("x, y, z", None, None, -2).problems()
        assert unmet.startswith("3. position right_sole: off by")
        assert "there are unsaved changes" in panel.messages()
        assert not panel.press("Undo").problems()
        assert not panel.pick(1).enter("direction", None, 0).problems()
        assert view._poses["left_sole"][:3, 2] == pytest.approx((0, 0, 1), abs=1e-5)
        assert len(panel.press("Remove the chosen goal").rows()) == 6
        assert len(panel.press("Undo").press("Undo").rows()) == 7
        assert np.array_equal(view.q, start)
        assert panel.messages() == ["saved pose.yaml"]


def test_a_draft_that_reuses_earlier_legs_plans_as_a_fresh_plan_does():
    random, arm = np.random.default_rng(5), shipped_arm()

    def step():
        point = random.uniform((0.2, -0.15, 0.05), (0.33, 0.15, 0.14)).round(3).tolist()
        kind = random.choice(["go", "line", "line", "jump", "payload"])
        more = {"jump": "height: 0.02"}.get(kind, f"blend: {random.choice([0, 0.01])}")
        speed = random.choice(["0.2", "max"])
        body = (
            random.choice([0, 2])
            if kind == "payload"
            else f"{{to: {point}, speed: {speed}, {more}}}"
        )
        return f"{kind}: {body}"

    draft = Draft(arm, "# 90° — é\nmoves:\n" + "".join(f"- {step()}\n" for _ in range(12)))
    for index in random.integers(12, size=10).tolist():
        draft = draft.without(draft.steps[index]).with_step(("moves", index), step())
        reused, fresh = draft.outcome.trajectory, scarakit.plan(arm, draft.program)
        times = fresh.times(100)
        assert reused.duration == pytest.approx(fresh.duration, abs=1e-5)
        assert np.allclose(reused.sample(times).positions, fresh.sample(times).positions, atol=1e-5)
