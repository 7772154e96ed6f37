"""The standard cycle, and how planning scales with the length of a drawing."""

import dataclasses
import math
import multiprocessing
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import scarakit
from measure import Row, duration

Z = 0.15


def run() -> Iterator[Row]:
    arm = scarakit.Scara.load()
    jumps = [scarakit.Jump((0.25, y, Z), 0.025, clear=0.010, speed=math.inf) for y in (0.15, -0.15)]
    cycle = checked(scarakit.plan(arm, jumps, start=arm.inverse((0.25, -0.15, Z), elbow="right")))
    yield Row(
        "the 25/300/25 mm round trip",
        f"{cycle:.3f} s",
        target="at most 0.715 s",
        met=cycle <= 0.715,
    )
    for kind in ("curve", "zigzag", "blended zigzag"):
        yield scaling(kind)


def checked(trajectory, seconds=60.0):
    """Its duration, once finite differences have shown its start to be within the limits."""
    arm = trajectory.arm
    positions = trajectory.sample(
        np.arange(-3, 1000 * min(trajectory.duration, seconds) + 4) / 1000
    ).positions
    for order, limit in enumerate((arm.max_speed, arm.max_acceleration, arm.max_jerk), 1):
        assert (np.abs(np.diff(positions, order, axis=0)) * 1000**order <= 1.005 * limit).all()
    return trajectory.duration


def gcode(kind, count):
    """Lines of about 0.5 mm round a wavy ring, or a zigzag whose every corner is sharp."""
    i, random = np.arange(count + 1), np.random.default_rng(0)
    if kind == "curve":
        waves = np.outer(i, random.uniform(0.002, 0.02, 5)) + random.uniform(0, math.tau, 5)
        radius, angle = 50 + 2 * np.sin(waves).sum(axis=1), 0.01 * i
    else:
        radius = 50 + i % 2 * random.uniform(0.7, 1.3, len(i))
        angle = np.cumsum(random.uniform(0.015, 0.025, len(i)))
    lines = [
        f"G1 X{x:.4f} Y{y:.4f}"
        for x, y in zip(280 + radius * np.cos(angle), radius * np.sin(angle), strict=True)
    ]
    return "\n".join(["G21 G90 G64 F6000", f"G0{lines[0][2:]} Z150", "M3", *lines[1:], "M5"])


def read_and_plan(kind, count):
    arm, text = scarakit.Scara.load(), gcode(kind, count)
    began = time.perf_counter()
    program = scarakit.parse_program(text, arm, format="gcode")
    if kind == "blended zigzag":  # which never stops
        for index, move in enumerate(program.moves):
            if isinstance(move, scarakit.Line):
                program.moves[index] = dataclasses.replace(move, blend=0.0005)
    trajectory = scarakit.plan(arm, program)
    seconds = time.perf_counter() - began
    status = Path("/proc/self/status").read_text()
    checked(trajectory)
    return seconds, int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def scaling(kind):
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        runs = [
            [pool.apply(read_and_plan, (kind, count)) for count in (10_000, 100_000)]
            for _ in range(3)
        ]
    (small, _), (large, megabytes) = np.median(runs, axis=0)
    met = large / small <= 12 and large < 60 and megabytes < 500
    return Row(
        f"100,000 lines of G-code, a {kind}",
        f"{duration(large)}, {megabytes:.0f} MB",
        f"10,000 lines {duration(small)}",
        f"{large / small:.1f}",
        "at most 12; 60 s; 500 MB",
        met,
    )
