"""Inserts, removes and swaps the items of a list in the text of a YAML file, and nothing else.

Each function takes the `keys` that lead to the list, and raises InputError where an anchor or an
alias would carry the change elsewhere.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from scarakit._errors import InputError
from scarakit._files.editing import Editor, Keys, checked, plain, with_value

_DASH = re.compile(r"^[ \xa0]*-(?=\s)", re.MULTILINE)
_COMMENT_LINES = re.compile(r"(?:^[ \xa0]*#.*\n)*\Z", re.MULTILINE)


def with_item(text: str, source: str, keys: Keys, index: int, item: str) -> str:
    """Return the text with `item`, one line of YAML (`key: value`), inserted at this index."""
    listed = _List(text, source, keys)
    text, spans, node = listed.text, listed.spans, listed.node
    if not spans and not listed.editor.node_at(keys[:-1]).flow_style:
        start, end = node.start_mark.index, node.end_mark.index  # of "[]"
        indent = " " * (listed.editor.key_at(keys).start_mark.column + 2)
        line_end = text.index("\n", end)
        new = f"{text[:start].rstrip(' ')}{text[end:line_end]}\n{indent}- {item}{text[line_end:]}"
    elif node.flow_style:
        at = spans[index - 1][1] if index else node.start_mark.index + 1
        added = f", {{{item}}}" if index else f"{{{item}}}" + ", " * bool(spans)
        new = text[:at] + added + text[at:]
    else:
        at = spans[index - 1][1] if index else listed.with_comments(0)[0]
        new = f"{text[:at]}{' ' * node.start_mark.column}- {item}\n{text[at:]}"
    return listed.checked(new, lambda items: items.insert(index, plain(item, "the item")))


def without_item(text: str, source: str, keys: Keys, index: int) -> str:
    """Return the text without the item at this index. Comments on the lines above it stay."""
    listed = _List(text, source, keys)
    text, spans = listed.text, listed.spans
    start, end = spans[index]
    if listed.node.flow_style:
        if len(spans) == 1:
            return with_value(text, source, keys, "[]")
        start, end = (spans[index - 1][1], end) if index else (start, spans[1][0])
    new = text[:start] + text[end:]
    if len(spans) == 1:
        colon = text.index(":", listed.editor.key_at(keys).end_mark.index) + 1
        new = f"{new[:colon]} []{new[colon:]}"
    return listed.checked(new, lambda items: items.pop(index))


def with_items_swapped(text: str, source: str, keys: Keys, index: int) -> str:
    """Return the text with this item and the next swapped, each with the comments just above it."""
    listed = _List(text, source, keys)
    text, (a, b), (c, d) = listed.text, listed.with_comments(index), listed.with_comments(index + 1)
    new = text[:a] + text[c:d] + text[b:c] + text[a:b] + text[d:]
    return listed.checked(new, lambda items: items.insert(index, items.pop(index + 1)))


class _List:
    """One list in a YAML text.

    `spans` are where its items start and end; those with dashes are whole lines.
    """

    def __init__(self, text: str, source: str, keys: Keys):
        self.text, self._source, self._keys = text.removesuffix("\n") + "\n", source, keys
        self.editor = Editor(self.text)
        self.node = self.editor.node_at(keys)
        self.spans: list[tuple[int, int]] = []
        after = self.text.rfind("\n", 0, self.node.start_mark.index) + 1
        for item in self.node.value:
            dash = _DASH.search(self.text, after)
            if item.start_mark.index < after:  # an alias, whose marks are its anchor's
                raise InputError(f"{source}: this list has an alias (*); change it in an editor")
            end = self.editor.end_of(item)
            if dash and not self.node.flow_style:
                self.spans.append((dash.start(), self.text.index("\n", end) + 1))
            else:
                self.spans.append((item.start_mark.index, end))
            after = self.spans[-1][1]

    def with_comments(self, index: int) -> tuple[int, int]:
        """Return where an item starts and ends, with the comment lines just above it."""
        start, end = self.spans[index]
        comments = _COMMENT_LINES.search(self.text, self.spans[index - 1][1] if index else 0, start)
        return comments.start() if comments and not self.node.flow_style else start, end

    def checked(self, new: str, change: Callable[[list[Any]], object]) -> str:
        """Return `new` if it reads as the old text with `change` made to this list."""
        wanted = items = plain(self.text, self._source)
        for key in self._keys:
            items = items[key]
        change(items)
        return checked(new, self._source, self._keys, wanted)
