"""`since`: the commit that brought a failure in, and the one that has cured it."""

import contextlib
import sys
from argparse import Namespace
from pathlib import Path

import msgspec

from workbench import owned
from workbench.cli.output import complain, say
from workbench.cli.repair import announced_job
from workbench.diffs.git import head_of
from workbench.facts.history import Since
from workbench.facts.stage import Stage
from workbench.handover.history import told
from workbench.runtime.scratch import Scratch
from workbench.stages.since import since as search
from workbench_sessions.session import Session
from workbench_sessions.shelf import SUFFIX

RESULT = "since.json"
UNSURE = 1
NOT_SEEN = 3


def since(arguments: Namespace) -> int:
    with contextlib.redirect_stdout(sys.stderr if arguments.json else sys.stdout):
        job = announced_job(arguments)
        head_of(Path(job.src))
        if arguments.out:
            owned.check(arguments.out, [RESULT])
        job = msgspec.structs.replace(job, use_model=False, use_skills=False)
        with (
            contextlib.closing(Scratch()) as scratch,  # which is swept away even after a kill
            contextlib.closing(Session.create(job, scratch.folder / f"since{SUFFIX}")) as session,
        ):
            found = _found(session)
        say("\n".join(["", *told(found)]))
    as_json = msgspec.json.format(msgspec.json.encode(found))
    if arguments.json:
        say(as_json.decode())
    if arguments.out:
        owned.write(arguments.out, {RESULT: as_json + b"\n"})
    if not found.first_bad:
        return UNSURE if session.state.reproduction else NOT_SEEN
    return UNSURE if found.first_bad.doubt else 0


def _found(session: Session) -> Since:
    """The cause is looked for first, since the history of its lines says which commits to build."""
    while not session.state.finished and session.state.stage.position <= Stage.SPECIFY.position:
        before = session.state.stage
        state = session.step()
        if state.problem or (before is not state.stage and before in (Stage.REPRODUCE, Stage.SPECIFY)):
            say(state.note)
    state = session.state
    if state.problem and not state.failure:
        complain(state.problem.cause, state.problem.next_step, state.problem.detail)
        return Since(note="With no report, and no failure in this tree, there is nothing to look for.")
    session.on_progress = lambda text: say(f"  {text}") if not text.startswith(("Building", "Rebuilding")) else None
    return search(state, session.lab, state.job.budget)
