"""The trajectory interface, on a trajectory controller that is written here with scipy."""

import math

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline

from scarakit import (
    Circle,
    Code,
    Controller,
    DriveState,
    Joints,
    Line,
    Program,
    RequestFailed,
    Tool,
    Wait,
    load_program,
    plan,
)
from scarakit._control.handover import Handover
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._sources.foreign import waypoints
from support import ROOT
from support.motion import from_path, limit_shares, random_program
from support.robots import shipped_arm

LEAD = 0.016
ON_CIRCLE = shipped_arm().inverse((0.33, 0, 0.15), elbow="right")


class Hardware:
    """It samples its newest segment at 1 kHz. Our loop runs with jitter, and may lose segments."""

    def __init__(self, arm=None, start=None, loss=0.0, **settings):
        self.arm, self.rng, self.loss = arm or shipped_arm(), np.random.default_rng(0), loss
        self.controller = Controller(self.arm, "trajectory", **settings)
        self.track = [np.array(self.arm.home if start is None else start, float)]
        self.curve, self.jammed, self.cycles, self.sent = None, False, 0, 0
        self.run(0.02)

    @property
    def time(self):
        return (len(self.track) - 1) / 1000

    def tick(self, until):
        while self.time + 0.001 <= until:
            moving = self.curve and not self.jammed
            at = moving and min(self.time + 0.001, self.curve.x[-1])
            self.track.append(self.curve(at) if moving else self.track[-1])

    def step(self, stall=0.0):
        rate = self.controller.settings.rate
        self.cycles += 1 + round(stall * rate)
        now = (self.cycles + self.rng.uniform(0, 0.6)) / rate
        self.tick(now)
        assert self.controller.step(DriveState(self.track[-1], self.time), now) is None
        segment = self.controller._output.segment()
        if segment and self.rng.random() >= self.loss:
            assert not segment.velocities[-1].any(), "each ends at rest"
            assert segment.start <= now
            times = segment.start + segment.spacing * np.arange(len(segment.positions))
            self.curve = CubicHermiteSpline(times, segment.positions, segment.velocities)
            self.sent += 1

    def run(self, seconds, each=lambda: None):
        end = self.time + seconds
        while self.time < end:
            each()
            self.step()

    def move(self, *moves, speed=0.25):
        program, start = Program(moves, speed=speed), self.controller.start()
        self.plan = plan(self.arm, program, start=start, reserve=LIVE_RESERVE)
        return self.controller.follow(self.plan)

    def finish(self, motion, each=lambda: None):
        while motion.outcome is None:
            assert self.time < 120
            self.run(0.001, each)
        return motion.outcome

    def points(self, first=0):
        return self.arm.forward_many(self.track[first:])[:, :3]

    def off_path(self):
        return from_path(self.points(), self.plan).max()

    def assert_at_rest_within_limits(self):
        """Judged at 125 Hz: between its points, a cubic has a ripple of jerk that is its own."""
        first = len(self.track)
        self.tick(self.time + 1)
        assert np.ptp(self.track[first:], axis=0).max() < 1e-9
        assert max(limit_shares(self.arm, np.array(self.track[::8]), 125)) <= 1.02


@pytest.mark.parametrize(("rate", "loss"), [(100, 0), (250, 0), (250, 0.05), (1000, 0)])
def test_the_pallet_at_full_speed_stays_on_its_path(rate, loss):
    hardware = Hardware(rate=rate, loss=loss)
    moves = load_program(ROOT / "config/programs/pallet.yaml", hardware.arm).moves[:20]
    assert hardware.finish(hardware.move(*moves, speed=math.inf)).code == Code.OK
    assert hardware.time < hardware.plan.duration + 0.12
    assert hardware.off_path() < (1e-4 if rate == 100 else 5e-5)
    assert hardware.sent < 50 * hardware.time


@pytest.mark.parametrize("seed", range(8))
def test_pauses_overrides_and_stalls_at_random_keep_the_path_and_the_limits(seed):
    hardware, rng = Hardware(shipped_arm(True), state_timeout=0.5), np.random.default_rng(seed)
    controller = hardware.controller
    motion = hardware.move(*random_program(hardware.arm, seed).moves, speed=math.inf)

    def meddle():
        if rng.random() < 0.05:
            (controller.pause if rng.random() < 0.2 else controller.resume)()
            controller.settings.speed_scale = rng.choice([0.3, 0.7, 1.0])
        if rng.random() < 0.02:
            hardware.step(stall=rng.choice([0.01, 0.05, 0.4]))

    assert hardware.finish(motion, meddle).code == Code.OK
    assert hardware.off_path() < 5e-5
    hardware.assert_at_rest_within_limits()


