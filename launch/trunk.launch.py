"""Plays a trunk's motion in RViz, publishes its torques, and serves its inverse dynamics."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from scarakit import Trunk

CONFIG = Path(get_package_share_directory("scarakit_bringup"), "config")

ARGUMENTS = {
    "trunk": ("five_links", "A trunk file, or a shipped trunk: published, five_links."),
    "payload": ("0", "A mass at the tip, in kg, for the torques that are published."),
    "loop": ("true", "Start again at the end of the motion."),
    "namespace": ("", "The namespace of the nodes."),
    "gui": ("true", "Start RViz."),
    "use_robot_state_publisher": ("true", "Start robot_state_publisher, which RViz needs."),
}


def nodes(context):
    given = {name: LaunchConfiguration(name).perform(context) for name in ARGUMENTS}
    given["robot_description"] = Trunk.load(given["trunk"]).to_urdf()

    def node(package, executable, *parameters, **more):
        return Node(
            package=package,
            executable=executable,
            namespace=given["namespace"],
            parameters=[{key: ParameterValue(given[key], value_type=str)} for key in parameters],
            output="screen",
            **more,
        )

    return [
        node("scarakit_nodes", "trunk_player", "trunk", "payload", "loop", on_exit=Shutdown()),
        node("scarakit_nodes", "inverse_dynamics", "trunk"),
        node(
            "robot_state_publisher",
            "robot_state_publisher",
            "robot_description",
            condition=IfCondition(LaunchConfiguration("use_robot_state_publisher")),
        ),
        node(
            "rviz2",
            "rviz2",
            arguments=["-d", str(CONFIG / "trunk.rviz")],
            condition=IfCondition(LaunchConfiguration("gui")),
        ),
    ]


def generate_launch_description():
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=about)
        for name, (default, about) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])
