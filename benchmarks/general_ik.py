"""The general solver beside Robotics Toolbox, TRAC-IK and Pink.

Targets are the poses of uniformly random joint values, and the seed is mid-range. Pinocchio judges
every answer: within the limits, 1e-5 m and 1e-5 rad. Each solver starts from 4x4 matrices.
Each peer's settings are the fastest of a grid that still solve 99.9% of other random poses.
"""

import io
import itertools
import logging
import tempfile
import time
from collections.abc import Iterator
from importlib.metadata import files
from xml.etree import ElementTree

import numpy as np
import pink
import pinocchio as pin
import roboticstoolbox
from eaik.IK_URDF import UrdfRobot
from roboticstoolbox.models.URDF.URDFRobot import URDF_file
from trac_ik import TracIK

import scarakit
from measure import Row, duration, median_seconds

POSES = 10_000
HUMANOID_POSES = 1000
TOLERANCE = 1e-5
TURNS = 20  # the solvers take turns, so that a slow spell hits all of them
PINK_STEPS = 100
TRIALS = 1000  # poses on which a peer's settings are chosen
# ik_LM's method with its gain, and its steps before a restart.
DAMPINGS = [("chan", k) for k in (1, 0.3, 0.1, 0.03, 0.01)]
DAMPINGS += [(method, k) for method in ("wampler", "sugihara") for k in (1e-2, 1e-4)]
STEP_LIMITS = 10, 15, 20, 30

ARMS = {
    "UR5": ("ur5_robot.urdf", "base_link", "tool0"),
    "Panda": ("panda.urdf", "panda_link0", "panda_hand_tcp"),
}
HANDS_AND_FEET = (
    *("left_rubber_hand", "right_rubber_hand"),
    *("left_ankle_roll_link", "right_ankle_roll_link"),
)


class Robot:
    """A robot of example-robot-data, or a file, with random targets. q is in our order."""

    def __init__(self, file, links, count, draw=0):
        named = (f.locate() for f in files("example-robot-data") if f.name == file)
        self.urdf = str(next(named, file))
        self.links = links
        self.body = body = scarakit.Body.load(self.urdf)
        self.model = pin.buildModelFromUrdf(self.urdf)
        self.data = self.model.createData()
        self.order = [self.model.idx_qs[self.model.getJointId(name)] for name in body.joint_names]
        self.lower = self.model.lowerPositionLimit[self.order]
        self.upper = self.model.upperPositionLimit[self.order]
        self.seed = (self.lower + self.upper) / 2
        qs = np.random.default_rng(draw).uniform(self.lower, self.upper, (count, body.nq))
        self.targets = [[pose.homogeneous for pose in self.poses(q)] for q in qs]

    def for_pinocchio(self, q):
        full = pin.neutral(self.model)
        full[self.order] = q
        return full

    def poses(self, q):
        pin.framesForwardKinematics(self.model, self.data, self.for_pinocchio(q))
        return [self.data.oMf[self.model.getFrameId(link, pin.BODY)] for link in self.links]

    def solves(self, q, targets):
        if q is None:
            return False
        q = np.append(q, self.seed[len(q) :])  # the peers leave out the Panda's finger
        if not np.all((self.lower <= q) & (q <= self.upper)):
            return False
        misses = [pose.actInv(pin.SE3(t)) for pose, t in zip(self.poses(q), targets, strict=True)]
        parts = [part for miss in misses for part in (miss.translation, pin.log3(miss.rotation))]
        return np.linalg.norm(parts, axis=1).max() <= TOLERANCE

    def share(self, answers):
        return np.mean([self.solves(*pair) for pair in zip(answers, self.targets, strict=True)])

    def goals(self, targets):
        return list(map(scarakit.PoseGoal, self.links, targets))

    def ours(self, targets):
        return self.body.solve(self.goals(targets), self.seed).q

    def race(self, solvers):
        """Each solver's share of successes and its mean time."""
        answers, seconds = {name: [] for name in solvers}, dict.fromkeys(solvers, 0.0)
        size = len(self.targets) // TURNS
        for solve in solvers.values():
            solve(self.targets[0])
        for first in range(0, len(self.targets), size):
            for name, solve in solvers.items():
                began = time.perf_counter()
                answers[name] += map(solve, self.targets[first : first + size])
                seconds[name] += time.perf_counter() - began
        return {n: (self.share(answers[n]), seconds[n] / len(self.targets)) for n in solvers}


