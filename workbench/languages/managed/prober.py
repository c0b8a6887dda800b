"""Probes and candidates, written into the sources that the agent loads."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace

from tree_sitter import Node

from workbench.code import flow
from workbench.code.dialect import Dialect, Watched
from workbench.code.modules import Module, Routine
from workbench.code.source import Function
from workbench.errors import BadInput
from workbench.languages.base import Probeable, Prober
from workbench.languages.managed.columns import columns
from workbench.languages.managed.notes import Sample, samples
from workbench.languages.managed.probes import ManagedProbed, ManagedSite
from workbench.languages.managed.sites import can_read, reads_for
from workbench.languages.sites import Probed, ProbeSite, SitePlan
from workbench.runtime.builds import BuildFailed
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import Program
from workbench.runtime.workspace import Changes

SITES = 90  # each costs an interpreter microseconds at every hit
BUILDS = 4  # each leaves out the sites that the one before did not compile


class ManagedProber(Prober):
    def __init__(self, target: Probeable, dialect: Dialect) -> None:
        super().__init__(target)
        self._dialect = dialect
        self._built: dict[Hashable, tuple[Program, set[int]]] = {}

    def sites(self, plans: Sequence[SitePlan]) -> list[ProbeSite]:
        """Types are only known at run time, so the reported input runs first, and its values decide the columns."""
        self._say_what_is_unparsed(plans)
        planned: list[tuple[ManagedSite, SitePlan, dict[str, float]]] = []
        for plan in plans:
            assert isinstance(plan.function, Routine)
            if plan.statement == plan.function.body or (len(planned) >= SITES and not plan.asked):
                continue
            if weights := reads_for(plan, plan.function):
                site = ManagedSite(len(planned), plan.function, plan.statement, (), plan.belief, tuple(weights))
                planned.append((site, plan, weights))
        seen = self.failing_samples([site for site, _, _ in planned])
        failure = self.target.failure
        return [
            replace(site, probes=columns(site, failure, seen.get(site.number), weights, dict(plan.asked)))
            for site, plan, weights in planned
        ]

    def build(self, sites: Sequence[ProbeSite]) -> Probed:
        own = managed(sites)
        key = tuple((site.number, site.place, site.reads) for site in own)
        if key not in self._built:
            self._built[key] = self._placed(own)
        program, lost = self._built[key]
        dropped = (site.mark(column) for site in own if site.number in lost for column in range(len(site.probes)))
        return ManagedProbed(list(sites), program, frozenset(dropped), dialect=self._dialect)

    def failing_samples(self, sites: Sequence[ManagedSite]) -> dict[int, Sample]:
        """What the reported input shows at each site."""
        if not sites:
            return {}
        run = self.build(sites).program.run(replace(self.target.failing_run, probes=True))
        return samples(run.reply.notes)

    def names_in_scope(self, function: Function, statement: Node) -> list[str]:
        assert isinstance(function, Routine)
        names = {*function.visible(statement), *flow.variables_used(function)}
        return sorted(name for name in names if can_read(function, statement, name))

    def debug_target(self) -> DebugTarget:
        raise BadInput("The debugger is for C, C++ and Python.", "Add a probe to see a value.")

    def with_candidate(self, changes: Changes) -> Program:
        return self.target.builds.program(changes, _same_line)

    def _placed(self, sites: list[ManagedSite]) -> tuple[Program, set[int]]:
        """The program, and the numbers of the sites that it could not take."""
        self._log.progress(f"Placing {sum(len(site.reads) for site in sites)} probes at {len(sites)} sites")
        kept = sites
        for _ in range(BUILDS):
            try:
                program = self.with_candidate({**self.target.base, **self._sources(kept)})
            except BuildFailed as error:
                kept = _not_blamed(kept, error.log)
            else:
                return program, {site.number for site in sites if site not in kept}
        return self.target.builds.program(self.target.base), {site.number for site in sites}

    def _sources(self, sites: list[ManagedSite]) -> dict[str, bytes]:
        by_module: dict[Module, list[Watched]] = {}
        for site in sites:
            by_module.setdefault(site.function.source, []).append((site.number, site.statement, site.reads))
        return self._dialect.probed(by_module)


def managed(sites: Sequence[ProbeSite]) -> list[ManagedSite]:
    return [site for site in sites if isinstance(site, ManagedSite)]


def _same_line(_: str, line: int) -> int:
    return line


def _not_blamed(sites: list[ManagedSite], log: str) -> list[ManagedSite]:
    """If the compiler names none of them, the half that is nearer to the trigger."""
    blamed = {(name, int(line)) for name, line in re.findall(r"([^/\s]+\.\w+):(\d+):", log)}
    innocent = [site for site in sites if (site.place.file.rpartition("/")[2], site.place.line) not in blamed]
    return innocent if len(innocent) < len(sites) else sites[: len(sites) // 2]
