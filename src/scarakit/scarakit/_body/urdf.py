"""URDF text to a model. What `check_urdf` accepts is loaded, with a note on what is doubtful."""

from __future__ import annotations

import heapq
from collections import defaultdict
from xml.etree.ElementTree import Element

from scarakit._body.expansion import MISSING_PACKAGE
from scarakit._body.mimics import resolve_mimics
from scarakit._body.model import Model
from scarakit._body.parts import Joint, Link
from scarakit._body.urdf_joints import read_joint
from scarakit._body.urdf_links import read_link
from scarakit._errors import InputError, ModelError
from scarakit._files.text import clean_text, parse_number
from scarakit._files.xml import robot_xml

_MOST_LISTED = 20  # names in one note, so that it stays readable


def parse_urdf(text: str, source: str = "the robot description") -> Model:
    """Build the model that a URDF describes, or raise ModelError, which names `source`.

    Limits are kept as the file gives them, even where they are impossible.
    """
    robot = robot_element(text, source)
    if robot.tag != "robot":
        raise ModelError(f"{source} is no URDF: it holds <{robot.tag}>, not <robot>")
    if robot.find("link") is None:
        raise ModelError(f"{source} has no links; a xacro must use its macro, not just define it")
    try:
        model = _model(robot)
    except InputError as error:
        raise ModelError(f"{source}: {error}") from error
    for package in dict.fromkeys(MISSING_PACKAGE.findall(text)):
        model.assumptions += (f"the package {package!r} was not found; no joint depends on it",)
    if any(child.tag.endswith("include") for child in robot):
        model.assumptions += ("an <xacro:include> was not followed; what it would add is missing",)
    return model


def initial_positions(text: str) -> dict[str, float]:
    """The start pose that a <ros2_control> block gives."""
    found: dict[str, float] = {}
    if "initial_value" not in text:
        return found
    for joint in robot_element(text, "the robot description").findall("ros2_control/joint"):
        given = joint.findtext("state_interface[@name='position']/param[@name='initial_value']")
        if (value := parse_number(given or "")) is not None:
            found[joint.get("name", "")] = value
    return found


def robot_element(text: str, source: str) -> Element:
    """Parse the XML and return its root, with the root's namespace taken off the tags."""
    robot = robot_xml(clean_text(text, source), source)[1]
    if namespace := robot.tag[: robot.tag.find("}") + 1]:
        for element in robot.iter():
            element.tag = element.tag.removeprefix(namespace)
    return robot


def _model(robot: Element) -> Model:
    notes: list[str] = []
    unusable: dict[str, str] = {}
    colors = {m.get("name"): m for m in robot.iter("material") if m.find("color") is not None}
    links = [read_link(element, colors, notes) for element in robot.findall("link")]
    names = {link.name for link in links}
    joints = [
        j for each in robot.findall("joint") for j in read_joint(each, names, notes, unusable)
    ]
    joints, links = _without_loops(joints, links, notes)
    resolved, faults = resolve_mimics(joints)
    for name, fault in faults.items():
        taken = "fixed" if resolved[name].kind == "fixed" else "a joint of its own"
        notes.append(f"{fault}; it is taken to be {taken}")
    model = Model(resolved.values() if faults else joints, links, robot.get("name", "robot"))
    model.assumptions, model._unusable = tuple(notes), unusable
    return model


def _without_loops(
    joints: list[Joint], links: list[Link], notes: list[str]
) -> tuple[list[Joint], list[Link]]:
    """Of two joints that lead to a link, keep the first. `Model` refuses a file of two roots."""
    children = {joint.child for joint in joints}
    roots = [link.name for link in links if link.name not in children]
    if len(roots) != 1:
        return joints, links
    below = defaultdict(list)
    for index, joint in enumerate(joints):
        below[joint.parent].append(index)
    above: dict[str, Joint] = {}
    pending = below[roots[0]]
    while pending:
        joint = joints[heapq.heappop(pending)]
        if above.setdefault(joint.child, joint) is joint:
            for index in below[joint.child]:
                heapq.heappush(pending, index)
    kept = set(above.values())
    if dropped := [joint.name for joint in joints if joint not in kept]:
        notes.append(
            "left out, as a robot must be a tree and they form a loop: "
            f"{', '.join(dropped[:_MOST_LISTED])}. "
            "The joints that such a loop couples are taken to be independent"
        )
    reached = [link for link in links if link.name in above or link.name == roots[0]]
    return [joint for joint in joints if joint in kept], reached
