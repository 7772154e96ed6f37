"""Shows a pose file in RViz, and serves goals on its body at body_ik/solve."""

from launch.actions import Shutdown

from scarakit._for_nodes import described
from scarakit_nodes._launch import CONFIG, describe, flag, node

# Each argument has its default and its description.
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


def actions(given):
    """Return what to start, given the text of each argument by its name."""
    file = given["file"] or ("" if given["urdf"] else "walk")
    example = CONFIG / "poses" / f"{file}.yaml"
    texts = {
        "pose_file": str(example) if example.is_file() else file,
        "robot_description": given["urdf"] and described({"urdf": given["urdf"]}),
        "floating": given["floating"],
        "limits": given["limits"],
        "frame": "world",
    }
    found = [node("scarakit_nodes", "body_ik", given, texts, on_exit=Shutdown())]
    if flag(given, "gui"):
        # RViz warns of a fixed frame that no transform names.
        frames = ["--frame-id", "world", "--child-frame-id", "markers"]
        found.append(node("tf2_ros", "static_transform_publisher", given, {}, arguments=frames))
        found.append(node("rviz2", "rviz2", given, {}, arguments=["-d", str(CONFIG / "pose.rviz")]))
    return found


def generate_launch_description():
    """Declare the arguments, for `ros2 launch`."""
    return describe(ARGUMENTS, actions)
