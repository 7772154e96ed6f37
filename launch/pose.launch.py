"""Shows a pose file in RViz, and serves goals on its body at body_ik/solve."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from scarakit._body.description import read_description

CONFIG = Path(get_package_share_directory("scarakit_bringup"), "config")

ARGUMENTS = {
    "file": (
        "",
        "A pose file, or an example: reach, slope, look, walk. Default: walk, or none with urdf.",
    ),
    "urdf": ("", "A URDF or xacro file, instead of the pose file's robot."),
    "floating": ("false", "Let the root move freely."),
    "limits": ("", "A joint_limits.yaml."),
    "namespace": ("", "The namespace of the nodes."),
    "gui": ("true", "Start RViz."),
}


def nodes(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    file = given["file"] or ("" if given["urdf"] else "walk")
    example = CONFIG / "poses" / f"{file}.yaml"
    texts = {
        "pose_file": str(example) if example.is_file() else file,
        "robot_description": given["urdf"] and read_description(given["urdf"]),
        "floating": given["floating"],
        "limits": given["limits"],
        "frame": "world",
    }
    solver = Node(
        package="scarakit_nodes",
        executable="body_ik",
        namespace=given["namespace"],
        parameters=[
            {key: ParameterValue(text, value_type=str) for key, text in texts.items() if text}
        ],
        output="screen",
        on_exit=Shutdown(),
    )
    viewer = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(CONFIG / "pose.rviz")],
        condition=IfCondition(LaunchConfiguration("gui")),
    )
    return [solver, viewer]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
