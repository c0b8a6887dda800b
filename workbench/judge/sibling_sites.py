"""The gate that asks whether the same fault is somewhere else too."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from tree_sitter import Node

from workbench.code.source import Function
from workbench.code.syntax import SIMPLE, text
from workbench.facts.failure import Place
from workbench.facts.gates import Gate
from workbench.judge.patch_check import PatchCheck

SIBLINGS = "sibling sites"
LOOK_ALIKES = 5
MENDED_LINES = 6  # of each file, that are looked for elsewhere
LEAST_TOKENS = 8  # a shorter statement is like too many
LIKENESS = 0.85


def sibling_sites(check: PatchCheck) -> Gate:
    """It reads what the search of the gate before has found."""
    if check.tally.sibling:
        return check.tally.sibling
    if check.tally.look_alikes:
        places = ", ".join(map(str, check.tally.look_alikes))
        return Gate(SIBLINGS, "warning", f"No run reached these look-alikes, so they are unproved: {places}.")
    return Gate(SIBLINGS, "passed", "No run shows the same fault elsewhere, and no look-alike went untried.")


def look_alikes(check: PatchCheck, reached: Iterable[Place]) -> tuple[Place, ...]:
    """Statements like the trigger or the lines that were mended, in functions that no run entered."""
    entered = set(map(check.change.after.function, reached))
    names = {(function.source.file, function.name) for function in entered if function}
    found: list[Place] = []
    for function, statement in _models(check):
        for other in function.source.functions:
            if (other.source.file, other.name) not in names:
                found += map(other.place, _like(statement, other))
    return tuple(dict.fromkeys(found))[:LOOK_ALIKES]


def _models(check: PatchCheck) -> Iterator[tuple[Function, Node]]:
    places = [check.bug.place] if check.bug.place else []
    for file, (removed, _) in check.change.lines.items():
        places += [Place(file, line) for line in sorted(removed)[:MENDED_LINES]]
    for place in places:
        found = check.change.before.statement(place)
        if found and len(_tokens(found[1])) >= LEAST_TOKENS:
            yield found


def _like(model: Node, function: Function) -> Iterator[Node]:
    matcher = SequenceMatcher(None, b=_tokens(model), autojunk=False)
    for statement in function.statements_of(*SIMPLE):
        matcher.set_seq1(_tokens(statement))
        if matcher.quick_ratio() >= LIKENESS and matcher.ratio() >= LIKENESS:
            yield statement


def _tokens(statement: Node) -> list[str]:
    return re.findall(r"\w+|->|\S", text(statement))
