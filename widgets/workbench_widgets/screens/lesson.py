"""A lesson: the panes of a real session, and under them a question that must be answered first."""

from dataclasses import dataclass, replace
from typing import ClassVar

from textual.binding import BindingType
from textual.message import Message

from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench_sessions.controller import Controller
from workbench_sessions.pairing.host import Host
from workbench_sessions.pairing.link import Hello, Link
from workbench_sessions.workshop.classroom import Visit
from workbench_sessions.workshop.lesson import Question
from workbench_sessions.workshop.marking import Mark
from workbench_sessions.workshop.tutor import Tutor
from workbench_widgets.bars import brief
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.form import Field, Form, names
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.editor import edit
from workbench_widgets.keys import bindings
from workbench_widgets.keys.looking import LESSON
from workbench_widgets.lesson_pages import rule_page, story_page, witness_page
from workbench_widgets.screens.steered import SteeredScreen
from workbench_widgets.text import Line, Span

_FIELDS = {
    "value": Field("Expression", advice="It is read in both runs, the last time that each comes to the line."),
    "condition": Field("Require", advice="True in every safe run, and false in every failing one."),
    "review": Field("Input", advice=r"Write \n, \t, \\ and \xNN for the bytes that you cannot type."),
}


class LessonScreen(SteeredScreen):
    BINDINGS: ClassVar[list[BindingType]] = bindings(LESSON)

    @dataclass
    class Scored(Message):
        pass

    @dataclass
    class Finished(Message):
        wants_handed: bool = False  # else the next in turn

    def __init__(self, tutor: Tutor) -> None:
        self.tutor, self._own = tutor, Controller(tutor.session)
        super().__init__(self._own)
        tutor.stepped = self._own.publish
        self._mark: Mark | None = None
        self._drafts: dict[str, bytes] = {}

    @property
    def help(self) -> tuple[str, str, tuple[str, ...]]:
        return self.pane.TITLE, self.pane.HELP, ("Lessons", "Panes", "Moving", "Anywhere")

    def close(self) -> None:
        self._own.close()
        self.tutor.close()

    def _begin(self) -> None:
        self.post_message(self.Scored())
        if not self.tutor.number:
            self.action_read()
        self.attempt(self._prepare, settled=False)
        app_of(self).expect_dialog(False)

    def _status(self, width: int) -> list[Line]:
        tutor, mark, moment, lines = self.tutor, self._mark, self.view_state.moment, list[Line]()
        if mark:
            lines += brief(
                [Span("✓ ", "bold passing") if mark.right else Span("✖ ", "bold crashing"), Span(mark.words)], width, 3
            )
        if question := tutor.question:
            head = Span(f"{tutor.number + 1}/{len(tutor.lesson.plan.question)} ", "bold accent")
            lines += brief([head, Span(question.ask, "bold")], width, 3)
            lines += [line for hint in tutor.hints[-1:] for line in brief([Span(f"Hint: {hint}", "cause")], width, 2)]
        else:
            lines.append([Span(f" You have finished {tutor.lesson.plan.title}.", "bold")])
        if problem := moment.state.problem:
            lines += brief([Span(f"✖ {problem.cause} {problem.next_step}", "bold crashing")], width, 2)
        if self._own.host and self._own.host.room.present:
            lines += brief([Span(f"⇄ {moment.company}", "accent")], width, 1)
        return lines + [self._progress(width)] * moment.busy

    def _next_keys(self) -> list[tuple[str, str]]:
        question = self.tutor.question
        own = [("answer", "answer"), ("hint", "hint")] if question else [("answer", "next lesson")]
        return [*own, ("read", "read"), ("next_pane", "pane"), ("zoom", "zoom")]

    def action_lesson_cancel(self) -> None:
        if self.pane_layout.zoomed:
            self.action_zoom()
        self._own.drive("stop")

    def action_hint(self) -> None:
        if not self.tutor.hint():
            app_of(self).tell(f"There are no more hints. {app_of(self).keys['read']} shows those that you have had.")
        self.post_message(self.Scored())
        self._catch_up()

    def action_read(self) -> None:
        tutor, accepted = self.tutor, self.tutor.session.state.accepted
        if tutor.question:
            self.app.push_screen(story_page(tutor.lesson, tutor.hints))
        else:
            self.app.push_screen(rule_page(tutor.lesson, accepted.diff if accepted else b""))

    def action_handed(self) -> None:
        self.post_message(self.Finished(wants_handed=True))

    async def receive(self, name: str, visit: Visit, link: Link) -> None:
        """The instructor, as a guest who may pin notes. The learner keeps the controls."""
        if not (host := self._own.host):
            self._own.host = host = Host(self._own, self._own.changed, name)
            host.invite(may_drive=True)
            self._looked()
        await host.serve(Hello(host.seats[0].invitation.token, visit.name, visit.have), link)

    def action_answer(self) -> None:
        if not self.tutor.question:
            self.post_message(self.Finished())
        elif self._asking:
            app_of(self).tell("One moment: the program is still running.")
        else:
            self.attempt(self._answer, settled=False)

    async def _prepare(self) -> None:
        await self._own.call(lambda _state, _lab: self.tutor.prepare())
        self._catch_up()
        if (question := self.tutor.question) and question.kind in ("value", "condition"):
            self._select(question.place)
            self._bring_up("values")
            self._bring_up("source")

    async def _answer(self) -> None:
        number, question = self.tutor.number, self.tutor.question
        assert question
        await self._own.call(lambda _state, _lab: self.tutor.prepare())  # at once, unless it was cancelled
        if question.kind == "function":
            await self._pick(question)
        elif question.kind == "patch":
            await self._write()
        else:
            await self.app.push_screen_wait(
                Form("Your answer", question.ask, [await self._field(question)], self._typed)
            )
        if self.tutor.number != number:
            await self._prepare() if self.tutor.question else self.action_read()

    async def _field(self, question: Question) -> Field:
        if question.kind == "review":
            return _FIELDS["review"]
        known = await self._own.names_in_scope(question.place)
        return replace(_FIELDS[question.kind], complete=names(lambda: known))

    async def _pick(self, question: Question) -> None:
        places = await self._own.call(
            lambda state, lab: [
                Place(file, one.node.start_point[0] + 1, one.name)
                for file in lab.sources.code().files
                for one in lab.sources.code().source(file).functions
                if one.short_name.isidentifier()
            ]
        )
        choices = [
            Choice(name, name, str(place)) for name, place in {one.function: one for one in places[::-1]}.items()
        ]
        if name := await self.app.push_screen_wait(Menu("Your answer", choices[::-1], about=question.ask)):
            await self._hand_in(name)

    async def _typed(self, values: list[str]) -> None:
        if not (mark := await self._hand_in(values[0])).right:
            raise BadInput(mark.words)

    async def _write(self) -> None:
        """In the file on show. A rejected edit is there again at the next try."""
        from workbench.diffs import make_diff

        if not (place := self.view_state.place):
            raise BadInput("No file is on show.", "Choose a function in the call chain.")
        old = {file: await self._own.source(file) for file in (place.file, *self._drafts)}
        self._drafts[place.file] = edit(self.app, self._drafts.get(place.file, old[place.file]), place.file, place.line)
        if not (diff := make_diff({file: (old[file], new) for file, new in self._drafts.items() if new != old[file]})):
            raise BadInput("Nothing was changed.")
        self._following, self._mark = True, None
        app_of(self).expect_dialog(False)
        if not (mark := await self._hand_in(diff)).right:
            self.app.push_screen(witness_page(mark))

    async def _hand_in(self, answer: str | bytes) -> Mark:
        self._mark = await self._own.call(lambda _state, _lab: self.tutor.answer(answer))
        self._following = self._following or self._mark.right
        self.post_message(self.Scored())
        self._catch_up()
        return self._mark
