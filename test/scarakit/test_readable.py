"""The code is for students too: it is documented, its examples run, and it avoids jargon."""

import ast
import doctest
import importlib
import inspect
import re

import pytest

import scarakit
from scarakit import geometry
from support import ROOT

LIBRARY = ROOT / "src/scarakit"
SOURCES = sorted(ROOT.glob("src/scarakit*/scarakit*/**/*.py"))
JARGON = {"push", "pushes", "pushed", "leash", "notch", "own"}
WITH_EXAMPLES = [path for path in SOURCES if LIBRARY in path.parents and ">>>" in path.read_text()]


def nodes_of(path):
    return ast.walk(ast.parse(path.read_text()))


def test_no_name_is_jargon():
    found = {
        f"{path.name}: {name}"
        for path in SOURCES
        for node in nodes_of(path)
        for field in ("id", "attr", "arg", "name")
        if isinstance(name := getattr(node, field, None), str)
        and JARGON & {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
    }
    assert found == set()


def test_every_module_has_a_docstring():
    assert [path for path in SOURCES if not ast.get_docstring(next(nodes_of(path)))] == []


def public_things():
    for module in (scarakit, geometry):
        for name in module.__all__:
            thing = getattr(module, name)
            if inspect.isfunction(thing) or inspect.isclass(thing):
                yield name, thing
            for base in getattr(thing, "__mro__", ()):
                if base.__module__.startswith("scarakit"):
                    for member, value in vars(base).items():
                        if member[0] != "_" and inspect.isroutine(getattr(value, "fget", value)):
                            yield f"{name}.{member}", getattr(thing, member)


def test_every_public_name_has_a_docstring():
    things = dict(public_things())
    assert {"Scara", "Scara.inverse", "Robot.line", "rotation_from_rpy"} <= things.keys()
    # A dataclass that lacks one gets its signature instead.
    written = {name: inspect.getdoc(thing) or f"{name}(" for name, thing in things.items()}
    assert [name for name, text in written.items() if text.startswith(f"{name}(")] == []


def test_every_public_name_is_in_the_api_pages():
    pages = "".join(page.read_text() for page in (ROOT / "docs/api").glob("*.rst"))
    listed = set(re.findall(r"^\.\. auto\w+:: scarakit\.(\w+)", pages, re.MULTILINE))
    assert set(scarakit.__all__) - listed == set()


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_examples_in_the_docstrings_run(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    name = ".".join(path.relative_to(LIBRARY).with_suffix("").parts).removesuffix(".__init__")
    failed, tried = doctest.testmod(importlib.import_module(name), globs={"scarakit": scarakit})
    assert (failed, tried > 0) == (0, True)
