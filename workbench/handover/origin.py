"""The part of a report that lets someone else see the failure: the project, its revision, the commands, the stack."""

from collections.abc import Iterator
from pathlib import Path

from workbench.diffs.git import git
from workbench.errors import BadInput
from workbench.facts.failure import Failure, Frame
from workbench.facts.state import State
from workbench.handover.blocks import Block, Code, Line, Listing, Paragraph, Table
from workbench.runtime.files import is_inside, read_inside
from workbench.wording import counted

SHOWN_FRAMES = 30  # of each stack


def project_section(state: State, tree: Path | None) -> Iterator[Block]:
    """`tree` is the session's snapshot, if it is at hand."""
    job = state.job
    rows: list[tuple[Line, ...]] = [("Project", Code(job.project)), ("Revision", _revision(state, tree))]
    if found := state.reproduction:
        smallest = f", minimised to {len(found.smallest):,}" if found.smallest != found.input else ""
        rows.append(("Input", (Code(job.input_name), f", {counted(len(found.input), 'byte')}{smallest}")))
        rows.append(("Toolchain", str(found.toolchain)))
    commands = {"Build": job.build, "Run": job.command, "Test": job.test, "Expected result": job.expect}
    rows += [(name, Code(line)) for name, line in commands.items() if line]
    yield Table(("", "In this session"), rows)
    if "@@" in job.command:
        yield Paragraph((Code("@@"), " stands for the input's file."))


def stack_section(state: State) -> Iterator[Block]:
    """As the report had it, where there was one."""
    if failure := state.reported or state.failure:
        yield Listing("\n".join([failure.message or failure.headline, *stacks_of(failure)]))


def stacks_of(failure: Failure) -> Iterator[str]:
    if failure.frames != failure.allocated_at:
        yield from _stack("Stack", failure.frames)
    yield from _stack("Freed at", failure.freed_at)
    yield from _stack("Allocated at", failure.allocated_at)
    yield from _stack("Races with", failure.raced_at)


def _stack(title: str, frames: tuple[Frame, ...]) -> Iterator[str]:
    if frames:
        yield f"\n{title}"
    for number, frame in enumerate(frames[:SHOWN_FRAMES]):
        place = f"{frame.file}:{frame.line}" if frame.file else f"{frame.module}+{frame.offset:#x}"
        yield f"  #{number:<3}{frame.function or '?'}  {place}"
    if more := len(frames[SHOWN_FRAMES:]):
        yield f"  and {more} more"


def _revision(state: State, tree: Path | None) -> Line:
    """HEAD may have moved since the session began, so the failing file is held against it."""
    root, trigger = Path(state.job.src), state.exploration.trigger
    try:
        commit = Code(git(root, "rev-parse", "--short=12", "HEAD").decode().strip())
        committed = git(root, "cat-file", "blob", f"HEAD:./{trigger.file}") if trigger else None
    except BadInput:
        return "not known: git does not track these sources"
    if tree and trigger and is_inside(tree, trigger.file) and read_inside(tree, trigger.file) != committed:
        return commit, " is HEAD now, but the session had another ", Code(trigger.file)
    return commit, ", HEAD when this was written"
