"""The instructor's screen: where each learner is, and what most of them answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from textual import work as worker
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.message import Message
from textual.screen import Screen

from workbench import owned
from workbench.errors import WorkbenchError
from workbench_sessions.workshop.classroom import Classroom, Learner
from workbench_sessions.workshop.lesson import Lesson, all_lessons
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Sheet
from workbench_widgets.dialogs.form import Field, Form, paths, typed_path
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.keys import bindings
from workbench_widgets.keys.looking import CLASS
from workbench_widgets.rows import Row, RowView
from workbench_widgets.sharing import invitation_page
from workbench_widgets.text import Line, Span, counted, fit

ANSWERS = 50
NAME, LESSON, QUESTION = 17, 24, 15  # columns


class BoardScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(CLASS)
    help = (
        "Class",
        "Each learner's lesson and question, with their tries and hints at that question and the lessons that they "
        "have finished. Opening a learner replays their session so far, and joining shows it live, with notes. "
        "Below are the wrong and the accepted answers that most learners gave.\n● connected   ○ away   ! stuck",
        ("A class", "Moving", "Anywhere"),
    )

    @dataclass
    class Wanted(Message):
        """A learner's session."""

        who: str
        is_live: bool

    def __init__(self, classroom: Classroom) -> None:
        super().__init__()
        self.classroom = classroom
        self.learners = Sheet(lambda _: list(self._learners()), classes="framed", id="learners")
        self._mistakes = Sheet(lambda _: self._commonest(right=False), classes="framed")
        self._accepted = Sheet(lambda _: self._commonest(right=True), classes="framed")
        self._header = Bar(self._title, id="header")
        classroom.changed = self._changed

    def compose(self) -> ComposeResult:
        self.learners.border_title, self._mistakes.border_title = "Learners", "Commonest wrong answers"
        self._accepted.border_title = "Accepted answers"
        yield from (self._header, self.learners, self._mistakes, self._accepted, Bar(self._footer, id="footer"))

    def on_mount(self) -> None:
        if not self.classroom.register.learners:
            self.action_invitation()

    def action_invitation(self) -> None:
        about = (
            "Learners run the lessons on their own machines, with --name NAME. You see their answers, and can look at "
        )
        about += "their lesson's session, which they are told."
        self.app.push_screen(invitation_page(self.classroom.invitation, "workbench learn --join", about))

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        self._want(event.row, is_live=False)

    def action_visit(self) -> None:
        self._want(self.learners.row, is_live=True)

    def _want(self, row: Row, *, is_live: bool) -> None:
        if isinstance(row.subject, str):
            self.post_message(self.Wanted(row.subject, is_live))
        else:
            app_of(self).tell("Put the cursor on a learner first.")

    @worker(exclusive=True)
    async def action_hand_out(self) -> None:
        async def from_folder(values: list[str]) -> None:
            await self._hand_out(Lesson.read(typed_path(values[0])))

        lessons = [Choice[Lesson | str](one, f"{one.name:{LESSON}}{one.plan.title}") for one in all_lessons()[0]]
        lessons.append(Choice("folder", "From a folder…"))
        chosen = await self.app.push_screen_wait(Menu("Hand out", lessons))
        try:
            if isinstance(chosen, Lesson):
                await self._hand_out(chosen)
            elif chosen:
                about = "Every learner gets a copy of the folder."
                self.app.push_screen(Form("Hand out", about, [Field("Folder", complete=paths)], from_folder))
        except WorkbenchError as error:
            app_of(self).complain(error)

    async def _hand_out(self, lesson: Lesson) -> None:
        await self.classroom.hand_out(lesson)
        app_of(self).tell(f"Handed out {lesson.name}. Whoever joins later starts with it.")

    def action_results(self) -> None:
        async def write(values: list[str]) -> None:
            path = typed_path(values[0])
            owned.write_file(path, self.classroom.results().encode())
            app_of(self).tell(f"Wrote {path}.")

        field = Field("File", f"{self.classroom.name}.csv", complete=paths)
        self.app.push_screen(Form("Write the results", "A row for each learner and question.", [field], write))

    def _changed(self) -> None:
        if self.is_attached:
            for sheet in (self.learners, self._mistakes, self._accepted):
                sheet.invalidate()
            self._header.update()

    def _title(self, width: int) -> list[Line]:
        room = self.classroom
        here = sum(room.present[who] > 0 for who in room.register.learners)
        count = Span(f"{here} of {counted(len(room.register.learners), 'learner')} connected ", "dim")
        return [apart([Span(" workbench ", "bold accent"), Span(f" class {room.name}")], [count], width)]

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        left = app.hints(("open", "open"), ("visit", "join"), ("hand_out", "hand out"), ("invitation", "invite"))
        left += app.hints(("results", "CSV"), ("search", "search"))
        return [apart(left, app.hints(("help", "help"), ("quit", "quit")), width)]

    def _learners(self) -> Iterator[Row]:
        yield Row([Span(f"  {'name':{NAME}}{'lesson':{LESSON}}{'question':{QUESTION}}tries hints done", "dim")])
        for who, learner in sorted(self.classroom.register.learners.items(), key=lambda one: one[1].name.casefold()):
            dot = Span("● ", "passing") if self.classroom.present[who] > 0 else Span("○ ", "dim")
            yield Row([dot, *_standing(learner)], key=who, subject=who)

    def _commonest(self, *, right: bool) -> list[Row]:
        rows = []
        for one in self.classroom.answers(right=right)[:ANSWERS]:
            count = Span(f"{one.learners:3}× ", "bold passing" if right else "bold crashing")
            where = Span(f"{fit(one.lesson, LESSON - 1)} {fit(f'{one.number} {one.kind}', 12)}", "dim")
            rows.append(Row([count, where, Span(one.answer)], copy=one.answer))
        return rows or [Row([Span("None yet.", "dim")])]


def _standing(learner: Learner) -> Iterator[Span]:
    progress = learner.progress
    works = progress.lessons.get(progress.current, [])
    number, work = next(((n, one) for n, one in enumerate(works, 1) if not one.solved), (0, None))
    yield Span(f"{fit(learner.name, NAME - 1)} {fit(progress.current, LESSON - 1)} ")
    if work:
        stuck = work.tries >= 3
        yield Span(fit(f"{number}/{len(works)} {work.kind}", QUESTION))
        yield Span(f"{'!' * stuck + str(work.tries):>5}", "bold warning" * stuck)
        yield Span(f"{work.hints:6}")
    else:
        yield Span(fit("finished" * bool(works), QUESTION + 11), "passing")
    yield Span(f"{sum(map(progress.is_done, progress.lessons)):5}")
