"""A class. Learners run their own lessons and send only their progress, which the instructor keeps in one file."""

import asyncio
import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from workbench.errors import BadInput
from workbench.home import home
from workbench_sessions.pairing.link import GUEST_BYTES, HELLO_SECONDS, Door, Hello, Invitation, Link, unreachable
from workbench_sessions.workshop.progress import FORMAT_VERSION, Progress, store, stored

LEARNERS = 200
SAVE_SECONDS = 0.5  # nothing is lost meanwhile: a learner sends all their progress again on return
RETRY_SECONDS = 1.0


class Heard(msgspec.Struct, tag=True):
    pass


class Learner(msgspec.Struct):
    name: str
    progress: Progress


class Register(msgspec.Struct, kw_only=True):
    version: int = FORMAT_VERSION
    invitation: str = ""  # kept, so that learners find the class again after a restart
    learners: dict[str, Learner] = {}


class Mistake(NamedTuple):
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
        self._saving: asyncio.TimerHandle | None = None

    @property
    def invitation(self) -> Invitation:
        return Invitation.parse(self.register.invitation)

    async def open(self, address: int | Path | None = None) -> None:
        known = self.invitation if self.register.invitation else Invitation.new(0)
        await self._door.open(known.address if address is None else address)
        self.register.invitation = str(Invitation(known.token, self._door.address))
        self._save()

    def close(self) -> None:
        self._door.close()
        if self._saving:
            self._save()

    def mistakes(self) -> list[Mistake]:
        """The commonest first. One learner counts once for each."""
        made = Counter(
            (lesson, number, work.kind, answer)
            for learner in self.register.learners.values()
            for lesson, works in learner.progress.lessons.items()
            for number, work in enumerate(works, 1)
            for answer in dict.fromkeys(work.wrong)
        )
        return [Mistake(count, *key) for key, count in made.most_common()]

    def results(self) -> str:
        """A row for each learner and question. The byte order mark tells a spreadsheet that it is UTF-8."""
        csv.writer(table := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC).writerows(self._rows())
        return f"\ufeff{table.getvalue()}"

    def _rows(self) -> Iterator[tuple[object, ...]]:
        yield "learner", "lesson", "question", "kind", "solved", "tries", "hints", "wrong answers"
        for learner in sorted(self.register.learners.values(), key=lambda one: one.name.casefold()):
            for lesson, works in sorted(learner.progress.lessons.items()):
                for number, work in enumerate(works, 1):
                    name, title, kind, wrong = map(_as_text, (learner.name, lesson, work.kind, " | ".join(work.wrong)))
                    yield name, title, number, kind, int(work.solved), work.tries, work.hints, wrong

    async def _serve(self, hello: Hello, link: Link) -> None:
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
                await link.send(Heard())
        finally:
            self.present[who] -= 1
            self.changed()

    def _save(self) -> None:
        if self._saving:
            self._saving.cancel()
        self._saving = None
        store(self.register, self.path)


class Attendance:
    """A learner's side. Lessons go on while the class is out of reach."""

    def __init__(self, invitation: Invitation, name: str, progress: Progress) -> None:
        self._invitation, self._name, self._progress = invitation, name, progress
        self._link: Link | None = None

    async def knock(self) -> None:
        """Raises BadInput if the class is not there, or refuses."""
        try:
            with contextlib.closing(await Link.dial(self._invitation, self._name)) as link:
                await link.send(self._progress)
                await asyncio.wait_for(link.receive(Heard, GUEST_BYTES), HELLO_SECONDS)
        except OSError:
            raise unreachable(self._invitation) from None

    async def stay(self) -> None:
        while True:
            with contextlib.suppress(OSError, BadInput):
                self._link = await Link.dial(self._invitation, self._name)
                with contextlib.closing(self._link) as link:
                    await self.report()
                    while True:
                        await link.receive(Heard, GUEST_BYTES)
            self._link = None
            await asyncio.sleep(RETRY_SECONDS)

    async def report(self) -> None:
        with contextlib.suppress(OSError):
            if self._link:
                await self._link.send(self._progress)


def _as_text(cell: str) -> str:
    """A spreadsheet takes a cell that starts with a sign for a formula, and one like 007 or 1-2 for a number."""
    return cell if not cell or cell[0].isalpha() else f"'{cell}"
