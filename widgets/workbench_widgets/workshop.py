"""The app for a learner, and the one for an instructor."""

import asyncio
import contextlib
from collections.abc import Iterator
from pathlib import Path

from textual import work

from workbench.errors import BadInput, WorkbenchError
from workbench_sessions.export import Recording, files_shown
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.messages import Read
from workbench_sessions.workshop.attendance import Attendance
from workbench_sessions.workshop.classroom import Classroom
from workbench_sessions.workshop.lesson import Lesson
from workbench_sessions.workshop.progress import Progress
from workbench_sessions.workshop.tutor import Tutor
from workbench_widgets.frame import FrameApp
from workbench_widgets.guest import GuestSteering
from workbench_widgets.replay import Replay
from workbench_widgets.screens.board import BoardScreen
from workbench_widgets.screens.lesson import LessonScreen
from workbench_widgets.screens.repair import RepairScreen

INSTRUCTOR = "instructor"
FETCH_SECONDS = 20


class LearnApp(FrameApp):
    def __init__(self, lessons: Iterator[Lesson], progress: Progress, attendance: Attendance | None = None) -> None:
        super().__init__()
        self._lessons, self._progress, self._attendance = lessons, progress, attendance
        self.lesson = LessonScreen(Tutor(next(lessons), progress))

    def on_mount(self) -> None:
        self.push_screen(self.lesson)
        if attendance := self._attendance:
            attendance.on_handed = self._announce_handed
            attendance.on_visit = lambda visit, link: self.lesson.receive(attendance.name, visit, link)
            self.run_worker(attendance.stay())

    def _announce_handed(self, lesson: Lesson | BadInput) -> None:
        if isinstance(lesson, BadInput):
            self.complain(lesson)
        else:
            self.announce(f"Your instructor hands out “{lesson.plan.title}”. {self.keys['handed']} starts it.")

    def on_unmount(self) -> None:
        self.lesson.close()

    def cancel_work(self) -> None:
        self.lesson.controller.drive("stop")

    async def on_lesson_screen_scored(self) -> None:
        try:
            self._progress.save()
        except OSError as error:
            self.complain(WorkbenchError(f"Your progress cannot be saved: {error.strerror}."))
        if self._attendance:
            await self._attendance.report()

    def on_lesson_screen_finished(self, event: LessonScreen.Finished) -> None:
        handed = self._attendance.handed if self._attendance else None
        try:
            if not (lesson := handed if event.wants_handed else next(self._lessons, None)):
                self.tell("No lesson has been handed out." if event.wants_handed else "That was the last lesson.")
                return
            old, self.lesson = self.lesson, LessonScreen(Tutor(lesson, self._progress))
        except WorkbenchError as error:
            self.complain(error)
            return
        self.switch_screen(self.lesson)
        old.close()


class TeachApp(FrameApp):
    def __init__(self, classroom: Classroom, address: int | Path | None = None) -> None:
        super().__init__()
        self._address, self.board = address, BoardScreen(classroom)
        self.repair: RepairScreen | None = None  # a learner's session, over the board

    def on_mount(self) -> None:
        self.call_later(self._open)

    async def _open(self) -> None:
        try:
            await self.board.classroom.open(self._address)
        except WorkbenchError as error:
            self.fault = error
            self.exit()
        else:
            self.push_screen(self.board)

    @work(exclusive=True)
    async def on_board_screen_wanted(self, event: BoardScreen.Wanted) -> None:
        try:
            guest = await self.board.classroom.visit(event.who, INSTRUCTOR)
            self.repair = RepairScreen(GuestSteering(guest) if event.is_live else await _replay_of(guest))
        except WorkbenchError as error:
            self.complain(error)
        else:
            self.push_screen(self.repair)
            self.tell(f"{self.keys['quit']} goes back to the class.")

    async def action_quit(self) -> None:
        if repair := self.repair:
            self.repair = None
            repair.controller.close()
            await self.pop_screen()
        else:
            self.exit()

    def cancel_work(self) -> None:
        if self.repair:
            self.repair.controller.drive("stop")

    def on_unmount(self) -> None:
        if self.repair:
            self.repair.controller.close()
        self.board.classroom.close()


async def _replay_of(guest: Guest) -> Replay:
    """At its latest step. It has its own copy of the sources, so the learner may go on or leave."""
    staying, sources = asyncio.create_task(guest.stay()), {}
    try:
        for file in sorted(files_shown(guest.timeline.state)):
            with contextlib.suppress(BadInput):  # the Source pane says that it is missing
                sources[file] = await asyncio.wait_for(guest.ask(Read(file)), FETCH_SECONDS)
    except TimeoutError:
        raise BadInput("The learner's workbench has stopped answering.") from None
    finally:
        staying.cancel()
    replay = Replay(Recording(guest.room.host, guest.timeline, sources))
    replay.drive("run_on")
    return replay
