"""`make bench`: scarakit beside its peers, on the same inputs. `ARGS="motion live"` picks some.

A run of all topics also writes out/benchmarks.md: the manual's page with this run's tables.
"""

import datetime
import importlib
import importlib.metadata
import importlib.util
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
HEADER = "| work | scarakit | peer | ratio | target | |\n|---|---|---|---|---|---|"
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
MISSED = 3  # the exit status of a topic that has missed a target; Python's for an error is 1


def report(topic: str) -> bool:
    """Print the topic's table, and say whether all its targets were met."""
    if topic in NEED_ROS and importlib.util.find_spec("rclpy") is None:
        print("Skipped: there is no ROS 2 here.")
        return True
    print(HEADER)
    met = True
    for row in importlib.import_module(topic).run():
        print(row, flush=True)
        met &= row.met is None or bool(row.met)
    return met


def table_of(topic: str) -> tuple[str, int]:
    """Run a topic in a separate process, so that it does not pay for another's imports."""
    print(f"\n## {topic}\n", flush=True)
    lines = []
    with subprocess.Popen([sys.executable, __file__, topic], stdout=subprocess.PIPE) as process:
        for line in process.stdout:
            lines.append(line.decode().rstrip())
            print(lines[-1], flush=True)
    rows = [line for line in lines if line.startswith(("|", "Skipped"))]
    if process.returncode not in (0, MISSED):
        rows.append("\n**This benchmark failed before its end.**")
    return "\n".join(rows), process.returncode


def machine() -> str:
    """Where and when this run is made."""
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"All tables are from one run on {datetime.date.today()}, with {os.cpu_count()} cores of "
        f"an {(names or [platform.machine()])[0]}, Python {platform.python_version()} and numpy "
        f"{importlib.metadata.version('numpy')}."
    )


def write_page(parts: dict[str, str]) -> None:
    """Put each part between its two marks in the manual's page."""
    page = (ROOT / "docs/benchmarks.md").read_text()
    page = re.sub(
        r"(<!-- measured: (\w+) -->).*?(<!-- end -->)",
        lambda marks: f"{marks[1]}\n\n{parts[marks[2]]}\n\n{marks[3]}",
        page,
        flags=re.DOTALL,
    )
    (ROOT / "out").mkdir(exist_ok=True)
    (ROOT / "out/benchmarks.md").write_text(page)
    print("\nwrote out/benchmarks.md")


def main(topics: list[str]) -> int:
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"unknown benchmark {unknown.pop()!r}; there are {', '.join(TOPICS)}")
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if len(topics) == 1:
        return 0 if report(topics[0]) else MISSED
    results = {topic: table_of(topic) for topic in topics or TOPICS}
    if not topics:
        write_page({"machine": machine()} | {topic: text for topic, (text, _) in results.items()})
    return int(any(status for _, status in results.values()))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
