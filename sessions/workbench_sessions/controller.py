"""Drives a session for the app or an agent. Work runs on one thread, in the order that it was asked for."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from workbench.errors import BadInput, Cancelled, WorkbenchError
from workbench.facts.contrast import Site
from workbench.facts.corrections import Correction, EditPatch
from workbench.facts.failure import Place
from workbench.facts.model import next_call_of
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.inquiries import Inquiries
from workbench_sessions.journal import Pin
from workbench_sessions.moment import Moment, patch_on_show
from workbench_sessions.pairing.messages import Activity, Look, Verb
from workbench_sessions.session import Session
from workbench_sessions.steering import Steering, company, own_faults_explained

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab
    from workbench_sessions.edited_tree import EditedTree
    from workbench_sessions.pairing.host import Host

T = TypeVar("T")
FLOOR = 2  # entries that undo leaves: the opening and the reading of the report


class Controller(Steering):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.host: Host | None = None
        self._worker = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._asked = self._done = self._stopped = 0  # requests, counted; those up to `_stopped` are called off
        self._remark = self._trouble = ""
        self._patched: dict[bytes, tuple[Site, ...]] = {}
        self._joined: set[int] = set()  # entries that are undone together with the one before them
        self._settled = len(session.entries)  # what the engineer had seen when they began to decide
        self._visited: Place | None = None
        self._seen = session.view
        self._inquiries = Inquiries()
        self._edited: EditedTree | None = None
        self._verbs: dict[Verb, Callable[[], object]] = {
            "step": session.step,
            "run_on": lambda: self._run_to(Stage.DONE.position),
            "approve": self._approve,
            "undo": self._undo,
            "redo": self._redo,
        }
        session.on_progress = lambda text: setattr(self, "progress", text)

    @property
    def local(self) -> "Controller":
        return self

    @property
    def moment(self) -> Moment:
        with self._lock:
            state, history, _ = self._seen
            patched = self._patched.get(patch.diff) if (patch := patch_on_show(state)) else None
            busy = self._done < self._asked
        notes = self.session.view.notes
        return Moment(state, history, busy, self._visited, self._remark, self._trouble, patched, notes, self._company)

    @property
    def patches(self) -> list[Patch]:
        """With the attempts that the state has let go of, the latest first."""
        return list({one.diff: one for one in (*self.session.attempts, *self._seen.state.patches)}.values())

    @property
    def activity(self) -> Activity:
        return Activity(self._done < self._asked, self.progress, self._remark, self._trouble, self._visited)

    @property
    def drivers_look(self) -> Look | None:
        return self.host.look if self.host and self.host.driver else None

    def begin(self) -> None:
        if len(self._seen.history) == 1:
            self.drive("step")  # until the report is read or the failure found, there is nothing to see
        else:
            self._ask(self._say_if_moved_on, self._name, quietly=True)

    def looking(self, look: Look) -> None:
        if self.host:
            self.host.look = self.host.look if self.host.driver else look
            self.host.wake()

    def drive(self, verb: Verb) -> None:
        if verb in ("stop", "undo"):
            self._stop()
        if verb != "stop":
            self._ask(self._verbs[verb], self._name)

    async def act(self, verb: Verb, by: str, seen: int) -> None:
        """For a guest. It waits for their turn, to say whether it was stale, and not for the work."""
        if verb == "stop" or (verb == "undo" and self.session.by == by):
            self._stop()
        if verb == "stop":
            return
        turn = Future[WorkbenchError | None]()

        def work() -> None:
            turn.set_result(stale := self._staleness(by, seen))
            if not stale:
                self._verbs[verb]()

        self._ask(work, by).add_done_callback(lambda _: None if turn.done() else turn.set_exception(Cancelled()))
        if refusal := await asyncio.shield(asyncio.wrap_future(turn)):
            raise refusal

    async def correct(self, correction: Correction) -> None:
        await self.correct_for(correction, self._name, self._settled)

    async def correct_for(self, correction: Correction, by: str, seen: int) -> None:
        """Raises WorkbenchError if it cannot be used. Else the later stages are redone, without waiting for them."""

        def work(before: State, _: "Lab") -> int:
            if stale := self._staleness(by, seen):
                raise stale
            self._correct(correction)
            return before.stage.position + (before.problem is not None)

        reached = await self.call(work, by)
        self._ask(lambda: self._run_to(reached, joined=True), by, quietly=True)

    async def pin(self, stage: Stage, text: str, pin: Pin) -> None:
        self.session.note(self._name, stage, text, pin)
        self.changed()

    async def source(self, file: str) -> bytes:
        return await asyncio.to_thread(lambda: self.session.lab.sources.file(file, self.session.state.base))

    async def shared_source(self, file: str) -> bytes:
        """A tree holds more than its sources, such as its secrets."""
        if not await asyncio.to_thread(lambda: file in self.session.lab.sources.code().files):
            raise BadInput(f"{file} is not among the sources that are shared.")
        return await self.source(file)

    async def inquire(self, inquiry: bytes) -> bytes:
        return await self.inquire_for(inquiry, "")

    async def inquire_for(self, inquiry: bytes, guest: str) -> bytes:
        return await self.call(lambda state, lab: self._inquiries.answer(state, lab, inquiry, guest), guest or None)

    def watch(self, root: Path | None = None) -> "EditedTree":
        """From now on, judge each save in a folder: by default, the session's work tree. It may take a while."""
        from workbench_sessions.edited_tree import EditedTree, work_tree_of

        if not self._edited:
            snapshot = self.session.snapshot
            with own_faults_explained():
                self._edited = tree = EditedTree(root or work_tree_of(snapshot), snapshot, self.attempt)
                tree.look(quietly=True)
            if tree.diff and (root or all(one.diff != tree.diff for one in self.session.attempts)):
                self.attempt(tree.diff)
            tree.watch(lambda error: self.remark(f"✖ {error}"))
        return self._edited

    def run_until(self, stage: Stage) -> None:
        """It does not wait."""
        self._ask(lambda: self._run_to(stage.position), self._name)

    def attempt(self, diff: bytes) -> None:
        """Cancel the work in hand, and judge a saved edit. Safe from any thread."""

        def judge() -> None:
            if not diff:
                self._remark = "The files are as they were, so there is nothing to judge."
                return
            self._run_to(Stage.PATCH.position)  # for the evidence, and the cause that a commit names
            self._correct(EditPatch(diff=diff, is_saved=True))
            self._remark = ""
            self.publish()
            self._run_to(Stage.DONE.position, joined=True)

        self._stop()
        self._ask(judge, self._name)

    async def names_in_scope(self, place: Place) -> list[str]:
        def names(state: State, lab: "Lab") -> list[str]:
            from workbench.stages import looks  # in the worker, so that no key waits for the import

            return looks.names_in_scope(state, lab, place)

        return await self.call(names)

    def remark(self, text: str) -> None:
        self._remark, self._trouble = text, ""
        self.changed()

    def compare_patched(self) -> None:
        self._ask(self._compare_patched, self._name, quietly=True)

    async def call(self, work: "Callable[[State, Lab], T]", by: str | None = None) -> T:
        """Do something with the lab in its turn, and raise what it raises."""
        request, by = self._enter(), self._name if by is None else by
        future = self._worker.submit(self._serve, request, by, lambda: work(self.session.state, self.session.lab))
        awaited = asyncio.wrap_future(future)
        awaited.add_done_callback(asyncio.Future.exception)  # or asyncio prints it, if the screen has closed meanwhile
        return await asyncio.shield(awaited)

    async def settle(self) -> None:
        """Stop the work in hand, so that the state on show is the one that the next request meets."""
        self._stop()
        self._settled = await asyncio.wrap_future(self._worker.submit(lambda: len(self.session.entries)))

    def publish(self, done: int = 0) -> None:
        """Put the session as it now is on show."""
        seen = self.session.view
        before, after = (_visited(view.state) for view in (self._seen, seen))
        with self._lock:
            if before != after:
                self._visited = next((place for place in after if place not in before), None)
            self._seen, self._done = seen, max(done, self._done)
        self.changed()

    def close(self) -> None:
        if self._edited:
            self._edited.close()
        self._stop()
        if self.host:
            self.host.close()
        self._worker.shutdown()
        self.session.close()

    @property
    def _name(self) -> str:
        return self.host.name if self.host else ""

    @property
    def _company(self) -> str:
        if not self.host:
            return ""
        room = self.host.room
        people = company(room.driver, list(room.present), room.host) if room.present else "Shared; nobody has joined"
        waiting = len(self.host.suggestions)
        if not waiting:
            return f"{people}."
        noun = "suggestion" if waiting == 1 else "suggestions"
        return f"{people}. {waiting} {noun} to look at."

    def _staleness(self, by: str, seen: int) -> WorkbenchError | None:
        first = self.session.timeline.overtaker(seen, by) if self.host else None
        if not first:
            return None
        what = {"correct": "a correction", "approve": "an approval", "undo": "an undo"}.get(first.kind, "a step")
        return BadInput(f"{first.by or 'The host'} got in first with {what}, so yours was not done.", "Look again.")

    def _stop(self) -> None:
        with self._lock:
            if self._done < self._asked:
                self._stopped = self._asked
                self.session.cancel()

    def _enter(self) -> int:
        with self._lock:
            self._asked += 1
        self.changed()
        return self._asked

    def _ask(self, work: Callable[[], object], by: str, *, quietly: bool = False) -> Future[None]:
        def told() -> None:
            if not quietly:
                self._remark = self._trouble = ""
            try:
                with own_faults_explained():
                    work()
            except Cancelled:
                self._remark = self._remark or "Cancelled. The steps before it are kept."
            except WorkbenchError as error:
                self._trouble = f"{error}\n{error.detail}"

        return self._worker.submit(self._serve, self._enter(), by, told)

    def _serve(self, request: int, by: str, work: Callable[[], T]) -> T:
        try:
            with own_faults_explained():
                lab = self.session.lab
                with self._lock:
                    if request <= self._stopped:
                        raise Cancelled
                    lab.clock.start()  # forgets a cancel that was meant for earlier work
                self.progress, self.session.by = "", by
                return work()
        finally:
            self.publish(done=request)

    def _run_to(self, position: int, *, joined: bool = False) -> None:
        """Step until the stage at `position` is next. One undo takes back a stage, or all of it if `joined`."""
        join = joined
        if self.session.state.is_out_of_time and self.session.state.stage.position < position:
            self.session.go_on()
        while not (state := self.session.state).finished and state.stage.position < position:
            if self._done < self._stopped:
                raise Cancelled
            after = self.session.step()
            if join:
                self._joined.add(self.session.timeline.live[-1])
            self.progress = ""
            self.publish()
            join = joined or after.stage is state.stage
            if (call := next_call_of(after.exchanges)) and call.question:
                return
            if state.stage in self.pauses and after.stage is not state.stage and not after.finished:
                self._remark = f"{self._remark} Paused after {state.stage.title()}.".strip()
                return

    def _approve(self) -> None:
        moment = self.moment
        if approves := moment.awaits_approval and not moment.state.problem:
            self.session.approve(moment.on_show)
        self._run_to(moment.state.stage.position + 1, joined=approves)

    def _correct(self, correction: Correction) -> None:
        known = self.session.state.learned
        state = self.session.correct(correction)
        acting = [one for one in state.learned[len(known) :] if one.store != "experiences"]
        skills = "".join(f" Kept as the skill {skill.name}." for skill in acting)
        who = f"{name}: " if (name := correction.by or self.session.by) else ""
        self._remark, self._trouble = f"✎ {who}{state.note}{skills}", ""

    def _undo(self) -> None:
        undone, live = None, self.session.timeline.live
        while len(live) > FLOOR and (undone is None or undone in self._joined):
            undone = live[-1]
            self.session.undo()
        self._remark = "There is nothing to undo." if undone is None else f"Undid {self._named(undone)}."

    def _redo(self) -> None:
        undone = self.session.timeline.undone
        first = undone[-1] if undone else None
        while undone and (undone[-1] == first or undone[-1] in self._joined):
            self.session.redo()
        self._remark = "There is nothing to redo." if first is None else f"Redid {self._named(first)}."

    def _named(self, number: int) -> str:
        entry = self.session.entries[number]
        whose = f"{entry.by}'s" if entry.by else "your"
        what = {"correct": f"{whose} correction to", "approve": f"{whose} approval of"}.get(entry.kind, "work on")
        return f"{what} {entry.stage.title()}"

    def _say_if_moved_on(self) -> None:
        self._remark = self.session.moved_on() or self._remark

    def _compare_patched(self) -> None:
        from workbench.stages.looks import values_after

        state = self.session.state
        if (patch := patch_on_show(state)) and patch.diff not in self._patched:
            unjudged = replace(state, patches=(Patch(diff=patch.diff),))  # a rejected one is worth seeing too
            self._patched[patch.diff] = values_after(unjudged, self.session.lab)


def _visited(state: State) -> list[Place]:
    return [node.place for node in state.exploration.visited]
