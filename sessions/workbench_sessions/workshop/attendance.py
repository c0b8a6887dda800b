"""A learner's side of a class. Lessons go on while the class is out of reach."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable

from workbench.errors import BadInput
from workbench_sessions.pairing.link import HELLO_SECONDS, HOST_BYTES, Invitation, Link, unreachable
from workbench_sessions.workshop.classroom import Heard, Visit
from workbench_sessions.workshop.handout import Handout
from workbench_sessions.workshop.lesson import Lesson
from workbench_sessions.workshop.progress import Progress

RETRY_SECONDS = 1.0


class Attendance:
    def __init__(self, invitation: Invitation, name: str, progress: Progress) -> None:
        self.name = name
        self.handed: Lesson | None = None  # the latest that the instructor has handed out
        self.on_handed: Callable[[Lesson | BadInput], object] = lambda _: None
        self.on_visit: Callable[[Visit, Link], Awaitable[None]] | None = None
        self._invitation, self._progress = invitation, progress
        self._link: Link | None = None

    async def knock(self) -> None:
        """Raises BadInput if the class is not there, or refuses."""
        try:
            with contextlib.closing(await Link.dial(self._invitation, self.name)) as link:
                await link.send(self._progress)
                message = await asyncio.wait_for(link.receive(Heard | Handout, HOST_BYTES), 6 * HELLO_SECONDS)
        except OSError:
            raise unreachable(self._invitation) from None
        if isinstance(message, Handout):
            self._take(message)

    async def stay(self) -> None:
        async with asyncio.TaskGroup() as visits:
            while True:
                with contextlib.suppress(OSError, BadInput):
                    await self._listen(visits)
                self._link = None
                await asyncio.sleep(RETRY_SECONDS)

    async def report(self) -> None:
        with contextlib.suppress(OSError):
            if self._link:
                await self._link.send(self._progress)

    async def _listen(self, visits: asyncio.TaskGroup) -> None:
        self._link = await Link.dial(self._invitation, self.name)
        with contextlib.closing(self._link) as link:
            await self.report()
            while True:
                message = await link.receive(Heard | Handout | Visit, HOST_BYTES)
                if isinstance(message, Handout):
                    self._take(message)
                elif isinstance(message, Visit):
                    visits.create_task(self._call_back(message))

    def _take(self, handout: Handout) -> None:
        try:
            lesson = handout.unpacked()
        except BadInput as error:
            self.on_handed(error)
            return
        if lesson != self.handed:
            self.handed = lesson
            self.on_handed(lesson)

    async def _call_back(self, visit: Visit) -> None:
        """A tunnel leads only to the class, so the learner opens the line on which the instructor is a guest."""
        with contextlib.suppress(OSError):
            link = await Link.dial(Invitation(visit.token, self._invitation.address), self.name)
            with contextlib.closing(link):
                try:
                    if self.on_visit:
                        await self.on_visit(visit, link)
                except BadInput as error:
                    link.close(str(error))
