"""JSON Schemas in the form that a model's structured output needs."""

from typing import Any

import msgspec


def strict_schema(shape: type[msgspec.Struct]) -> dict[str, Any]:
    """Every field is required and no other allowed. The object itself is at the root, where a reference may not be."""
    definitions = msgspec.json.schema(shape)["$defs"]
    for definition in definitions.values():
        definition |= {"required": list(definition["properties"]), "additionalProperties": False}
        for field in definition["properties"].values():
            field.pop("default", None)
            if "enum" in field:
                field["type"] = "string"
    root: dict[str, Any] = definitions.pop(shape.__name__)
    return root | {"$defs": definitions} if definitions else root
