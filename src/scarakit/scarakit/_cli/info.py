"""`scarakit info`: shows the arm as it was recognised, and every assumption."""

from __future__ import annotations

import argparse
import math
from typing import Any

from scarakit._arm.arm import Arm
from scarakit._cli.display import Display, add_display_options, print_json
from scarakit._cli.options import load_arm
from scarakit._geometry import show
from scarakit._limits.torque import efforts_of
from scarakit._limits.validity import get_ready
from scarakit._scara import workspace
from scarakit._scara.scara import Scara

_LIMITS = ("lower", "upper", "max_speed", "max_acceleration", "max_jerk", "home")
_ROUNDING = 1e-9  # m, rad or deg; a smaller offset or tilt is only rounding, and is not printed


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of `scarakit info`."""
    add_display_options(parser)


def run(args: argparse.Namespace) -> None:
    """Print the arm's geometry, limits, equipment and assumptions, as text or as JSON."""
    arm = load_arm(args)
    facts = _facts(arm, Display(arm, args.degrees))
    if args.json:
        print_json(facts)
    else:
        _print(facts)


def _facts(arm: Arm, display: Display) -> dict[str, Any]:
    roles: dict[int | None, str] = {}
    facts: dict[str, Any] = {
        "robot": arm._chain.name,
        "kind": "SCARA" if isinstance(arm, Scara) else "serial arm",
        "joint_order": "".join("P" if unit == "m" else "R" for unit in arm._units),
        "base": arm.base,
        "tool": arm.tool,
        "plane": dict(zip(("x", "y", "up"), arm.plane.T, strict=True)),
        "box": arm.box,
    }
    if isinstance(arm, Scara):
        layout = arm._layout
        roles = {getattr(layout, role): role for role in ("shoulder", "elbow", "slide", "wrist")}
        facts |= {
            "a1": layout.a1,
            "a2": layout.a2,
            "tool_off_wrist_axis": layout.a3,
            "shoulder_axis": (layout.x0, layout.y0),
            "reach": workspace.radial_reach(layout, arm.lower, arm.upper),
            "height": workspace.height_range(layout, arm.lower, arm.upper),
            "axis_tilt": layout.tilt * display.angle,
        }
    facts["angle_unit"] = display.angle_unit
    facts["joints"] = [
        {"name": name, "role": roles.get(i, ""), "unit": display.units[i]}
        | {limit: getattr(arm, limit)[i] * display.scales[i] for limit in _LIMITS}
        for i, name in enumerate(arm.joint_names)
    ]
    x, y, z, yaw = arm.forward(arm.home)
    equipment, (tool, payload, _) = arm._setup.equipment, arm._setup.load
    return facts | {
        "home_pose": (x, y, z, yaw * display.angle),
        "tools": list(filter(None, equipment.tools)),
        "use_tool": tool,
        "payload": payload,
        "frames": dict(equipment.frames),
        "obstacles": list(arm._scene.obstacles),
        "clearance": None if arm._scene.is_empty else arm._scene.clearance,
        "motors": list(equipment.motors),
        "resonance": equipment.resonance and equipment.resonance.frequency,
        "assumptions": (*arm.assumptions, *efforts_of(arm).notes, *get_ready(arm)),
    }


def _print(facts: dict[str, Any]) -> None:
    print("{robot}: {kind}, {joint_order}, from {base} to {tool}".format(**facts))
    lines = {"plane": ", ".join(f"{name} {show(axis)}" for name, axis in facts["plane"].items())}
    if "a1" in facts:
        lines["links"] = f"a1 {facts['a1']:.6g} m, a2 {facts['a2']:.6g} m"
        if facts["tool_off_wrist_axis"] > _ROUNDING:
            lines["links"] += (
                f", the tool {facts['tool_off_wrist_axis']:.6g} m off the wrist's axis"
            )
        lines["reach"] = "{:.6g} to {:.6g} m".format(*facts["reach"])
        lines["reach"] += f" from the shoulder's axis at {show(facts['shoulder_axis'])}"
        lines["height"] = "{:.6g} to {:.6g} m".format(*facts["height"])
        if facts["axis_tilt"] > _ROUNDING:
            tilt = f"{facts['axis_tilt']:.2g} {facts['angle_unit']}"
            lines["tilt"] = (
                f"axes are up to {tilt} off parallel; solutions are refined on the exact model"
            )
    if facts["box"] is not None:
        lines["box"] = " to ".join(map(show, facts["box"]))
    lines["home pose"] = show(facts["home_pose"])
    in_use = [f"{name} (in use)" if name == facts["use_tool"] else name for name in facts["tools"]]
    more = {
        "tools": ", ".join(in_use),
        "payload": facts["payload"] and f"{facts['payload']:g} kg",
        "frames": ", ".join(f"{name} at {show(at[:3, 3])}" for name, at in facts["frames"].items()),
        "obstacles": ", ".join(facts["obstacles"]),
        "clearance": facts["clearance"] and f"{facts['clearance']:g} m",
        "motors": ", ".join(facts["motors"]),
        "resonance": facts["resonance"] and f"{facts['resonance']:g} Hz",
    }
    lines |= {label: text for label, text in more.items() if text}
    for label, text in lines.items():
        print(f"  {label:<10} {text}")
    width = max(len(joint["name"]) for joint in facts["joints"]) + 2
    heads = "".join(f"{limit.removeprefix('max_'):>13}" for limit in _LIMITS)
    print(f"\n  {'joint':<{max(width, 7)}}{'role':<10}unit{heads}")
    for joint in facts["joints"]:
        cells = "".join(
            f"{joint[k]:13.6g}" if math.isfinite(joint[k]) else f"{'none':>13}" for k in _LIMITS
        )
        print(f"  {joint['name']:<{max(width, 7)}}{joint['role']:<10}{joint['unit']:<4}{cells}")
    print("\nassumptions:" + ("" if facts["assumptions"] else " none"))
    for assumption in facts["assumptions"]:
        print(f"  {assumption}")
