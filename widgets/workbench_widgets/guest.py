"""A guest's steering: each request goes to the host, and each moment is a fold over the host's journal."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from workbench.errors import WorkbenchError
from workbench.facts.corrections import Correction
from workbench.facts.stage import Stage
from workbench_sessions.journal import Pin
from workbench_sessions.moment import Moment
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.messages import Act, Correct, Inquire, Look, Note, Read, Verb
from workbench_sessions.steering import Steering, company


class GuestSteering(Steering):
    not_here = "Only the host can do that."

    def __init__(self, guest: Guest) -> None:
        super().__init__()
        self._guest, self._settled = guest, 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._said = ("", 0)  # a remark for this guest alone, until there are more entries
        self._shown = Look()
        guest.changed = self._heard

    @property
    def moment(self) -> Moment:
        guest, activity = self._guest, self._guest.room.activity
        state, history, notes = guest.timeline.view
        remark = self._said[0] if len(guest.timeline.entries) <= self._said[1] else activity.remark
        if (last := guest.timeline.entries[-1]).kind == "note" and last.by != guest.name:
            remark = f"✉ {last.by}: {last.note}"  # such as why a suggestion was dismissed; it outlasts the notice
        people = company(guest.room.driver, [guest.room.host, *guest.room.present], guest.name)
        people += "." if guest.may_drive else ". You can only watch."
        people = guest.parting or (
            people if guest.is_connected else "Trying to reach the host… What you do is sent then."
        )
        busy = activity.busy and guest.is_connected
        return Moment(state, history, busy, activity.visited, remark, activity.trouble, None, notes, people)

    @property
    def name(self) -> str:
        return self._guest.name

    @property
    def drivers_look(self) -> Look | None:
        return None if self._drives else self._guest.room.look

    def next_keys(self) -> list[tuple[str, str]]:
        if self._drives and not self.is_at_end:
            return []
        own = [("correct", "correct" if self._drives else "suggest"), ("note", "note")] * self._guest.may_drive
        return [
            *own,
            ("undo", "undo") if self._drives else ("follow", "follow"),
            ("next_pane", "pane"),
            ("zoom", "zoom"),
        ]

    def begin(self) -> None:
        self._start(self._guest.stay())

    def looking(self, look: Look) -> None:
        if self._drives and look != self._shown:
            self._shown = look
            self._start(self._guest.show(look))

    def drive(self, verb: Verb) -> None:
        if verb == "stop" and not self._guest.is_connected:
            self._guest.give_up("The host is out of reach. The log will show whether it was done.")
        elif verb != "stop" or self._drives:
            self._start(self._act(Act(verb, len(self._guest.timeline.entries))))

    async def settle(self) -> None:
        if self._drives and self.moment.busy:
            await self._guest.ask(Act("stop", 0))
        self._settled = len(self._guest.timeline.entries)

    async def correct(self, correction: Correction) -> None:
        if await self._guest.ask(Correct(correction, self._settled)):
            self._say(f"Suggested to {self._guest.room.host}.", lasting=1)

    async def pin(self, stage: Stage, text: str, pin: Pin) -> None:
        await self._guest.ask(Note(stage, text, pin))

    async def source(self, file: str) -> bytes:
        while not (self._guest.is_connected or self._guest.parting):  # so that it is not given up with the rest
            await asyncio.sleep(0.05)
        return await self._guest.ask(Read(file))

    async def inquire(self, inquiry: bytes) -> bytes:
        return await self._guest.ask(Inquire(inquiry))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    @property
    def _drives(self) -> bool:
        return self._guest.room.driver == self._guest.name

    async def _act(self, act: Act) -> None:
        try:
            self._said = ("", 0)
            await self._guest.ask(act)
        except WorkbenchError as error:
            self._say(f"✖ {error}")

    def _say(self, remark: str, lasting: int = 0) -> None:
        self._said = remark, len(self._guest.timeline.entries) + lasting
        self.changed()

    def _heard(self) -> None:
        self.progress = self._guest.room.activity.progress
        self.changed()

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
