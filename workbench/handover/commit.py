"""The commit that is proposed for an accepted patch: its files, its test and its message."""

import re
from dataclasses import dataclass
from pathlib import Path

from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts.history import Since
from workbench.facts.state import State
from workbench.handover.apply import Changes, changes_in, check_files, committed, is_taken
from workbench.handover.message import commit_message
from workbench.handover.regression_suite import suite_test
from workbench.stages.naming import summary_of
from workbench.stages.since import since

SINCE_SECONDS = 60  # nobody asked for the history, so nobody should wait long for it


@dataclass(frozen=True)
class Draft:
    branch: str  # a name that is free
    message: str
    changes: Changes
    has_test: bool
    test: str  # a sentence on the regression test, or on why there is none
    doubt: str  # why the message has no `Fixes:` line


def draft_commit(state: State, lab: Lab) -> Draft:
    """What would stop the commit is raised before anything is built."""
    root = Path(state.job.src)
    changes = changes_in(lab.snapshot.root, state)
    assert state.accepted
    check_files(root, {file: old for file, (old, _) in changes.items()})
    test = suite_test(state, lab, lambda file: committed(root, file) is not None)
    history = lab.kept(("history", state.failure), lambda: _history(state, lab))
    turn = history.first_bad
    summary = state.accepted.summary
    if state.accepted.diff == state.job.patch:
        summary = summary_of(lab.sources, state.accepted.diff, state.exploration.chain)
    file = state.named_cause.place.file if state.named_cause else next(iter(changes))
    first_bad = turn.commit if turn and not turn.doubt else None
    message = commit_message(state, summary, file, test.outcome if test.usage else "", first_bad)
    why = f"The oldest commit seen to fail is {turn.commit}. {turn.doubt}" if turn else history.note
    added: Changes = {name: (None, data) for name, data in test.files.items()}
    doubt = "" if first_bad else f"It has no Fixes line. {why}"
    return Draft(_free_branch(state), message, changes | added, bool(test.usage), test.outcome, doubt)


def _history(state: State, lab: Lab) -> Since:
    try:
        return since(state, lab, SINCE_SECONDS, with_cure=False)
    except BadInput as error:
        return Since(note=error.cause)


def _free_branch(state: State) -> str:
    failure = state.failure
    words = [failure.own_frames[0].function if failure.own_frames else "", failure.kind] if failure else []
    name = stem = "-".join(re.findall(r"[a-z0-9]+", " ".join(["fix", *words]).lower()))
    number = 1
    while is_taken(Path(state.job.src), name):
        number += 1
        name = f"{stem}-{number}"
    return name
