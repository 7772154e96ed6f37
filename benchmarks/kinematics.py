"""The shipped arm with its wrist: IK, forward kinematics, and start-up."""

import math
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import ikpy.chain
import numpy as np
import pinocchio as pin

import scarakit
from general_ik import Robot, toolbox, trac_ik
from measure import Row, duration, median_seconds
from scarakit._body.description import shipped_description

POSES = 2000
BATCH = 100_000


def run() -> Iterator[Row]:
    arm = scarakit.Scara.load(wrist=True)
    with tempfile.TemporaryDirectory() as folder:
        urdf = Path(folder, "scara.urdf")
        urdf.write_text(shipped_description(wrist=True))
        robot = Robot(urdf, ["tool0"], POSES)
        robot.seed = arm.home
        yield from inverse(arm, robot)
        yield forward(arm, robot)
    yield start_up()


def timed_each(solve, targets):
    """The answers, and the median time of one."""
    answers, seconds = [], []
    for target in targets:
        began = time.perf_counter()
        answers.append(solve(target))
        seconds.append(time.perf_counter() - began)
    return answers, statistics.median(seconds)


def ikpy_solver(robot):
    way, above = ["tool0"], {joint.child: joint for joint in robot.body.joints.values()}
    while way[0] != "base_link":  # by itself, it would take the first branch
        way[:0] = above[way[0]].parent, above[way[0]].name
    with warnings.catch_warnings(action="ignore"):
        chain = ikpy.chain.Chain.from_urdf_file(robot.urdf, base_elements=way)
    chain.active_links_mask = moving = np.array(
        [link.joint_type != "fixed" for link in chain.links]
    )
    seed = np.zeros(len(moving))
    seed[moving] = robot.seed
    return lambda targets: chain.inverse_kinematics_frame(targets[0], seed, orientation_mode="all")[
        moving
    ]


def inverse(arm, robot):
    poses = np.array([[*m[:3, 3], math.atan2(m[1, 0], m[0, 0])] for (m,) in robot.targets])
    peers = {
        "ik_LM": (toolbox(robot, "base_link", "tool0"), POSES),
        "TRAC-IK": (trac_ik(robot, "base_link", "tool0"), POSES),
        "ikpy": (ikpy_solver(robot), 60),
    }
    results = {}
    for name, (solve, count) in peers.items():
        answers, seconds = timed_each(solve, robot.targets[:count])
        results[name] = np.mean(list(map(robot.solves, answers, robot.targets))), seconds
    listed = "; ".join(f"{n} {share:.1%} in {duration(t)}" for n, (share, t) in results.items())
    prepared, seed, rows = arm.prepare_ik(), robot.seed, list(poses)
    many = arm.forward_many(np.random.default_rng(1).uniform(arm.lower, arm.upper, (BATCH, 4)))
    many[:POSES] = poses
    ways = {
        "one IK call, prepared": (lambda: [prepared.solve(pose, seed) for pose in rows], 10),
        "one call of `inverse`": (lambda: [arm.inverse(pose, seed) for pose in rows], 6),
        "each pose of a batch, prepared": (lambda: prepared.solve_many(many, seed), 300),
        "each pose of `inverse_many`": (lambda: arm.inverse_many(many, seed), 150),
    }
    rivals = {name: work for name, (work, _) in ways.items()}
    times = median_seconds(rivals | {"peer": lambda: [*map(peers["ik_LM"][0], robot.targets)]}, 21)
    peer = times["peer"] / POSES
    for name, (work, least) in ways.items():
        answers = work()
        ours, share = times[name] / len(answers), robot.share(answers[:POSES])
        yield Row(
            name,
            f"{share:.1%} in {duration(ours)}",
            f"`ik_LM` {duration(peer)}",
            f"{peer / ours:.1f} times as fast",
            f"100%, {least} times",
            bool(share == 1 and peer / ours >= least),
        )
    yield Row("one IK call of each peer, as a median", "", listed)


def forward(arm, robot):
    model, data = robot.model, robot.data
    frame = model.getFrameId("tool0", pin.BODY)
    qs = list(np.random.default_rng(0).uniform(arm.lower, arm.upper, (5000, 4)))

    def pinocchio(q):
        pin.forwardKinematics(model, data, q)
        return pin.updateFramePlacement(model, data, frame)

    def pinocchio_position(q):
        pin.forwardKinematics(model, data, q)
        return pin.updateFramePlacement(model, data, frame).translation

    assert max(math.dist(arm.forward(q)[:3], pinocchio(q).translation) for q in qs) < 1e-12
    rivals = {"ours": arm.forward, "peer": pinocchio_position, "unread": pinocchio}
    times = median_seconds({n: lambda f=f: deque(map(f, qs), 0) for n, f in rivals.items()}, 21)
    ours, peer = times["ours"] / len(qs), times["peer"] / len(qs)
    return Row(
        "one forward call",
        duration(ours),
        f"Pinocchio {duration(peer)}; "
        f"{duration(times['unread'] / len(qs))} without reading the position",
        f"{ours / peer:.2f}",
        "at most 1",
        ours <= peer,
        lost=times["ours"] > times["unread"],
    )


def start_up():
    def process(*words):
        return lambda: (
            subprocess.run([sys.executable, *words], check=True, capture_output=True).stdout
        )

    ours = process(
        str(Path(sys.executable).with_name("scarakit")), "ik", "0.3", "0.1", "0.15", "--wrist"
    )
    assert b"1.330392" in ours()
    times = median_seconds({"ours": ours, "peer": process("-c", "import numpy")}, 15)
    ratio = times["ours"] / times["peer"]
    return Row(
        "`scarakit ik`, start to exit",
        duration(times["ours"]),
        f"`import numpy` {duration(times['peer'])}",
        f"{ratio:.2f}",
        "at most 3",
        ratio <= 3,
    )
