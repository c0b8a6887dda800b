"""The one place where the app drives a session. Work runs on one thread, in the order that it was asked for."""

import asyncio
import contextlib
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from workbench.errors import Cancelled, WorkbenchError
from workbench.facts.contrast import Site
from workbench.facts.corrections import Correction
from workbench.facts.failure import Place
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.journal import Entry
from workbench_sessions.session import Session
from workbench_widgets.scene import Snapshot, patch_on_show

if TYPE_CHECKING:
    from workbench.lab.lab import Lab
    from workbench_widgets.listing import Listing

T = TypeVar("T")
FLOOR = 2  # entries that undo leaves: the opening and the reading of the report


class Controller:
    def __init__(self, session: Session, changed: Callable[[], object]) -> None:
        """`changed` is called from any thread when there is a new snapshot."""
        self.session = session
        self.pauses: set[Stage] = set()  # a run stops after each of these
        self.progress = ""
        self._changed = changed
        self._worker, self._reader = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._lab_lock = threading.Lock()
        self._asked = self._done = self._stopped = 0  # requests, counted; those up to `_stopped` are called off
        self._remark = self._trouble = ""
        self._patched: dict[bytes, tuple[Site, ...]] = {}
        self._joined: set[int] = set()  # entries that are undone together with the one before them
        self._live: list[int] = []
        self._undone: list[int] = []
        self._folded = 0
        self._visited: Place | None = None
        session.on_progress = lambda text: setattr(self, "progress", text)
        self._seen = self._look()

    @property
    def snapshot(self) -> Snapshot:
        with self._lock:
            state, history = self._seen
            patched = self._patched.get(patch.diff) if (patch := patch_on_show(state)) else None
            return Snapshot(
                state, history, self._done < self._asked, self._visited, self._remark, self._trouble, patched
            )

    def step(self) -> None:
        self._ask(self.session.step)

    def run_on(self) -> None:
        self._ask(lambda: self._run_to(Stage.DONE.position))

    def approve(self) -> None:
        self._ask(self._approve)

    def undo(self) -> None:
        self.stop()
        self._ask(self._undo)

    def redo(self) -> None:
        self._ask(self._redo)

    async def correct(self, correction: Correction) -> None:
        """Raises WorkbenchError if it cannot be used. Else the later stages are redone, without waiting for them."""
        before = self.session.state
        await self.call(lambda _state, _lab: self._correct(correction))
        reached = before.stage.position + (before.problem is not None)
        self._ask(lambda: self._run_to(reached, joined=True), quietly=True)

    def remark(self, text: str) -> None:
        self._remark, self._trouble = text, ""
        self._changed()

    def compare_patched(self) -> None:
        self._ask(self._compare_patched, quietly=True)

    async def call(self, work: "Callable[[State, Lab], T]") -> T:
        """Do something with the lab in its turn, and raise what it raises."""
        request = self._enter()
        future = self._worker.submit(self._serve, request, lambda: work(self.session.state, self._lab()))
        return await asyncio.shield(asyncio.wrap_future(future))

    async def listing(self, file: str) -> "Listing | str":
        """A file to show, or why there is none. It does not wait for the work in hand."""
        listing = await asyncio.wrap_future(self._reader.submit(self._listing, file))
        if not isinstance(listing, str):
            self._reader.submit(listing.find_functions)
        return listing

    async def settle(self) -> None:
        """Stop the work in hand, so that the state on show is the one that the next request meets."""
        self.stop()
        await asyncio.wrap_future(self._worker.submit(lambda: None))

    def stop(self) -> None:
        with self._lock:
            if self._done < self._asked:
                self._stopped = self._asked
                self.session.cancel()

    def close(self) -> None:
        self.stop()
        self._reader.shutdown(cancel_futures=True)
        self._worker.shutdown()
        self.session.close()

    def _enter(self) -> int:
        with self._lock:
            self._asked += 1
        self._changed()
        return self._asked

    def _ask(self, work: Callable[[], object], *, quietly: bool = False) -> None:
        def told() -> None:
            if not quietly:
                self._remark = self._trouble = ""
            try:
                with _own_faults_explained():
                    work()
            except Cancelled:
                self._remark = self._remark or "Cancelled. The steps before it are kept."
            except WorkbenchError as error:
                self._trouble = f"{error}\n{error.detail}"

        self._worker.submit(self._serve, self._enter(), told)

    def _serve(self, request: int, work: Callable[[], T]) -> T:
        try:
            with _own_faults_explained():
                lab = self._lab()
                with self._lock:
                    if request <= self._stopped:
                        raise Cancelled
                    lab.start_clock()  # forgets a cancel that was meant for earlier work
                self.progress = ""
                return work()
        finally:
            self._publish(done=request)

    def _lab(self) -> "Lab":
        with self._lab_lock:  # the session makes it on first use, and two threads may be first
            return self.session.lab

    def _publish(self, done: int = 0) -> None:
        seen = self._look()
        before, after = (_visited(state) for state in (self._seen[0], seen[0]))
        with self._lock:
            if before != after:
                self._visited = next((place for place in after if place not in before), None)
            self._seen, self._done = seen, max(done, self._done)
        self._changed()

    def _look(self) -> tuple[State, tuple[Entry, ...]]:
        entries = self.session.entries
        for number in range(self._folded, len(entries)):
            if entries[number].kind == "undo":
                self._undone.append(self._live.pop())
            elif entries[number].kind == "redo":
                self._live.append(self._undone.pop())
            else:
                self._live.append(number)
                self._undone.clear()
        self._folded = len(entries)
        return self.session.state, tuple(entries[number] for number in self._live)

    def _run_to(self, position: int, *, joined: bool = False) -> None:
        """Step until the stage at `position` is next. One undo takes back a stage, or all of it if `joined`."""
        join = joined
        while not (state := self.session.state).finished and state.stage.position < position:
            if self._done < self._stopped:
                raise Cancelled
            after = self.session.step()
            if join:
                self._joined.add(len(self.session.entries) - 1)
            self.progress = ""
            self._publish()
            join = joined or after.stage is state.stage
            if state.stage in self.pauses and after.stage is not state.stage and not after.finished:
                self._remark = f"{self._remark} Paused after {state.stage.title()}.".strip()
                return

    def _approve(self) -> None:
        snapshot = self.snapshot
        if approves := snapshot.awaits_approval and not snapshot.state.problem:
            self.session.approve(snapshot.on_show)
        self._run_to(snapshot.state.stage.position + 1, joined=approves)

    def _correct(self, correction: Correction) -> None:
        known = self.session.state.learned
        state = self.session.correct(correction)
        skills = "".join(f" Kept as the skill {skill.name}." for skill in state.learned[len(known) :])
        self._remark, self._trouble = f"✎ {state.note}{skills}", ""

    def _undo(self) -> None:
        undone = None
        while len(self._live) > FLOOR and (undone is None or undone in self._joined):
            undone = self._live[-1]
            self.session.undo()
            self._look()
        self._remark = "There is nothing to undo." if undone is None else f"Undid {self._named(undone)}."

    def _redo(self) -> None:
        first = self._undone[-1] if self._undone else None
        while self._undone and (self._undone[-1] == first or self._undone[-1] in self._joined):
            self.session.redo()
            self._look()
        self._remark = "There is nothing to redo." if first is None else f"Redid {self._named(first)}."

    def _named(self, number: int) -> str:
        entry = self.session.entries[number]
        what = {"correct": "your correction to", "approve": "your approval of"}.get(entry.kind, "work on")
        return f"{what} {entry.stage.title()}"

    def _compare_patched(self) -> None:
        from workbench.stages.patch_values import values_after

        state = self.session.state
        if (patch := patch_on_show(state)) and patch.diff not in self._patched:
            unjudged = replace(state, patches=(Patch(diff=patch.diff),))  # a rejected one is worth seeing too
            self._patched[patch.diff] = values_after(unjudged, self._lab())

    def _listing(self, file: str) -> "Listing | str":
        from workbench_widgets.listing import Listing

        try:
            with _own_faults_explained():
                return Listing(file, self._lab().source(self.session.state, file))
        except WorkbenchError as error:
            return str(error)


def _visited(state: State) -> list[Place]:
    return [node.place for node in state.exploration.nodes if node.status == "visited"]


@contextlib.contextmanager
def _own_faults_explained() -> Iterator[None]:
    """A fault of ours must not take the engineer's screen, or what they have typed, with it."""
    try:
        yield
    except (WorkbenchError, Cancelled):
        raise
    except OSError as error:
        raise WorkbenchError(f"{error.filename or 'The system says'}: {error.strerror}.") from error
    except Exception as error:
        raise WorkbenchError(f"The workbench has a bug: {error!r}.", detail=traceback.format_exc()) from error
