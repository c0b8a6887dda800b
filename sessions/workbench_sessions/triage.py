"""Sort a fuzzer's crashes: first by their signature, then by the patch that cures them."""

import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from workbench.bugs import bug_of
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.state import State
from workbench.project.named_files import INPUT_BYTES, read_file
from workbench.runtime.program import Program
from workbench.runtime.snapshot import Snapshot
from workbench.runtime.wire import RunRequest
from workbench.stages.values import subject_of
from workbench_sessions.session import Session

FILES = 100_000
AT_ONCE = 200  # inputs in memory
_AFL_FOLDERS = ("crashes", "hangs", "crashes.*", "hangs.*")  # a resumed AFL++ moves the earlier ones to NAME.DATE
_NAMED_CRASH = re.compile(r"(crash|leak|timeout|oom)-|SIG\w+\.PC\.")  # by libFuzzer, Atheris, Jazzer or honggfuzz
_FUZZERS_OWN = re.compile(r"README\.txt|HONGGFUZZ\.REPORT\.TXT|HF\.sanitizer\.log.*|.*\.honggfuzz\.cov")


@dataclass
class Group:
    failures: list[Failure]  # more than one if a single patch cures them all
    files: list[Path]  # the smallest first
    state: State | None = None
    session: Path | None = None


@dataclass
class Inbox:
    groups: list[Group] = field(default_factory=list)  # the largest first
    passing: list[Path] = field(default_factory=list)


def crash_files(folder: Path) -> list[Path]:
    """The smallest first."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder.", "Name the fuzzer's output folder.")
    plain = (path for path in _saved_in(folder) if path.is_file() and not path.is_symlink())
    files = sorted(plain, key=lambda path: (path.stat().st_size, path))
    if not 0 < len(files) <= FILES:
        raise BadInput(f"{folder} holds {len(files):,} crash files.", f"Triage takes from 1 to {FILES:,}.")
    return files


def _saved_in(folder: Path) -> list[Path]:
    """AFL++ keeps crashes in folders of their own, and others beside their corpus, by name. Else all files count."""
    afl = [path for above in ("", "*/") for name in _AFL_FOLDERS for path in folder.glob(f"{above}{name}/id*")]
    if afl or any(folder.glob("**/fuzzer_stats")):
        return afl
    files = [path for path in folder.glob("[!.]*") if not _FUZZERS_OWN.fullmatch(path.name)]
    return [path for path in files if _NAMED_CRASH.match(path.name)] or files


def by_signature(job: Job, snapshot: Snapshot, files: list[Path]) -> Inbox:
    groups: dict[Hashable, Group] = {}
    inbox = Inbox()
    with closing(Lab(replace(job, input=_read(files[0])), snapshot)) as lab:
        [toolchain, *_] = lab.language.toolchains(job, Failure(kind=""), lab.sandbox)
        for path, failure in _failures(lab.builds(toolchain).unchanged, files):
            if failure is None:
                inbox.passing.append(path)
            else:
                identity = bug_of(failure, lab.sources.code()).identity
                groups.setdefault(identity, Group([failure], [])).files.append(path)
    inbox.groups = sorted(groups.values(), key=lambda group: -len(group.files))
    return inbox


def by_patch(job: Job, snapshot: Snapshot, inbox: Inbox, *, repair: bool) -> Iterator[Group]:
    """Give each group a session. One whose patch cures every file of a later group takes that group in."""
    for at, group in enumerate(inbox.groups):  # the list shrinks behind it
        first = group.files[0]
        own = replace(job, input=_read(first), input_name=first.name if "," not in first.name else "input")
        with closing(Session.create(own, snapshot=snapshot)) as session:
            state = session.finish() if repair else session.state
            group.state = state
            group.session = session.path
            if patch := state.accepted or next(iter(state.candidates), None):  # either shows what has one cause
                program = subject_of(state, session.lab).patched(patch.diff)
                for other in inbox.groups[at + 1 :]:
                    if not any(failure for _, failure in _failures(program, other.files)):
                        group.failures += other.failures
                        group.files += other.files
                        inbox.groups.remove(other)
        yield group


def _failures(program: Program, files: list[Path]) -> Iterator[tuple[Path, Failure | None]]:
    for start in range(0, len(files), AT_ONCE):
        inputs: Mapping[Path, bytes] = {path: _read(path) for path in files[start : start + AT_ONCE]}
        runs = dict(zip(inputs, program.run_all(RunRequest(data) for data in inputs.values()), strict=True))
        # A leak shows only when looked for, and some failures only with the whole command.
        quiet = [path for path, run in runs.items() if not run.failure]
        runs |= zip(
            quiet, program.run_all(RunRequest(inputs[path], whole=True, leaks=True) for path in quiet), strict=True
        )
        yield from ((path, run.failure or next(iter(run.faults), None)) for path, run in runs.items())


def _read(path: Path) -> bytes:
    return read_file(path, "crash file", INPUT_BYTES)
