"""What a reviewer is told, in the order in which they ask: the verdict, the cause, the change, the checks."""

from collections.abc import Iterator
from pathlib import Path

from workbench.facts.failure import Failure
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.handover.blocks import Block, Bullets, Code, Heading, Line, Listing, Paragraph, Table
from workbench.handover.evidence import chain_section, failure_section, spec_section, twin_section
from workbench.handover.names import witness_names
from workbench.handover.portable import portable
from workbench.handover.regression import RegressionTest
from workbench.handover.result import best_spec, judged_patch, verdict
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
        blocks += [Heading("Patch"), _diff(state, patch)]
    if state.failure:
        blocks += failure_section(state, state.failure)
    blocks += chain_section(state)
    blocks += twin_section(state, spec)
    if spec:
        blocks += spec_section(state, spec)
    if patch:
        blocks += _gates(state, patch)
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


def _gates(state: State, patch: Patch) -> Iterator[Block]:
    ran = {gate.name: gate for gate in patch.gates}
    gates = [ran.get(name, Gate(name, "not run", "")) for name in PATCH_GATES]
    yield Heading("Gates")
    yield Table(("Gate", "Verdict", "Why"), [(gate.name, gate.verdict, gate.reason) for gate in gates])
    for gate in gates:
        if gate.witness:
            yield Heading(f"Witness: {gate.name}", 3)
            yield from _witness(state, gate)
    if patch.siblings:
        yield Heading("Sibling sites")
        yield Paragraph("These look like the fault, and the patch leaves them alone:")
        yield Bullets([(Code(place), " in ", Code(place.function)) for place in patch.siblings])


def _witness(state: State, gate: Gate) -> Iterator[Block]:
    if not gate.witness:
        return
    yield Listing(gate.witness.happened)
    if gate.witness.command:
        name = witness_names(state).get(gate.witness.input)
        role = " as " + ("`@@`" if "@@" in gate.witness.command else "its standard input")
        given = (", with ", Code(name), role) if name else ()
        yield Paragraph(("To see it again, run this in the root of the patched tree", *given, ":"))
        yield Listing(gate.witness.command, "sh")


def _test(test: RegressionTest | None) -> Iterator[Block]:
    if test:
        yield Heading("Regression test")
        usage = f"Run `{test.usage}` from the root of a clean tree, with its input beside it. "
        yield Paragraph(usage + test.outcome if test.files else test.outcome)


def _doubts(patch: Patch) -> Iterator[Block]:
    doubts: list[Line] = []
    if patch.confidence:
        yield Heading(f"Confidence: {patch.confidence.level}")
        yield Bullets(list(patch.confidence.reasons))
        doubts += [f"Not checked: {what}" for what in patch.confidence.unchecked]
    doubts += [f"Warning from {gate.name}: {gate.reason}" for gate in patch.gates if gate.verdict == "warning"]
    yield Heading("Remaining doubts")
    yield Bullets([*doubts, "The gates run the program on a finite set of inputs. That is evidence, not proof."])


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
            yield from _witness(state, gate)
    if more := len(rejected[REJECTED_PATCHES:]):
        yield Paragraph(f"{more} more are listed in `result.json`.")
