"""Saves the comments that an edit of a YAML text would take with it."""

from __future__ import annotations

import re
from collections import Counter
from itertools import takewhile

import yaml

from scarakit._files.yaml import LOADER


def with_lost_comments(before: str, after: str) -> str:
    """Return `after` with the comments that only `before` has, on the first changed line."""
    if before.count("#") <= after.count("#"):
        return after
    lost = Counter(_comments(before)) - Counter(_comments(after))
    same = sum(1 for _ in takewhile(bool, map(str.__eq__, before, after)))
    end = (after + "\n").index("\n", same)
    return after[:end] + "".join(f"  {comment}" for comment in lost.elements()) + after[end:]


def _comments(text: str) -> list[str]:
    """Return the comments of a YAML text. A `#` begins one only between two tokens."""
    found, end = [], 0
    for token in yaml.scan(text.replace("\xa0", " "), LOADER):
        found += re.findall("#.*", text[end : token.start_mark.index])
        end = max(end, token.end_mark.index)
    return found
