"""Which of the files that git ignores a program gets: those that the engineer's own commands use, and no others.

The commands are tried once on the unchanged tree, with every ignored file in place. After that the unused ones are
empty, before any patch, probe or variant runs. A command that came from someone else has no part in the trial:
it gets what the build used, and what merely loading the project's own code does.
"""

import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from workbench.runtime.builder import Builder
from workbench.runtime.files import put, remove
from workbench.runtime.program import Program
from workbench.runtime.runner import with_input
from workbench.runtime.sandbox import Finished
from workbench.runtime.workspace import Workspace

LOADING_SECONDS = 30
_SETTINGS = re.compile(r"(^|/)\.[^/]*$|\.env$")  # a package may read these as it loads, and they hold secrets


class LoadsPackages(ABC):
    """A builder for a language whose code is loaded as it lies, generated parts and all."""

    @abstractmethod
    def loading_line(self) -> str:
        """A line that loads the tree's own packages and does nothing else. What it names counts as loaded."""


def first_build(builder: Builder, inputs: Sequence[bytes]) -> Finished:
    """Build the unchanged tree, and settle what it is lent."""
    job = builder.bench.job
    workspace = builder.bench.workspace
    if not workspace.snapshot.ignored or job.build in job.foreign_lines:
        workspace.withhold_all_but(())
        return _built(builder)
    with builder.observed() as used:
        finished = _built(builder)
        if finished.status != 0:
            return finished
        if job.run not in job.foreign_lines:
            used |= _named_in(job.run, workspace.ignored)
            _try_runs(builder, inputs, used)
    if job.run in job.foreign_lines:
        used |= _used_by_loading(builder)
    workspace.withhold_all_but(used)
    return finished


def needed_by_tests(unpatched: Program) -> set[str]:
    """What the test command uses of what the build and the runs were not lent."""
    builder = unpatched.builder
    job = builder.bench.job
    workspace = builder.bench.workspace
    if not workspace.withheld or job.test in job.foreign_lines:
        return set()
    with _spare_copy(workspace, unpatched.pristine.tree) as tree:
        for name in workspace.withheld:
            workspace.lend(name, tree)
        with builder.observed() as used:
            builder.shell(job.test, tree)
    return used & set(workspace.withheld)


def _built(builder: Builder) -> Finished:
    with builder.recording():
        return builder.build({}, instrumented=False)


def _try_runs(builder: Builder, inputs: Sequence[bytes], used: set[str]) -> None:
    bench = builder.bench
    if used.issuperset(bench.workspace.ignored):
        return
    line = _limited(with_input(bench.job.run, bench.input_name), bench.timeout)
    with _spare_copy(bench.workspace, bench.workspace.tree) as tree:
        for data in inputs:
            put(tree, bench.input_name, data)
            builder.shell(line, tree, builder.run_variables(tree))


def _used_by_loading(builder: Builder) -> set[str]:
    if not isinstance(builder, LoadsPackages):
        return set()
    workspace = builder.bench.workspace
    line = builder.loading_line()
    with _spare_copy(workspace, workspace.tree) as tree, builder.observed() as used:
        builder.shell(_limited(line, LOADING_SECONDS), tree)
    return {name for name in used | _named_in(line, workspace.ignored) if not _SETTINGS.search(name)}


def _limited(line: str, seconds: float) -> str:
    return shlex.join(["timeout", "-s", "KILL", f"{seconds:f}", "sh", "-c", line]) + " >/dev/null 2>&1"


@contextmanager
def _spare_copy(workspace: Workspace, source: Path) -> Iterator[Path]:
    tree = workspace.own_copy(source)
    try:
        yield tree
    finally:
        remove(tree.parent)


def _named_in(line: str, ignored: Sequence[str]) -> set[str]:
    """A run that fails early has not yet opened all that its command names."""
    paths = [PurePosixPath(word) for word in re.findall(r"""[^\s'"=:;&|<>()]+""", line)]
    return {str(one) for path in paths for one in (path, *path.parents)} & set(ignored)
