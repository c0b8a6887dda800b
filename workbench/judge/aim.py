"""Where the search after patching aims, and how long it goes on."""

import re
from collections.abc import Iterator

from workbench.experiment.focus import focus_of
from workbench.experiment.fuzz import SWEEP_RUNS, Search, new_search
from workbench.judge.patch_check import PatchCheck
from workbench.mutate import distance
from workbench.runtime.run import Run

# Past its least, the search goes on while it finds new paths through the patched code and has time to spare.
LEAST_RUNS = 1500
PATIENCE = 1200
SECONDS = 7.0
SPARE_SHARE = 0.2  # of the time that the session has taken so far, so that a quick repair stays quick
STRANGERS_FACTOR = 1.5  # our own patches have already met the variants that shaped them
ROUND_RUNS = 250
COPIES = 200
CONCATENATED_BYTES = 1 << 20


def aimed_runs(check: PatchCheck) -> Iterator[tuple[Run, bool]]:
    state, lab, baseline = check.state, check.lab, check.baseline
    search = new_search(state, lab, check.program, check.target, baseline.quick(b""), f"again {state.rounds}")
    failing, passing = check.variants("fails"), check.variants("passes")
    seeds = [*failing[:2], *check.variants("other"), *failing[2:60], *passing[:: 1 + len(passing) // 60]]
    yield from ((run, True) for run in search.seed(seeds, favoured=2))
    _aim(check, search, failing)
    stranger = state.job.patch is not None or (state.patch is not None and state.patch.proposer == "model")
    factor = STRANGERS_FACTOR if stranger else 1
    until = lab.seconds_left - min(SECONDS * factor, lab.seconds_left / 2)
    spare_until = until if stranger else lab.seconds_left - SPARE_SHARE * state.spent
    while lab.seconds_left > until:
        promising = lab.seconds_left > spare_until and search.runs < factor * (search.last_progress + PATIENCE)
        if search.runs >= factor * LEAST_RUNS and not promising:
            return
        lab.progress(f"Searching the patched program: {search.runs} runs")
        yield from ((run, is_new) for _, run, is_new in search.run(ROUND_RUNS, min(1.0, lab.seconds_left - until)))


def _aim(check: PatchCheck, search: Search, failing: list[bytes]) -> None:
    """At the bytes that have tipped the outcome, and at the numbers that the patch brings in."""
    focus = focus_of(check.state, check.lab)
    through = [one.data for one in check.state.contrast.variants if one.outcome == "passes" and one.near]
    for data in (failing[0], *sorted(through, key=lambda one: distance(one, failing[0]))[:: 1 + len(through) // 3]):
        search.sweep(data, focus, runs=SWEEP_RUNS if data == failing[0] else 400)
    for data in failing[2 :: max(1, len(failing) // 4)]:
        search.sweep(data, runs=250)
    for data in [one.data for one in check.state.contrast.variants if one.origin in ("corpus", "sample")][:4]:
        search.sweep(data, runs=250)
    old, new = set[int](), set[int]()
    for file, (removed, added) in check.lines.items():
        old |= _numbers(check.lab.code(check.state).source(file).line(line) for line in removed)
        new |= _numbers(check.source(file).line(line) for line in added)
    amounts = sorted({b - a for a in old - new for b in new - old if b > a} | (new - old))[:8]
    search.queue(one for data in failing[:2] for one in _stretched(data, amounts))
    if check.signature.failure.kind == "out-of-memory":  # parts that each keep within a limit may together not
        search.queue(("concatenate", data * COPIES) for data in through if len(data) * COPIES <= CONCATENATED_BYTES)
    access = check.signature.failure.access
    search.go_round(
        failing[0],
        min(failing[:2], key=len),
        filter(None, [access.object_size if access else 0, *sorted(new - old)[-2:]]),
    )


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
