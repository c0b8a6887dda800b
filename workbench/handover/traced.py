"""What a trace found, for scripts."""

from collections.abc import Iterator
from typing import Any

import msgspec

from workbench.experiment.lab import Lab
from workbench.facts.state import State

FORMAT_VERSION = 1


def traced(state: State) -> dict[str, Any]:
    found = state.exploration
    fields = {name: getattr(found, name) for name in ("trigger", "statement", "variables", "chain", "gates")}
    return {"version": FORMAT_VERSION, "message": state.note, **msgspec.to_builtins(fields)}


def pairs(state: State, lab: Lab) -> Iterator[dict[str, Any]]:
    """Each function that the fix changes or that lies on the chain, before the fix and after it."""
    code = lab.sources.code()
    fixed = lab.sources.changes(state.job.fix or b"")
    found = state.exploration
    places = (*found.chain, *(node.place for node in found.nodes if node.relation == "fix"))
    for function in dict.fromkeys(filter(None, map(code.function, places))):
        file = function.source.file
        after = code.parsed(file, fixed[file] or b"") if file in fixed else function.source
        safe = next((one for one in after.functions if one.name == function.name), None)
        is_trigger = found.trigger and code.function(found.trigger) is function
        yield {
            "file": file,
            "function": function.name,
            "line": function.place(function.node).line,
            "trigger_line": found.trigger.line if found.trigger and is_trigger else None,
            "vulnerable": _text(function.source.spelled(function.node)),
            "safe": _text(after.spelled(safe.node)) if safe else None,
        }


def _text(spelled: str) -> str:
    return spelled.encode("latin-1").decode(errors="replace")
