"""Changes one value in the text of a YAML file, and leaves every other character as it is.

Loading a file and dumping it again would lose its comments and layout. So the parser is asked only
where a value starts and ends, and the new text is spliced in there. The same change is also made to
the *plain* document, which is its dictionaries, lists and text. The edit is accepted only if the
new text reads as exactly that (`checked`).

YAML writes a list or a mapping in *flow* style, between brackets, or in *block* style, by
indentation. An edit keeps the style that it finds.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any, TypeAlias

import yaml

from scarakit._errors import InputError
from scarakit._files.comments import with_lost_comments
from scarakit._files.text import parse_number
from scarakit._files.yaml import LOADER, Entry, parse_yaml

Keys: TypeAlias = "tuple[str | int, ...]"  # that lead to a value; a number is an index in a list

_NO_WRAPPING = 1_000_000  # characters in a line; so many that the writer never breaks one
_USUAL_INDENT = 2  # spaces, for a file that has no nested mapping to go by
_WORD = re.compile(r"-?\w[\w.+-]*", re.ASCII)  # needs no quotes anywhere


def with_value(text: str, source: str, keys: Sequence[str | int], value: str | None) -> str:
    """The text with the value at these keys set to `value`, which is YAML; None removes the key.

    Keys that lead to it are made where they are missing. Of a list or a mapping, only the parts
    that differ are written, so the rest keeps its layout. No comment is lost, but a removed key's.
    Raises InputError where an alias would carry the change to another key.
    """
    if value is None or not value.lstrip().startswith(("[", "{")):
        changed = _with_whole_value(text, source, keys, value)
    else:
        new = plain(value, "the value")
        try:
            changed, old = text, reduce(getitem, keys, plain(text, source))
            for where, part in _differences(old, new, yaml.compose(value, yaml.BaseLoader), keys):
                changed = _with_whole_value(changed, source, where, part)
        except (InputError, LookupError, TypeError):  # it is not there yet, or is an alias
            changed = _with_whole_value(text, source, keys, value)
    if value is None:
        return changed
    kept = with_lost_comments(text, changed)
    return kept if kept == changed else checked(kept, source, keys, plain(changed, source))


def with_wrapper(text: str, source: str, keys: Sequence[str | int], name: str) -> str:
    """The text with the value V at these keys replaced by `{name: V}`, and V as it is written."""
    wanted = plain(text, source)
    holder = reduce(getitem, keys[:-1], wanted)
    holder[keys[-1]] = {name: holder[keys[-1]]}
    return checked(Editor(text).wrapped(keys, name), source, keys, wanted)


def _differences(
    old: Any, new: Any, node: Any, keys: Sequence[str | int]
) -> Iterator[tuple[Keys, str | None]]:
    """The changes that turn one plain value into another. `node` is the new one, as written."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, parts in enumerate(zip(old, new, node.value, strict=True)):
            yield from _differences(*parts, (*keys, index))
    elif isinstance(old, dict) and isinstance(new, dict) and old.keys() & new.keys():
        for key, child in node.value:
            yield from _differences(
                old.get(key.value, ()), new[key.value], child, (*keys, key.value)
            )
        yield from (((*keys, key), None) for key in old if key not in new)
    elif old != new and not _same_number(old, new):
        yield (*keys,), _in_one_line(node)


def _same_number(old: Any, new: Any) -> bool:
    numbers = [parse_number(each) if isinstance(each, str) else None for each in (old, new)]
    return numbers[0] is not None and numbers[0] == numbers[1]


def _with_whole_value(text: str, source: str, keys: Sequence[str | int], value: str | None) -> str:
    """Set or remove the value at these keys in one piece, whatever it shares with the old one."""
    wanted = here = plain(text, source) or {}
    for depth, key in enumerate(keys):
        if isinstance(key, str) and not isinstance(here, dict):
            raise InputError(f"{source}: {_dotted(keys[:depth]) or 'it'} has no keys")
        if value is None and isinstance(key, str) and key not in here:
            raise InputError(f"{source} has no {_dotted(keys[: depth + 1])}")
        if depth < len(keys) - 1:
            if isinstance(key, str):
                here[key] = here.get(key) or {}
            here = here[key]
    if value is None:
        del here[keys[-1]]
    else:
        here[keys[-1]] = plain(value, "the value")
        value = _in_one_line(yaml.compose(value, yaml.BaseLoader))
    return checked(Editor(text).changed(keys, value), source, keys, wanted)


