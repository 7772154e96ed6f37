"""Settings of `make docs`. The site loads nothing from the internet."""

import sys
from pathlib import Path

from docutils.nodes import SkipNode
from latex2mathml.converter import convert

import scarakit

sys.path.append(str(Path(__file__).parents[1] / "src/scarakit_nodes"))  # without a ROS workspace

project, release = "scarakit", scarakit.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title, html_show_copyright = "furo", "scarakit", False

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
myst_update_mathjax = False

default_role = "code"
napoleon_use_ivar = True
autodoc_default_options = {"members": True, "inherited-members": "tuple, int, Exception"}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_type_aliases = {name: name for name in ("Array", "Vector", "Mask", "PathLike")}
autodoc_mock_imports = [
    *("rclpy", "builtin_interfaces", "geometry_msgs", "nav_msgs", "rcl_interfaces"),
    *("scarakit_msgs", "sensor_msgs", "std_msgs", "std_srvs", "trajectory_msgs"),
]

# Browsers typeset MathML themselves, so a formula needs no script and no font from elsewhere.
html_math_renderer = "mathml"


def _writer(display):
    def write(translator, node):
        formula = convert(node.astext(), display=display)
        scrolling = f'<p style="overflow-x: auto; overflow-y: hidden; padding: .3em">{formula}</p>'
        translator.body.append(scrolling if display == "block" else formula)
        raise SkipNode

    return write, None


def setup(app):
    app.add_html_math_renderer("mathml", _writer("inline"), _writer("block"))
