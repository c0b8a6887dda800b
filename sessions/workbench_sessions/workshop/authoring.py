"""Prove that a lesson works."""

import contextlib
import time
from collections.abc import Iterator
from typing import NamedTuple

from workbench.errors import WorkbenchError
from workbench_sessions.workshop.lesson import Lesson
from workbench_sessions.workshop.progress import Progress
from workbench_sessions.workshop.spoilers import faults_of
from workbench_sessions.workshop.tutor import Tutor


class Finding(NamedTuple):
    holds: bool
    words: str


def check(lesson: Lesson) -> Iterator[Finding]:
    """That it is written and keeps its secrets, that the bug fires, and that just the right answers pass."""
    try:
        faults = [Finding(False, words) for words in faults_of(lesson)]
        yield from faults or _taken(lesson)
    except WorkbenchError as error:
        yield Finding(False, f"{error}\n{error.detail}".strip())


def _taken(lesson: Lesson) -> Iterator[Finding]:
    started = time.monotonic()
    with contextlib.closing(Tutor(lesson, Progress())) as tutor:
        tutor.prepare()
        failure = tutor.session.state.failure
        assert failure
        yield Finding(True, f"{failure.headline}; the first question after {time.monotonic() - started:.1f} s")
        for question in lesson.plan.question:
            tutor.prepare()
            for answer in (*question.wrong, question.answer):
                mark = tutor.answer(lesson.file(answer) if question.kind == "patch" else answer)
                holds = mark.right == (answer is question.answer)
                yield Finding(holds, f"{question.kind}: `{answer}` {'passes' if mark.right else 'fails'}. {mark.words}")
                if not holds:
                    return
