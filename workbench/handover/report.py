"""What a reviewer is told, in the order in which they ask: the verdict, the cause, the change, the checks."""

from collections.abc import Iterator
from pathlib import Path

from workbench.facts.failure import Failure
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.handover.blocks import Block, Bullets, Code, Heading, Line, Listing, Paragraph
from workbench.handover.evidence import chain_section, failure_section, spec_section, twin_section
from workbench.handover.names import candidate_names
from workbench.handover.portable import portable
from workbench.handover.regression import RegressionTest
from workbench.handover.result import best_spec, judged_patch, verdict
from workbench.handover.verdict import findings, verdict_section, witness_blocks
from workbench.visible import visible

REJECTED_PATCHES = 8  # shown in full; result.json lists them all


def report(state: State, test: RegressionTest | None) -> list[Block]:
    patch = judged_patch(state)
    spec = best_spec(state)
    blocks: list[Block] = [Heading(title(state), 1), Paragraph(verdict(state))]
    if state.problem and state.problem.detail:
        blocks.append(Listing(state.problem.detail))
    if state.cause:
        blocks.append(Paragraph(state.cause))
    if patch:
        blocks += [Heading("Patch"), _diff(state, patch), *verdict_section(state, patch)]
    if not state.accepted:
        blocks += _candidates(state)
    if state.failure:
        blocks += failure_section(state, state.failure)
    blocks += chain_section(state)
    blocks += twin_section(state, spec)
    if spec:
        blocks += spec_section(state, spec)
    if state.accepted:
        blocks += [*_test(test), *_doubts(state.accepted)]
    return blocks + list(_rejected(state, [other for other in state.patches if other is not patch]))


def title(state: State) -> str:
    if not state.accepted:
        return f"No accepted patch for {_subject(state.failure)}"
    if state.job.patch is None and state.accepted.summary:
        return state.accepted.summary
    return f"Fix {_subject(state.failure)}"


def _subject(failure: Failure | None) -> str:
    if not failure:
        return "the failure"
    if not failure.own_frames:
        return failure.kind
    return f"{failure.kind} in {failure.own_frames[0].function}"


def _diff(state: State, patch: Patch) -> Listing:
    return Listing(visible(portable(patch.diff, Path(state.job.src))), "diff")


def _test(test: RegressionTest | None) -> Iterator[Block]:
    if test:
        yield Heading("Regression test")
        usage = f"Run `{test.usage}` from the root of a clean tree, with its input beside it. "
        yield Paragraph(usage + test.outcome if test.files else test.outcome)


def _doubts(patch: Patch) -> Iterator[Block]:
    if not (confidence := patch.confidence):
        return
    yield Heading(f"Confidence: {confidence.level}")
    yield Bullets(list(confidence.reasons))
    doubts: list[Line] = [f"Not checked: {what}" for what in confidence.unchecked]
    doubts += [f"Missing: {what}" for what in confidence.missing]
    yield Heading("Remaining doubts")
    yield Bullets([*doubts, "The gates run the program on a finite set of inputs. That is evidence, not proof."])


def _candidates(state: State) -> Iterator[Block]:
    if state.candidates:
        yield Heading("Candidates")
    for name, patch in candidate_names(state).items():
        assert patch.confidence
        yield Heading(patch.summary or "A patch", 3)
        yield _diff(state, patch)
        yield Bullets(list(patch.confidence.reasons))
        yield from findings(state, patch)
        yield Paragraph(("It is in ", Code(name), ". What is missing:"))
        yield Bullets(list(patch.confidence.missing))


def _rejected(state: State, others: list[Patch]) -> Iterator[Block]:
    rejected = [patch for patch in others if patch.status == "rejected"]
    if rejected:
        yield Heading("Rejected patches")
    for patch in rejected[:REJECTED_PATCHES]:
        yield Heading(patch.summary or "A patch", 3)
        yield _diff(state, patch)
        if patch.refusal:
            yield Paragraph(f"Rejected by the engineer: {patch.refusal}")
        if gate := patch.rejection:
            yield Paragraph(f"Rejected ({gate.name}): {gate.reason}")
            yield from witness_blocks(state, gate.witness)
    if more := len(rejected[REJECTED_PATCHES:]):
        yield Paragraph(f"{more} more are listed in `result.json`.")