def without_meshes(robot):
    """Its URDF, for peers that would look for the meshes."""
    tree = ElementTree.parse(robot.urdf).getroot()
    for link in tree.findall("link"):
        link[:] = []
    return ElementTree.tostring(tree, "unicode")


def toolbox(robot, base, tool):
    links, *_ = URDF_file(io.StringIO(without_meshes(robot)))
    chain = roboticstoolbox.Robot(links).ets(start=base, end=tool).compile()
    seed = robot.seed[: chain.n]

    def solver(method, k, steps):
        # Its `tol` bounds half the squared error.
        options = {
            "tol": TOLERANCE**2 / 2,
            "method": method,
            "k": k,
            "ilimit": steps,
            "slimit": 300,
        }
        return lambda targets: chain.ik_LM(targets[0], q0=seed, **options).q

    grid = [(*damping, steps) for damping, steps in itertools.product(DAMPINGS, STEP_LIMITS)]
    return fastest_of(robot, {setting: solver(*setting) for setting in grid})


def fastest_of(robot, solvers, count=TRIALS):
    """The quickest that solves 99.9% of other poses; else the one that solves most of them."""
    trial = Robot(robot.urdf, robot.links, count, draw=1)
    trial.seed = robot.seed
    results = trial.race(solvers)
    return solvers[min(results, key=lambda name: (-min(results[name][0], 0.999), results[name][1]))]


def trac_ik(robot, base, tool):
    # Its `epsilon` bounds each of the six components. Its default timeout of 5 ms loses poses.
    solver = TracIK(base, tool, robot.urdf, timeout=0.05, epsilon=TOLERANCE / np.sqrt(3))
    # It reads the Panda's soft limits as zero.
    solver.joint_limits = robot.lower[: solver.dof], robot.upper[: solver.dof]
    seed = robot.seed[: solver.dof]
    return lambda targets: solver.ik(targets[0][:3, 3], targets[0][:3, :3], seed)


def best_pink(robot):
    return fastest_of(robot, {k: pink_ik(robot, k) for k in (1, 0.1, 0.01, 0.001)}, 5 * TURNS)


def pink_ik(robot, damping):
    """Pink is a differential solver, so it is stepped from the seed until it converges."""
    tasks = [pink.tasks.FrameTask(link, 1.0, 1.0, lm_damping=damping) for link in robot.links]
    limits = [pink.limits.ConfigurationLimit(robot.model)]
    data = robot.model.createData()
    logging.disable(logging.WARNING)  # it reports each time that its QP passes a limit by 1e-6

    def solve(targets):
        state = pink.Configuration(robot.model, data, robot.for_pinocchio(robot.seed))
        for task, target in zip(tasks, targets, strict=True):
            task.set_target(pin.SE3(target))
        for _ in range(PINK_STEPS):
            if max(np.linalg.norm(task.compute_error(state)) for task in tasks) < TOLERANCE:
                break
            velocity = pink.solve_ik(state, tasks, 1.0, "daqp", 1e-8, limits, safety_break=False)
            state.integrate_inplace(velocity, 1.0)
        return np.clip(state.q[robot.order], robot.lower, robot.upper)

    return solve


def outcome(share, seconds):
    return f"{share:.2%} in {duration(seconds)}"


