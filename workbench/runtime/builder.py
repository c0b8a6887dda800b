"""What the Lab needs of a language's build."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.facts.state import Toolchain
from workbench.runtime.sandbox import Finished, Mount, Sandbox
from workbench.runtime.workspace import TREE, Changes, Workspace

if TYPE_CHECKING:
    from workbench.runtime.program import LineMap, Program, Setting

# macOS, which can be the host of a container, has no affinity.
OUR_CORES = sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))
CORES = len(OUR_CORES)
RUNNER = Path(__file__).parent / "native"


@dataclass(frozen=True)
class Bench:
    """Where a session builds, and with what."""

    workspace: Workspace
    sandbox: Sandbox
    line: str
    run_line: str
    toolchain: Toolchain
    seconds: Callable[[], float]
    log: Callable[[str], None]


class Builder(ABC):
    def __init__(self, bench: Bench) -> None:
        self.line, self.toolchain = bench.line, bench.toolchain
        self._workspace, self._sandbox, self._seconds, self._log = (
            bench.workspace,
            bench.sandbox,
            bench.seconds,
            bench.log,
        )
        self._tools = Mount(bench.workspace.root / "tools", "/workbench/tools")
        self.root = bench.sandbox.where(Mount(bench.workspace.tree, TREE))
        self.tools = bench.sandbox.where(self._tools)

    def mounts(self, tree: Path) -> tuple[Mount, ...]:
        """The tree comes first."""
        return (
            Mount(tree, TREE, writable=True),
            self._tools,
            *(Mount(one, str(one)) for one in self._workspace.dependencies),
        )

    @abstractmethod
    def build(self, changes: Changes, *, instrumented: bool) -> Finished:
        """An instrumented build has probes or a candidate in it, and may take short cuts."""

    @abstractmethod
    def shell(self, line: str, tree: Path | None = None) -> Finished:
        """Run a line in the build's environment, in the root of a snapshot or else of the copy."""

    @abstractmethod
    def program(self, setting: "Setting", line_map: "LineMap | None") -> "Program":
        """What was just built, frozen."""
