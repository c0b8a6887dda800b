"""Take a real session as far as each question needs and no further, and keep the learner's score."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from workbench.errors import BadInput, NotReproduced
from workbench.facts.contrast import Hit, Site
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.runtime.clock import OutOfTime
from workbench.stages.contrast import probed, with_variant
from workbench.stages.transitions import taken
from workbench.stages.values import subject_of
from workbench_sessions.session import Session
from workbench_sessions.workshop import marking
from workbench_sessions.workshop.expected import objection_to
from workbench_sessions.workshop.lesson import Lesson, Question
from workbench_sessions.workshop.marking import Mark
from workbench_sessions.workshop.progress import ANSWER_CHARACTERS, KEPT_WRONG, Progress, Work

T = TypeVar("T")
_CONDITION = re.compile(r" (?:[<>]=?|[!=]==?|in|is) |^!|^not |(?i:startswith|hasprefix)")


class Tutor:
    """As with a session, one thread at a time may call `prepare`, `judge` and `answer`."""

    def __init__(self, lesson: Lesson, progress: Progress) -> None:
        self.lesson = lesson
        self.stepped: Callable[[], object] = lambda: None
        job, kinds = lesson.job(), [question.kind for question in lesson.plan.question]
        if [work.kind for work in progress.lessons.get(lesson.name, ())] != kinds:  # new, or rewritten since
            progress.lessons[lesson.name] = [Work(kind) for kind in kinds]
        progress.current, self._works = lesson.name, progress.lessons[lesson.name]
        # A lesson that is taken again starts at the top, and keeps the score of the first time.
        self.number = next((at for at, work in enumerate(self._works) if not work.solved), 0)
        self._again = progress.is_done(lesson.name)
        self._works = [Work(kind) for kind in kinds] if self._again else self._works
        self._folder = Path(tempfile.mkdtemp(prefix="workbench-lesson-"))
        self.session = Session.create(job, self._folder / f"{lesson.name}.session")

    @property
    def question(self) -> Question | None:
        """None at the end."""
        return next(iter(self.lesson.plan.question[self.number :]), None)

    @property
    def hints(self) -> tuple[str, ...]:
        """Those that have been asked for."""
        return self.question.hints[: self._works[self.number].hints] if self.question else ()

    def hint(self) -> bool:
        if more := bool(self.question and len(self.hints) < len(self.question.hints)):
            self._works[self.number].hints += 1
        return more

    def prepare(self) -> None:
        question = self.question
        self._step_until(lambda state: state.reproduction is not None)
        if not question or question.kind == "function":
            return
        if self.session.state.first_values is None:  # they would answer the questions
            self._record(replace(self.session.state, first_values=()), Stage.REPRODUCE)
        self._step_until(lambda state: state.contrast.batches > 0)
        if self.session.state.contrast.twin is None:
            self._record(self._with_own_inputs())
        state, lab = self.session.state, self.session.lab
        if question.kind != "value" and not state.contrast.sites:
            self._record(state := taken(probed(state, lab)))
        if question.kind == "review":
            shown = marking.with_patch(state, lab, self.lesson.file(question.at), "The patch to review")
            self._record(replace(shown, note="A colleague offers this patch."), Stage.PATCH)

    def judge(self, answer: str | bytes) -> Mark:
        """A patch is bytes. Raises BadInput for an answer that cannot be tried, which is not held against anyone."""
        question, state, lab = self.question, self.session.state, self.session.lab
        assert question
        if not answer.strip() and question.kind != "review":
            raise BadInput("The answer is empty.")
        lab.clock.start(state.job.budget)
        try:
            if isinstance(answer, bytes):
                return self._judge_patch(marking.with_patch(state, lab, answer, "Your patch"))
            if question.kind == "function":
                return marking.function(state, lab, question, answer, self.lesson.solution)
            if question.kind == "review":
                return marking.review(state, lab, answer, self.lesson.solution)
            return (marking.value if question.kind == "value" else marking.condition)(state, lab, question, answer)
        except OutOfTime:
            raise BadInput("Trying that answer took too long.") from None

    def answer(self, answer: str | bytes) -> Mark:
        mark, work, question = self.judge(answer), self._works[self.number], self.question
        assert question
        work.tries, work.solved = work.tries + 1, mark.right
        if not mark.right:
            work.wrong = [*work.wrong, _gist(answer)][-KEPT_WRONG:]
            return mark
        work.right = _gist(answer)
        if mark.state:
            stage = {"value": Stage.CONTRAST, "condition": Stage.SPECIFY}.get(question.kind, Stage.VERIFY)
            self._record(replace(mark.state, note=mark.words), stage)
        self.number += 1
        return mark

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.session.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def _judge_patch(self, proposed: State) -> Mark:
        """The lesson's own results come first: they take a few runs, and each has its hint."""
        assert proposed.patch
        lab = self.session.lab
        if found := objection_to(proposed.patch.diff, self.lesson, subject_of(proposed, lab)):
            self._record(marking.rejected(proposed, found), Stage.VERIFY)
            return Mark(False, found.gate.reason, hint=found.hint, shown=found.shown)
        self._record(proposed, Stage.PATCH)
        self._step_until(lambda state: state.stage is not Stage.VERIFY)
        return marking.verdict(self.session.state, lab)

    def _with_own_inputs(self) -> State:
        """The author's twin is the one that the questions speak of."""
        state, lab = self.session.state, self.session.lab
        for data in self.lesson.inputs("bad"):
            state = with_variant(state, lab, data, "counterexample")
        plan = self.lesson.plan
        wanted = [self.lesson.file(plan.twin)] if plan.twin else self.lesson.inputs("good")
        if plan.twin and wanted[0] not in state.contrast.inputs:
            state = with_variant(state, lab, wanted[0], "twin")
        variants = state.contrast.variants
        twin = next((at for at, one in enumerate(variants) if one.data in wanted and one.outcome == "passes"), None)
        if twin is None:
            raise BadInput(f"The lesson {self.lesson.name} has no twin that passes.", "Name one in lesson.toml.")
        return replace(state, contrast=replace(state.contrast, crashing=0, twin=twin))

    def _step_until(self, done: Callable[[State], bool]) -> None:
        while not done(state := self.session.state):
            if state.finished:
                problem = state.problem
                raise (
                    NotReproduced(problem.cause, problem.next_step, problem.detail) if problem else BadInput(state.note)
                )
            self.session.step()
            self.stepped()

    def _record(self, state: State, stage: Stage = Stage.CONTRAST) -> None:
        sites = tuple(map(_without_conditions, state.contrast.sites))
        self.session.record("step", stage, replace(state, contrast=replace(state.contrast, sites=sites)))
        self.stepped()


def _without_conditions(site: Site) -> Site:
    """The workbench probes the conditions that it suspects, which would give the answer away."""
    kept = [at for at, one in enumerate(site.expressions) if not _CONDITION.search(one)]

    def cut(row: tuple[T, ...]) -> tuple[T, ...]:
        return tuple(row[at] for at in kept if at < len(row))

    crashing, passing = (
        tuple(Hit(hit.number, cut(hit.values), cut(hit.texts)) for hit in hits)
        for hits in (site.crashing, site.passing)
    )
    columns = {name: cut(getattr(site, name)) for name in ("expressions", "types", "pointers", "spreads")}
    return replace(site, crashing=crashing, passing=passing, relation=None, **columns)


def _gist(answer: str | bytes) -> str:
    """Short, and spelled alike for answers that differ only in white space."""
    if isinstance(answer, bytes):
        lines = answer.decode(errors="replace").splitlines()
        answer = (
            " ".join(line[1:] for line in lines if line.startswith("+") and not line.startswith("+++")) or "(a removal)"
        )
    return " ".join(answer.encode(errors="replace").decode().split())[:ANSWER_CHARACTERS]
