"""Draft a lesson from a finished session. What only its author can write is left as a placeholder."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec
import tomlkit
from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import short_name
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.experiment.run import run
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State
from workbench.handover.cwe import cwe
from workbench.handover.names import input_suffix
from workbench.languages import language_name
from workbench.runtime.wire import KEPT_STDOUT
from workbench.stages.values import subject_of
from workbench_sessions.journal import is_journal
from workbench_sessions.workshop import marking
from workbench_sessions.workshop.lesson import FORMAT_VERSION, RULE, Plan, Question, Results, Stored
from workbench_sessions.workshop.spoilers import PLACEHOLDER

TREE_BYTES = 20 << 20
KEPT_INPUTS = 6
TRIED_VALUES = 3  # each needs a build
_LANGUAGES = {"c": "C", "javascript": "JavaScript"}
_TEXT = f"""\
# {{title}}

{PLACEHOLDER}: say what the program is for, and what it must do with an input like the one that fails.

{RULE}

{{cause}}

{PLACEHOLDER}: say what to do in any program.
"""


def new_lesson(state: State, lab: Lab, folder: Path) -> None:
    """The lesson appears whole or not at all."""
    tree = lab.snapshot.root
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
        for name in ("good", "bad"):
            (unfinished / name).mkdir()
        for name, data in _files(state, lab).items():
            (unfinished / name).write_bytes(data)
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


def _files(state: State, lab: Lab) -> dict[str, bytes]:
    patch, failure, job = state.accepted, state.failure, state.job
    assert patch and failure and state.reproduction
    suffix, variants = input_suffix(state), state.contrast.variants
    good = [one.data for one in variants if one.outcome == "passes" and one.origin in ("corpus", "sample")]
    failing = {f"crash{suffix}": state.reproduction.input}
    failing |= _numbered("bad", suffix, [one.data for one in variants if one.held_out])
    twin = {} if state.contrast.twin is None else {f"twin{suffix}": variants[state.contrast.twin].data}
    wrong = {f"wrong-{number}.patch": one.diff for number, one in enumerate(state.patches) if one.rejection}
    weakness, language = cwe(state), language_name(job, lab.snapshot.root)
    plan = Plan(
        version=FORMAT_VERSION,
        title=failure.kind.replace("-", " ").capitalize(),
        language=_LANGUAGES.get(language, language.title()),
        cwe=int(weakness[0].removeprefix("CWE-")) if weakness else 20,
        input=f"crash{suffix}",
        twin=next(iter(twin), ""),
        build=job.build,
        run=job.run,
        test=job.test,
        input_folder=job.input_folder,
        expect=job.expect,
        fails_when=job.fails_when,
        sanitize=state.reproduction.toolchain.sanitize,
        timeout=job.timeout,
        question=(*_questions(state, lab), Question("patch", "Write the patch.", "solution.patch", tuple(wrong))),
        result=tuple(_results(state, lab, failing)),
    )
    return {
        **failing,
        **twin,
        **wrong,
        **_numbered("good", suffix, good),
        "solution.patch": patch.diff,
        "lesson.toml": tomlkit.dumps(msgspec.to_builtins(plan)).encode(),
        "lesson.md": _TEXT.format(title=plan.title, cause=state.cause or patch.summary).encode(),
    }


def _numbered(folder: str, suffix: str, inputs: list[bytes]) -> dict[str, bytes]:
    return {f"{folder}/{number}{suffix}": data for number, data in enumerate(inputs[:KEPT_INPUTS], 1)}


def _results(state: State, lab: Lab, inputs: dict[str, bytes]) -> Iterator[Results]:
    """What the accepted patch gives, where that is text and the same each time."""
    assert state.accepted
    by_status: dict[int, list[tuple[Stored, str]]] = {}
    for name, data in inputs.items():
        first, second = run(subject_of(state, lab), [data, data], state.accepted.diff)
        if first.result == second.result and not first.faults and len(first.reply.stdout) < KEPT_STDOUT:
            with contextlib.suppress(UnicodeDecodeError):
                by_status.setdefault(first.reply.status >> 8, []).append((Stored(name), first.reply.stdout.decode()))
    for status, runs in by_status.items():
        yield Results(hint="What does the story say of an input like this one?", runs=tuple(runs), status=status)


def _questions(state: State, lab: Lab) -> Iterator[Question]:
    cause = state.named_cause
    if cause and cause.place.function:
        hint = f"It is in {cause.place.file}."
        name = short_name(cause.place.function)
        yield Question("function", "Which function holds the cause?", name, hints=() if name in hint else (hint,))
    if not (spec := _best_condition(state)):
        return
    if value := _value_question(state, lab, spec):
        yield value
    hints = ("Compare the values of both runs. What does the line take for granted?",)
    yield Question("condition", f"What must be true before {spec.place}?", spec.condition, (), hints, str(spec.place))


def _best_condition(state: State) -> RepairSpec | None:
    """The patch's own or, for one that was written by hand, one that an experiment has confirmed."""
    own = state.accepted.spec if state.accepted else None
    specs = filter(None, [own, *(one for one in state.specs if one.standing == "confirmed")])
    return next((one for one in specs if one.checkable and one.counts.catches_all), None)


def _value_question(state: State, lab: Lab, spec: RepairSpec) -> Question | None:
    """It is tried on the lesson's own pair: the reported input and the twin."""
    names = flow.variables_in(spec.condition)
    ask = f"Which value decides, before {spec.place}, that one run fails and the other does not?"
    hints = ("Which values does the line depend on, and which of them come from the input?",)
    on_show = replace(state, contrast=replace(state.contrast, crashing=0))
    differing = [one.expression for one in spec.boundary if one.crashing != one.passing and one.expression in names]
    for name in list(dict.fromkeys([*differing, *names]))[:TRIED_VALUES]:
        question = Question("value", ask, name, (), hints, str(spec.place), names)
        with contextlib.suppress(BadInput):  # it has no value in one of the runs
            if marking.value(on_show, lab, question, name).right:
                return question
    return None
