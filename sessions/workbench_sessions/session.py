"""A session: what the app and the commands drive. Its state is a fold over its journal."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.corrections import Correction
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.journal import Entry, Journal, Kind, changes_between
from workbench_sessions.shelf import new_session_path

if TYPE_CHECKING:
    from workbench.lab.lab import Lab


class Session:
    """One thread at a time may call the methods that change it; `cancel` and the properties are safe from any."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._lab: Lab | None = None
        self._past: list[State] = []
        self._undone: list[State] = []
        self.entries: list[Entry] = []
        self.on_progress: Callable[[str], None] = lambda _: None
        for entry in journal.entries():
            self._fold(entry)

    @classmethod
    def create(cls, job: Job) -> Self:
        session = cls(Journal(new_session_path(Path(job.src).name), create=True))
        session._record("open", Stage.REPRODUCE, State(job=job))
        return session

    @classmethod
    def open(cls, path: Path) -> Self:
        session = cls(Journal(path))
        if not session.entries:
            raise BadInput(f"The session {path} is empty.")
        return session

    @property
    def path(self) -> Path:
        return self._journal.path

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def state(self) -> State:
        return self._past[-1]

    @property
    def lab(self) -> "Lab":
        """The builds and the sandbox. Made on first use, so that opening a session is quick and runs nothing."""
        from workbench.lab.lab import Lab

        if self._lab is None:
            self._lab = Lab(self.state.job, lambda text: self.on_progress(text))
        return self._lab

    def step(self) -> State:
        """Take one step. A failure to build or reproduce comes back as `state.problem`; may raise Cancelled."""
        from workbench.stages.step import step

        if not self.state.finished:
            self._record("step", self.state.stage, step(self.state, self.lab))
        return self.state

    def approve(self, stage: Stage) -> State:
        approved = tuple(dict.fromkeys((*self.state.approved, stage)))
        self._record("approve", stage, replace(self.state, approved=approved, note=f"{stage.title()} approved."))
        return self.state

    def correct(self, correction: Correction) -> State:
        """Check a correction against the evidence, and discard what it outdates. Raises BadInput if it is unusable."""
        from workbench.stages.correct import correct

        self._record("correct", correction.stage, correct(self.state, correction, self.lab))
        return self.state

    def undo(self) -> bool:
        return len(self._past) > 1 and self._move("undo")

    def redo(self) -> bool:
        return bool(self._undone) and self._move("redo")

    def cancel(self) -> None:
        if self._lab:
            self._lab.cancel()

    def close(self) -> None:
        if self._lab:
            self._lab.close()
        self._journal.close()

    def _move(self, kind: Kind) -> bool:
        before = self.state
        self._append(Entry(kind=kind, stage=before.stage))
        if before.learned != self.state.learned:
            from workbench.skills.store import sync_learned

            sync_learned(before.learned, self.state.learned)
        return True

    def _record(self, kind: Kind, stage: Stage, state: State) -> None:
        changes = changes_between(self.state if self._past else None, state)
        commands = self._lab.take_commands() if self._lab else ()
        self._append(Entry(kind=kind, stage=stage, note=state.note, commands=commands, changes=changes))

    def _append(self, entry: Entry) -> None:
        self._journal.append(len(self.entries), entry)
        self._fold(entry)

    def _fold(self, entry: Entry) -> None:
        self.entries.append(entry)
        if entry.kind == "undo":
            self._undone.append(self._past.pop())
        elif entry.kind == "redo":
            self._past.append(self._undone.pop())
        else:
            self._past.append(entry.applied_to(self.state if self._past else None))
            self._undone.clear()
