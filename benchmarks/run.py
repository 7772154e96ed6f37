"""`make bench`: scarakit beside its peers, on the same inputs. `ARGS="motion live"` picks some."""

import importlib
import importlib.util
import os
import subprocess
import sys

TOPICS = (
    "kinematics",
    "timing",
    "motion",
    "files",
    "control",
    "cell",
    "obstacles",
    "routes",
    "general_ik",
    "dynamics",
    "view",
    "live",
    "endurance",
)
NEED_ROS = ("live", "endurance")


def report(topic: str) -> bool:
    print(
        f"\n## {topic}\n\n| work | scarakit | peer | ratio | target | |\n|---|---|---|---|---|---|"
    )
    met = True
    for row in importlib.import_module(topic).run():
        verdict = {True: "met", False: "MISSED", None: ""}[
            row.met if row.met is None else bool(row.met)
        ]
        print(
            f"| {row.work} | {row.ours} | {row.peer} | {row.ratio} | {row.target} | {verdict} |",
            flush=True,
        )
        met &= verdict != "MISSED"
    return met


def main(topics: list[str]) -> int:
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"unknown benchmark {unknown.pop()!r}; there are {', '.join(TOPICS)}")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if len(topics) != 1:  # each in a process of its own, so that none pays for another's imports
        return max(subprocess.call([sys.executable, __file__, topic]) for topic in topics or TOPICS)
    if topics[0] in NEED_ROS and importlib.util.find_spec("rclpy") is None:
        print(f"\n## {topics[0]}\n\nSkipped: there is no ROS 2 here.")
        return 0
    return int(not report(topics[0]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
