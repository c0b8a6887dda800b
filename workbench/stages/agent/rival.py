"""A second, independent patch, for one that passed with doubts. Where the two differ, only a person can choose."""

import hashlib
from functools import partial

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.subject import Subject
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.model import tools
from workbench.runtime.run import Run
from workbench.stages.agent import briefing
from workbench.stages.agent.experiments import READING, runs_under, stop
from workbench.stages.agent.loop import Conversation, Done
from workbench.stages.agent.repair import patch_from
from workbench.stages.agent.wording import brief_input, run_of
from workbench.stages.values import subject_of

REQUESTS = 3
TIME_SHARE = 0.2
ROOM_SHARE = 0.75
COMPARED = 300
INPUT_CHARACTERS = 120


def conversation(diff: bytes) -> Conversation:
    return Conversation(
        name=f"rival {hashlib.sha256(diff).hexdigest()[:8]}",
        task="rival",
        speaker="The second author",
        tools={**READING, tools.Submit: _compare, tools.Stop: stop},
        opening=partial(_opening, diff),
        news=briefing.engineers_words,
        requests=REQUESTS,
        time_share=TIME_SHARE,
    )


def _opening(diff: bytes, state: State, lab: Lab, room: int) -> list[str]:
    """With the source that the first patch changes, but not the patch."""
    return briefing.opening(state, lab, int(room * ROOM_SHARE), briefing.changed_places(lab, diff))


def _compare(state: State, lab: Lab, call: tools.Submit) -> Done:
    first = state.patch
    assert first
    second = patch_from(state, lab, call)
    subject = subject_of(state, lab)
    [reported] = runs_under(state, lab, second.diff, [subject.input])
    if reported.failure:
        raise BadInput(f"The reported input still fails: {run_of(reported, INPUT_CHARACTERS)}")
    # Those that someone wrote come last among the variants, and are the likeliest to part two patches.
    inputs = list(dict.fromkeys([subject.input, *reversed(state.contrast.inputs)]))[:COMPARED]
    pairs = zip(runs_under(state, lab, first.diff, inputs), runs_under(state, lab, second.diff, inputs), strict=True)
    compared = [(ours, theirs) for ours, theirs in pairs if not subject.bug.sibling(theirs)]
    differing = [(ours, theirs) for ours, theirs in compared if not _is_alike(subject, ours, theirs)]
    if not differing:
        agreement = f"A second patch, written apart from this one, gives the same result on {len(compared)} inputs."
        return Done(_with_remark(state, first, agreement), "Compared.", agreement, ends=True)
    ours, theirs = min(differing, key=lambda pair: (pair[0].data != subject.input, len(pair[0].data)))
    question = (
        f"A second patch differs on {len(differing)} of {len(compared)} inputs. Which is right for "
        f"{brief_input(ours.data, INPUT_CHARACTERS)}? This one: {ours.described}. The second: {theirs.described}."
    )
    state = _with_remark(state, first, question)
    state = replace(state, patches=(state.patches[0], second, *state.patches_but(second)[1:]))
    return Done(state, "Compared.", question, ends=True)


def _is_alike(subject: Subject, ours: Run, theirs: Run) -> bool:
    if ours.failure and theirs.failure:
        return ours.failure.kind == theirs.failure.kind
    return subject.baseline.is_same(ours, theirs)


def _with_remark(state: State, patch: Patch, remark: str) -> State:
    """Beside the reasons for its confidence, and so in every report."""
    assert patch.confidence
    confidence = replace(patch.confidence, reasons=(*patch.confidence.reasons, remark))
    return replace(state, patches=(replace(patch, confidence=confidence), *state.patches_but(patch)))
