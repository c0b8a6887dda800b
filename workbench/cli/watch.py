"""`watch`: judge the engineer's own tree each time that they save a file in it."""

import asyncio
import contextlib
import os
import queue
from argparse import Namespace
from pathlib import Path

from workbench.cli.output import say, typed
from workbench.cli.repair import announced_job, editor_lines
from workbench.errors import NotReproduced
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.facts.verdict import answers
from workbench.handover.apply import obstacle
from workbench.handover.files import write_handover
from workbench.handover.folder import check_folder
from workbench.mutate.escapes import escaped
from workbench.reports.compilers import build_errors
from workbench_sessions.controller import Controller
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session

SHOWN_BYTES = 200


def watch(arguments: Namespace) -> int:
    if arguments.session is None:
        session = Session.create(announced_job(arguments))
    else:
        session = Session.open(find_session(arguments.session))
    with contextlib.closing(Controller(session)) as controller:
        root = Path(session.state.job.src)
        if arguments.out:
            check_folder(arguments.out, session.state.job)
        if words := obstacle(session.state.job, session.snapshot.root):
            say(f"A commit would be refused: {words}")
        printer = _Printer(controller)
        controller.run_until(Stage.PATCH)  # the evidence that a patch is judged by
        tree = controller.watch(root)
        with contextlib.suppress(KeyboardInterrupt):
            say(f"Watching {root}. Save a file to have it judged; Ctrl-C ends.")
            printer.follow()
        if arguments.out:
            tree.close()
            controller.drive("stop")
            written = asyncio.run(controller.call(lambda state, lab: write_handover(state, lab, arguments.out)))
            say(f"\nIn {arguments.out}: {', '.join(path.name for path in written)}")
        say(f"\nTo see it in the app, and to commit: {typed('workbench', 'resume', session.name)}")
        say(f"To go on watching: {typed('workbench', 'watch', '--session', session.name)}")
        state = session.state
    if state.problem:
        return state.problem.exit_status
    return 0 if state.accepted and state.accepted.diff == tree.diff else 1


class _Printer:
    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._told = len(controller.session.entries)
        self._said = ""
        self._is_judging = False
        self._changes: queue.SimpleQueue[None] = queue.SimpleQueue()
        controller.changed = lambda: self._changes.put(None)

    def follow(self) -> None:
        """Until the failure turns out not to be there."""
        session = self._controller.session
        while True:
            self._changes.get()
            while self._told < len(session.entries):
                self._tell(self._told)
                self._told += 1
            moment = self._controller.moment
            if (problem := moment.state.problem) and not moment.state.reproduction:
                advice = f"{problem.next_step} Start `watch` before you edit, or go on with --session."
                raise NotReproduced(problem.cause, advice, problem.detail)
            is_news = not (moment.busy or moment.remark.startswith("Cancelled"))
            words = moment.trouble.strip() or (moment.remark if is_news else "")
            if words and words != self._said:
                say(words)
            self._said = words

    def _tell(self, number: int) -> None:
        session = self._controller.session
        entry, state = session.entries[number], session.timeline.state_at(number)
        if entry.kind == "correct":
            say(("Saved again, so that verdict is cancelled.\n" if self._is_judging else "") + f"\n{entry.note}")
            self._is_judging = True
        elif entry.stage is Stage.LEARN and state.patches:
            self._verdict(state, state.patches[0])
        elif entry.stage is Stage.VERIFY or state.is_out_of_time:
            say(f"  {entry.note}")
        elif state.stage is not entry.stage:
            say(f"{entry.stage.title():10}{entry.note}")

    def _files(self, patch: Patch) -> list[str]:
        sources = self._controller.session.lab.sources
        return [*sources.changes(patch.diff), *sources.code().files]

    def _verdict(self, state: State, patch: Patch) -> None:
        self._is_judging = False
        for answer in answers(patch):
            say(f"{answer.question:22}{answer.says}")
        if (gate := patch.rejection) and (witness := gate.witness):
            errors = build_errors(witness.happened, self._files(patch)) if gate.name == "build" else []
            for place, words in errors:
                say(f"{os.path.relpath(Path(state.job.src, place.file))}:{place.line}: error: {words}")
            if not errors:
                say(f"  Witness: {witness.happened}")
            if witness.input is not None:
                say(f"  Input: {escaped(witness.input[:SHOWN_BYTES])}")
        for line in (line for line in editor_lines(state) if ": warning: " in line):
            say(line)
        level = f", with {patch.confidence.level} confidence" if patch.confidence else ""
        say(f"✖ Rejected: {patch.summary}" if patch.rejection else f"✓ Accepted{level}: {patch.summary}")
