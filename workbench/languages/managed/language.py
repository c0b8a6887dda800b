"""A language whose programs carry an agent: its toolchain, builds and probes."""

from tree_sitter import Node

from workbench.code import flow
from workbench.code.dialect import Dialect
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import own_parts
from workbench.errors import BadInput
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.reproduction import Toolchain
from workbench.languages.base import Language, Probeable, Prober
from workbench.languages.managed.build import ManagedBuilder
from workbench.languages.managed.operations import elements
from workbench.languages.managed.prober import ManagedProber
from workbench.runtime.builder import Bench, Builder
from workbench.runtime.sandbox import Sandbox


class Managed(Language):
    own_builds = 30
    needs_build = False

    def __init__(self, dialect: Dialect, builder: type[ManagedBuilder]) -> None:
        self.name = dialect.name
        self._dialect = dialect
        self._builder = builder

    def toolchains(self, job: Job, reported: Failure, sandbox: Sandbox) -> list[Toolchain]:
        for program in (*self._dialect.programs, "cc"):  # the runner that talks to the agent is a C program
            if not sandbox.which(program):
                raise BadInput(f"This failure needs {program}, which is not installed.", "Run `workbench doctor`.")
        return [Toolchain(self._dialect.programs[0])]

    def builder(self, bench: Bench) -> Builder:
        return self._builder(bench, self._dialect)

    def prober(self, target: Probeable) -> Prober:
        return ManagedProber(target, self._dialect)

    def critical_variables(self, code: Code, function: Function, statement: Node, kind: str) -> list[str]:
        parts = own_parts(statement)
        names = self._indexing(statement) if kind == "index-out-of-bounds" else []
        names = names or flow.variables(parts)
        if not self._dialect.compiled:  # any other name is a module, a class or a function
            names = [name for name in names if flow.root(name) in (*function.locals, "self", "this")]
        if kind == "hang":
            return names
        results = {write.target for write in flow.writes(parts) if write.plain}
        return [name for name in names if name not in results or name.endswith("]")]

    def _indexing(self, statement: Node) -> list[str]:
        """Each index that the statement uses, then its collection."""
        sources = [source for whole, index in elements(statement) for source in (index, whole)]
        return flow.variables(map(self._dialect.expression, sources))
