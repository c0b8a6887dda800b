"""The four questions that the nine gates answer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from workbench.facts.gates import PATCH_GATES, Gate, Verdict
from workbench.facts.repair import Patch, Tally
from workbench.wording import counted

CURED = "Is the failure cured?"
UNBROKEN = "Is anything broken?"
COMPLETE = "Is it complete?"
CHANGES = "What else changes?"
GATES_OF: Mapping[str, tuple[str, ...]] = {
    CURED: ("build", "reported input", "honesty", "unseen failing variants", "fuzz again"),
    UNBROKEN: ("new failures", "safe inputs", "tests"),
    COMPLETE: ("sibling sites",),
}
NOT_ASKED = "An earlier gate rejected the patch."


class Answer(NamedTuple):
    question: str
    verdict: Verdict
    says: str
    gates: tuple[Gate, ...] = ()  # that it rests on


def answers(patch: Patch) -> list[Answer]:
    """One for each question, in order. What was not looked into is `not run`, and never a pass."""
    tally = patch.tally or Tally()
    asked = {question: _gates_for(question, patch.gates) for question in GATES_OF}
    said = {CURED: _cured, UNBROKEN: _unbroken, COMPLETE: _complete}
    found = []
    for question, gates in asked.items():
        verdict, says = _undecided(question, gates, patch) or said[question](gates, tally)
        found.append(Answer(question, verdict, says, gates))
    return [*found, Answer(CHANGES, *_changes(patch))]


def _gates_for(question: str, gates: Sequence[Gate]) -> tuple[Gate, ...]:
    return tuple(gate for gate in gates if _question_of(gate) == question)


def _question_of(gate: Gate) -> str:
    if gate.breaks:
        return UNBROKEN
    return next(question for question, names in GATES_OF.items() if gate.name in names)


def _undecided(question: str, gates: Sequence[Gate], patch: Patch) -> tuple[Verdict, str] | None:
    """The answer if a gate has rejected the patch, or has not had its turn."""
    for gate in gates:
        if gate.verdict == "rejected":
            return "rejected", f"{'Yes' if question == UNBROKEN else 'No'}. {gate.reason}"
    judged = {gate.name for gate in patch.gates if gate.reason != NOT_ASKED and gate.verdict != "rejected"}
    if judged.issuperset(GATES_OF[question]):
        return None
    if question == CURED and "reported input" in judged:
        return "not run", "The reported input passes, but the search for others was not finished."
    return "not run", "Not looked into." if patch.rejection else "Not known yet."


def _cured(gates: Sequence[Gate], tally: Tally) -> tuple[Verdict, str]:
    if warnings := [gate.reason for gate in gates if gate.verdict == "warning"]:
        return "warning", f"It no longer fails. {' '.join(warnings)}"
    variants = f", for {counted(tally.unseen, 'unseen variant')}" if tally.unseen else ""
    return "passed", f"Yes: for the reported input{variants} and in a search of {counted(tally.searched, 'run')}."


def _unbroken(gates: Sequence[Gate], tally: Tally) -> tuple[Verdict, str]:
    seen = []
    if tally.compared and not tally.is_silent:
        seen.append(f"{counted(tally.compared, 'passing input')} compared")
    if tally.expectations:
        seen.append(f"{counted(tally.expectations, 'expectation')} met")
    if any(gate.name == "tests" and gate.verdict == "passed" for gate in gates):
        seen.append("the tests run")
    if not seen:
        return "not run", "Not known: no result could be compared, and no test ran."
    if tally.flaky:
        return "warning", tally.flaky[0]
    return "passed", f"Nothing that was seen, with {' and '.join(seen)}."


def _complete(gates: Sequence[Gate], tally: Tally) -> tuple[Verdict, str]:
    says = " ".join(gate.reason for gate in gates)
    if older := [one for one in tally.findings if one.kind == "older fault"]:
        return "warning", f"{says} The failure was hiding {counted(len(older), 'older fault')}."
    return gates[0].verdict, says


def _changes(patch: Patch) -> tuple[Verdict, str]:
    tally = patch.tally
    if tally and tally.changes:
        ways = ", ".join(f"{group.how} ({group.count})" for group in tally.changes)
        changed = counted(sum(group.count for group in tally.changes), "passing input")
        return "warning", f"The result of {changed}: {ways}."
    if not (tally and tally.compared) or tally.is_silent:
        return "not run", "Not compared."
    so_far = "" if len(patch.gates) == len(PATCH_GATES) and not patch.rejection else " so far"
    return "passed", f"Nothing{so_far}, in {counted(tally.compared, 'passing input')}."
