"""The stack over DDS, beside bare nodes that pass the same messages."""

import math
import statistics
import time
from collections.abc import Iterator

import numpy as np
from geometry_msgs.msg import PoseStamped
from scarakit_msgs.srv import SolveIK
from std_msgs.msg import Float64MultiArray

from measure import Row, duration
from scarakit.geometry import quaternion_from_rotation
from scarakit_nodes import RequestFailed
from stacks import ARM, CENTER, ON_CIRCLE, cpu_shares, from_circle, periods, recorded, running

RATES = (250, 500, 750, 1000, 1500, 2000)
CALLS = 4000  # of the IK service and its bare twin together
AT_REST = 5e-4  # m from its start within which the tool counts as there: goal_tolerance


def run() -> Iterator[Row]:
    with running() as (stack, client):
        yield accuracy(client)
        yield round_trip(client)
        ours = cpu_shares(stack, lambda: client.circle(CENTER, turns=8, speed=0.25))
        idle = cpu_shares(stack, lambda: time.sleep(5))
    with running(bare=True) as (stack, _):
        bare = cpu_shares(stack, lambda: time.sleep(10))
    ratio = sum(ours.values()) / sum(bare.values())
    yield Row(
        "CPU of the five nodes, tracking at 250 Hz",
        f"{sum(ours.values()):.0%} of a core",
        f"bare nodes {sum(bare.values()):.0%}",
        f"{ratio:.2f}",
        "at most 1.5",
        ratio <= 1.5,
    )
    yield Row(
        "CPU of the idle IK node and path generator",
        f"{idle['inverse_kinematics']:.1%} and {idle['path_generator']:.1%}",
    )
    yield service()
    yield from rates()
    yield watchdog()


def accuracy(client):
    poses = recorded(
        client, lambda: client.circle(CENTER, turns=10, speed=0.25), PoseStamped, "tool_pose"
    )
    points = [((p := pose.pose.position).x, p.y, p.z) for pose in poses]
    most, end = np.percentile(from_circle(points), 99) * 1e3, math.dist(points[-1], ON_CIRCLE) * 1e3
    return Row(
        "ten turns of the 60 mm circle at 0.25 m/s",
        f"{most:.3f} mm at the 99th percentile, {end:.4f} mm at the end",
        target="0.05 and 0.01 mm",
        met=most <= 0.05 and end <= 0.01,
    )


def round_trip(client):
    """The time of the live plan, that for which the measured tool is away, and the whole call."""
    jump = "jump: {{to: [0.25, {}, 0.15], height: 0.025, clear: 0.010}}"
    program = f"{{speed: max, moves: [{jump.format(0.15)}, {jump.format(-0.15)}]}}"
    client.go((0.25, -0.15, 0.15), speed=0.5)
    planned, trips, calls = [], [], []

    def work():
        began = time.perf_counter()
        planned.append(client.run(program).duration)
        calls.append(time.perf_counter() - began)

    for _ in range(9):
        states = recorded(client, work)
        points = ARM.forward_many([state.position for state in states])[:, :3]
        away = np.flatnonzero(np.linalg.norm(points - points[0], axis=1) > AT_REST)
        trips.append(periods(states)[away[0] - 1 : away[-1] + 1].sum())
    client.go(ON_CIRCLE, speed=0.5)
    trip = statistics.median(trips)
    words = f"{planned[0]:.3f} s; measured {trip:.3f} s; the call {statistics.median(calls):.2f} s"
    met = max(planned[0], trip) <= 0.75
    return Row("the 25/300/25 mm round trip", words, target="at most 0.75 s", met=met)


def request_for(matrix):
    request = SolveIK.Request()
    position, turn = request.pose.pose.position, request.pose.pose.orientation
    position.x, position.y, position.z = matrix[:3, 3].tolist()
    turn.x, turn.y, turn.z, turn.w = quaternion_from_rotation(matrix[:3, :3]).tolist()
    return request


def service():
    qs = np.random.default_rng(0).uniform(ARM.lower, ARM.upper, (CALLS, 4))
    requests = [request_for(ARM.matrix(q)) for q in qs]
    # The mock gives our node its default seed; the other nodes would only crowd the cores.
    ours_only, bare_only = ("mock_hardware", "inverse_kinematics"), ("inverse_kinematics",)
    with running(ours_only) as (_, ours), running(bare_only, bare=True) as (_, bare):
        services = {
            c: c._connection.node.create_client(SolveIK, "inverse_kinematics/solve")
            for c in (ours, bare)
        }
        for client, service in services.items():
            client._connection.call(service, requests[0], "IK")
        times = {ours: [], bare: []}
        for turn, request in enumerate(requests):
            client = (ours, bare)[turn // 100 % 2]
            began = time.perf_counter()
            reply = services[client].call_async(request)
            while not reply.done():
                client._connection.executor.spin_once(1.0)
            times[client].append(time.perf_counter() - began)
            if client is ours:
                answer = ARM.matrix(reply.result().solutions[0].positions)
                assert np.allclose(answer, ARM.matrix(qs[turn]), atol=1e-6)
    usual, peer = statistics.median(times[ours]), statistics.median(times[bare])
    return Row(
        "the IK service's round trip, for random poses",
        duration(usual),
        f"an empty service {duration(peer)}",
        f"{usual / peer:.2f}",
        "at most 1.3",
        usual / peer <= 1.3,
    )


def loop_at(rate, bare):
    """Whether 98% of the commands and of the joint states come, and the figures in words."""
    with running(bare=bare, rate=rate) as (_, client):

        def work():
            time.sleep(3) if bare else client.circle(CENTER, turns=2, speed=0.25)

        states = recorded(client, work)
        began = time.perf_counter()
        count = len(
            recorded(client, work, Float64MultiArray, "forward_velocity_controller/commands")
        )
        achieved = min(count / (time.perf_counter() - began - 0.5), 1 / periods(states).mean())
    words = "period {:.2f} ms, {:.2f} at the 99th percentile".format(
        *np.percentile(periods(states), [50, 99]) * 1e3
    )
    if not bare:
        errors = from_circle(ARM.forward_many([state.position for state in states])) * 1e3
        words += "; path error {:.3f} and {:.3f} mm".format(*np.percentile(errors, [50, 99]))
    return achieved >= 0.98 * rate, f"{rate} Hz: {words}"


def rates():
    best = {}
    for bare in (False, True):
        best[bare] = "none"
        for rate in RATES:
            try:
                holds, words = loop_at(rate, bare)
            except RequestFailed:
                break
            if not holds:
                break
            best[bare] = words
    yield Row("the highest loop rate that holds", best[False], f"bare nodes {best[True]}")


def watchdog():
    """How far the arm runs on when the controller is killed in velocity mode."""
    with running(enforce_limits=False) as (stack, client):
        killed = []

        def kill(feedback):
            if feedback.progress > 0.3 and feedback.state == "moving" and not killed:
                stack.processes["velocity_controller"].kill()
                killed.append(time.time())

        def work():
            try:
                client.run("moves: [circle: {center: [0.27, 0]}]", speed=0.25, feedback=kill)
            except RequestFailed:
                assert killed

        states = recorded(client, work)
    after = [
        s.position
        for s in states
        if s.header.stamp.sec + s.header.stamp.nanosec * 1e-9 >= killed[0]
    ]
    travel = np.linalg.norm(np.diff(ARM.forward_many(after)[:, :3], axis=0), axis=1).sum()
    return Row(
        "travel after the controller is killed at 0.25 m/s, with a 0.1 s watchdog",
        f"{travel * 1e3:.0f} mm",
    )
