"""result.json. The docstrings here are the descriptions in its JSON Schema."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.facts.gates import Verdict, Witness
from workbench.facts.repair import FAR_FETCHED, Confidence, Patch, RepairSpec
from workbench.facts.state import State
from workbench.facts.verdict import answers
from workbench.handover.cwe import cwe
from workbench.handover.names import candidate_names, witness_names
from workbench.strict import strict_schema
from workbench.wording import counted

FORMAT_VERSION = 1
Names = dict[bytes | None, str]  # of the files that hold the inputs
Status = Literal["accepted", "rejected", "no-patch", "not-reproduced", "bad-input", "unfinished"]


class Candidate(Struct):
    """A place where the fix may belong. The condition is empty if it is only on the chain."""

    file: str
    line: int
    function: str
    condition: str


class WitnessResult(Struct):
    """Run the command in the root of the patched tree, with `@@` replaced by the input: a file beside this one."""

    happened: str
    command: str
    input: str | None


class GateResult(Struct):
    name: str
    verdict: Verdict
    reason: str
    witness: WitnessResult | None


class RejectedPatch(Struct):
    """The gates are those that ran before it was rejected. A refusal is the engineer's reason."""

    summary: str
    gates: list[GateResult]
    refusal: str


class CauseResult(Struct):
    """A cause is named only if the accepted patch mends it, or enforcing a condition took the failure away.

    Otherwise the text says what was ruled out, and what to try.
    """

    named: bool = False
    place: Place | None = None
    shown_by: Literal["experiment", "patch"] | None = None
    text: str = ""


class AnswerResult(Struct):
    """One of the four questions, with the names of the gates that answer it."""

    question: str
    verdict: Verdict
    says: str
    gates: list[str]


class FindingResult(Struct):
    """An older fault that the failure was hiding, or the faulty code in another place. It rejects nothing."""

    kind: Literal["older fault", "copy", "look-alike"]
    place: Place | None
    says: str
    witness: WitnessResult | None


class ChangeResult(Struct):
    """Passing inputs whose result changes in the same way. The smallest is in the file named by `input`."""

    how: str
    count: int
    input: str
    before: str
    after: str


class CandidatePatch(Struct):
    """No gate rejects it, but its confidence is low, so it is not delivered. `patch` is a file beside this one."""

    summary: str
    patch: str
    reasons: list[str]
    missing: list[str]


class Result(Struct, kw_only=True):
    """What `workbench repair` or `workbench verify` found. Paths are relative to the tree.

    `trigger` is the statement that fires. `candidates` are the places where the fix may belong, best first: those
    of the RepairSpecs, then the rest of the chain, and last the far-fetched RepairSpecs. `spec` is the accepted
    patch's RepairSpec, or else the best. `gates` and `answers` are those of the accepted or the given patch.
    `confidence` is low if no patch is accepted; `reasons`, `unchecked` and `missing` explain it. `runs_to_patch`
    counts the program's runs until the accepted patch was first proposed.
    """

    version: int
    status: Status
    message: str
    kind: str | None
    cwe: str | None
    trigger: Place | None
    cause: CauseResult = msgspec.field(default_factory=CauseResult)
    candidates: list[Candidate]
    spec: RepairSpec | None
    answers: list[AnswerResult]
    findings: list[FindingResult]
    changes: list[ChangeResult]
    gates: list[GateResult]
    confidence: Literal["high", "medium", "low"]
    reasons: list[str]
    unchecked: list[str]
    missing: list[str]
    siblings: list[Place]
    candidate_patches: list[CandidatePatch]
    rejected: list[RejectedPatch]
    runs_to_patch: int | None
    runs: int
    seconds: float


def schema(name: str) -> dict[str, Any]:
    if name == "spec":
        return strict_schema(RepairSpec)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Result)}


def status(state: State) -> Status:
    if state.accepted:
        return "accepted"
    if state.is_out_of_time:
        return "unfinished"
    if state.problem and state.problem.exit_status != 1:
        return "bad-input" if state.problem.exit_status == BadInput.exit_status else "not-reproduced"
    if not state.finished:
        return "unfinished"
    if judged_patch(state) and not state.patch:
        return "rejected"
    return "no-patch"


