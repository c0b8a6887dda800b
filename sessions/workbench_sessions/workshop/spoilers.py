"""What makes a lesson unfit before anything is run: it holds its own answer, or is not written yet."""

import re
from collections.abc import Iterator
from pathlib import Path

from workbench.diffs import patched_files
from workbench.runtime.files import is_inside, read_inside
from workbench_sessions.journal import is_journal
from workbench_sessions.workshop.lesson import Lesson, Question

PLACEHOLDER = "TODO"
TELLING_CHARACTERS = 12  # a shorter line of code says nothing by itself
# The second is the story that `learn new` used to leave.
_UNWRITTEN = re.compile(rf"\b(?:{PLACEHOLDER}|FIXME|TBD)\b|\AThe program fails with [\w-]+\.\Z")


def faults_of(lesson: Lesson) -> Iterator[str]:
    for where, text in {**_read_first(lesson), "the rule": lesson.rule}.items():
        if found := _UNWRITTEN.search(text):
            yield f"There is a placeholder in {where}: {found[0]}"
    for number, question in enumerate(lesson.plan.question, 1):
        if question.kind == "patch":
            holders = _holders_of_patch(lesson, lesson.file(question.answer))
        else:
            holders = _holders_of_words(lesson, question, number)
        yield from (f"The answer to question {number} is in {where}." for where in holders)


def _read_first(lesson: Lesson) -> dict[str, str]:
    """All that a learner may read before the end."""
    plan = lesson.plan
    texts = {"the title": plan.title, "the story": lesson.story}
    for number, question in enumerate(plan.question, 1):
        texts[f"question {number}"] = "\n".join([question.ask, *question.hints])
    hints = [one.hint for one in plan.result] + [one.hint for one in plan.ban]
    texts["the hints for a wrong patch"] = "\n".join(hints)
    return texts


def _holders_of_words(lesson: Lesson, question: Question, number: int) -> Iterator[str]:
    """A story needs its plain words, so there a name counts only as code."""
    answer = question.answer.removesuffix("\\n")
    own = "\n".join([question.ask, *question.hints])
    if re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", own):
        yield f"question {number}"
    if _squeezed(f"`{answer}`" if answer.isidentifier() else answer) in _squeezed(lesson.story):
        yield "the story"


def _holders_of_patch(lesson: Lesson, diff: bytes) -> Iterator[str]:
    """One new line gives it away in the text. In the program it takes all of them, since code repeats itself."""
    tree = lesson.folder / "src"
    lines = _new_lines(tree, diff)
    for where, text in _read_first(lesson).items():
        if any(line in _squeezed(text) for line in lines):
            yield where
    hunk = diff.partition(b"\n@@ ")[2].partition(b"\ndiff --git ")[0]
    for file in sorted(str(path.relative_to(tree)) for path in tree.rglob("*")):
        data = read_inside(tree, file) if is_inside(tree, file) else b""
        text = _squeezed(data.decode(errors="replace"))
        if is_journal(data) or (hunk and hunk in data) or (lines and all(line in text for line in lines)):
            yield f"src/{file}"


def _new_lines(tree: Path, diff: bytes) -> set[str]:
    found: set[str] = set()
    for file, new in patched_files(tree, diff).items():
        found |= _lines(new or b"") - _lines(read_inside(tree, file) if is_inside(tree, file) else b"")
    return {line for line in found if len(line) >= TELLING_CHARACTERS}


def _lines(data: bytes) -> set[str]:
    return set(map(_squeezed, data.decode(errors="replace").splitlines()))


def _squeezed(text: str) -> str:
    return "".join(text.split())
