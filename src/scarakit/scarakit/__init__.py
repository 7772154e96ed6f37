"""Kinematics, motion and control for SCARA arms; IK and dynamics for any articulated body.

The names in `__all__` are the public interface. Each is imported on first use, so that a node or a
command pays only for what it needs.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_MODULES = {
    "_errors": "ScarakitError InputError ModelError Unreachable MissingDependency",
    "_geometry": "Pose dh_matrix",
    "_body.parts": "Joint Link Inertial Mimic Shape",
    "_body.dh": "DHRow",
    "_arm.arm": "Arm Solution",
    "_scara.scara": "Scara",
    "_motion.moves": "Program Move Joints Go Jump Tool Wait UseTool Payload Carry SetOutput",
    "_motion.shapes.line": "Line",
    "_motion.shapes.arc": "Arc",
    "_motion.shapes.circle": "Circle",
    "_motion.shapes.spline": "Spline",
    "_motion.shapes.bezier": "Bezier",
    "_motion.logic": "Condition WaitFor Probe If Retry",
    "_motion.retiming": "retime",
    "_cell.cell": "Cell",
    "_motion.trajectory": "Trajectory Samples",
    "_motion.planner": "plan",
    "_control.controller": "Controller",
    "_control.drive": "Drive DriveState",
    "_control.motion": "Motion",
    "_control.outcome": "Code RequestFailed",
    "_simulation.mock": "MockDrive",
    "_board.board": "Board",
    "_robot.robot": "Robot",
    "_robot.handles": "MoveHandle MoveResult",
    "_execution.log": "Log",
    "_execution.status": "Progress Contact",
    "_simulation.lockstep": "simulate Simulation",
    "_drawings.placement": "Placement",
    "_programs.load": "load_program parse_program",
    "_articulated": "Body",
    "_ik.goals": "PositionGoal OrientationGoal PoseGoal AlignGoal LookAtGoal PoleGoal PostureGoal",
    "_ik.center_of_mass": "CenterOfMassGoal",
    "_arm.symbolic": "SymbolicArm",
    "_poses.reader": "load_poses PoseFile",
    "_arm.prepared": "PreparedIK",
    "_dynamics.prepared": "PreparedDynamics",
    "_ik.results": "IKResult IKResults Animation",
    "_ik.keyframes": "Keyframe",
    "_ik.serial_arm": "SerialArm",
    "_trunk.trunk": "Trunk",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scarakit' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"scarakit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
