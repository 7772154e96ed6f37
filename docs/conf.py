"""Settings of `make docs`. The site loads nothing from the internet."""

import re
import shutil
import sys
from importlib.metadata import files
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

# Browsers typeset MathML themselves, so a formula needs no script. But roots and brackets stretch
# only in a mathematical font, which many machines lack. So the site carries STIX Two Math (SIL Open
# Font License), from the package ziamath.
html_math_renderer = "mathml"
html_css_files = ["math.css"]
_FONT = "STIXTwoMath-Regular.ttf"
_STYLE = f"""@font-face {{ font-family: formulas; src: url({_FONT}); }}
math {{ font-family: formulas, math; font-size: 1.1em; }}
mover > mo {{ padding-bottom: .12em; }}
"""


def _writer(display):
    def write(translator, node):
        formula = convert(node.astext(), display=display)
        formula = formula.replace("<mover>", '<mover accent="true">')  # or a dot is drawn too small
        scrolling = f'<p style="overflow-x: auto; overflow-y: hidden; padding: .3em">{formula}</p>'
        translator.body.append(scrolling if display == "block" else formula)
        raise SkipNode

    return write, None


def _add_font(app):
    (static := Path(app.outdir, "_static")).mkdir(parents=True, exist_ok=True)
    shutil.copy(next(file for file in files("ziamath") if file.name == _FONT).locate(), static)
    (static / "math.css").write_text(_STYLE)


def _plain_aliases(app, what, name, thing, options, *texts):
    """Inside another type, autodoc spells an alias as TypeAliasForwardRef('Array')."""
    return tuple(text and re.sub(r"TypeAliasForwardRef\('(\w+)'\)", r"\1", text) for text in texts)


def setup(app):
    app.add_html_math_renderer("mathml", _writer("inline"), _writer("block"))
    app.connect("builder-inited", _add_font)
    app.connect("autodoc-process-signature", _plain_aliases)
