"""`repair` and `verify`: the app's steps, one after another, with a line for each."""

import contextlib
import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import msgspec

from workbench.cli.jobs import jobs_from
from workbench.cli.output import complain, say, typed
from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.facts.model import spending
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.facts.verdict import answers
from workbench.handover.apply import check_branch, commit_to_branch, obstacle
from workbench.handover.files import write_handover
from workbench.handover.folder import check_folder, replacing_results
from workbench.handover.names import PATCH, candidate_names, witness_names
from workbench.handover.portable import handed_patch
from workbench.handover.result import judged_patch, result, status, verdict
from workbench.visible import visible
from workbench_sessions.session import Session

NO_PATCH = 1


def repair(arguments: Namespace) -> int:
    events = sys.stdout if arguments.events else None
    with contextlib.redirect_stdout(sys.stderr if events else sys.stdout):
        job = announced_job(arguments)
        check_destination(job, arguments)
        return run_to_end(Session.create(job), arguments.out, arguments.branch, events)


def announced_job(arguments: Namespace) -> Job:
    """With a line for each guess."""
    if arguments.report is None and arguments.input is None and arguments.run is None:
        if sys.stdin.isatty() or arguments.patch == "-":
            raise BadInput("There is no report and no input.", "Name a REPORT, or give the failing command as --run.")
        arguments.report = "-"
    stated, job = jobs_from(arguments)
    _announce_guesses(stated, job, tree_given=bool(arguments.src))
    return job


def check_destination(job: Job, arguments: Namespace) -> None:
    """Refuse an --out or a --branch that cannot be used, before any work is done."""
    check_folder(arguments.out, job)
    if arguments.branch:
        check_branch(Path(job.src), arguments.branch)
        if words := obstacle(job, Path(job.src)):
            raise BadInput(words)


def run_to_end(session: Session, out: Path, branch: str | None, events: TextIO | None = None) -> int:
    with contextlib.closing(session):
        exit_status = _hand_over(session, out, branch, events)
        if session.state.accepted and branch:
            _commit(session, branch)
    return exit_status


def _commit(session: Session, branch: str) -> None:
    from workbench.handover.commit import draft_commit

    draft = draft_commit(session.state, session.lab)
    commit = commit_to_branch(Path(session.state.job.src), branch, draft.changes, draft.message)
    say(f"Committed {commit[:12]} on the new branch {branch}. {draft.test} {draft.doubt}".strip())


def _hand_over(session: Session, out: Path, branch: str | None, events: TextIO | None) -> int:
    with replacing_results(out, lambda: session.state):
        if moved_on := session.moved_on():
            say(moved_on)
        try:
            _step_to_end(session, events)
        except BaseException:
            write_handover(session.state, None, out)
            say(f"Stopped. Go on with `{typed('workbench', 'resume', session.name, '--out', out)}`.", sys.stderr)
            raise
        state = session.state
        written = write_handover(state, session.lab if state.accepted else None, out)
    _conclude(state)
    if status(state) == "unfinished":
        say(
            f"To go on: {typed('workbench', 'resume', session.name, '--budget', f'{state.job.budget:g}', '--out', out)}"
        )
    if events:
        say(json.dumps({"event": "result", "session": session.name, **msgspec.to_builtins(result(state))}), events)
    say(f"In {out}: {', '.join(path.name for path in written)}")
    if state.accepted and not branch:
        say(f"To apply it: {typed('git', '-C', state.job.src, 'apply', out.absolute() / PATCH)}")
    say(f"To see it in the app: {typed('workbench', 'resume', session.name)}")
    if state.accepted:
        return 0
    return state.problem.exit_status if state.problem else NO_PATCH


def _step_to_end(session: Session, events: TextIO | None) -> None:
    while not session.state.finished:
        before = session.state
        state = session.step()
        if state.note and state.note != before.note and not state.problem:
            say(f"{state.seconds:6.1f}s  {before.stage.title():10}{state.note}")
        if events:
            step = {"stage": before.stage, "note": state.note, "seconds": round(state.seconds, 2), "runs": state.runs}
            say(json.dumps({"event": "step", **step}), events)


def _conclude(state: State) -> None:
    say()
    if state.problem and not state.accepted:
        complain(state.problem.cause, state.problem.next_step, state.problem.detail)
        return
    if state.job.patch is None and (diff := handed_patch(state)):
        say(visible(diff))
    for line in editor_lines(state):
        say(line)
    for line in _verdict_lines(state):
        say(line)
    say(verdict(state))
    if state.exchanges:
        say(f"The model used {spending(state.exchanges)}.")
    if status(state) == "rejected" and (patch := judged_patch(state)):
        _show_witnesses(state, patch)


def _verdict_lines(state: State) -> Iterator[str]:
    if patch := judged_patch(state):
        yield from (f"{answer.question:22}{answer.says}" for answer in answers(patch))
        return
    for name, candidate in candidate_names(state).items():
        assert candidate.confidence
        yield f"Candidate, in {name}: {candidate.summary}"
        yield from (f"  Missing: {what}" for what in candidate.confidence.missing)


def _show_witnesses(state: State, patch: Patch) -> None:
    names = witness_names(state)
    for gate in patch.gates:
        if gate.verdict == "rejected" and (witness := gate.witness):
            lines = {"Witness": witness.happened, "Command": witness.command, "Input": names.get(witness.input)}
            say("\n".join(f"  {label}: {text}" for label, text in lines.items() if text))


def editor_lines(state: State) -> Iterator[str]:
    """As a compiler prints them, with paths from the current folder."""

    def line(place: Place, words: str) -> str:
        return f"{os.path.relpath(Path(state.job.src, place.file))}:{place.line}: {words}"

    if state.failure and (trigger := state.exploration.trigger):
        yield line(trigger, f"error: {state.failure.kind} in {trigger.function}")
    if named := state.named_cause:
        yield line(named.place, f"note: {named.sentence}")
    patch = judged_patch(state) or next(iter(state.candidates), None)
    for finding in patch.findings if patch else ():
        if finding.place:
            yield line(finding.place, f"warning: {finding.says}")


def _announce_guesses(stated: Job, job: Job, *, tree_given: bool) -> None:
    guesses = {
        "src": "" if tree_given else job.src,
        "input": job.input_name if job.input != stated.input else "",
        "build": job.build if job.build != stated.build else "",
        "run": job.run if job.run != stated.run else "",
        "test": job.guessed_test,
        "expect": job.expect if job.expect != stated.expect else "",
    }
    for option, guess in guesses.items():
        if guess:
            say(f"Guessed --{option}: {guess}")
