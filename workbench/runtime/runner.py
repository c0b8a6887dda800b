"""One runner: a process in the sandbox, with a tree of its own, that runs the program once for each request."""

import io
import os
import re
import select
import shlex
from collections.abc import Callable
from pathlib import Path

from workbench.facts.failure import Frame
from workbench.runtime.builder import OUR_CORES, Builder
from workbench.runtime.files import remove
from workbench.runtime.sandbox.base import POLL_SECONDS, Process
from workbench.runtime.wire import Reply, read_reply
from workbench.runtime.workspace import TREE

VARIABLE_BYTES = 100_000  # the kernel takes no longer variable


class Copy:
    """A tree, and where the sandbox shows it."""

    def __init__(self, builder: Builder, tree: Path) -> None:
        self.tree = tree
        self.mounts = builder.mounts(tree)
        self.root = builder.bench.sandbox.where(self.mounts[0])

    @property
    def private_folder(self) -> str:
        """For temporary files. Only bubblewrap gives each command a /tmp of its own."""
        return "/tmp" if self.root == TREE else str(Path(self.root).parent)

    def remove(self) -> None:
        remove(self.tree.parent)


class Runner(Copy):
    def __init__(self, builder: Builder, source: Path, core: int, variables: Callable[[Copy], dict[str, str]]) -> None:
        self._bench = builder.bench
        self.rewritten = self._bench.workspace.rewritten
        super().__init__(builder, self._bench.workspace.runner_copy(source))
        self.stacks: dict[tuple[Frame, ...], tuple[Frame, ...]] = {}  # symbolized, by how this runner prints them
        path = self._input_path()
        own = {
            "WB_INPUT": path,
            "WB_CASE": self._bench.input_name,
            "WB_CORE": str(OUR_CORES[core]),
            "WB_FOLDER": f"{self.private_folder}/.workbench",
        }
        argv = [f"{builder.tools}/runner", with_input(self._line(), path)]
        environment = variables(self) | own | self._tidying()
        self._process: Process = self._bench.sandbox.start(argv, self.mounts, self.root, environment)
        assert isinstance(self._process.stdout, io.FileIO)
        self._reader = io.BufferedReader(self._process.stdout, 1 << 16)
        self._replies = select.poll()
        self._replies.register(self._process.stdout, select.POLLIN)

    def run(self, packed: bytes) -> Reply | None:
        """None if the runner has died, or the work is cancelled."""
        assert self._process.stdin
        try:
            unsent = memoryview(packed)
            while unsent:
                unsent = unsent[self._process.stdin.write(unsent) :]
            while not self._replies.poll(POLL_SECONDS * 1000):
                if self._bench.clock.cancelled.is_set():
                    return None
            return read_reply(self._reader.read)
        except (BrokenPipeError, EOFError):
            return None

    def close(self) -> str:
        """Names the sandbox's limit that it broke, if any."""
        limit = self._bench.sandbox.stop(self._process)
        self.remove()
        return limit

    def _line(self) -> str:
        """In `../@@`, the line has itself said the way to the tree's root."""
        return self._bench.job.run.replace("/@@", f"/{shlex.quote(self._bench.input_name)}")

    def _input_path(self) -> str:
        """A relative name keeps the output the same in every copy, but does not survive a change of folder."""
        if self.root == TREE or re.search(r"\bcd ", self._bench.job.run):
            return f"{self.root}/{self._bench.input_name}"
        return self._bench.input_name

    def _tidying(self) -> dict[str, str]:
        """See native/tidy.h."""
        names = "".join(f"\n{name}\n" for name in sorted(self.rewritten))
        variables = {"WB_REWRITTEN": os.fsdecode(os.fsencode(names)[:VARIABLE_BYTES])}
        if self.root == TREE:
            return variables | {"WB_TEMPORARY": "/tmp\n/dev/shm"}
        return variables | dict.fromkeys(("WB_TEMPORARY", "TMPDIR", "HOME"), f"{self.private_folder}/tmp")


def with_input(line: str, path: str) -> str:
    """`@@` is the input file; without it, the input is standard input."""
    if "@@" in line:
        return line.replace("@@", shlex.quote(path))
    return f"exec < {shlex.quote(path)}\n{line}"
