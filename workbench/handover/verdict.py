"""The part of a report that backs the verdict: for each of the four answers, the gates and what they saw."""

from collections.abc import Iterator

from workbench.facts.gates import Witness
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.facts.verdict import CHANGES, COMPLETE, answers
from workbench.handover.blocks import Block, Code, Heading, Line, Listing, Paragraph, Table
from workbench.handover.excerpts import start_of
from workbench.handover.names import witness_names

SHOWN_BYTES = 80


def verdict_section(state: State, patch: Patch) -> Iterator[Block]:
    for answer in answers(patch):
        if answer.gates or (answer.question == CHANGES and patch.changes):
            yield Heading(answer.question, 3)
        if answer.gates:
            yield Table(("Gate", "Verdict", "Why"), [(gate.name, gate.verdict, gate.reason) for gate in answer.gates])
        for gate in answer.gates:
            if gate.witness:
                yield Heading(f"Witness: {gate.name}", 4)
                yield from witness_blocks(state, gate.witness)
        if answer.question == COMPLETE:
            yield from findings(state, patch)
        if answer.question == CHANGES and patch.changes:
            yield from _changes(state, patch)


def findings(state: State, patch: Patch) -> Iterator[Block]:
    for finding in patch.findings:
        where = (" at ", Code(finding.place)) if finding.place else ()
        yield Paragraph((f"Finding: {finding.kind}", *where, f". {finding.says}"))
        yield from witness_blocks(state, finding.witness)


def witness_blocks(state: State, witness: Witness | None) -> Iterator[Block]:
    if not witness:
        return
    yield Listing(witness.happened)
    if witness.command:
        name = witness_names(state).get(witness.input)
        role = " as " + ("`@@`" if "@@" in witness.command else "its standard input")
        given = (", with ", Code(name), role) if name else ()
        yield Paragraph(("To see it again, run this in the root of the patched tree", *given, ":"))
        yield Listing(witness.command, "sh")


def _changes(state: State, patch: Patch) -> Iterator[Block]:
    names = witness_names(state)
    rows: list[tuple[Line, ...]] = [
        (
            f"{one.how} ({one.count})",
            (Code(start_of(one.input, SHOWN_BYTES)), f" in {names[one.input]}"),
            one.before,
            one.after,
        )
        for one in patch.changes
    ]
    yield Table(("Inputs", "The smallest", "Before", "After"), rows)
    yield Paragraph("If one of these was right as it was, say so in the app, or put it in the folder of `--corpus`.")
