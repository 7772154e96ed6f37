"""The pieces of a JSON Schema, by which an editor completes and checks a YAML file."""

from __future__ import annotations

from typing import Any, TypeAlias

Schema: TypeAlias = dict[str, Any]

TEXT: Schema = {"type": "string"}
NOTHING: Schema = {"type": "null"}
NUMBER: Schema = {"type": "number"}
AT_LEAST_0: Schema = {"type": "number", "minimum": 0}
POSITIVE: Schema = {"type": "number", "exclusiveMinimum": 0}
FLAG: Schema = {"enum": [True, False, "on", "off", "yes", "no"]}
LEVEL: Schema = {"anyOf": [FLAG, NUMBER]}  # of an output or an input


def about(description: str, form: Schema) -> Schema:
    """With the words that an editor shows."""
    return {"description": description, **form}


def keys(properties: dict[str, Schema], *required: str) -> Schema:
    """A mapping that has only these keys."""
    form: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return form | {"required": list(required)} if required else form


def named(value: Schema) -> Schema:
    """A mapping whose keys are the user's own names."""
    return {"type": "object", "additionalProperties": value}


def listed(item: Schema, *lengths: int) -> Schema:
    """A list, of one of these lengths if any are given."""
    form: Schema = {"type": "array", "items": item}
    sizes = [{"minItems": length, "maxItems": length} for length in lengths]
    return form | (either(*sizes) if len(sizes) > 1 else sizes[0] if sizes else {})


def numbers(*lengths: int) -> Schema:
    """A list of numbers."""
    return listed(NUMBER, *lengths)


def either(*forms: Schema) -> Schema:
    """Any of these."""
    return {"anyOf": list(forms)}


def document(title: str, form: Schema) -> Schema:
    """In draft 7, which is what editors know."""
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **form}
