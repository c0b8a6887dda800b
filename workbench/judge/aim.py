"""Where the search after patching aims, and how many runs it makes."""

import re
from collections.abc import Iterable, Iterator

from workbench.experiment.cases import Made
from workbench.experiment.fuzz import Found, Search
from workbench.judge.change import Change
from workbench.judge.other_ways_in import sibling_names
from workbench.judge.patch_check import PatchCheck
from workbench.mutate import distance, ways

# Past its least, the search goes on while it finds new paths through the patched code.
LEAST_RUNS, PATIENCE, MOST_RUNS = 1200, 800, 4000
ROUND_RUNS = 256
TIME_SHARE = 0.5  # of what is left
SEEDS = 60  # of each side
EARLIER_INPUTS = 200  # that the searches of other patches found, so that this one starts where they ended
NEIGHBOURS, NEIGHBOUR_RUNS = 4, 300  # of each kind of input that is swept beside the reported one
AMOUNTS = 8
FILLINGS = 4

_NUMBER = re.compile(r"\b(?:0[xX][0-9a-fA-F]{1,5}|[1-9]\d{0,5})\b")
_FILLING = re.compile(rb"(?s)(.)\1{3,}|\w{4,}")


def aimed_runs(check: PatchCheck, gate: str) -> Iterator[Found]:
    subject = check.subject
    search = Search(check.program, check.target, check.baseline.quick(subject.input), f"{subject.job.seed} again")
    places = [*check.evidence.exploration.chain, *check.bug.failure.stack]
    search.take_hints(check.change.after, places, check.evidence.variants)
    failing = check.evidence.inputs("fails")
    seeds = [*failing[:2], *check.evidence.inputs("other"), *failing[2:SEEDS]]
    seeds += _some(check.evidence.inputs("passes"), SEEDS)
    earlier = subject.kept("inputs that searches found", dict[bytes, None])
    seeds += [data for data in list(earlier)[-EARLIER_INPUTS:] if data not in seeds]
    for run in search.seed(seeds, favoured=2):
        yield Found("seed", run, is_new=True)
    _aim_at_input(check, search, failing)
    _aim_at_patch(check, search, failing)
    deadline = subject.clock.deadline(TIME_SHARE)
    while search.runs < _runs_wanted(check, search) and not search.is_exhausted:
        if deadline.has_passed:
            check.note("cut_short", gate)
            return
        subject.log.progress(f"Searching the patched program: {search.runs} runs")
        for found in search.run(min(ROUND_RUNS, _runs_wanted(check, search) - search.runs), deadline):
            if found.is_new and check.target.inside(found.run) and not found.run.reply.timed_out:
                earlier[found.run.data] = None
            yield found


def _runs_wanted(check: PatchCheck, search: Search) -> int:
    least, patience, most = map(check.subject.affordable, (LEAST_RUNS, PATIENCE, MOST_RUNS))
    return min(most, max(least, search.last_progress + patience))


def _aim_at_input(check: PatchCheck, search: Search, failing: list[bytes]) -> None:
    """At the bytes that have tipped the outcome, from both sides of the failure."""
    reported = check.subject.input
    focus = check.evidence.focus
    search.sweep(reported, focus)
    through = [one.data for one in check.evidence.variants if one.outcome == "passes" and one.near]
    through.sort(key=lambda data: distance(data, reported))
    for data in _some(through, NEIGHBOURS):
        search.sweep(data, focus, NEIGHBOUR_RUNS)
    valid = [one.data for one in check.evidence.variants if one.is_valid]
    for data in [*_some(failing[2:], NEIGHBOURS), *valid[:NEIGHBOURS]]:
        search.sweep(data, runs=NEIGHBOUR_RUNS)


def _aim_at_patch(check: PatchCheck, search: Search, failing: list[bytes]) -> None:
    """At the numbers that the patch brings in, and the usual ways round half a fix."""
    old, new = _numbers_in(check.change)
    growth = {larger - smaller for smaller in old - new for larger in new - old if larger > smaller}
    amounts = sorted(growth | (new - old))[:AMOUNTS]
    if check.subject.job.form == "bytes":
        for data in failing[:2]:
            search.queue(_stretched(data, amounts))
    search.evade(check.subject.input, check.bug.evasions(sorted(new - old)[-2:]))
    search.queue(sibling_names(check.change.before, check.bug.failure.stack, check.subject.input))
    search.evade(min(failing[:2], key=len), [ways.continuations])


def _some(inputs: list[bytes], count: int) -> list[bytes]:
    return inputs[:: 1 + len(inputs) // count]


def _numbers_in(change: Change) -> tuple[set[int], set[int]]:
    """In the lines that it removes, and in those that it adds."""
    old: set[int] = set()
    new: set[int] = set()
    for file, (removed, added) in change.lines.items():
        before, after = change.files[file]
        old |= _numbers(before, removed)
        new |= _numbers(after or b"", added)
    return old, new


def _numbers(source: bytes, numbers: Iterable[int]) -> set[int]:
    lines = source.decode(errors="replace").split("\n")
    return {int(word, 0) for number in numbers for word in _NUMBER.findall(lines[number - 1])}


def _stretched(data: bytes, amounts: list[int]) -> Iterator[Made]:
    """Longer by just the room that the patch has added, in the places that look like filling."""
    fillings = sorted(_FILLING.finditer(data), key=lambda found: -len(found[0]))[:FILLINGS]
    spots = [(found.start() + found.end()) // 2 for found in fillings] + [len(data) // 2, len(data) - 1]
    for step in (0, 1, -1, 2, -2):
        for amount in amounts:
            for spot in spots:
                yield "stretch", data[:spot] + data[spot : spot + 1] * (amount + step) + data[spot:]