def eaik(robot):
    """All branches in closed form, for the last joint's frame without its rotation at zero."""
    with tempfile.NamedTemporaryFile("w", suffix=".urdf") as file:
        print(without_meshes(robot), file=file, flush=True)
        solver, zero = UrdfRobot(file.name), np.zeros(robot.body.nq)
    to_its_frame = np.linalg.inv(robot.poses(zero)[0].homogeneous) @ solver.fwdKin(zero)
    poses = {id(targets): targets[0] @ to_its_frame for targets in robot.targets}
    return lambda targets: solver.IK(poses[id(targets)]).Q


def arm_rows(name, file, base, tool):
    robot = Robot(file, [tool], POSES)
    prepared, seed = robot.body.prepare_ik(tool), robot.seed
    ours = {"prepared": lambda targets: prepared.solve(targets[0], seed), "`solve`": robot.ours}
    peers = {"`ik_LM`": toolbox(robot, base, tool), "TRAC-IK": trac_ik(robot, base, tool)}
    results = robot.race(ours | peers)
    for way, peer, most in [
        ("prepared", "`ik_LM`", 0.2),
        ("`solve`", "`ik_LM`", 0.5),
        ("`solve`", "TRAC-IK", 0.2),
    ]:
        (share, seconds), ratio = results[way], results[way][1] / results[peer][1]
        yield Row(
            f"{name}, {way}",
            outcome(share, seconds),
            f"{peer} {outcome(*results[peer])}",
            f"{ratio:.2f}",
            f"100%, and at most {most}",
            bool(share == 1 and ratio <= most),
            lost=ratio > 1,
        )
    if name == "UR5":
        yield from against_eaik(robot, eaik(robot), ours["prepared"])
    goals = [robot.goals(targets) for targets in robot.targets]
    batch = median_seconds({"all": lambda: robot.body.solve_many(goals, robot.seed)}, 3)["all"]
    share = robot.share(robot.body.solve_many(goals, robot.seed).q)
    yield Row(f"{name}, each pose of `solve_many`, on all cores", outcome(share, batch / POSES))


def against_eaik(robot, analytic, prepared):
    arm, few = scarakit.SerialArm.load(robot.urdf, tool=robot.links[0]), robot.targets[:100]
    branches = [sum(robot.solves(q, each) for q in analytic(each)) for each in robot.targets]
    found = [len(arm.inverse_all(each[0])) for each in few]
    times = median_seconds(
        {
            "EAIK": lambda: [*map(analytic, robot.targets)],
            "one": lambda: [*map(prepared, robot.targets)],
            "all": lambda: [arm.inverse_all(each[0]) for each in few],
        }
    )
    theirs, one, every = times["EAIK"] / POSES, times["one"] / POSES, times["all"] / len(few)
    peer = f"EAIK, all branches: {outcome(np.mean(np.array(branches) > 0), theirs)}"
    yield Row(
        "UR5, one branch, prepared", duration(one), peer, f"{one / theirs:.2f}", lost=one > theirs
    )
    share = sum(found) / sum(branches[: len(few)])
    ours = f"{share:.0%} of EAIK's branches in {duration(every)}"
    yield Row(
        "UR5, all branches, by `inverse_all`",
        ours,
        peer,
        f"{every / theirs:.0f}",
        lost=every > theirs,
    )


def run() -> Iterator[Row]:
    for name, arm in ARMS.items():
        yield from arm_rows(name, *arm)
    robot = Robot("g1_29dof_rev_1_0.urdf", HANDS_AND_FEET, HUMANOID_POSES)
    results = robot.race({"ours": robot.ours, "Pink": best_pink(robot)})
    yield Row(
        f"Unitree G1, both hands and feet, {HUMANOID_POSES:,} poses",
        outcome(*results["ours"]),
        f"Pink, without restarts, {outcome(*results['Pink'])}",
        f"{results['ours'][1] / results['Pink'][1]:.3f}",
        "99%",
        bool(results["ours"][0] >= 0.99),
    )
