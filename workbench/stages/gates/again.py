"""The search after patching, and the siblings that it or the code shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from msgspec.structs import replace

from workbench.code.syntax import SIMPLE, line_of, text
from workbench.facts.failure import Place
from workbench.facts.gates import Gate
from workbench.lab.run import Run
from workbench.mutate import distance
from workbench.stages.focus import focus_of
from workbench.stages.gates.hearing import Hearing
from workbench.stages.gates.known import compared
from workbench.stages.search import SWEEP_RUNS, Search, new_search

# Past its least, the search goes on while it finds new paths through the patched code and has time to spare.
LEAST_RUNS = 1500
FEW_RUNS = 100
PATIENCE = 1200
SECONDS = 14.0
SPARE_SHARE = 0.2  # of the time that the session has taken so far, so that a quick repair stays quick
STRANGERS_FACTOR = 2  # our own patches have already met the variants that shaped them
ROUND_RUNS = 250
COMPARED = 120
LOOK_ALIKES = 5


@dataclass
class Findings:
    again: Gate | None = None
    sibling: Gate | None = None
    lines: set[tuple[str, int]] = field(default_factory=set)  # that any run reached


def fuzz_again(hearing: Hearing) -> Gate:
    found, runs = _findings(hearing), hearing.tally.searched
    if runs < FEW_RUNS and not (found.again or found.sibling):
        return Gate("fuzz again", "not run", f"There was time for only {runs} runs.")
    return found.again or Gate(
        "fuzz again", "passed", f"{runs} runs aimed at the patched lines did not find the fault again."
    )


def sibling_sites(hearing: Hearing) -> Gate:
    if proved := _findings(hearing).sibling:
        return proved
    if alike := look_alikes(hearing):
        places = ", ".join(map(str, alike))
        return Gate("sibling sites", "warning", f"No run reached these look-alikes, so they are unproved: {places}.")
    return Gate("sibling sites", "passed", "No run shows the same fault elsewhere, and no look-alike went untried.")


def look_alikes(hearing: Hearing) -> list[Place]:
    """Statements like the trigger or the lines that were mended, in functions that no run entered."""
    code, trigger, reached = hearing.lab.code(hearing.state), hearing.signature.place, _findings(hearing).lines
    mended = [Place(file, line) for file, (old, _) in hearing.lines.items() for line in sorted(old)[:6]]
    found: dict[Place, None] = {}
    for place in filter(None, (trigger, *mended)):
        function = code.function(place)
        model = _tokens(text(function.statement_at(place.line) if function else None))
        for other in code.source(place.file).functions if len(model) >= 8 else ():
            patched = next((one for one in hearing.source(place.file).functions if one.name == other.name), other)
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


def _findings(hearing: Hearing) -> Findings:
    return hearing.lab.memo(("findings", hearing), lambda: _search(hearing))


def _search(hearing: Hearing) -> Findings:
    found, edges, fresh, dismissed = Findings(), set[int](), list[bytes](), set[str]()
    for run, is_new in _runs(hearing):
        hearing.tally.searched += 1
        if is_new:
            edges.update(run.reply.edges.tolist())
            fresh += [run.data] * (not run.failure and bool(hearing.target.inside(run)))
        akin = hearing.signature.sibling(run)
        fault = akin or run.failure or next(iter(run.warnings), None)
        if fault and (akin or is_new or fault.headline not in dismissed):
            dismissed.add(fault.headline)
            if _noted(hearing, found, run):
                break
    else:
        runs = hearing.runs(fresh[:: 1 + len(fresh) // COMPARED])
        if not any(_noted(hearing, found, run) for run in runs):
            passed = hearing.baseline.runs([run.data for run in runs])
            before = len(hearing.tally.changed)
            gate = compared(
                hearing, "fuzz again", [run for run, old in zip(runs, passed, strict=True) if not old.failure]
            )
            found.again = gate if gate and (gate.verdict == "rejected" or len(hearing.tally.changed) > before) else None
    found.lines = {(place.file, place.line) for place in hearing.program.places(edges).values()}
    return found


def _noted(hearing: Hearing, found: Findings, run: Run) -> bool:
    gate = hearing.rejection(
        "fuzz again", run, lambda fault: f"A search of the patched program found {fault.headline}."
    )
    if gate and gate.another_fault and gate.witness:
        found.sibling = replace(
            gate, name="sibling sites", reason=f"The same fault is elsewhere too: {gate.witness.happened}."
        )
    elif gate:
        found.again = gate
    return gate is not None


def _runs(hearing: Hearing) -> Iterator[tuple[Run, bool]]:
    state, lab, baseline = hearing.state, hearing.lab, hearing.baseline
    search = new_search(state, lab, hearing.program, hearing.target, baseline.quick(b""), f"again {state.rounds}")
    failing, passing = hearing.variants("fails"), hearing.variants("passes")
    seeds = [*failing[:2], *hearing.variants("other"), *failing[2:60], *passing[:: 1 + len(passing) // 60]]
    yield from ((run, True) for run in search.seed(seeds, favoured=2))
    _aim(hearing, search, failing)
    factor = STRANGERS_FACTOR if state.job.patch else 1
    until = lab.seconds_left - min(SECONDS * factor, lab.seconds_left / 2)
    spare_until = until if state.job.patch else lab.seconds_left - SPARE_SHARE * state.seconds
    while lab.seconds_left > until:
        promising = lab.seconds_left > spare_until and search.runs < factor * (search.last_progress + PATIENCE)
        if search.runs >= factor * LEAST_RUNS and not promising:
            return
        lab.progress(f"Searching the patched program: {search.runs} runs")
        yield from ((run, is_new) for _, run, is_new in search.run(ROUND_RUNS, min(1.0, lab.seconds_left - until)))


def _aim(hearing: Hearing, search: Search, failing: list[bytes]) -> None:
    """At the bytes that have tipped the outcome, and at the numbers that the patch brings in."""
    focus = focus_of(hearing.state, hearing.lab)
    through = [one.data for one in hearing.state.contrast.variants if one.outcome == "passes" and one.near]
    for data in (failing[0], *sorted(through, key=lambda one: distance(one, failing[0]))[:: 1 + len(through) // 3]):
        search.sweep(data, focus, runs=SWEEP_RUNS if data == failing[0] else 400)
    for data in failing[2 :: max(1, len(failing) // 4)]:
        search.sweep(data, runs=250)
    for data in [one.data for one in hearing.state.contrast.variants if one.origin in ("corpus", "sample")][:4]:
        search.sweep(data, runs=250)
    old, new = set[int](), set[int]()
    for file, (removed, added) in hearing.lines.items():
        old |= _numbers(hearing.lab.code(hearing.state).source(file).line(line) for line in removed)
        new |= _numbers(hearing.source(file).line(line) for line in added)
    amounts = sorted({b - a for a in old - new for b in new - old if b > a} | (new - old))[:8]
    search.queue(one for data in failing[:2] for one in _stretched(data, amounts))


def _numbers(lines: Iterator[str]) -> set[int]:
    words = (word for line in lines for word in re.findall(r"\b(?:0[xX][0-9a-fA-F]{1,5}|[1-9]\d{0,5})\b", line))
    return {int(word, 0) for word in words}


def _stretched(data: bytes, amounts: list[int]) -> Iterator[tuple[str, bytes]]:
    """Longer by just the room that the patch has added, in the places that look like filling."""
    tokens = sorted(re.finditer(rb"(?s)(.)\1{3,}|\w{4,}", data), key=lambda found: -len(found[0]))
    spots = [*((found.start() + found.end()) // 2 for found in tokens[:4]), len(data) // 2, len(data) - 1]
    for step in (0, 1, -1, 2, -2):
        for amount in amounts:
            for spot in spots:
                yield "stretch", data[:spot] + data[spot : spot + 1] * (amount + step) + data[spot:]