def plain(text: str, source: str) -> Any:
    """A document as dictionaries, lists and text, with every alias a copy."""
    return _plain(parse_yaml(text, source, may_be_empty=True))


def checked(changed: str, source: str, keys: Sequence[str | int], wanted: Any) -> str:
    """Return the changed text if it reads as `wanted`, and else raise InputError."""
    try:
        if plain(changed, source) == _tidy(wanted):
            return changed
    except InputError:
        pass
    raise InputError(
        f"{source}: {_dotted(keys)} cannot be changed alone, as with an anchor (&) or an "
        "alias (*); change it in an editor"
    )


def one_line(entry: Entry, without: Collection[str] = ()) -> str:
    """A value as YAML in one line, `without` these of its keys."""
    if isinstance(entry.value, dict):
        pairs = (f"{_key(k)}: {one_line(v)}" for k, v in entry.value.items() if k not in without)
        return f"{{{', '.join(pairs)}}}"
    if isinstance(entry.value, list):
        return f"[{', '.join(map(one_line, entry.value))}]"
    return "null" if entry.value is None else _key(entry.value)


class Editor:
    """Finds where values stand in a YAML text, and returns copies with one of them changed."""

    def __init__(self, text: str):
        self._text = text
        nodes = yaml.compose_all(text.replace("\xa0", " "), LOADER)
        self._root = next((node for node in nodes if isinstance(node, yaml.MappingNode)), None)

    def node_at(self, keys: Sequence[str | int]) -> Any:
        """Return the parser's node for the value at these keys, which must exist."""
        node: Any = self._root
        for key in keys:
            node = node.value[key] if isinstance(key, int) else _pair(node, key)[1]
        return node

    def key_at(self, keys: Sequence[str | int]) -> Any:
        """The node of the last of these keys itself."""
        return _pair(self.node_at(keys[:-1]), keys[-1])[0]

    def end_of(self, node: Any) -> int:
        """Return the index in the text at which a list's item ends."""
        return self._end(None, node)

    def changed(self, path: Sequence[str | int], value: str | None) -> str:
        """The text with a value set or removed."""
        within = max(
            (depth for depth, key in enumerate(path, 1) if isinstance(key, int)), default=0
        )
        node, keys = self.node_at(path[:within]), [*map(str, path[within:])]
        if not keys:
            return self._spliced(node.start_mark.index, self.end_of(node), value or "")
        if node is None:
            before = self._text.rstrip("\n") + "\n" if self._text.strip() else ""
            return before + self._block(keys, value, 0).lstrip("\n") + "\n"
        for depth, name in enumerate(keys):
            pair = next((pair for pair in node.value if pair[0].value == name), None)
            if pair is None:
                return self._text if value is None else self._added(node, keys[depth:], value)
            (key, child), rest = pair, keys[depth + 1 :]
            if not (rest and isinstance(child, yaml.MappingNode)):
                break
            node = child
        start, end = key.end_mark.index, self._end(key, child)
        if value is None:
            return self._removed(key.start_mark.index, end, in_braces=node.flow_style)
        if rest and not (node.flow_style or child.value):
            end = self._line_end(end)
            return self._spliced(end, end, self._block(rest, value, self._deeper(key)))
        return self._spliced(start, end, f": {_braced(rest, value)}")

    def wrapped(self, keys: Sequence[str | int], name: str) -> str:
        """The text with the value at these keys put under a new key of this name."""
        key, node, text = self.key_at(keys), self.node_at(keys), self._text
        start, end = node.start_mark.index, self._end(key, node)
        if start < key.end_mark.index:  # an alias
            start = text.index("*", key.end_mark.index)
        elif not (isinstance(node, yaml.ScalarNode) or node.flow_style):
            start, deeper = self._line_end(key.end_mark.index), "\n" + " " * self._indent()
            lines = f"\n{' ' * key.start_mark.column}{name}:{text[start:end]}"
            return self._spliced(start, end, lines.replace("\n", deeper))
        return self._spliced(start, end, f"{{{name}: {text[start:end]}}}")

    def _added(self, node: Any, keys: Sequence[str], value: str) -> str:
        end = self._end(*node.value[-1]) if node.value else node.end_mark.index - 1
        if node.flow_style:
            return self._spliced(end, end, ", " * bool(node.value) + _braced(keys, value)[1:-1])
        end = self._line_end(end)
        return self._spliced(end, end, self._block(keys, value, node.value[0][0].start_mark.column))

    def _removed(self, start: int, end: int, *, in_braces: bool) -> str:
        text = self._text
        if not in_braces:
            return self._spliced(text.rfind("\n", 0, start) + 1, self._line_end(end) + 1, "")
        after, before = text[end:].lstrip(" "), text[:start].rstrip(" ")
        if after.startswith(","):
            return text[:start] + after[1:].lstrip(" ")
        return before.removesuffix(",") + text[end:]

    def _block(self, keys: Sequence[str], value: str | None, column: int) -> str:
        """Write nested keys and their value in block style, with the first key at `column`."""
        lines = (
            f"\n{' ' * (column + depth * self._indent())}{_key(key)}:"
            for depth, key in enumerate(keys)
        )
        return f"{''.join(lines)} {value}"

    def _deeper(self, key: Any) -> int:
        return int(key.start_mark.column) + self._indent()

    def _indent(self) -> int:
        """Return the file's indentation in spaces, as its first nested mapping has it."""
        for key, child in self._root.value if self._root else ():
            if isinstance(child, yaml.MappingNode) and not child.flow_style:
                return max(int(child.value[0][0].start_mark.column - key.start_mark.column), 1)
        return _USUAL_INDENT

    def _end(self, key: Any, node: Any) -> int:
        """Where a value ends. The parser lets a block run on over the comments after it."""
        if (
            key and node.start_mark.index < key.end_mark.index
        ):  # an alias, whose marks are its anchor's
            star = self._text.index("*", key.end_mark.index)
            return star + len(self._text[star:].replace(",", " ").replace("}", " ").split()[0])
        if isinstance(node, yaml.ScalarNode) or node.flow_style:
            return len(self._text[: node.end_mark.index].rstrip("\n"))
        last = node.value[-1]
        return self._end(*last) if isinstance(node, yaml.MappingNode) else self._end(key, last)

    def _line_end(self, index: int) -> int:
        return (self._text + "\n").index("\n", index)

    def _spliced(self, start: int, end: int, new: str) -> str:
        return self._text[:start] + new + self._text[end:]


