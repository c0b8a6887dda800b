"""The search after patching, and the siblings that it or the code shows."""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from msgspec.structs import replace

from workbench.code.syntax import SIMPLE, line_of, text
from workbench.facts.failure import Place
from workbench.facts.gates import Gate
from workbench.judge.aim import aimed_runs
from workbench.judge.patch_check import PatchCheck
from workbench.judge.results import compared
from workbench.runtime.run import Run

FEW_RUNS = 100
COMPARED = 80
LOOK_ALIKES = 5


@dataclass
class Findings:
    again: Gate | None = None
    sibling: Gate | None = None
    lines: set[tuple[str, int]] = field(default_factory=set)  # that any run reached


def fuzz_again(check: PatchCheck) -> Gate:
    found, runs = _findings(check), check.tally.searched
    if runs < FEW_RUNS and not (found.again or found.sibling):
        return Gate("fuzz again", "not run", f"There was time for only {runs} runs.")
    return found.again or Gate(
        "fuzz again", "passed", f"{runs} runs aimed at the patched lines did not find the fault again."
    )


def sibling_sites(check: PatchCheck) -> Gate:
    if proved := _findings(check).sibling:
        return proved
    if alike := look_alikes(check):
        places = ", ".join(map(str, alike))
        return Gate("sibling sites", "warning", f"No run reached these look-alikes, so they are unproved: {places}.")
    return Gate("sibling sites", "passed", "No run shows the same fault elsewhere, and no look-alike went untried.")


def look_alikes(check: PatchCheck) -> list[Place]:
    """Statements like the trigger or the lines that were mended, in functions that no run entered."""
    code, trigger, reached = check.lab.code(check.state), check.signature.place, _findings(check).lines
    mended = [Place(file, line) for file, (old, _) in check.lines.items() for line in sorted(old)[:6]]
    found: dict[Place, None] = {}
    for place in filter(None, (trigger, *mended)):
        function = code.function(place)
        model = _tokens(text(function.statement_at(place.line) if function else None))
        for other in code.source(place.file).functions if len(model) >= 8 else ():
            patched = next((one for one in check.source(place.file).functions if one.name == other.name), other)
            span = range(line_of(patched.node), patched.node.end_point[0] + 2)
            if not any((place.file, line) in reached for line in span):
                alike = (one for one in other.statements if one.type in SIMPLE and _is_like(model, _tokens(text(one))))
                found |= dict.fromkeys(map(other.place, alike))
    return list(found)[:LOOK_ALIKES]


def _tokens(source: str) -> list[str]:
    return re.findall(r"\w+|->|\S", source)


def _is_like(model: list[str], other: list[str]) -> bool:
    matcher = SequenceMatcher(None, model, other, autojunk=False)
    return matcher.quick_ratio() >= 0.85 and matcher.ratio() >= 0.85


def _findings(check: PatchCheck) -> Findings:
    return check.lab.memo(("findings", check), lambda: _search(check))


def _search(check: PatchCheck) -> Findings:
    found, edges, fresh, dismissed = Findings(), set[int](), list[bytes](), set[str]()
    for run, is_new in aimed_runs(check):
        check.tally.searched += 1
        if is_new:
            edges.update(run.reply.edges.tolist())
            fresh += [run.data] * (not run.failure and bool(check.target.inside(run)))
        akin = check.signature.sibling(run)
        fault = akin or run.failure or next(iter(run.warnings), None)
        if fault and (akin or is_new or fault.headline not in dismissed):
            dismissed.add(fault.headline)
            if _noted(check, found, run):
                break
    else:
        runs = check.runs(fresh[:: 1 + len(fresh) // COMPARED])
        if not any(_noted(check, found, run) for run in runs):
            passed = check.baseline.runs([run.data for run in runs])
            before = len(check.tally.changed)
            gate = compared(
                check, "fuzz again", [run for run, old in zip(runs, passed, strict=True) if not old.failure]
            )
            found.again = gate if gate and (gate.verdict == "rejected" or len(check.tally.changed) > before) else None
    found.lines = {(place.file, place.line) for place in check.program.places(edges).values()}
    return found


def _noted(check: PatchCheck, found: Findings, run: Run) -> bool:
    gate = check.rejection("fuzz again", run, lambda fault: f"A search of the patched program found {fault.headline}.")
    if gate and gate.another_fault and gate.witness:
        found.sibling = replace(
            gate, name="sibling sites", reason=f"The same fault is elsewhere too: {gate.witness.happened}."
        )
    elif gate:
        found.again = gate
    return gate is not None
