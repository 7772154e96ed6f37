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
    """Return the schema with a description, which an editor shows."""
    return {"description": description, **form}


def keys(properties: dict[str, Schema], *required: str) -> Schema:
    """Return the schema of a mapping that has only these keys."""
    form: Schema = {"type": "object", "properties": properties, "additionalProperties": False}
    return form | {"required": list(required)} if required else form


def named(value: Schema) -> Schema:
    """Return the schema of a mapping whose keys are names that the user chooses."""
    return {"type": "object", "additionalProperties": value}


def listed(item: Schema, *lengths: int) -> Schema:
    """Return the schema of a list, of one of these lengths if any are given."""
    form: Schema = {"type": "array", "items": item}
    sizes = [{"minItems": length, "maxItems": length} for length in lengths]
    return form | (either(*sizes) if len(sizes) > 1 else sizes[0] if sizes else {})


def numbers(*lengths: int) -> Schema:
    """Return the schema of a list of numbers, of one of these lengths if any are given."""
    return listed(NUMBER, *lengths)


def either(*forms: Schema) -> Schema:
    """Return the schema of a value that has any of these forms."""
    return {"anyOf": list(forms)}


def document(title: str, form: Schema) -> Schema:
    """Return the schema of a whole file, in draft 7, which is what editors know."""
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **form}
