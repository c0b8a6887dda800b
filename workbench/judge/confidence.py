"""How far an accepted patch can be trusted, from what the gates saw."""

from collections.abc import Iterator, Mapping, Sequence

from workbench.code.source import short_names
from workbench.facts.exploration import Exploration
from workbench.facts.gates import Gate, Verdict
from workbench.facts.repair import FAR_FETCHED, Confidence, RepairSpec, Tally
from workbench.judge.change import Change

ENOUGH_UNSEEN = 8
ENOUGH_REACHING = 12
ENOUGH_SEARCHED = 500
LEADING_SPECS = 3
DOUBTS_AT_MEDIUM = 2
NAMED = 3  # faults in one sentence


def confidence_in(
    change: Change, gates: Sequence[Gate], tally: Tally, exploration: Exploration, specs: Sequence[RepairSpec]
) -> Confidence:
    """High needs every kind of evidence and no doubt. `specs` are those that the runs gave, for any patch."""
    verdicts = {gate.name: gate.verdict for gate in gates}
    doubts = [*_thin_evidence(tally), *_seen_against(verdicts, tally), *_against_the_change(change, exploration, specs)]
    support = (
        f"{tally.unseen} unseen failing variants are cured, {tally.compared - tally.changed} passing inputs "
        f"were compared, and {tally.searched} further runs did not find the fault."
    )
    reasons = (support, *doubts)
    unchecked = tuple(_unchecked(gates, tally))
    if not tally.compared and verdicts["tests"] == "not run":
        return Confidence("low", (*reasons, "No passing input and no test shows what it may have broken."), unchecked)
    if len(doubts) > DOUBTS_AT_MEDIUM:
        return Confidence("low", reasons, unchecked)
    return Confidence("medium" if doubts else "high", reasons, unchecked)


def _thin_evidence(tally: Tally) -> Iterator[str]:
    if tally.unseen < ENOUGH_UNSEEN:
        yield f"Only {tally.unseen} unseen failing variants were tried."
    if tally.reaching < ENOUGH_REACHING:
        yield f"Only {tally.reaching} ordinary passing inputs reach the patch."
    if tally.cut_short:
        yield f"Time ran out in these gates: {', '.join(tally.cut_short)}."
    elif tally.searched < ENOUGH_SEARCHED:
        yield f"The search after patching made only {tally.searched} runs."


def _seen_against(verdicts: Mapping[str, Verdict], tally: Tally) -> Iterator[str]:
    if tally.changed:
        yield f"It changes the result of {tally.changed} generated inputs that used to pass."
    if tally.look_alikes:
        yield "Look-alikes of the fault were never reached."
    if tally.flaky or verdicts["tests"] == "warning":
        yield "Some results were flaky."
    if tally.other_faults:
        yield f"Past the mended fault, variants meet others: {', '.join(tally.other_faults[:NAMED])}."


def _against_the_change(change: Change, exploration: Exploration, specs: Sequence[RepairSpec]) -> Iterator[str]:
    founded = [spec.place for spec in specs if spec.checkable and spec.score >= FAR_FETCHED]
    causes = short_names(founded[:LEADING_SPECS])
    if not causes:
        yield "The runs show no condition that it could be held to."
    elif not causes & change.function_names:
        yield "It is not where the runs place the cause, which may have other ways in."
    if change.only_adds_room:
        yield "It only adds a fixed amount of room, and no run can show that no input needs more."
    if any(node.weakness for node in exploration.nodes):
        yield "The harness checks for one harm, and no run shows that there is no other."


def _unchecked(gates: Sequence[Gate], tally: Tally) -> Iterator[str]:
    for gate in gates:
        if gate.verdict == "not run":
            yield f"{gate.name}: {gate.reason}"
    if tally.other_leaks:
        yield f"Whether these were there before, behind the fault: {', '.join(sorted(tally.other_leaks)[:NAMED])}."
    yield "What the program ought to do with the inputs that used to fail: only a person can say."
