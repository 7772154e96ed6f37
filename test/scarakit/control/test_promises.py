"""Random requests, queues and faults on random arms, with the five promises judged in each cycle.

SCARAKIT_EXAMPLES and SCARAKIT_SEED make a longer run, or another.
"""

import dataclasses
import math
import os
from collections import deque

import numpy as np
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from scarakit import (
    Circle,
    Code,
    Controller,
    Go,
    Joints,
    Line,
    MockDrive,
    Program,
    RequestFailed,
    Scara,
    Tool,
    Unreachable,
    Wait,
    plan,
)
from scarakit._execution.executor import Executor
from scarakit._execution.jobs import Order
from scarakit._execution.link import DirectLink
from support.judge import Judge, ToolPlace
from support.robots import ORDERS, random_scara_urdf

SEEDS = st.integers(0, 2**16)
ENDED = ("braking", "holding", "waiting", "stopped")
LIES = ("frozen", "wrapped", "zeros")
operations = 0


def random_arm(rng):
    """Any order of joints, on any base, with limits from sluggish to brisk, and often a box."""
    urdf = random_scara_urdf(int(rng.integers(1000)), rng.choice(ORDERS))
    arm = Scara.from_urdf(urdf)
    joints = len(arm.home)
    arm.max_acceleration[:] = arm.max_speed / 10 ** rng.uniform(-1.2, -0.2, joints)
    ramps = 10 ** rng.uniform(-2, -0.8, joints)
    arm.max_jerk[:] = arm.max_acceleration / ramps if rng.random() < 0.8 else math.inf
    start = rng.uniform(arm.lower, arm.upper)
    if rng.random() < 0.4:  # near a joint's end, or beyond it
        joint = rng.integers(joints)
        start[joint] = arm.upper[joint] + rng.uniform(-0.03, 0.01)
    if rng.random() < 0.5:
        reach = 10 ** rng.uniform(-2.5, -0.5, (2, 3))
        arm.box = arm.forward(start)[:3] + reach * [[-1], [1]]
    return urdf, arm, start


