"""The instructor's screen: where each learner is, and what most of them get wrong."""

from collections.abc import Iterator
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen

from workbench import owned
from workbench_sessions.workshop.classroom import Classroom, Learner
from workbench_widgets.bars import Bar, apart
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Sheet
from workbench_widgets.dialogs.form import Field, Form, paths, typed_path
from workbench_widgets.keys import bindings
from workbench_widgets.keys.looking import CLASS
from workbench_widgets.rows import Row
from workbench_widgets.sharing import invitation_page
from workbench_widgets.text import Line, Span, counted, fit

MISTAKES = 50
NAME, LESSON, QUESTION = 17, 24, 15  # columns


class BoardScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(CLASS)
    help = (
        "Class",
        "Each learner's lesson and question, with their tries and hints at that question and the lessons that they "
        "have finished. Below are the wrong answers that most learners gave.\n● connected   ○ away   ! stuck",
        ("A class", "Moving", "Anywhere"),
    )

    def __init__(self, classroom: Classroom) -> None:
        super().__init__()
        self.classroom = classroom
        self.learners = Sheet(lambda _: list(self._learners()), classes="framed", id="learners")
        self._mistakes = Sheet(lambda _: list(self._commonest()), classes="framed", id="mistakes")
        self._header = Bar(self._title, id="header")
        classroom.changed = self._changed

    def compose(self) -> ComposeResult:
        self.learners.border_title, self._mistakes.border_title = "Learners", "Commonest wrong answers"
        yield from (self._header, self.learners, self._mistakes, Bar(self._footer, id="footer"))

    def on_mount(self) -> None:
        if not self.classroom.register.learners:
            self.action_invitation()

    def action_invitation(self) -> None:
        about = "Learners run the lessons on their own machines, and send only their progress."
        self.app.push_screen(invitation_page(self.classroom.invitation, "workbench learn --join", about))

    def action_results(self) -> None:
        async def write(values: list[str]) -> None:
            path = typed_path(values[0])
            owned.write_file(path, self.classroom.results().encode())
            app_of(self).tell(f"Wrote {path}.")

        field = Field("File", f"{self.classroom.name}.csv", complete=paths)
        self.app.push_screen(Form("Write the results", "A row for each learner and question.", [field], write))

    def _changed(self) -> None:
        if self.is_attached:
            self.learners.invalidate()
            self._mistakes.invalidate()
            self._header.update()

    def _title(self, width: int) -> list[Line]:
        room = self.classroom
        here = sum(room.present[who] > 0 for who in room.register.learners)
        count = Span(f"{here} of {counted(len(room.register.learners), 'learner')} connected ", "dim")
        return [apart([Span(" workbench ", "bold accent"), Span(f" class {room.name}")], [count], width)]

    def _footer(self, width: int) -> list[Line]:
        app = app_of(self)
        left = app.hints(("invitation", "invitation"), ("results", "write CSV"), ("search", "search"))
        return [apart(left, app.hints(("help", "help"), ("quit", "quit")), width)]

    def _learners(self) -> Iterator[Row]:
        yield Row([Span(f"  {'name':{NAME}}{'lesson':{LESSON}}{'question':{QUESTION}}tries hints done", "dim")])
        for who, learner in sorted(self.classroom.register.learners.items(), key=lambda one: one[1].name.casefold()):
            dot = Span("● ", "passing") if self.classroom.present[who] > 0 else Span("○ ", "dim")
            yield Row([dot, *_standing(learner)], key=who)

    def _commonest(self) -> Iterator[Row]:
        mistakes = self.classroom.mistakes()[:MISTAKES]
        for one in mistakes:
            where = Span(f"{fit(one.lesson, LESSON - 1)} {fit(f'{one.number} {one.kind}', 12)}", "dim")
            yield Row([Span(f"{one.learners:3}× ", "bold crashing"), where, Span(one.answer)], copy=one.answer)
        yield from [Row([Span("None yet.", "dim")])] * (not mistakes)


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
