"""The challenger: a fresh conversation that tries to break a patch. Its inputs join the variants, for the gates.

An input that still shows the fault, or newly fails, rejects the patch. One whose result only changes, or that is now
refused, counts only if the challenger has seen the run and vouches for the input. A script can misuse a package, so
there the challenger may also take a failing one back.
"""

import hashlib
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.subject import Subject
from workbench.facts.state import State
from workbench.judge.vouched import VOUCHED
from workbench.model import tools
from workbench.runtime.run import Run
from workbench.stages.agent import briefing
from workbench.stages.agent.experiments import READING, heading, inputs_from, runs_under, with_runs
from workbench.stages.agent.loop import Conversation, Done
from workbench.stages.agent.wording import run_of, section
from workbench.stages.values import subject_of
from workbench.wording import counted

ORIGIN = "challenger"
REQUESTS = 5
ROOM_SHARE = 0.75  # of an opening; the patch takes the rest
SHOWN_RUNS = 24
OUTPUT_CHARACTERS = 240
INPUT_CHARACTERS = 160
STILL_FAILS = "STILL FAILS"
CHANGES = "CHANGES"
REFUSES = "REFUSES"


def conversation(diff: bytes) -> Conversation:
    return Conversation(
        name=f"challenge {hashlib.sha256(diff).hexdigest()[:8]}",
        task="challenge",
        speaker="The challenger",
        tools={**READING, tools.Attack: partial(_attack, diff), tools.Conclude: partial(_conclude, diff)},
        opening=partial(_opening, diff),
        news=briefing.engineers_words,
        requests=REQUESTS,
    )


def _opening(diff: bytes, state: State, lab: Lab, room: int) -> Iterator[str]:
    """Nothing of who wrote the patch, or why."""
    yield from briefing.opening(state, lab, int(room * ROOM_SHARE), briefing.changed_places(lab, diff))
    yield from section("The patch. The source above is without it", diff.decode(errors="replace"), room // 3)
    [after] = runs_under(state, lab, diff, [subject_of(state, lab).input])
    yield from section("The reported input's run with the patch", run_of(after, room // 32), room // 8)


def _attack(diff: bytes, state: State, lab: Lab, call: tools.Attack) -> Done:
    subject = subject_of(state, lab)
    inputs = inputs_from(state, lab, call)
    if not inputs:
        raise BadInput("There are no inputs.")
    before = subject.baseline.runs(inputs)
    pairs = list(zip(before, runs_under(state, lab, diff, inputs), strict=True))
    state = with_runs(state, lab, before, ORIGIN)
    harms = [_harm(subject, old, new) for old, new in pairs]
    cured = sum(_goes_wrong(old) and not _goes_wrong(new) for old, new in pairs)
    suspects = len(list(filter(None, harms)))
    outcome = (
        f"The challenger ran {counted(len(inputs), 'input')}: the patch cures {cured}, "
        f"and changes or leaves failing {suspects}."
    )
    ordered = sorted(zip(harms, pairs, strict=True), key=lambda one: not one[0])
    lines = [_shown(state, harm, *pair) for harm, pair in ordered[:SHOWN_RUNS]]
    advice = "Conclude, or attack again where these runs point."
    return Done(state, "\n".join([outcome, *lines, advice]), outcome, ends=_is_settled(state, harms, cured))


def _goes_wrong(run: Run) -> bool:
    return bool(run.faults or run.own_error)


def _is_settled(state: State, harms: list[str], cured: int) -> bool:
    """Whether another request would add little. A patch that was handed in is worth a second attack."""
    if STILL_FAILS in harms and not _can_misuse(state):
        return True
    return not any(harms) and cured > 0 and state.job.patch is None


def _can_misuse(state: State) -> bool:
    """A program must stand any file, but a package need not stand any call."""
    return state.job.form != "bytes" or bool(state.failure and state.failure.error)


def _harm(subject: Subject, old: Run, new: Run) -> str:
    """What may be wrong with the patch, going by one input."""
    if subject.bug.sibling(new):
        return STILL_FAILS
    if old.failure or subject.bug.sibling(old):
        return "FAILS IN ANOTHER WAY" if new.failure or new.own_error else ""
    if subject.baseline.worse(old, new):
        return "BREAKS"
    return CHANGES if subject.baseline.differs(old, new) else ""


def _shown(state: State, harm: str, old: Run, new: Run) -> str:
    before = run_of(old, OUTPUT_CHARACTERS)
    after = run_of(new, OUTPUT_CHARACTERS)
    title = f"{harm} {heading(state, old.data, INPUT_CHARACTERS)}".strip()
    if before == after:
        return f"{title}\n  both: {before}"
    return f"{title}\n  without: {before}\n  with: {after}"


def _conclude(diff: bytes, state: State, lab: Lab, call: tools.Conclude) -> Done:
    """It may vouch for an input, or take back one of its own. What an input does is for the runs to say."""
    harms = _harms(diff, state, lab)
    suspects = {at: harm for at, harm in harms.items() if harm and harm != REFUSES}
    upheld = {number - 1 for number in call.runs if harms.get(number - 1)}
    variants = []
    for at, variant in enumerate(state.contrast.variants):
        is_doubtful = at in suspects and (suspects[at] == CHANGES or _can_misuse(state))
        if at in upheld and variant.origin not in ("corpus", "engineer", "reported", "minimised"):
            variants.append(replace(variant, origin=VOUCHED))
        elif at in upheld or not (is_doubtful and variant.origin == ORIGIN):
            variants.append(variant)
    state = replace(state, contrast=replace(state.contrast, variants=tuple(variants)))
    outcome = f"The challenger holds {counted(len(upheld), 'run')} against the patch, for the gates to judge."
    return Done(state, "Concluded.", outcome if upheld else "The challenger found nothing against it.", ends=True)


def _harms(diff: bytes, state: State, lab: Lab) -> dict[int, str]:
    """The harm in each variant that the challenger has written or been shown, by the variant's index."""
    subject = subject_of(state, lab)
    results = "\n".join(call.result or "" for one in conversation(diff).exchanges(state) for call in one.calls)
    variants = enumerate(state.contrast.variants)
    inputs = {at: one.data for at, one in variants if one.origin == ORIGIN or f" run {at + 1} (" in results}
    pairs = subject.baseline.before(runs_under(state, lab, diff, list(inputs.values())))
    return {at: _harm(subject, *pair) or _refusal(subject, *pair) for at, pair in zip(inputs, pairs, strict=True)}


def _refusal(subject: Subject, old: Run, new: Run) -> str:
    """No harm in itself, since most inputs that fail are bad ones."""
    return REFUSES if subject.bug.sibling(old) and not subject.baseline.is_ordinary(new) else ""