class Promises(RuleBasedStateMachine):
    """All that the judge knows is what goes in and out of `step`, and the mock's truth."""

    @initialize(number=SEEDS, interface=st.sampled_from(["position", "velocity"]))
    def build(self, number, interface):
        rng = np.random.default_rng(number)
        urdf, self.arm, start = random_arm(rng)
        self.rate, self.by_position = int(rng.choice([100, 250, 250, 500])), interface == "position"
        self.controller = Controller(self.arm, interface, rate=self.rate)
        flaws = {"delay": 0.03, "lag": 0.03, "noise": 3e-5, "sag": 0.002, "backlash": 0.002}
        flaws = {name: rng.uniform(0, most) for name, most in flaws.items() if rng.random() < 0.2}
        flaws["encoder_bits"] = rng.choice([0, 0, 0, 14])
        flaws["clock_offset"] = rng.choice([0, 0, -0.05, 100])
        self.executor, self.task = Executor(DirectLink(self.controller, 0.0)), None
        free = {"enforce_limits": False, "command_timeout": 0, "rate": self.rate}
        self.drive = MockDrive(self.arm, interface, start=start, **free, **flaws)
        self.place = ToolPlace(urdf, self.arm)
        self.judge = Judge(self.arm, self.rate, interface, self.place)
        if not self.by_position:  # what these hide of its travel is taken for drift
            self.judge.widen(
                flaws.get("backlash", 0)
                + 10 * flaws.get("noise", 0)
                + 4e-4 * bool(flaws["encoder_bits"])
            )
        ramps = self.arm.max_acceleration / self.arm.max_jerk
        self.longest_stop = (
            0.1 + (2 * self.arm.max_speed / self.arm.max_acceleration + 6 * ramps).max()
        )
        self.cycles, self.silent, self.reading, self.heard = 0, False, None, -math.inf
        self.motion = self.goal = self.rest_by = self.taken_from = None
        self.may_move = self.may_send = False
        self.stuck_at, self.readings = None, deque(maxlen=round(0.1 * self.rate))
        self.run(2 / self.rate)

    @property
    def now(self):
        return self.cycles / self.rate

    def run(self, seconds, each=None):
        global operations
        operations += 1
        for _ in range(max(round(seconds * self.rate), 1)):
            if each:
                each()
            self.cycle()

    def cycle(self):
        self.cycles += 1
        reading, before = self.drive.read(self.now), self.controller.state
        if not self.silent:
            self.reading, self.heard = reading.positions, self.now
            self.readings.append(self.reading)
        command = self.controller.step(None if self.silent else reading, self.now)
        state = self.controller.state
        if command is not None:
            self.drive.write(command, self.now)
        self.judge_takeover(command)
        self.judge.take(command)  # promise 1
        # Promise 2: nothing moves, and no position is sent, but on a request.
        assert self.may_move or self.judge.still
        assert self.may_send or not self.by_position or command is None
        if state == "braking" and before != "braking":
            self.must_rest()
        if state in ("holding", "waiting", "stopped") and self.may_move:
            self.may_send = before not in ENDED
            self.may_move, self.rest_by = not self.judge.still, None
        # Promise 3, as far as a bound can judge it; test_stops.py has the shortest distance.
        assert self.rest_by is None or self.now < self.rest_by or self.judge.still
        # Promise 4.
        assert self.now - self.heard < 0.1 + 2 / self.rate or state in ENDED
        self.judge_stall(state)
        if self.motion and self.motion.outcome:
            self.judge_arrival(*self.motion.outcome)
            self.motion = None
        self.ask(lambda: self.executor.step(self.now))
        if self.task and self.task.status.outcome:
            if self.controller.at_rest:  # else another has been queued, and was then refused
                self.judge_arrival(*self.task.status.outcome)
            self.task = None

    def judge_takeover(self, command):
        """Each joint starts from its last command, or from a reading that the request saw."""
        if self.taken_from is None or command is None:
            return
        reading, last, self.taken_from = self.taken_from, self.judge.position, None
        if self.by_position and last is not None:
            first_step = self.arm.max_acceleration / self.rate**2
            reading = np.where(np.abs(command - last) <= first_step, last, reading)
        elif last is not None:  # no one can tell where a velocity drive is, but by its readings
            self.judge.widen(0.012)
        self.judge.restart(reading)

    def judge_stall(self, state):
        """While a slide's or a shoulder's reading stands, its commands do not go far."""
        faults = self.drive.settings
        if not (faults.jam or faults.frozen) or state not in ("moving", "jogging"):
            self.stuck_at = None
        elif self.stuck_at is None:
            self.stuck_at = [self.judge.position]
        else:
            self.stuck_at.append(self.judge.position)
            late = self.stuck_at[max(len(self.stuck_at) - round(0.2 * self.rate), 0)]
            away = [
                math.dist(self.place(q), self.place(self.reading)) for q in (self.stuck_at[0], late)
            ]
            assert away[1] < away[0] + 0.03

    def judge_arrival(self, code, message):
        """Promise 5."""
        assert message
        if code == Code.OK:  # the verdict may be a few cycles old, while the feedback dies away
            misses = [np.abs(self.goal - reading).max() for reading in self.readings]
            assert min(misses) < 0.0005 / 0.1

    def must_rest(self):
        self.rest_by = self.rest_by or self.now + self.longest_stop

    def ask(self, request):
        """Returns what the request does, or False if it is refused."""
        resting = self.controller.at_rest
        try:
            result = request()
        except (RequestFailed, Unreachable) as refusal:
            assert str(refusal)
            assert self.controller.at_rest == resting
            return False
        if resting and not self.controller.at_rest:
            assert self.now - self.heard <= 0.1 + 2 / self.rate, "taken over from a stale reading"
            self.may_move = self.may_send = True
            self.taken_from, self.rest_by = self.reading, None
        return result

    @rule(number=SEEDS, seconds=st.sampled_from([0, 0.01, 0.02, 0.05, 0.1, 0.3, 0.8]))
    def move(self, number, seconds):
        rng, arm = np.random.default_rng(number), self.arm

        def request():
            start = self.controller.start()
            step = arm.plane @ (rng.normal(size=3) * [1, 1, arm._slide is not None])
            step *= 10 ** rng.uniform(-3, -1)
            near = start + (rng.uniform(arm.lower, arm.upper) - start) * 10 ** rng.uniform(-3, 0)
            moves = [
                Line(step, relative=True),
                Circle(step, relative=True),
                Joints(np.clip(near, arm.lower, arm.upper)),
                Joints(
                    np.where(
                        rng.random(len(start)) < 0.3,
                        arm.upper,
                        np.clip(start, arm.lower, arm.upper),
                    )
                ),
                Wait(0.05),
            ]
            move = moves[rng.integers(len(moves))]
            if not isinstance(move, Wait):
                move = dataclasses.replace(move, speed=rng.choice([0.05, 0.25, math.inf]))
            trajectory = plan(arm, [move], start=start, reserve=rng.choice([0.0, 0.06, 0.06, 0.3]))
            self.motion = self.controller.follow(trajectory)
            self.goal = trajectory.sample([trajectory.duration]).positions[0]

        self.ask(request)
        self.run(seconds)

    @rule(number=SEEDS, seconds=st.sampled_from([0, 0.01, 0.03, 0.1]))
    def queue(self, number, seconds):
        """Up to four moves that blend, each asked for while the last is under way."""
        rng, arm = np.random.default_rng(number), self.arm
        size, speed = 10 ** rng.uniform(-2.7, -1.3), rng.choice([0.05, 0.25, math.inf])
        for _ in range(rng.integers(1, 5)):
            step = size * arm.plane @ (rng.normal(size=3) * [1, 1, arm._slide is not None])
            kind = [Line, Line, Go][rng.integers(3)]
            move = kind(step, relative=True, speed=speed, blend=size * rng.choice([0, 0.2, 1]))
            program = Program([move, Tool(rng.random() < 0.5)])
            task = self.executor.add(Order(lambda *_, program=program: program), self.now)
            self.ask(lambda: self.executor.step(self.now))
            if task.job:
                self.task, self.goal = task, task.job.ends[0].q
            self.run(seconds)

    @rule(number=SEEDS, seconds=st.sampled_from([0, 0.01, 0.03, 0.05, 0.2, 0.8]))
    def jog(self, number, seconds):
        rng = np.random.default_rng(number)
        frame = rng.choice(["base", "base", "tool", "joints"])
        count = len(self.arm.home) if frame == "joints" else 4
        velocity = rng.normal(size=count) * 10 ** rng.uniform(-3, 0.5, count)
        self.controller.jog([0, 0, 0])
        self.run(seconds, lambda: self.ask(lambda: self.controller.jog(velocity, frame)))

    @rule(
        name=st.sampled_from(
            ["stop", "cancel", "pause", "resume", "resume", "reset", "reset", "reset"]
        ),
        seconds=st.sampled_from([0, 0, 0.01, 0.03, 0.2]),
    )
    def command(self, name, seconds):
        taken = self.ask(getattr(self.controller, name)) is not False
        if taken and name in ("stop", "cancel", "pause") and self.may_move:
            self.must_rest()
        elif taken and name == "resume":
            self.rest_by = None
        self.run(seconds)

    @rule(scale=st.sampled_from([0.05, 0.5, 1, 1]), seconds=st.sampled_from([0, 0.05]))
    def scale(self, scale, seconds):
        self.controller.settings.speed_scale = scale
        self.run(seconds)

    @rule(
        name=st.sampled_from(["jam", "silent", *LIES]),
        seconds=st.sampled_from([0, 0.02, 0.05, 0.3]),
        lasting=st.booleans(),
    )
    def fault(self, name, seconds, lasting):
        if not self.by_position:  # the way that it loses in a short jam is taken for drift
            self.judge.widen(0.012)
        setattr(self if name == "silent" else self.drive.settings, name, True)
        self.run(seconds)
        if not lasting:
            self.mend(0)

    @rule(seconds=st.sampled_from([0, 0, 0.05, 0.4]))
    def mend(self, seconds):
        self.silent = False
        self.drive.settings.updated(dict.fromkeys(["jam", *LIES], False))
        self.run(seconds)


def test_the_five_promises_hold_whatever_is_asked_and_whatever_the_drive_does():
    chosen = settings(
        max_examples=int(os.getenv("SCARAKIT_EXAMPLES", "50")),
        stateful_step_count=100,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(int(os.getenv("SCARAKIT_SEED", "0")))(Promises), settings=chosen)
    print(f"{operations} operations")
    assert operations > 1000
