"""The host's side: who is invited, who drives, and what a guest may ask for."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from msgspec.structs import replace

from workbench.errors import BadInput, Cancelled, WorkbenchError
from workbench.facts import corrections as told
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.handover.result import verdict
from workbench.home import user_name
from workbench.stages.teaching.corrections import teaching_of
from workbench_sessions.journal import Pin
from workbench_sessions.pairing.link import GUEST_BYTES, Door, Hello, Invitation, Link
from workbench_sessions.pairing.messages import (
    Act,
    Activity,
    Answer,
    Correct,
    Inquire,
    Look,
    Note,
    Read,
    Request,
    Room,
    Update,
    Verb,
)
from workbench_sessions.session import NOTE_CHARACTERS, Session

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

T = TypeVar("T")
PROGRESS_SECONDS = 0.2  # progress changes too often to be announced
ENTRIES_AT_ONCE = 4
NOTES = 500  # and suggestions, from one guest
WAITING_REQUESTS = 16
QUOTED_CHARACTERS = 60
KEPT_ANSWERS = 4 * WAITING_REQUESTS
# They change what runs, write to the host's own folders, or spend the host's money.
_HOSTS_OWN = (told.ChangeCommands, told.ReviewSkill, told.Tell, told.EditCall, told.Question)
_BY_POSITION = (told.ChooseSpec, told.ChoosePatch, told.RejectPatch, told.ChoosePair)


class Driven(Protocol):
    """A session that takes one request at a time. A request is stale if someone else has acted since `seen`."""

    session: Session

    @property
    def activity(self) -> Activity: ...

    async def act(self, verb: Verb, by: str, seen: int) -> None: ...

    async def correct_for(self, correction: told.Correction, by: str, seen: int) -> None: ...

    async def shared_source(self, file: str) -> bytes: ...

    async def call(self, work: "Callable[[State, Lab], T]") -> T: ...

    async def inquire_for(self, inquiry: bytes, guest: str) -> bytes: ...


@dataclass(eq=False)
class Seat:
    invitation: Invitation
    may_drive: bool
    name: str = ""  # fixed once it is in the journal
    link: Link | None = None
    notes: int = 0
    # By the request's number. One that is sent again after a dropped connection gets the same answer.
    answers: dict[int, asyncio.Task[Answer]] = field(default_factory=dict)


class Host:
    def __init__(self, driven: Driven, changed: Callable[[], object], name: str = "") -> None:
        self.name = name or user_name()
        self.seats: list[Seat] = []
        self.driver: Seat | None = None  # the host can always act too
        self.suggestions: list[int] = []  # the numbers of their entries, until each is taken or dismissed
        self.look = Look()
        self._driven, self._session, self._changed = driven, driven.session, changed
        self._door = Door(self.serve)
        self._wakers: set[asyncio.Event] = set()

    async def open(self, address: int | Path = 0) -> None:
        await self._door.open(address)

    def close(self) -> None:
        for link in filter(None, (seat.link for seat in self.seats)):
            link.close("The host has stopped sharing.")
        self._door.close("The host has stopped sharing.")

    def invite(self, *, may_drive: bool) -> Seat:
        if may_drive and self._session.state.job.sandbox == "none":
            raise BadInput("This session has no sandbox, so a guest's patch or probe would run as you.")
        self.seats.append(seat := Seat(Invitation.new(self._door.address), may_drive))
        return seat

    def revoke(self, seat: Seat) -> None:
        self.seats.remove(seat)
        self.hand_to(None if self.driver is seat else self.driver)
        if seat.link:
            seat.link.close("Your invitation has been revoked.")

    def hand_to(self, seat: Seat | None) -> None:
        self.driver = seat
        self._announce()

    async def judge(self, number: int) -> str:
        """Try a suggestion through to its verdict, and keep only a note of how it fared."""
        from workbench.stages.foresight import tried

        correction = self._suggested(number)
        fared, after = await self._driven.call(lambda state, lab: tried(state, lab, correction))
        if after.stage is Stage.LEARN or after.problem:
            fared += f" If it is taken: {verdict(replace(after, stage=Stage.DONE))}"
        self._reply(number, "Judged", fared)
        return fared

    async def take(self, number: int) -> None:
        """Make a suggested correction, in the name of the guest who thought of it."""
        await self._driven.correct_for(self._suggested(number), self.name, len(self._session.entries))
        self.suggestions.remove(number)
        self._announce()

    def dismiss(self, number: int, reason: str) -> None:
        if not reason.strip():
            raise BadInput("Say why, for its author.")
        self.suggestions.remove(number)
        self._reply(number, "Dismissed", reason.strip())

    def _suggested(self, number: int) -> told.Correction:
        pin, since = self._session.entries[number].pin, self._session.entries[number:]
        assert pin and pin.suggestion
        if isinstance(pin.suggestion, _BY_POSITION) and any(one.kind != "note" for one in since):
            raise BadInput("The list that it chooses from has changed since it was suggested.", "Ask for it again.")
        return pin.suggestion

    def _reply(self, number: int, verb: str, words: str) -> None:
        """As a note, so that its author gets it even if they are away just now."""
        entry = self._session.entries[number]
        text = f"{verb} {entry.by}'s “{entry.note[:QUOTED_CHARACTERS]}”: {words}"
        self._session.note(self.name, entry.stage, text[:NOTE_CHARACTERS], Pin())
        self._announce()

    def wake(self) -> None:
        """There is something new to send."""
        for waker in self._wakers:
            waker.set()

    @property
    def room(self) -> Room:
        present = tuple(seat.name for seat in self.seats if seat.link)
        driver = self.driver.name if self.driver else self.name
        return Room(self.name, driver, present, self.look, self._driven.activity)

    def _announce(self) -> None:
        self.wake()
        self._changed()

    async def serve(self, hello: Hello, link: Link) -> None:
        seat = next((one for one in self.seats if one.invitation.admits(hello)), None)
        if not seat:
            raise BadInput("The invitation is wrong, or has been revoked.", "Ask the host for a new one.")
        if hello.have > len(self._session.entries):
            raise BadInput("The host has opened another session.", "Join it anew.")
        if seat.link:
            seat.link.close("Your invitation is now in use on another screen.")
        if not (seat.name and any(entry.by == seat.name for entry in self._session.entries)):
            seat.name = ""  # until the journal has it, they may come back under another
        seat.name, seat.link = seat.name or self._unique(hello.name), link
        self._announce()
        tasks = {asyncio.create_task(self._keep_informed(seat, link, hello.have))}
        try:
            while seat.link is link and seat in self.seats:
                message = await link.receive(Request | Look, GUEST_BYTES)
                if len(tasks) > WAITING_REQUESTS:
                    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                if not isinstance(message, Look):
                    tasks.add(task := asyncio.create_task(self._answer(seat, link, message)))
                    task.add_done_callback(tasks.discard)
                elif seat is self.driver:
                    self.look = message
                    self._announce()
        finally:
            for task in tasks:
                task.cancel()
            seat.link = None if seat.link is link else seat.link
            self._announce()

    def _unique(self, name: str) -> str:
        """The journal goes by names, so nobody may take another's, even one who has left."""
        taken = {self.name, *(seat.name for seat in self.seats), *(entry.by for entry in self._session.entries)}
        return next(one for one in (name, *(f"{name} {n}" for n in range(2, len(taken) + 3))) if one not in taken)

    async def _keep_informed(self, seat: Seat, link: Link, sent: int) -> None:
        """A slow guest holds up only this task, and gets only the latest of the room."""
        self._wakers.add(waker := asyncio.Event())
        told_of = None
        try:
            with contextlib.suppress(OSError):
                while True:
                    waker.clear()
                    room, entries = self.room, self._session.entries[sent : sent + ENTRIES_AT_ONCE]
                    if entries or room != told_of:
                        sent, told_of = sent + len(entries), room
                        await link.send(
                            Update(entries, len(self._session.entries) - sent, room, seat.name, seat.may_drive)
                        )
                    else:
                        with contextlib.suppress(TimeoutError):
                            await asyncio.wait_for(waker.wait(), PROGRESS_SECONDS)
        finally:
            self._wakers.discard(waker)

    async def _answer(self, seat: Seat, link: Link, request: Request) -> None:
        """The work goes on if the connection drops."""
        if request.number not in seat.answers:
            seat.answers[request.number] = asyncio.create_task(self._answer_to(seat, request))
        work = seat.answers[request.number]
        for number in list(seat.answers)[:-KEPT_ANSWERS]:
            del seat.answers[number]
        with contextlib.suppress(OSError):
            await link.send(await asyncio.shield(work))

    async def _answer_to(self, seat: Seat, request: Request) -> Answer:
        try:
            return Answer(request.number, data=await self._grant(seat, request))
        except WorkbenchError as error:
            return Answer(request.number, str(error))
        except Cancelled:
            return Answer(request.number, "It was cancelled.")

    async def _grant(self, seat: Seat, request: Request) -> bytes:
        if seat not in self.seats:
            raise BadInput("Your invitation has been revoked.")
        if isinstance(request, Read):
            return await self._driven.shared_source(request.file)
        if not seat.may_drive:
            raise BadInput("Your invitation is read-only.", "Ask the host for one that may drive.")
        match request:
            case Note(stage=stage, text=text, pin=pin):
                self._note(seat, lambda: self._session.note(seat.name, stage, text, replace(pin, suggestion=None)))
            case Correct(correction=correction) if isinstance(correction, _HOSTS_OWN):
                raise BadInput("Only the host can change the commands or the skills, or ask the model.")
            case Correct(correction=correction, seen=seen) if seat is self.driver:
                await self._driven.correct_for(replace(correction, by=seat.name), seat.name, seen)
            case Correct(correction=correction, seen=seen):
                self._suggest(seat, replace(correction, by=seat.name), seen)
                return b"suggested"
            case Act(verb=verb, seen=seen) if seat is self.driver:
                await self._driven.act(verb, seat.name, seen)
            case Inquire(inquiry=inquiry) if seat is self.driver:
                return await self._driven.inquire_for(inquiry, seat.name)
            case _:
                raise BadInput(f"{self.room.driver} has the controls.", "You can suggest a correction or pin a note.")
        return b""

    def _suggest(self, seat: Seat, correction: told.Correction, seen: int) -> None:
        try:
            if isinstance(correction, _BY_POSITION) and self._session.timeline.overtaker(seen, seat.name):
                raise IndexError
            title = teaching_of(self._session.state, correction).title[:NOTE_CHARACTERS]
        except IndexError:
            raise BadInput("The list that you chose from has changed meanwhile.", "Look again.") from None
        pin = Pin(suggestion=correction)
        self.suggestions.append(self._note(seat, lambda: self._session.note(seat.name, correction.stage, title, pin)))

    def _note(self, seat: Seat, write: Callable[[], int]) -> int:
        if seat.notes >= NOTES:
            raise BadInput(f"One guest may leave {NOTES} notes.")
        seat.notes, number = seat.notes + 1, write()
        self._announce()
        return number
