"""A class. Learners run their own lessons and send only their progress, which the instructor keeps in one file."""

import asyncio
import contextlib
import csv
import io
import re
import secrets
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from workbench.errors import BadInput
from workbench.home import home
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.link import GUEST_BYTES, HELLO_SECONDS, NAME, Door, Hello, Invitation, Link
from workbench_sessions.workshop.handout import Handout
from workbench_sessions.workshop.lesson import Lesson
from workbench_sessions.workshop.progress import FORMAT_VERSION, Progress, store, stored

LEARNERS = 200
SAVE_SECONDS = 0.5  # nothing is lost meanwhile: a learner sends all their progress again on return


class Heard(msgspec.Struct, tag=True):
    pass


class Visit(msgspec.Struct, tag=True):
    """The instructor asks to be a guest in the lesson's session. The learner calls back with the token."""

    token: str
    name: Annotated[str, msgspec.Meta(pattern=NAME)]
    have: Annotated[int, msgspec.Meta(ge=0)]


class Learner(msgspec.Struct):
    name: str
    progress: Progress


class Register(msgspec.Struct, kw_only=True):
    version: int = FORMAT_VERSION
    invitation: str = ""  # kept, so that learners find the class again after a restart
    learners: dict[str, Learner] = {}
    handed: str = ""  # the folder of the lesson that was last handed out


class Given(NamedTuple):
    """An answer, and how many gave it."""

    learners: int
    lesson: str
    number: int
    kind: str
    answer: str


class Classroom:
    def __init__(self, name: str) -> None:
        if not re.fullmatch(r"\w[\w.-]{0,60}", name):
            raise BadInput("A class's name has letters, digits, dots and dashes.")
        self.name, self.path = name, home() / "classes" / f"{name}.json"
        self.register = stored(Register, self.path) or Register()
        self.present = Counter[str]()
        self.changed: Callable[[], object] = lambda: None
        self._door = Door(self._serve)
        self._links: dict[str, Link] = {}  # by learner
        self._calls: dict[str, asyncio.Future[Link]] = {}  # that are awaited, by their token
        self._handout: Handout | None = None
        self._saving: asyncio.TimerHandle | None = None

    @property
    def invitation(self) -> Invitation:
        return Invitation.parse(self.register.invitation)

    async def open(self, address: int | Path | None = None) -> None:
        known = self.invitation if self.register.invitation else Invitation.new(0)
        await self._door.open(known.address if address is None else address)
        self.register.invitation = str(Invitation(known.token, self._door.address))
        with contextlib.suppress(BadInput):  # it has since been moved
            self._handout = Handout.of(Lesson.read(Path(self.register.handed))) if self.register.handed else None
        self._save()

    def close(self) -> None:
        self._door.close()
        if self._saving:
            self._save()

    async def hand_out(self, lesson: Lesson) -> None:
        """To those who are here, and to whoever comes later."""
        self._handout, self.register.handed = Handout.of(lesson), str(lesson.folder)
        self._save()
        for link in list(self._links.values()):
            with contextlib.suppress(OSError):
                await link.send(self._handout)

    async def visit(self, who: str, name: str) -> Guest:
        """A guest in a learner's lesson, with the session so far."""
        if who not in self._links:
            raise BadInput(f"{self.register.learners[who].name} is not connected.")
        guest = Guest(self.invitation, name, partial(self._call, who))
        await guest.catch_up()
        return guest

    def answers(self, *, right: bool) -> list[Given]:
        """The accepted or the wrong ones, the commonest first. One learner counts once for each."""
        given = Counter(
            (lesson, number, work.kind, answer)
            for learner in self.register.learners.values()
            for lesson, works in learner.progress.lessons.items()
            for number, work in enumerate(works, 1)
            for answer in dict.fromkeys([work.right] if right else work.wrong)
            if answer
        )
        return [Given(count, *key) for key, count in given.most_common()]

    def results(self) -> str:
        """A row for each learner and question. The byte order mark tells a spreadsheet that it is UTF-8."""
        csv.writer(table := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(self._rows())
        return f"\ufeff{table.getvalue()}"

    def _rows(self) -> Iterator[tuple[object, ...]]:
        yield "learner", "lesson", "question", "kind", "solved", "tries", "hints", "wrong answers", "accepted answer"
        for learner in sorted(self.register.learners.values(), key=lambda one: one.name.casefold()):
            for lesson, works in sorted(learner.progress.lessons.items()):
                for number, work in enumerate(works, 1):
                    name, title, kind, wrong = map(_as_text, (learner.name, lesson, work.kind, " | ".join(work.wrong)))
                    yield (
                        name,
                        title,
                        number,
                        kind,
                        int(work.solved),
                        work.tries,
                        work.hints,
                        wrong,
                        _as_text(work.right),
                    )

    async def _serve(self, hello: Hello, link: Link) -> None:
        if call := self._calls.pop(hello.token, None):
            call.set_result(link)
            await link.closed()
            return
        if not self.invitation.admits(hello):
            raise BadInput("The invitation is wrong.", "Ask the instructor for it again.")
        learners, who = self.register.learners, ""
        try:
            while True:
                progress = await link.receive(Progress, GUEST_BYTES)
                if not who:
                    who = progress.learner
                    self.present[who] += 1
                if who not in learners and len(learners) >= LEARNERS:
                    raise BadInput(f"A class has room for {LEARNERS}.")
                learners[who] = Learner(hello.name, progress)
                self._saving = self._saving or asyncio.get_running_loop().call_later(SAVE_SECONDS, self._save)
                self.changed()
                is_new = self._links.get(who) is not link
                self._links[who] = link
                await link.send(self._handout if is_new and self._handout else Heard())
        finally:
            if self._links.get(who) is link:
                del self._links[who]
            self.present[who] -= 1
            self.changed()

    async def _call(self, who: str, name: str, have: int) -> Link:
        if who not in self._links:
            raise ConnectionRefusedError
        token = secrets.token_hex(12)
        self._calls[token] = call = asyncio.Future[Link]()
        try:
            await self._links[who].send(Visit(token, name, have))
            return await asyncio.wait_for(asyncio.shield(call), HELLO_SECONDS)
        finally:
            self._calls.pop(token, None)

    def _save(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = None
        store(self.register, self.path)


def _as_text(cell: str) -> str:
    """A spreadsheet takes a cell that starts with a sign for a formula, and one like 007 or 1-2 for a number."""
    return cell if not cell or cell[0].isalpha() else f"'{cell}"
