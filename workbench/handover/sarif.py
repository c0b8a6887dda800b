"""SARIF 2.1.0, for code scanning: the trigger as the result, the chain as its flow, the patch as its fix."""

import base64
import difflib
import json
import os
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
from workbench.handover.portable import folder_in_repository
from workbench.handover.result import verdict
from workbench.runtime.files import read_inside
from workbench.visible import visible

SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
Json = dict[str, Any]

# GitHub shows 7 to 8.9 as high and 4 to 6.9 as medium. These rank a class of bug: no one has scored this one.
_TAKES_OVER = "8.0"
_ONLY_STOPS = "5.0"
_STOPPING = {f"CWE-{number}" for number in (129, 190, 248, 369, 401, 476, 617, 674, 758, 789, 834, 1335)}
_HELP = "report.md, beside result.sarif, has the cause and the evidence. If a patch was accepted, it is in fix.patch."


def as_sarif(state: State, tree: Path | None) -> bytes:
    """`tree` has the sources that the patch was made for. Without it there is no fix."""
    run: Json = {"tool": {"driver": {"name": "workbench", "rules": []}}, "results": []}
    failure = state.failure
    if failure and (place := state.exploration.trigger or next(iter(failure.stack), None)):
        rule = _rule(state, failure.kind)
        run["tool"]["driver"]["rules"].append(rule)
        run["results"].append({"ruleId": rule["id"], **_result(state, failure.headline, place, tree)})
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2).encode() + b"\n"


def _rule(state: State, kind: str) -> Json:
    """A driver's check fails alike for every kind of injection, so there the sink names the rule."""
    number, meaning = cwe(state) or ("", kind)
    has_sink = any(node.weakness for node in state.exploration.nodes)
    properties: Json = {"tags": ["security"], "precision": "very-high" if state.reproduction else "medium"}
    if number:
        properties["tags"].append(f"external/cwe/{number.lower()}")
        properties["security-severity"] = _ONLY_STOPS if number in _STOPPING else _TAKES_OVER
    return {
        "id": meaning.lower().replace(" ", "-") if has_sink else kind,
        "shortDescription": message(meaning),
        "fullDescription": message(f"The program fails with {kind}" + (f" ({number}, {meaning})." if number else ".")),
        "help": message(_HELP),
        "properties": properties,
    }


def _result(state: State, headline: str, place: Place, tree: Path | None) -> Json:
    root = Path(state.job.src)
    words = " ".join(filter(None, (f"{headline}.", state.cause, verdict(state))))
    result = {"level": "error", "message": message(words), "locations": [location(place, root)]}
    if steps := [{"location": location(one, root) | {"message": message(said)}} for one, said in remarks(state)]:
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    return result | {"fixes": _fixes(state, tree)}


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


def _artifact(file: str, root: Path | None) -> Json:
    """Code scanning reads a path from the root of the repository, of which the tree may be one folder."""
    folder = folder_in_repository(root) if root else b""
    return {"uri": quote(folder + os.fsencode(file)), "uriBaseId": "%SRCROOT%"}


def location(place: Place, root: Path | None = None) -> Json:
    region = {"startLine": max(place.line, 1)}
    return {"physicalLocation": {"artifactLocation": _artifact(place.file, root), "region": region}}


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
        {"artifactLocation": _artifact(file, Path(state.job.src)), "replacements": list(_replacements(old, new))}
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