def verdict(state: State) -> str:
    """The outcome, in a sentence or two."""
    patch = judged_patch(state)
    if state.accepted:
        level = f", with {state.accepted.confidence.level} confidence" if state.accepted.confidence else ""
        return f"The patch is accepted{level}."
    if state.problem:
        return f"{state.problem.cause} {state.problem.next_step}".strip()
    if status(state) == "rejected" and patch:
        gate = patch.rejection
        return f"The patch is rejected ({gate.name}): {gate.reason}" if gate else f"You rejected it: {patch.refusal}"
    if state.candidates and state.finished:
        some = counted(len(state.candidates), "candidate")
        return f"No patch is delivered. No gate rejects {some}, but too little shows that to be the right fix."
    return "No patch passed the gates." if state.finished else f"The session stopped in {state.stage.title()}."


def judged_patch(state: State) -> Patch | None:
    """The patch that the result is about: the accepted one, the one handed in, or one that time ran out on."""
    if state.accepted or state.job.patch is None:
        is_half_judged = state.is_out_of_time and not state.aside
        return state.patch if is_half_judged else state.accepted
    return next(iter(state.patches), None)


def best_spec(state: State) -> RepairSpec | None:
    if state.accepted and state.accepted.spec:
        return state.accepted.spec
    return next(iter(state.specs), None)


def result(state: State) -> Result:
    patch = judged_patch(state)
    failure = state.failure
    names = witness_names(state)
    confidence = _confidence(state)
    weakness = cwe(state)
    return Result(
        version=FORMAT_VERSION,
        status=status(state),
        message=verdict(state),
        kind=failure.kind if failure else None,
        cwe=weakness[0] if weakness else None,
        trigger=state.exploration.trigger,
        cause=_cause(state),
        candidates=_candidates(state),
        spec=best_spec(state),
        answers=_answers(patch) if patch else [],
        findings=_findings(patch or next(iter(state.candidates), None), names),
        changes=_changes(patch, names) if patch else [],
        gates=_gates(patch, names) if patch else [],
        confidence=confidence.level,
        reasons=list(confidence.reasons),
        unchecked=list(confidence.unchecked),
        missing=list(confidence.missing),
        candidate_patches=_candidate_patches(state),
        siblings=list(patch.siblings) if patch else [],
        rejected=[
            RejectedPatch(other.summary, _gates(other, names), other.refusal)
            for other in state.patches
            if other.status == "rejected"
        ],
        runs_to_patch=state.accepted.runs if state.accepted else None,
        runs=state.runs,
        seconds=round(state.seconds, 2),
    )


def _cause(state: State) -> CauseResult:
    if named := state.named_cause:
        return CauseResult(True, named.place, named.shown_by, named.sentence)
    return CauseResult(text=state.cause or "Cause unknown.")


def _confidence(state: State) -> Confidence:
    if state.accepted and state.accepted.confidence:
        return state.accepted.confidence
    return Confidence("low", (), ())


def _candidates(state: State) -> list[Candidate]:
    """Where no patch has held, the chain is a better lead than a far-fetched condition."""
    leading = [best_spec(state), *(one for one in state.specs if state.accepted or one.score >= FAR_FETCHED)]
    ranked = [(spec.place, spec.condition) for spec in leading if spec]
    specified = {place for place, _ in ranked}
    ranked += [(place, "") for place in state.exploration.chain if place not in specified]
    ranked += [(spec.place, spec.condition) for spec in state.specs]
    return [Candidate(place.file, place.line, place.function, condition) for place, condition in dict.fromkeys(ranked)]


def _gates(patch: Patch, names: Names) -> list[GateResult]:
    return [GateResult(gate.name, gate.verdict, gate.reason, _witness(gate.witness, names)) for gate in patch.gates]


def _witness(seen: Witness | None, names: Names) -> WitnessResult | None:
    return WitnessResult(seen.happened, seen.command, names.get(seen.input)) if seen else None


def _answers(patch: Patch) -> list[AnswerResult]:
    return [
        AnswerResult(one.question, one.verdict, one.says, [gate.name for gate in one.gates]) for one in answers(patch)
    ]


def _findings(patch: Patch | None, names: Names) -> list[FindingResult]:
    findings = patch.findings if patch else ()
    return [FindingResult(one.kind, one.place, one.says, _witness(one.witness, names)) for one in findings]


def _changes(patch: Patch, names: Names) -> list[ChangeResult]:
    return [ChangeResult(one.how, one.count, names[one.input], one.before, one.after) for one in patch.changes]


def _candidate_patches(state: State) -> list[CandidatePatch]:
    return [
        CandidatePatch(patch.summary, name, list(patch.confidence.reasons), list(patch.confidence.missing))
        for name, patch in candidate_names(state).items()
        if patch.confidence
    ]
