"""The app for a learner, and the one for an instructor."""

from collections.abc import Iterator
from pathlib import Path

from workbench.errors import WorkbenchError
from workbench_sessions.workshop.classroom import Attendance, Classroom
from workbench_sessions.workshop.lesson import Lesson
from workbench_sessions.workshop.progress import Progress
from workbench_sessions.workshop.tutor import Tutor
from workbench_widgets.frame import FrameApp
from workbench_widgets.screens.board import BoardScreen
from workbench_widgets.screens.lesson import LessonScreen


class LearnApp(FrameApp):
    def __init__(self, lessons: Iterator[Lesson], progress: Progress, attendance: Attendance | None = None) -> None:
        super().__init__()
        self._lessons, self._progress, self._attendance = lessons, progress, attendance
        self.lesson = LessonScreen(Tutor(next(lessons), progress))

    def on_mount(self) -> None:
        self.push_screen(self.lesson)
        if self._attendance:
            self.run_worker(self._attendance.stay())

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

    def on_lesson_screen_finished(self) -> None:
        try:
            if not (lesson := next(self._lessons, None)):
                self.tell("That was the last lesson.")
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

    def on_unmount(self) -> None:
        self.board.classroom.close()
