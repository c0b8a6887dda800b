"""A guest's side: a copy of the journal that is kept up to date, across dropped connections."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import count

from workbench.errors import BadInput
from workbench_sessions.pairing.link import (
    GUEST_BYTES,
    HELLO_SECONDS,
    HOST_BYTES,
    Invitation,
    Link,
    packed,
    unreachable,
)
from workbench_sessions.pairing.messages import Answer, Look, Request, Room, Update
from workbench_sessions.timeline import Timeline

RETRY_SECONDS = 0.5
Dial = Callable[[str, int], Awaitable[Link]]  # takes the guest's name, and how many entries they have


class Guest:
    def __init__(self, invitation: Invitation, name: str, dial: Dial | None = None) -> None:
        self.name = name
        self.timeline, self.room, self.may_drive = Timeline(), Room(), False
        self.parting = ""  # why the host has ended it
        self.changed: Callable[[], object] = lambda: None
        self._invitation = invitation
        self._dial = dial or partial(Link.dial, invitation)
        self._link: Link | None = None
        self._numbers = count(secrets.randbits(48))  # the host remembers those of the seat's earlier screens too
        self._waiting: dict[int, tuple[Request, asyncio.Future[Answer]]] = {}

    @property
    def is_connected(self) -> bool:
        return self._link is not None

    async def catch_up(self) -> None:
        """Fetch the session so far. Raises BadInput if the host is not there, or refuses."""
        try:
            with contextlib.closing(await self._dial(self.name, 0)) as link:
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
                self.give_up(self.parting)
                self.changed()

    async def ask(self, request: Request) -> bytes:
        """It outlasts a dropped connection, and is done once. Raises BadInput with the host's reason."""
        if self.parting:
            raise BadInput(self.parting)
        request.number = next(self._numbers)
        packed(request, GUEST_BYTES)  # so that one that is too large is refused now, and not sent again and again
        future = asyncio.Future[Answer]()
        self._waiting[request.number] = request, future
        try:
            with contextlib.suppress(OSError):  # the listener notices it too, and sends it again
                if self._link:
                    await self._link.send(request)
            answer = await future
        finally:
            del self._waiting[request.number]
        if answer.refusal:
            raise BadInput(answer.refusal)
        return answer.data

    def give_up(self, reason: str) -> None:
        """On the requests that are still waiting."""
        for number in self._waiting:
            self._settle(Answer(number, reason))

    async def show(self, look: Look) -> None:
        with contextlib.suppress(OSError):
            if self._link:
                await self._link.send(look)

    async def _listen(self) -> None:
        link = await self._dial(self.name, len(self.timeline.entries))
        try:
            while True:
                message = await link.receive(Update | Answer, HOST_BYTES)
                if not self._link:
                    self._link = link
                    for request, _ in list(self._waiting.values()):
                        await link.send(request)
                if isinstance(message, Update):
                    self._take(message)
                else:
                    self._settle(message)
        finally:
            link.close()
            self._link = None
            self.changed()

    def _take(self, update: Update) -> int:
        for entry in update.entries:
            self.timeline.add(entry)
        self.room, self.name, self.may_drive = update.room, update.you, update.may_drive
        self.changed()
        return update.remaining

    def _settle(self, answer: Answer) -> None:
        _, future = self._waiting.get(answer.number, (None, None))
        if future and not future.done():
            future.set_result(answer)
