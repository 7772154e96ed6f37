"""Mends the XML that ROS's own parser, TinyXML, accepts and a conforming parser does not.

Only spelling is mended: comments, stray & and <, quotes, prefixes and what lies outside the root.
A missing or mismatched tag stays an error. Every line keeps its number.
"""

from __future__ import annotations

import re

_NAME = r"[^\s<>/=\"'!?&]+"
_ATTRIBUTE = re.compile(rf"""({_NAME})(\s*=\s*)("[^"]*"|'[^']*'|[^\s<>/"']+)""")
_TOKEN = re.compile(
    r"(?P<dropped><!--.*?(?:-->|(?P<open>\Z))|<\?.*?(?:\?>|\Z))"
    r"|(?P<kept><!\[CDATA\[.*?(?:\]\]>|\Z)|<!DOCTYPE[^>\[]*(?:\[[^\]]*\]?\s*)?>?)"
    r"|(?P<unknown><![^>]*>?)"
    rf"""|<(?P<end>/?)(?P<tag>{_NAME})(?P<rest>(?:"[^"]*"|'[^']*'|[^<>"'])*)>"""
    r"|(?P<text>[^<]+)|(?P<broken><.*)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"&(?:(#[0-9]+|#x[0-9a-fA-F]+|\w+);)?")
_CONTROL = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def mended_xml(text: str, root: str = "robot") -> str:
    """The document without its comments, and without all that follows the element `root`."""
    text = _CONTROL.sub(" ", text)
    entities = {"amp", "lt", "gt", "quot", "apos", *re.findall(r"<!ENTITY\s+(\w+)", text)}

    def escaped(words: str) -> str:
        def reference(match: re.Match[str]) -> str:
            known = match[1] and (match[1] in entities or match[1][0] == "#")
            return match[0] if known else "&amp;" + match[0][1:]

        return _REFERENCE.sub(reference, words).replace("<", "&lt;").replace("]]>", "]]&gt;")

    def attribute(match: re.Match[str]) -> str:
        name, equals, value = match.groups()
        names.add(name)
        spaced = "" if match.string[match.start() - 1].isspace() else " "
        quoted = escaped(value if value[0] in "\"'" else f'"{value}"')
        return f"{spaced}{name}{equals}{quoted}"

    parts: list[str] = []
    names: set[str] = set()
    depth, first, declared = 0, None, set[str]()
    for token in _TOKEN.finditer(text):
        if token["tag"]:
            names.add(token["tag"])
            rest = _ATTRIBUTE.sub(attribute, token["rest"])
            if first is None:
                first, declared = len(parts) + 1, set(re.findall(r"xmlns:([^\s=]+)", rest))
            parts += [f"<{token['end']}{token['tag']}", rest + ">"]
            depth += -1 if token["end"] else not rest.endswith("/")
            if depth <= 0 and token["tag"] == root:
                break
        elif token["kept"] or token["broken"] or token["open"] is not None:
            parts.append(token[0])
        elif token["text"] and depth:
            parts.append(escaped(token["text"]))
        else:
            parts.append("\n" * token[0].count("\n"))
    if first is not None:
        used = {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}
        parts.insert(first, "".join(f' xmlns:{p}="urn:{p}"' for p in sorted(used - declared)))
    return "".join(parts)
