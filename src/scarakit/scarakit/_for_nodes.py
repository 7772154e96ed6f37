"""The library's one private interface to the ROS nodes and the launch files.

They import public names, and these, and nothing else of scarakit; test_structure.py checks that,
and that each name here is used. None of it is for users, and any release may change it. Before you
add a name, see whether the logic that needs it can move into the library instead.

The nodes also use some underscored members of the objects that they hold, such as `arm._wiring`.

Each name is imported on first use, so that a node loads only what it needs. `_for_nodes.pyi`
repeats the names for type checkers.
"""

import importlib
from typing import Any

# Each name, the module that defines it, and what the nodes use it for.
_HOMES = {
    # --- The robot's description
    "ALL_OPTIONS": "_cell.options",  # to declare the robot's parameters and launch arguments
    "load_cell": "_cell.cell",  # to make a cell whose robot may come from robot_description
    "described": "_cell.cell",  # to get the URDF of a file, or of the shipped arm
    "LaunchedRobot": "_cell.launching",  # to turn launch arguments into a URDF
    "parse_urdf": "_body.urdf",  # to let the doctor compare the URDFs in a graph
    "FixedFrames": "_cell.fixed_frames",  # to publish and resolve frames without tf2
    "shipped": "_files.shipped",  # to find the profile for Fast DDS
    # --- Parameters, and the checks of what users send
    "Settings": "_control.settings",  # to declare a controller's parameters
    "MockSettings": "_simulation.settings",  # to declare the mock arm's parameters
    "finite": "_cell.options",  # to read a number as people type it
    "items": "_cell.options",  # to read a list as people type it
    "LARGEST": "_motion.checks",  # to refuse a position that is out of all range
    "unknown_name": "_errors",  # to word the refusal of a name
    "code_of": "_control.outcome",  # to give a reply the code of an error
    # --- The control loop
    "BoardController": "_board.controller",  # to drive an arm on a GRBL board
    "BoardLink": "_board.link",  # to connect the executor to that controller
    "JointStates": "_control.sensing.joint_states",  # to gather the joint_states messages
    "Segment": "_control.outputs",  # to command a trajectory controller
    "Load": "_arm.equipment",  # to publish what the arm carries
    "Signal": "_remote.signals",  # to choose the message type of an output or an input
    "topic_of": "_remote.signals",  # to name its topic
    "efforts_of": "_limits.torque",  # to warn of what the torque limits assume
    "Work": "_execution.work",  # to do slow work in a thread beside the loop
    # --- Other planners' trajectories
    "Waypoints": "_sources.foreign",  # to check the points of a JointTrajectory
    "MAX_POINTS": "_sources.foreign",  # to refuse a plan that is too long to be one
    "Follower": "_control.follower",  # to hand one to the controller, and to watch it
    # --- Obstacles
    "ObstacleChange": "_robot.obstacles",  # to serve set_obstacle
    "text_of": "_cell.scene",  # to publish an obstacle's description
    "get_ready": "_limits.validity",  # to compile the collision checks at the start
    "clear_of_obstacles": "_limits.validity",  # to leave out the IK solutions that collide
    # --- Between the path generator and the controller
    "Sender": "_remote.sender",  # to send a plan in pieces
    "Receiver": "_remote.receiver",  # to check those pieces, and give them to the controller
    "ReferenceRecord": "_remote.messages",  # to convert a Reference message
    "ReportRecord": "_remote.messages",  # to convert a Report message
    # --- Between a Python client and the stack
    "Commands": "_robot.commands",  # to give Client the calls of Robot
    "RemotePort": "_remote.port",  # to keep track of a client's moves and logs
    "Dispatcher": "_remote.dispatcher",  # to queue the moves of clients and of goals
    "Task": "_execution.tasks",  # to give a goal its feedback and its result
    "Desk": "_remote.desk",  # to answer a client's requests to the controller
    # --- Any body
    "Goal": "_ik.goals",  # to name the type of any goal
    "target_point": "_ik.goals",  # to mark a goal in RViz
    "worst_miss": "_poses.report",  # to say which goal was missed
    "NamedDynamics": "_dynamics.named_joints",  # to serve inverse dynamics
    # --- The terminal and the browser
    "StackCommand": "_cli.stack_commands",  # to parse and run doctor, jog and run_program
    "LiveWindow": "_view.window",  # to open the viewer's page
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"scarakit.{_HOMES[name]}"), name)
    return value
