"""A guest's side: a copy of the journal that is kept up to date, across dropped connections."""

import asyncio
import contextlib
from collections.abc import Callable
from itertools import count

from workbench.errors import BadInput
from workbench_sessions.pairing.link import GUEST_BYTES, HELLO_SECONDS, HOST_BYTES, Invitation, Link, unreachable
from workbench_sessions.pairing.messages import Answer, Look, Request, Room, Update
from workbench_sessions.timeline import Timeline

RETRY_SECONDS = 0.5


class Guest:
    def __init__(self, invitation: Invitation, name: str) -> None:
        self.name = name
        self.timeline, self.room, self.may_drive = Timeline(), Room(), False
        self.parting = ""  # why the host has ended it
        self.changed: Callable[[], object] = lambda: None
        self._invitation = invitation
        self._link: Link | None = None
        self._numbers = count(1)
        self._waiting: dict[int, asyncio.Future[Answer]] = {}

    @property
    def is_connected(self) -> bool:
        return self._link is not None

    async def catch_up(self) -> None:
        """Fetch the session so far. Raises BadInput if the host is not there, or refuses."""
        try:
            with contextlib.closing(await Link.dial(self._invitation, self.name)) as link:
                while self._take(await asyncio.wait_for(link.receive(Update, HOST_BYTES), 6 * HELLO_SECONDS)):
                    pass
        except OSError:
            raise unreachable(self._invitation) from None
        if not self.timeline.entries:
            raise unreachable(self._invitation)

    async def stay(self) -> None:
        """Until the host ends it."""
        while not self.parting:
            try:
                await self._listen()
            except OSError:
                await asyncio.sleep(RETRY_SECONDS)
            except BadInput as error:
                self.parting = str(error)
                self.changed()

    async def ask(self, request: Request) -> bytes:
        """Raises BadInput with the host's reason."""
        if not self._link:
            raise BadInput(self.parting or "The host is out of reach just now.")
        request.number = next(self._numbers)
        self._waiting[request.number] = future = asyncio.Future[Answer]()
        with contextlib.suppress(OSError):  # the listener notices it too, and answers
            await self._link.send(request, GUEST_BYTES)
        if (answer := await future).refusal:
            raise BadInput(answer.refusal)
        return answer.data

    async def show(self, look: Look) -> None:
        with contextlib.suppress(OSError):
            if self._link:
                await self._link.send(look)

    async def _listen(self) -> None:
        link = await Link.dial(self._invitation, self.name, len(self.timeline.entries))
        try:
            while True:
                message = await link.receive(Update | Answer, HOST_BYTES)
                self._link = link
                if isinstance(message, Update):
                    self._take(message)
                else:
                    self._settle(message)
        finally:
            link.close()
            self._link = None
            for number in list(self._waiting):
                self._settle(Answer(number, "The connection dropped. The log will show whether it was done."))
            self.changed()

    def _take(self, update: Update) -> int:
        for entry in update.entries:
            self.timeline.add(entry)
        self.room, self.name, self.may_drive = update.room, update.you, update.may_drive
        self.changed()
        return update.remaining

    def _settle(self, answer: Answer) -> None:
        if (future := self._waiting.pop(answer.number, None)) and not future.done():
            future.set_result(answer)
