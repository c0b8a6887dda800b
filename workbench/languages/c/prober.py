"""Probes and candidates, compiled into a C or C++ program. gdb gives the names and types in scope."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from tree_sitter import Node

from workbench.code.edits import Piece
from workbench.code.source import Function, Source
from workbench.languages.base import Prober
from workbench.languages.c import probes, switchboard
from workbench.languages.c.build import NativeBuilder
from workbench.languages.c.debugging import debug_target
from workbench.languages.c.probes import NativeSite
from workbench.languages.c.program import NativeProgram
from workbench.languages.c.sites import probes_for
from workbench.languages.c.splice import Render, line_map, splice
from workbench.languages.c.types import Scope
from workbench.languages.sites import Probed, ProbeSite, SitePlan
from workbench.runtime.builds import BuildFailed
from workbench.runtime.debugger.scope import ScopeReader
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import Program
from workbench.runtime.runner import Copy
from workbench.runtime.wire import SITES
from workbench.runtime.workspace import Changes


class NativeProber(Prober):
    def sites(self, plans: Sequence[SitePlan]) -> list[ProbeSite]:
        self._say_what_is_unparsed(plans)
        sites: list[ProbeSite] = []
        for plan in plans[:SITES]:
            self.target.builds.bench.clock.check()
            scope = self.scope_at(plan.function, plan.statement)
            if wanted := probes_for(plan, self.target.code, scope, self.target.failure.kind):
                sites.append(NativeSite(len(sites), plan.function, plan.statement, wanted, plan.belief, scope))
        return sites

    def build(self, sites: Sequence[ProbeSite]) -> Probed:
        self._log.progress(f"Compiling {sum(len(site.probes) for site in sites)} probes at {len(sites)} sites")
        own = native(sites)
        render = partial(probes.render, self.target.code, own)
        try:
            program, dropped = self._spliced(probes.marks(own), render, strict=False)
        except BuildFailed:
            if not sites:
                raise
            return self.build(_in_fewer_files(sites))
        return Probed(list(sites), program, dropped)

    def names_in_scope(self, function: Function, statement: Node) -> list[str]:
        scope = self.scope_at(function, statement)
        names = [name for name, variable in scope.variables.items() if variable.role != "global"]
        return [*names, *(field for name in names for field in scope.fields(name))]

    def debug_target(self) -> DebugTarget:
        builder = self.target.builds.builder
        copy = Copy(builder, builder.bench.workspace.own_copy(self._program.pristine.tree))
        return debug_target(self._program, copy, self.target.failing_run.data)

    def with_candidate(self, changes: Changes) -> Program:
        return self.target.builds.program(changes)

    def switchboard(self, numbered: Mapping[int, Sequence[Piece]]) -> tuple[Program, Collection[int]]:
        return self._spliced(switchboard.marks(numbered), partial(switchboard.render, numbered), strict=True)

    def moved(self, site: ProbeSite) -> ProbeSite:
        assert isinstance(site, NativeSite)
        return replace(site, scope=self.scope_at(site.function, site.statement))

    def scope_at(self, function: Function, statement: Node) -> Scope:
        if statement == function.body:  # its closing brace
            statement = function.statements[-1]
        return Scope(self._scopes, self.target.code, function, statement)

    def close(self) -> None:
        if "_scopes" in vars(self):
            self._scopes.close()

    @property
    def _program(self) -> NativeProgram:
        program = self.target.builds.program(self.target.base)
        assert isinstance(program, NativeProgram)
        return program

    @cached_property
    def _scopes(self) -> ScopeReader:
        return ScopeReader(debug_target(self._program, self._program.pristine, self.target.failing_run.data))

    def _spliced(
        self, marks: Mapping[Source, Mapping[int, int]], render: Render, *, strict: bool
    ) -> tuple[Program, frozenset[int]]:
        builds = self.target.builds
        assert isinstance(builds.builder, NativeBuilder)
        spliced = splice(builds.builder, builds.bench.workspace, marks, render, strict=strict)
        lines = line_map({mark: line for own in marks.values() for mark, line in own.items()})
        return builds.program({**self.target.base, **spliced.sources}, lines), spliced.dropped


def native(sites: Sequence[ProbeSite]) -> list[NativeSite]:
    return [site for site in sites if isinstance(site, NativeSite)]


def _in_fewer_files(sites: Sequence[ProbeSite]) -> list[ProbeSite]:
    """A header can compile in one source and not in the next. After the headers go the files far from the trigger."""
    files = list(dict.fromkeys(site.place.file for site in sites))
    kept = [file for file in files if not file.endswith((".h", ".hpp"))]
    if kept == files:
        kept = files[: len(files) // 2]
    return [site for site in sites if site.place.file in kept]
