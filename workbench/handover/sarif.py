"""SARIF 2.1.0, for code scanning: the trigger as the result, the chain as its flow, the patch as its fix."""

import base64
import difflib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from workbench.diffs import patched_files
from workbench.diffs.make import split_lines
from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.facts.state import State
from workbench.handover.cwe import cwe
from workbench.handover.result import verdict
from workbench.runtime.files import read_inside
from workbench.visible import visible

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
Json = dict[str, Any]


def as_sarif(state: State, tree: Path | None) -> bytes:
    """`tree` has the sources that the patch was made for. Without it there is no fix."""
    run: Json = {"tool": {"driver": {"name": "workbench", "rules": []}}, "results": []}
    if (failure := state.failure) and (trigger := state.exploration.trigger):
        weakness = cwe(state)
        tags = ["security", *([f"external/cwe/{weakness[0].lower()}"] if weakness else [])]
        about = message(weakness[1] if weakness else failure.kind)
        run["tool"]["driver"]["rules"].append(
            {"id": failure.kind, "shortDescription": about, "properties": {"tags": tags}}
        )
        steps = [{"location": location(place) | {"message": message(words)}} for place, words in remarks(state)]
        words = " ".join(filter(None, (f"{failure.headline}.", state.cause, verdict(state))))
        result = {
            "ruleId": failure.kind,
            "level": "error",
            "message": message(words),
            "locations": [location(trigger)],
        }
        run["results"].append(
            result | {"codeFlows": [{"threadFlows": [{"locations": steps}]}], "fixes": _fixes(state, tree)}
        )
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2).encode() + b"\n"


def remarks(state: State) -> list[tuple[Place, str]]:
    """The chain, from its farthest function to the trigger."""
    visited = {node.place: node for node in state.exploration.visited}
    trigger = state.exploration.trigger
    chain = (place for place in reversed(state.exploration.chain) if place != trigger)
    steps = [
        (place, f"{place.function} {visited[place].reason if place in visited else ''}".strip()) for place in chain
    ]
    return steps + ([(trigger, f"{state.failure.kind} fires here")] if trigger and state.failure else [])


def message(text: str) -> Json:
    """Brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\[\]]", r"\\\g<0>", visible(text)).replace("{", "{{").replace("}", "}}")}


def _artifact(file: str) -> Json:
    return {"uri": quote(file, errors="surrogateescape"), "uriBaseId": "%SRCROOT%"}


def location(place: Place) -> Json:
    return {
        "physicalLocation": {"artifactLocation": _artifact(place.file), "region": {"startLine": max(place.line, 1)}}
    }


def _fixes(state: State, tree: Path | None) -> list[Json]:
    """None if the patch adds or removes a file."""
    patch = state.accepted
    if not (patch and tree):
        return []
    try:
        files = {file: (read_inside(tree, file), new) for file, new in patched_files(tree, patch.diff).items()}
    except BadInput:
        return []
    changes = [
        {"artifactLocation": _artifact(file), "replacements": list(_replacements(old, new))}
        for file, (old, new) in files.items()
        if new is not None
    ]
    if len(changes) < len(files):
        return []
    return [{"description": message(patch.summary), "artifactChanges": changes}]


def _replacements(old: bytes, new: bytes) -> Iterator[Json]:
    """By bytes, which hold in any encoding."""
    before, after = split_lines(old), split_lines(new)
    for tag, start, end, first, last in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            region = {"byteOffset": sum(map(len, before[:start])), "byteLength": sum(map(len, before[start:end]))}
            yield {
                "deletedRegion": region,
                "insertedContent": {"binary": base64.b64encode(b"".join(after[first:last])).decode()},
            }