def _pair(mapping: Any, name: str | int) -> Any:
    """Return the nodes of this key and of its value."""
    for pair in mapping.value:
        if pair[0].value == name:
            return pair
    raise InputError(f"{name} is merged in from elsewhere (<<); change it in an editor")


def _dotted(keys: Sequence[str | int]) -> str:
    """Write keys for a message, as in `moves.3.line`. A list's items count from 1."""
    return ".".join(key if isinstance(key, str) else str(key + 1) for key in keys)


def _braced(keys: Sequence[str], value: str) -> str:
    """Write nested keys and their value in flow style, as in `{a: {b: value}}`."""
    return f"{{{_key(keys[0])}: {_braced(keys[1:], value)}}}" if keys else value


def _key(name: str) -> str:
    """Write a text as YAML, in quotes only if it needs them."""
    if _WORD.fullmatch(name):
        return name
    return _in_one_line(yaml.ScalarNode(yaml.BaseLoader.DEFAULT_SCALAR_TAG, name))


def _in_one_line(node: Any) -> str:
    """Write a node as it must stand between brackets, which is right anywhere."""
    listed = yaml.SequenceNode(
        yaml.BaseLoader.DEFAULT_SEQUENCE_TAG, [node] * bool(node), flow_style=True
    )
    text = yaml.serialize(listed, Dumper=yaml.BaseDumper, width=_NO_WRAPPING, allow_unicode=True)
    return str(text).strip()[1:-1]


def _plain(entry: Entry) -> Any:
    if isinstance(entry.value, dict):
        return {key: _plain(each) for key, each in entry.value.items()} or None
    return [*map(_plain, entry.value)] if isinstance(entry.value, list) else entry.value


def _tidy(value: Any) -> Any:
    """Replace each empty mapping by None, as one that has lost its last key reads as nothing."""
    return {k: _tidy(v) for k, v in value.items()} or None if isinstance(value, dict) else value
