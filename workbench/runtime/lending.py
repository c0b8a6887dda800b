"""Which of the files that git ignores a program gets: those that the engineer's own commands use, and no others.

The commands are tried once on the unchanged tree, with every ignored file in place. After that the unused ones are
empty, before any patch, probe or variant runs. A command that came from someone else has no part in the trial.
"""

import re
import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

from workbench.runtime.builder import Builder
from workbench.runtime.files import put, remove
from workbench.runtime.program import Program
from workbench.runtime.runner import with_input
from workbench.runtime.sandbox import Finished


def first_build(builder: Builder, inputs: Sequence[bytes]) -> Finished:
    """Build the unchanged tree, and settle what it is lent."""
    job = builder.bench.job
    workspace = builder.bench.workspace
    if not workspace.snapshot.ignored or job.build in job.foreign_lines:
        workspace.withhold_all_but(())
        return builder.build({}, instrumented=False)
    with builder.observed() as used:
        finished = builder.build({}, instrumented=False)
        if finished.status != 0:
            return finished
        if job.run not in job.foreign_lines:
            used |= _named_in(job.run, workspace.ignored)
            _try_runs(builder, inputs, used)
    workspace.withhold_all_but(used)
    return finished


def needed_by_tests(unpatched: Program) -> set[str]:
    """What the test command uses of what the build and the runs were not lent."""
    builder = unpatched.builder
    job = builder.bench.job
    workspace = builder.bench.workspace
    if not workspace.withheld or job.test in job.foreign_lines:
        return set()
    tree = workspace.own_copy(unpatched.pristine.tree)
    try:
        for name in workspace.withheld:
            workspace.lend(name, tree)
        with builder.observed() as used:
            builder.shell(job.test, tree)
        return used & set(workspace.withheld)
    finally:
        remove(tree.parent)


def _try_runs(builder: Builder, inputs: Sequence[bytes], used: set[str]) -> None:
    bench = builder.bench
    if used.issuperset(bench.workspace.ignored):
        return
    line = with_input(bench.job.run, bench.input_name)
    limited = shlex.join(["timeout", "-s", "KILL", f"{bench.timeout:f}", "sh", "-c", line]) + " >/dev/null 2>&1"
    tree = bench.workspace.own_copy(bench.workspace.tree)
    try:
        for data in inputs:
            put(tree, bench.input_name, data)
            builder.shell(limited, tree, builder.run_variables(tree))
    finally:
        remove(tree.parent)


def _named_in(line: str, ignored: Sequence[str]) -> set[str]:
    """A run that fails early has not yet opened all that its command names."""
    paths = [PurePosixPath(word) for word in re.findall(r"""[^\s'"=:;&|<>()]+""", line)]
    return {str(one) for path in paths for one in (path, *path.parents)} & set(ignored)
