"""A crash that a coding agent has met: its report, the tree as it was then, and the verdict on the edits since."""

import hashlib
import os
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from workbench.cache import cache_folder, trim_cache
from workbench.code.dialects import code_in
from workbench.diffs import make_diff
from workbench.errors import BadInput
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.handover.result import judged_patch, verdict
from workbench.languages import language_name
from workbench.mutate.escapes import escaped
from workbench.project import propose_job
from workbench.reports import read_report
from workbench.reports.paths import TreeIndex
from workbench.runtime.files import is_inside, read_inside, remove
from workbench.runtime.snapshot import Snapshot
from workbench.runtime.survey import survey
from workbench_sessions.session import Session
from workbench_sessions.shelf import remove_session

WITNESS_BYTES = 2000
_BUILD_FILES = ("Makefile", "Makefile.am", "CMakeLists.txt", "meson.build")


class Case(msgspec.Struct, frozen=True):
    job: Job
    session: str
    told: bool = False
    judged: bytes | None = None  # the diff that was last judged, and what was wrong with it
    objection: str = ""


class Watch:
    def __init__(self, root: Path, agent_session: str, *, is_given: bool = False) -> None:
        """Unless it is given, `root` is only where the agent now is. Its case stays with it when it moves."""
        where = os.fsencode(root) if is_given or not agent_session else b""
        name = hashlib.sha256(where + agent_session.encode(errors="replace")).hexdigest()[:16]
        self._folder = cache_folder() / f"agent-{name}"
        self._snapshot = Snapshot(self._folder / "tree")
        try:
            self.case: Case | None = msgspec.msgpack.decode((self._folder / "case").read_bytes(), type=Case)
        except (OSError, msgspec.DecodeError):
            self.case = None
        self._root = Path(self.case.job.src) if self.case else root
        self._is_rooted = is_given

    def saw(self, output: str, given: dict[str, Any]) -> None:
        """The first report opens the case."""
        if self.case:
            return
        if not self._is_rooted and not self._failure(output):  # as when it runs in a build folder
            self._root = next((one for one in self._root.parents if (one / ".git").exists()), self._root)
        if self._failure(output):
            self._open(propose_job(output, self._root, **given | {"src": str(self._root)}))

    def briefing(self) -> str:
        """Once for each case. It comes from the report and the code alone, so that the agent hardly waits."""
        if not self.case or self.case.told:
            return ""
        self._save(replace(self.case, told=True))
        job = replace(self.case.job, run="", use_model=False)
        with closing(Session.create(job, snapshot=self._snapshot)) as session:
            state = session.finish()
        remove_session(session.path)
        if not (state.failure and (found := state.exploration).trigger):
            return ""
        chain = ", ".join(f"{place.function} ({place})" for place in found.chain[:5])
        return (
            f"workbench: the {state.failure.kind} fires at {found.trigger}: `{found.statement}`. "
            f"Critical variables: {', '.join(found.variables[:6])}. The cause may lie in any of: {chain}."
        )

    @property
    def is_judged(self) -> bool:
        return self.case is not None and self.case.judged == self._edits()

    def objection(self) -> str:
        """Why the edited tree cannot stand, with the witness. With nothing to say, the case is closed."""
        if not (case := self.case):
            return ""
        if (diff := self._edits()) == case.judged:
            return case.objection
        job = replace(case.job, patch=diff or None, use_model=case.job.use_model and bool(diff))
        with closing(Session.create(job, snapshot=self._snapshot)) as session:
            while not session.state.finished and (diff or not session.state.reproduction):
                session.step()
        state = session.state
        if state.is_out_of_time:
            raise BadInput(f"The edits were not judged to the end. {state.note}", "Give the hook a larger --budget.")
        if state.accepted or not state.reproduction:
            remove(self._folder)
            if not state.accepted:
                raise BadInput(
                    f"The edits cannot be judged. {verdict(state)}", "Give the hook --input, --build and --run."
                )
            return ""
        patch = judged_patch(state)
        gate = patch.rejection if patch else None
        said = (
            verdict(state)
            if diff
            else f"No source has changed, and it still fails: {state.reproduction.failure.headline}."
        )
        witness = gate and gate.witness
        data = witness.input if witness else None if diff else state.reproduction.input
        said += f"\nWitness: {witness.happened}\nCommand: {witness.command}" if witness else ""
        said += "" if data is None else f"\nInput: {escaped(data[:WITNESS_BYTES])}"
        self._save(replace(case, judged=diff, objection=said))
        return said

    def _failure(self, output: str) -> Failure | None:
        """Only a sanitizer's, and only in this tree: an agent meets many tracebacks that are no one's bug."""
        failure = read_report(output)
        failure = TreeIndex(self._root).match(failure) if failure and failure.sanitizer else None
        return failure if failure and failure.own_frames else None

    def _open(self, job: Job) -> None:
        remove(self._folder)
        self._folder.mkdir(parents=True, mode=0o700)
        Snapshot.take(self._root, self._snapshot.folder)
        with closing(Session.create(job, snapshot=self._snapshot)) as session:  # for the engineer to resume
            self._save(Case(job, session.name))
        trim_cache(keep=self._folder)

    def _edits(self) -> bytes:
        """To the sources and the build files. A new test is welcome, but is no part of the cure."""
        assert self.case
        then = self._snapshot.root
        language = language_name(self.case.job, then)
        old = code_in(language, then, partial(read_inside, then))
        new = code_in(language, self._root, partial(read_inside, self._root))
        sources = {*old.files, *set(new.files).intersection(survey(self._root).files)}
        builds = {str(path.relative_to(then)) for name in _BUILD_FILES for path in then.rglob(name)}
        changes = {}
        for file in sources | builds:
            before = _contents(then, file)
            after = _contents(self._root, file)
            code = new if before is None else old
            if before != after and "CMakeFiles/" not in file and not code.is_harness(file):
                changes[file] = before, after
        return make_diff(changes)

    def _save(self, case: Case) -> None:
        self.case = case
        unfinished = self._folder / f"case.{os.getpid()}"
        unfinished.write_bytes(msgspec.msgpack.encode(case))
        unfinished.replace(self._folder / "case")


def _alike(first: Failure, again: Failure) -> bool:
    return (first.kind, first.own_frames[0].function) == (again.kind, again.own_frames[0].function)


def _contents(root: Path, file: str) -> bytes | None:
    return read_inside(root, file) if is_inside(root, file) else None
