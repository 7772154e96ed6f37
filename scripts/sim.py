"""`make sim`: the five nodes on the mock arm, and the browser view, until Ctrl-C."""

import argparse
import importlib.util
import signal
import sys
import time


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cell", metavar="FILE", help="a cell file, instead of the shipped arm")
    parser.add_argument("--wrist", action="store_true", help="give the arm its fourth joint")
    parser.add_argument("--physics", action="store_true", help="move its masses in MuJoCo")
    args = parser.parse_args()
    if importlib.util.find_spec("rclpy") is None:
        print("There is no ROS 2 for this platform. Try: scarakit view", file=sys.stderr)
        return 1
    from scarakit_nodes._stack import NODES, Stack

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(
        "Starting the stack; Ctrl-C ends it. In another terminal:\n"
        "  source scripts/activate\n"
        "  python -m scarakit_nodes.jog --x 0.05 --seconds 1\n"
        "  python -m scarakit_nodes.run_program config/programs/line_and_circle.yaml\n",
        flush=True,
    )
    given = {name: value for name, value in vars(args).items() if value}
    with Stack(shared={"use_shipped_arm": True, **given}, quiet=False) as stack:
        try:
            for name in (*NODES, "viewer"):
                stack.start(name)
            while not (
                ended := [name for name in NODES if stack.processes[name].poll() is not None]
            ):
                time.sleep(0.2)
        except KeyboardInterrupt:
            return 0
        finally:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    print(f"{', '.join(ended)} has ended", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
