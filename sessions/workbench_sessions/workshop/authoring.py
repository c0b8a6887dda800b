"""Make a lesson from a finished session, and prove that a lesson works."""

import contextlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import tomlkit

from workbench.code.source import short_name
from workbench.errors import BadInput, WorkbenchError
from workbench.facts.state import State
from workbench.handover.cwe import cwe
from workbench.handover.names import input_suffix
from workbench.languages import language_name
from workbench_sessions.journal import is_journal
from workbench_sessions.workshop.lesson import FORMAT_VERSION, RULE, Lesson, Plan, Question
from workbench_sessions.workshop.progress import Progress
from workbench_sessions.workshop.tutor import Tutor

TREE_BYTES = 20 << 20
KEPT_INPUTS = 6
_LANGUAGES = {"c": "C", "javascript": "JavaScript"}


class Finding(NamedTuple):
    holds: bool
    words: str


def check(lesson: Lesson) -> Iterator[Finding]:
    """That the bug fires, that each answer passes, and that each tempting one fails."""
    started = time.monotonic()
    try:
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
                    yield Finding(
                        holds, f"{question.kind}: `{answer}` {'passes' if mark.right else 'fails'}. {mark.words}"
                    )
                    if not holds:
                        return
    except WorkbenchError as error:
        yield Finding(False, f"{error}\n{error.detail}".strip())


def new_lesson(state: State, tree: Path, folder: Path) -> None:
    """`tree` is the session's snapshot. The lesson appears whole or not at all."""
    if not (state.accepted and state.reproduction):
        raise BadInput("A lesson needs a session with an accepted patch.", "Name one with --session.")
    if os.path.lexists(folder) or folder.resolve().is_relative_to(state.job.src):
        raise BadInput(f"{folder} is there already, or lies in the tree.", "Name a new folder elsewhere.")
    if sum(path.lstat().st_size for path in tree.rglob("*") if not path.is_dir()) > TREE_BYTES:
        raise BadInput(f"The tree is larger than {TREE_BYTES >> 20} MiB.", "A lesson needs a small program.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as staging:
        unfinished = Path(staging, "lesson")
        shutil.copytree(tree, unfinished / "src", symlinks=True, ignore=partial(_left_out, state))
        _write(state, tree, unfinished)
        unfinished.rename(folder)


def _left_out(state: State, folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name.startswith(".") or _gives_it_away(state, Path(folder, name))]


def _gives_it_away(state: State, path: Path) -> bool:
    """The snapshot has no hand-over. But a session may have been exported into the tree, or a patch copied there."""
    if path.is_symlink() or not path.is_file():
        return False
    data = path.read_bytes()
    hunks = (patch.diff.partition(b"\n@@ ")[2].partition(b"\ndiff --git ")[0] for patch in state.patches)
    return is_journal(data) or any(hunk and hunk in data for hunk in hunks)


def _write(state: State, tree: Path, folder: Path) -> None:
    patch, failure, job = state.accepted, state.failure, state.job
    assert patch and failure and state.reproduction
    suffix, variants = input_suffix(state), state.contrast.variants
    passing = [one.data for one in variants if one.outcome == "passes" and one.origin in ("corpus", "sample")]
    twin = [variants[state.contrast.twin].data] if state.contrast.twin is not None else []
    inputs = {"good": passing or twin, "bad": [one.data for one in variants if one.held_out]}
    wrong = {
        f"wrong-{n}.patch": one.diff
        for n, one in enumerate(state.patches)
        if not one.refusal and one.status == "rejected"
    }
    written = {f"crash{suffix}": state.reproduction.input, "solution.patch": patch.diff, **wrong}
    for side, own in inputs.items():
        (folder / side).mkdir()
        written |= {f"{side}/{n}{suffix}": data for n, data in enumerate(own[:KEPT_INPUTS], 1)}
    weakness, language = cwe(state), language_name(job, tree)
    plan = Plan(
        version=FORMAT_VERSION,
        title=failure.headline,
        language=_LANGUAGES.get(language, language.title()),
        cwe=int(weakness[0].removeprefix("CWE-")) if weakness else 20,
        input=f"crash{suffix}",
        build=job.build,
        run=job.run,
        test=job.test,
        input_folder=job.input_folder,
        expect=job.expect,
        fails_when=job.fails_when,
        sanitize=state.reproduction.toolchain.sanitize,
        timeout=job.timeout,
        question=(*_questions(state), Question("patch", "Write the patch.", "solution.patch", tuple(wrong))),
    )
    written["lesson.toml"] = tomlkit.dumps(msgspec.to_builtins(plan)).encode()
    cause = patch.spec.cause if patch.spec else patch.summary
    written["lesson.md"] = f"# {plan.title}\n\nThe program fails with {failure.kind}.\n\n{RULE}\n\n{cause}\n".encode()
    for name, data in written.items():
        (folder / name).write_bytes(data)


def _questions(state: State) -> Iterator[Question]:
    if not (spec := state.accepted and state.accepted.spec):
        return
    hint = f"It is in {spec.place.file}."
    yield Question("function", "Which function holds the cause?", short_name(spec.place.function), hints=(hint,))
    if spec.checkable and spec.counts.failing_broken == spec.counts.failing:
        hints = tuple(f"Look at {one.expression}." for one in spec.boundary)
        yield Question("condition", f"What must hold before {spec.place}?", spec.condition, (), hints, str(spec.place))
