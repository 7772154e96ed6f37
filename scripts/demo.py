"""`make demo`: the five nodes draw a line and a circle on the mock arm."""

import importlib.util
import os
import signal
import sys
from pathlib import Path

import numpy as np

import scarakit
from scarakit._limits.limits import LIVE_RESERVE
from scarakit._plots.motion import Measured, plot_motion

LINE = np.array([[0.25, -0.15, 0.15], [0.25, 0.15, 0.15]])
CENTER, RADIUS = np.array([0.27, 0.0, 0.15]), 0.06
CIRCLE_START = CENTER + np.array([RADIUS, 0, 0])
SPEED = 0.25
PROGRAM = f"""
speed: {SPEED}
moves:
  - tool: true
  - line: {{to: {LINE[1].tolist()}}}
  - tool: false
  - line: {{to: {CIRCLE_START.tolist()}}}
  - tool: true
  - circle: {{center: {CENTER.tolist()}}}
  - tool: false
"""


def from_segment(points, start, end):
    along = np.clip((points - start) @ (end - start) / np.sum((end - start) ** 2), 0, 1)
    return np.linalg.norm(points - start - along[:, None] * (end - start), axis=1)


def from_circle(points):
    x, y, z = (points - CENTER).T
    return np.hypot(np.hypot(x, y) - RADIUS, z)


def run_live():
    """The start from the IK service; then times, joint states and tool positions, as published."""
    from geometry_msgs.msg import PoseStamped
    from scarakit_msgs.srv import SolveIK
    from sensor_msgs.msg import JointState

    from scarakit_nodes import Client
    from scarakit_nodes._conversions import seconds
    from scarakit_nodes._inbox import Inbox, best_effort
    from scarakit_nodes._stack import NODES, Stack

    # In a namespace of its own, the demo cannot command another arm. Its timeouts are patient, as
    # a busy laptop may stall, and nothing here can come to harm.
    patient = {
        "state_timeout": 1.0,
        "generator_timeout": 2.0,
        "client_timeout": 3.0,
        "command_timeout": 0.5,
        "max_lag": 0.3,
    }
    with Stack(f"/demo_{os.getpid()}", {"use_shipped_arm": True} | patient) as stack:
        print(f"Starting {', '.join(NODES)}")
        for name in NODES:
            stack.start(name)
        try:
            with Client(stack.namespace, timeout=60) as client:
                client.pose()
                request = SolveIK.Request(position_only=True, elbow="right")
                point = request.pose.pose.position
                point.x, point.y, point.z = LINE[0].tolist()
                reply = client._connection.call(
                    client._connection.node.create_client(SolveIK, "inverse_kinematics/solve"),
                    request,
                    "inverse_kinematics",
                )
                start = reply.solutions[0].positions.tolist()
                print(f"The IK service gives the start: {np.round(start, 4).tolist()}")
                topics = {"joint_states": JointState, "tool_pose": PoseStamped}
                inboxes = [
                    Inbox(client._connection.node, kind, topic, best_effort(10_000))
                    for topic, kind in topics.items()
                ]
                client.joints(start, speed=0.5)
                print(f"Drawing a line and a circle at {SPEED} m/s")
                for inbox in inboxes:
                    list(inbox.take())
                client.run(PROGRAM)
                states, poses = (list(inbox.take()) for inbox in inboxes)
        except scarakit.ScarakitError:
            print(*(stack.log(name) for name in NODES), sep="", file=sys.stderr)
            raise
    points = np.array([[(p := pose.pose.position).x, p.y, p.z] for pose in poses])
    times = np.array([seconds(pose.header.stamp) for pose in poses])
    stamps = [seconds(state.header.stamp) for state in states]
    joints = np.array([[*state.position, *state.velocity] for state in states])
    joints = np.column_stack([np.interp(times, stamps, column) for column in joints.T])
    moving = np.argmax(np.linalg.norm(points - points[0], axis=1) > 1e-5) - 2
    own = slice(max(moving, 0), None)
    return start, times[own] - times[own][0], joints[own, :3], joints[own, 3:], points[own]


def run_in_lock_step(arm):
    start = arm.inverse(LINE[0], elbow="right")
    program = scarakit.parse_program(PROGRAM, arm)
    run = scarakit.simulate(arm, scarakit.plan(arm, program, start=start, reserve=LIVE_RESERVE))
    return start, run.times, run.positions, run.velocities, arm.forward_many(run.positions)[:, :3]


def path_errors(points):
    """Each point's distance from the shape that it was on: line, way across, and circle."""
    before_half_turn = points[: np.argmin(points[:, 0])]
    turn, arrival = (
        np.argmin(np.linalg.norm(before_half_turn - corner, axis=1))
        for corner in (LINE[1], CIRCLE_START)
    )
    return (
        from_segment(points[:turn], *LINE),
        from_segment(points[turn:arrival], LINE[1], CIRCLE_START),
        from_circle(points[arrival:]),
    )


def main(picture: Path) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arm = scarakit.Scara.load()
    live = importlib.util.find_spec("rclpy") is not None
    if not live:
        print(
            "The ROS 2 wheels exist only for Linux x86-64 with Python 3.11 or 3.12, and no ROS 2 is"
        )
        print("sourced. Running the same program in the lock-step simulation instead.")
    start, times, positions, velocities, points = run_live() if live else run_in_lock_step(arm)

    line, across, circle = path_errors(points)
    print(f"\nErrors of {len(points)} {'tool_pose messages' if live else 'cycles'}, in mm:")
    for name, errors in (("line", line), ("circle", circle)):
        print(
            f"  {name:<10} {np.percentile(errors, 99) * 1e3:.4f} at the 99th percentile, "
            f"{errors.max() * 1e3:.4f} at most"
        )
    print(f"  end point  {np.linalg.norm(points[-1] - CIRCLE_START) * 1e3:.4f}")

    trajectory = scarakit.plan(
        arm, scarakit.parse_program(PROGRAM, arm), start=start, reserve=LIVE_RESERVE
    )
    errors = np.concatenate([line, across, circle])
    picture.parent.mkdir(exist_ok=True)
    title = "Five nodes over DDS" if live else "Lock-step simulation"
    plot_motion(
        picture,
        title,
        trajectory,
        Measured(times, positions, velocities, errors, "Distance from the path"),
    )
    print(f"\nThe picture is {picture}")
    print("To watch the arm in a browser: make sim, and open the address that it prints.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else "out/demo.png")))
    except scarakit.ScarakitError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
