"""What a reviewer is told: the story, the patch and its verdict. The rest is folded away."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from workbench.facts.failure import Failure
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.facts.verdict import answers
from workbench.handover.beats import beats
from workbench.handover.blocks import Block, Bullets, Code, Fold, Heading, Line, Listing, Paragraph, Strong
from workbench.handover.ending import fallen, next_thing, patch_told, unchecked, why_it_fell
from workbench.handover.evidence import evidence_section
from workbench.handover.names import candidate_names
from workbench.handover.origin import project_section, stack_section
from workbench.handover.portable import portable
from workbench.handover.regression import RegressionTest
from workbench.handover.result import verdict
from workbench.handover.verdict import findings, verdict_section, witness_blocks
from workbench.visible import visible

REJECTED_PATCHES = 8  # shown in full; result.json lists them all
_MARKS = {"passed": "✓", "rejected": "✖", "warning": "⚠", "not run": "–"}


def report(state: State, test: RegressionTest | None, tree: Path | None = None) -> list[Block]:
    patch = patch_told(state)
    blocks: list[Block] = [Heading(title(state), 1), Paragraph(verdict(state))]
    if state.problem and state.problem.detail:
        blocks.append(Listing(state.problem.detail))
    if told := beats(state):
        blocks.append(Bullets([(Strong(f"{beat.label}:"), " ", *beat.words) for beat in told]))
    blocks += _patch(state, patch) if patch else _fallen(state)
    if doubts := unchecked(state):
        blocks += [Heading("Still unchecked"), Bullets(list(doubts))]
    blocks.append(Paragraph((Strong("Next:"), " ", next_thing(state).words)))
    blocks += _notes(state)
    folds: dict[str, Iterable[Block]] = {
        "Project, revision and commands": project_section(state, tree),
        "The original stack": stack_section(state),
        "The gates, their witnesses and the confidence": _judged(state, patch) if patch else (),
        "The regression test": _test(test),
        "The evidence for the cause": evidence_section(state),
        "Candidates": _candidates(state),
        "Rejected patches": _rejected(state, [other for other in state.rejected if other is not patch]),
    }
    return blocks + [Fold(name, inside) for name, section in folds.items() if (inside := list(section))]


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


def _patch(state: State, patch: Patch) -> Iterator[Block]:
    yield Heading("Patch")
    yield _diff(state, patch)
    yield Bullets([(f"{_MARKS[one.verdict]} ", Strong(one.question), " ", one.says) for one in answers(patch)])


def _fallen(state: State) -> Iterator[Block]:
    if best := fallen(state):
        yield Heading("The best patches, and why each fell")
        yield Bullets([(Code(patch.summary or "A patch"), ": ", why) for patch, why in best])


def _notes(state: State) -> Iterator[Block]:
    items: list[Line] = []
    for note in state.notes:
        about = (Code(f"{note.expression} at {note.place}".removeprefix(" at ")), ": ") if note.place else ()
        items.append((*about, note.text, f" ({note.by})" if note.by else ""))
    if items:
        yield from (Heading("Notes"), Bullets(items))


def _diff(state: State, patch: Patch) -> Listing:
    return Listing(visible(portable(patch.diff, Path(state.job.src))), "diff")


def _test(test: RegressionTest | None) -> Iterator[Block]:
    if test:
        usage = f"Run `{test.usage}` from the root of a clean tree, with its input beside it. "
        yield Paragraph(usage + test.outcome if test.files else test.outcome)


def _judged(state: State, patch: Patch) -> Iterator[Block]:
    yield from verdict_section(state, patch)
    if (confidence := patch.confidence) and not patch.rejection:
        yield Heading(f"Confidence: {confidence.level}", 3)
        yield Bullets([*confidence.reasons, *(f"Missing: {what}" for what in confidence.missing)])
        yield Paragraph(
            "Each gate gives its own count. The answers and the confidence add the inputs that later gates found. "
            "All of them are a finite set, so this is evidence, not proof."
        )


def _candidates(state: State) -> Iterator[Block]:
    for name, patch in candidate_names(state).items():
        assert patch.confidence
        yield Heading(patch.summary or "A patch", 3)
        yield _diff(state, patch)
        yield Bullets(list(patch.confidence.reasons))
        yield from findings(state, patch)
        yield Paragraph(("It is in ", Code(name), ". What is missing:"))
        yield Bullets(list(patch.confidence.missing))


def _rejected(state: State, rejected: list[Patch]) -> Iterator[Block]:
    for patch in rejected[:REJECTED_PATCHES]:
        yield Heading(patch.summary or "A patch", 3)
        yield _diff(state, patch)
        yield Paragraph(why_it_fell(patch))
        if gate := patch.rejection:
            yield from witness_blocks(state, gate.witness)
    if more := len(rejected[REJECTED_PATCHES:]):
        yield Paragraph(f"{more} more are listed in `result.json`.")
