"""A session: what the app and the commands drive. Its state is a fold over its journal."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.corrections import Correction
from workbench.facts.job import Job
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.runtime.files import remove
from workbench.runtime.log import Log
from workbench.runtime.snapshot import Snapshot
from workbench_sessions.journal import Entry, Journal, Kind, Pin, changes_between, write_journal
from workbench_sessions.shelf import new_session_path
from workbench_sessions.snapshots import SUFFIX, WORK, moved_on, snapshot_of, take_snapshot
from workbench_sessions.timeline import Timeline, View

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

NOTE_CHARACTERS = 500


class Session:
    """One thread at a time may call the methods that change its state; the rest are safe from any."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._lab: Lab | None = None
        self._lock = threading.RLock()
        self._lab_turn = threading.Lock()
        self._log = Log(lambda text: self.on_progress(text))
        self.timeline = Timeline(journal.entries(own=True))
        self.by = ""  # who is deciding, once the session is shared
        self.on_progress: Callable[[str], None] = lambda _: None

    @classmethod
    def create(cls, job: Job, path: Path | None = None, *, snapshot: Snapshot | None = None) -> Self:
        """On the tree as it is now, or as `snapshot` has it. The session appears whole or not at all."""
        path = path or new_session_path(Path(job.src).name)
        kept = snapshot.cloned(path.with_suffix(SUFFIX)) if snapshot else take_snapshot(path, Path(job.src))
        remove(kept.folder / WORK)  # a clone would share its files with the other session's
        opening = Entry(kind="open", stage=Stage.REPRODUCE, changes=changes_between(None, State(job=job)))
        try:
            write_journal(path, [opening])
        except BaseException:
            remove(kept.folder)
            raise
        return cls(Journal(path))

    @classmethod
    def open(cls, path: Path) -> Self:
        if (journal := Journal(path)).is_export:
            advice = "`workbench sessions import FILE --src DIR` starts it anew, once you have seen its commands."
            raise BadInput(f"{path.stem} is someone's export, so it can only be replayed.", advice)
        session = cls(journal)
        if not session.entries:
            raise BadInput(f"The session {path} is empty.")
        return session

    @property
    def entries(self) -> list[Entry]:
        return self.timeline.entries

    @property
    def view(self) -> View:
        with self._lock:
            return self.timeline.view

    @property
    def attempts(self) -> list[Patch]:
        """Every patch that was judged or handed in, the latest first. Undoing one does not lose it."""
        with self._lock:
            return list(reversed(self.timeline.attempts.values()))

    @property
    def path(self) -> Path:
        return self._journal.path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def state(self) -> State:
        return self.timeline.state

    @property
    def snapshot(self) -> Snapshot:
        return snapshot_of(self.path, self.state)

    @property
    def lab(self) -> "Lab":
        """The builds and the sandbox. Made on first use, so that opening a session is quick and runs nothing."""
        from workbench.experiment.lab import Lab

        with self._lab_turn:
            if self._lab and self._lab.job != self.state.job:  # after a correction, or its undoing
                self._lab.close()
                self._lab = None
            if self._lab is None:
                self._lab = Lab(self.state.job, self.snapshot, self._log)
            self._lab.taken_back = self.timeline.taken_back
            return self._lab

    def moved_on(self) -> str:
        """A sentence if the engineer's files are no longer those of the session."""
        return moved_on(self.snapshot)

    def step(self) -> State:
        """Take one step. A failure to build or reproduce comes back as `state.problem`; may raise Cancelled."""
        from workbench.stages.step import step

        if not self.state.finished:
            after = step(self.state, self.lab)
            if after.stage is Stage.DONE:
                after = replace(after, note=f"{after.note} {self.moved_on()}".strip())
            self.record("step", self.state.stage, after)
        return self.state

    def finish(self) -> State:
        while not self.state.finished:
            self.step()
        return self.state

    def go_on(self, budget: float | None = None) -> State:
        """With a new budget, from where the work stopped."""
        from workbench.stages.step import with_more_time

        self.record("step", self.state.stage, with_more_time(self.state, budget))
        return self.state

    def approve(self, stage: Stage) -> State:
        approved = tuple(dict.fromkeys((*self.state.approved, stage)))
        self.record("approve", stage, replace(self.state, approved=approved, note=f"{stage.title()} approved."))
        return self.state

    def correct(self, correction: Correction) -> State:
        """Check a correction against the evidence, and discard what it outdates. Raises BadInput if it is unusable."""
        from workbench.stages.correct import correct

        correction = replace(correction, by=correction.by or self.by)
        self.record("correct", correction.stage, correct(self.state, correction, self.lab))
        return self.state

    def note(self, by: str, stage: Stage, text: str, pin: Pin) -> int:
        """Gives its entry's number. A note changes no state, and undo passes over it."""
        if not 0 < len(text.strip()) <= NOTE_CHARACTERS:
            raise BadInput(f"A note has from 1 to {NOTE_CHARACTERS} characters.")
        with self._lock:
            self._append(Entry(kind="note", stage=stage, note=text.strip(), by=by, pin=pin))
            return len(self.entries) - 1

    def undo(self) -> bool:
        return len(self.timeline.live) > 1 and self._move("undo")

    def redo(self) -> bool:
        return bool(self.timeline.undone) and self._move("redo")

    def cancel(self) -> None:
        if self._lab:
            self._lab.clock.cancelled.set()

    def close(self) -> None:
        if self._lab:
            self._lab.close()
        self._journal.close()

    def _move(self, kind: Kind) -> bool:
        before = self.state
        self._append(Entry(kind=kind, stage=before.stage, by=self.by))
        if before.learned != self.state.learned:
            from workbench.skills.store import sync_learned

            sync_learned(before.learned, self.state.learned)
        return True

    def record(self, kind: Kind, stage: Stage, state: State) -> None:
        changes = changes_between(self.state, state)
        commands = self._log.take_commands()
        self._append(Entry(kind=kind, stage=stage, note=state.note, commands=commands, changes=changes, by=self.by))

    def _append(self, entry: Entry) -> None:
        with self._lock:
            self._journal.append(len(self.entries), entry)
            self.timeline.add(entry)