def test_a_stop_takes_its_lead_and_the_shortest_brake():
    hardware = Hardware(start=ON_CIRCLE)
    motion = hardware.move(Circle((0.27, 0)))
    hardware.run(0.5)
    first = len(hardware.track)
    hardware.controller.stop()
    assert hardware.finish(motion).code == Code.STOPPED
    way = np.linalg.norm(np.diff(hardware.points(first), axis=0), axis=1).sum()
    assert way < 0.25 * (LEAD + 0.008) + 0.005
    hardware.assert_at_rest_within_limits()


def test_a_stop_in_a_wait_takes_back_the_motion_that_was_to_follow():
    hardware = Hardware()
    motion = hardware.move(Wait(0.1), Line((0.3, 0, 0.1)))
    hardware.run(0.06)
    hardware.controller.cancel()
    hardware.finish(motion)
    hardware.assert_at_rest_within_limits()
    assert hardware.track[-1] == pytest.approx(hardware.arm.home)


def test_a_dead_sender_leaves_the_arm_braked_on_its_path_and_a_revived_one_does_not_move_it():
    hardware = Hardware(start=ON_CIRCLE)
    motion = hardware.move(Circle((0.27, 0), turns=9), speed=math.inf)
    hardware.run(0.5)
    hardware.step(stall=0.12)
    assert motion.outcome.code == Code.LOST
    with pytest.raises(RequestFailed, match="still braking"):
        hardware.controller.jog((0.1, 0, 0))
    hardware.run(0.3)
    assert hardware.off_path() < 5e-5
    assert hardware.finish(hardware.move(Line((0.3, 0, 0.1)))).code == Code.OK
    hardware.assert_at_rest_within_limits()


def test_a_jog_answers_at_once_and_stops_at_a_limit():
    hardware = Hardware()
    controller, start = hardware.controller, hardware.points()[0]
    for velocity in ((0, -0.2, 0), (0, 0.2, 0), (0, -0.2, 0)):
        hardware.run(0.12, lambda v=velocity: controller.jog(v))
        assert np.diff(hardware.points(-2)[:, 1])[0] * 1000 == pytest.approx(velocity[1], rel=0.1)
    hardware.run(1.5, lambda: controller.jog((0, 0, -0.25)))
    assert 0.149 < hardware.track[-1][2] <= 0.15
    assert "d3 is at its upper limit" in controller.message
    hardware.run(0.3)
    assert controller.state == "holding"
    assert np.abs(hardware.points()[:, 0] - start[0]).max() < 3e-4
    hardware.assert_at_rest_within_limits()


def test_the_tool_switches_when_the_arm_is_there():
    hardware, seen = Hardware(), []
    step = Line((0, -0.05, 0), relative=True)
    motion = hardware.move(step, Tool(True), step, Tool(False), step)
    hardware.finish(
        motion, lambda: hardware.controller.tool and seen.append(hardware.points(-1)[0, 1])
    )
    assert hardware.points()[0, 1] - [seen[0], seen[-1]] == pytest.approx([0.05, 0.1], abs=0.002)


def test_a_jam_is_noticed():
    hardware = Hardware(start=ON_CIRCLE)
    motion = hardware.move(Circle((0.27, 0)))
    hardware.run(0.6)
    hardware.jammed = True
    assert "jammed" in hardware.finish(motion).message
    sent = hardware.arm.forward(hardware.curve(hardware.curve.x[-1]))
    assert math.dist(sent[:3], hardware.points(-1)[0]) < 0.015 + 0.25 * LEAD


def test_a_trajectory_replaces_another():
    hardware = Hardware()
    for goal in ([1.0, 0.5, 0.1], [-0.3, 1.5, 0.05]):
        given = waypoints(hardware.arm, hardware.arm.joint_names, 0, [(0.8, goal, [0] * 3, [])])
        handover = Handover(hardware.controller, given, None)
        handover.prepare()
        motion = handover.complete()
        hardware.run(0.3)
    assert hardware.finish(motion).code == Code.OK
    assert hardware.track[-1] == pytest.approx(goal, abs=1e-6)
    hardware.assert_at_rest_within_limits()


def test_a_move_to_the_joints_ends_does_not_pass_them():
    hardware = Hardware()
    arm = hardware.arm
    assert hardware.finish(hardware.move(Joints(arm.upper), speed=math.inf)).code == Code.OK
    assert (np.max(hardware.track, axis=0) - arm.upper).max() < 2e-5


def test_an_arm_that_reads_a_hair_beyond_its_end_moves_on():
    hardware = Hardware()
    hardware.finish(hardware.move(Joints((0, 1.2, 0.15))))
    beyond = plan(
        hardware.arm, [Joints((0, 1.2, 0.1))], start=(0, 1.2, 0.15001), reserve=LIVE_RESERVE
    )
    assert hardware.finish(hardware.controller.follow(beyond)).code == Code.OK
