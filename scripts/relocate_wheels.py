"""Point the ROS wheels' CMake files at this environment's headers instead of their builder's."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy

BUILDER = r"/opt/python/cp\d+-cp\d+/"
HEADERS = {
    BUILDER + r"include/python[\d.]+": sysconfig.get_path("include"),
    BUILDER + r"lib/python[\d.]+/site-packages/numpy/_?core/include": numpy.get_include(),
}

if not Path(sysconfig.get_path("include"), "Python.h").exists():
    sys.exit("setup: ROS messages need Python's headers: sudo apt install python3-dev")

for path in Path(sys.prefix, "share").rglob("*.cmake"):
    text = original = path.read_text()
    for pattern, folder in HEADERS.items():
        text = re.sub(pattern, folder, text)
    if text != original:
        path.write_text(text)
