"""A drawing of 100,000 lines on the live stack, for over ten minutes: memory and drift."""

import math
import time
from collections.abc import Iterator

import numpy as np
import psutil

from measure import Row
from stacks import ON_CIRCLE, running

LINES, TURNS, SPEED = 100_000, 400, 0.25


def run() -> Iterator[Row]:
    angles = np.linspace(0, TURNS * math.tau, LINES + 1)[1:]
    lines = (f"G1 X{270 + 60 * math.cos(a):.4f} Y{60 * math.sin(a):.4f}" for a in angles)
    text = "\n".join([f"G21 G90 G64 F{SPEED * 60_000:g}", "G0 X330 Y0 Z150", "M3", *lines, "M5"])
    samples = []
    # A shared machine may stall once in ten minutes, which is not what this measures.
    with running(state_timeout=1.0, generator_timeout=2.0, max_following_error=0.1) as (
        stack,
        client,
    ):
        nodes = [psutil.Process(process.pid) for process in stack.processes.values()]

        def sample(feedback):
            if feedback.state == "moving":
                samples.append(
                    (
                        time.monotonic(),
                        feedback.following_error,
                        sum(node.memory_info().rss for node in nodes),
                    )
                )

        client.run(text, format="gcode", feedback=sample)
        end = math.dist(client.pose()[:3], ON_CIRCLE)
    times, errors, memory = np.transpose(samples)
    second, last = (times > times[0] + 60) & (times < times[0] + 120), times > times[-1] - 60
    growth = (memory[last].mean() - memory[second].mean()) / 1e6
    work = f"{LINES:,} lines in {times[-1] - times[0]:.0f} s"
    yield Row(
        f"{work}: the nodes' memory, last minute",
        f"{memory[last].mean() / 1e6:.1f} MB",
        f"second minute {memory[second].mean() / 1e6:.1f} MB",
        f"{growth:+.1f} MB",
        "flat",
        growth < 2,
    )
    early, late = (np.median(errors[minute]) * 1e3 for minute in (second, last))
    yield Row(
        "median following error, last minute; at the end",
        f"{late:.3f} mm; {end * 1e3:.4f} mm",
        f"second minute {early:.3f} mm",
        target="no drift",
        met=end < 1e-5,
    )
