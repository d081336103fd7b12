"""JSON schemas in the form that strict decoding takes: an object, with every key required."""

from collections.abc import Iterable, Mapping
from typing import Any

Schema = dict[str, Any]

TEXT: Schema = {"type": "string"}
NUMBER: Schema = {"type": "number"}


def object_of(properties: Mapping[str, Schema]) -> Schema:
    """Return the schema of an object that has all of these properties and no others."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def array_of(items: Schema, least: int, most: int) -> Schema:
    """Return the schema of an array with `least` to `most` items."""
    return {"type": "array", "items": items, "minItems": least, "maxItems": most}


def one_of(words: Iterable[str]) -> Schema:
    """Return the schema of a string that is one of these words."""
    return TEXT | {"enum": list(words)}


def or_null(schema: Schema) -> Schema:
    """Return a schema that also allows null."""
    return {"anyOf": [schema, {"type": "null"}]}
