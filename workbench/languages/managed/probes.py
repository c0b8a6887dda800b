"""Probe sites as the agent sees them: expressions that are read whole, whatever their type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from workbench.code.dialect import Dialect, Watched
from workbench.code.modules import Module, Routine
from workbench.code.values import Value
from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import BuildFailed, Lab
from workbench.facts.state import State
from workbench.languages.managed.notes import Sample, samples
from workbench.languages.sites import Probe, Probed, ProbeSite, Trace
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import UNREADABLE, Hits

BUILDS = 4  # each leaves out the sites that the one before did not compile


@dataclass(frozen=True)
class Column(Probe):
    """Worked out here from what was read, so that a length or a test on a string costs the program nothing."""

    operands: tuple[int, ...] = ()  # among the site's reads
    compute: Callable[..., int | None] | None = None  # from their Values; without it, the first is shown

    @property
    def forceable(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class ManagedSite(ProbeSite):
    function: Routine
    reads: tuple[str, ...]


@dataclass(frozen=True)
class ManagedProbed(Probed):
    dialect: Dialect | None = None
    texts: dict[str, int] = field(default_factory=dict)  # a text column holds their numbers

    def trace(self, run: Run) -> Trace:
        found, trace = samples(run.reply.notes), {}
        for point in self.points:
            if isinstance(point, ManagedSite) and point.probes and (sample := found.get(point.number)):
                rows = [[self._word(probe, row) for probe in point.probes] for row in sample.rows]
                trace[point.number] = Hits(sample.hits, sample.clock, np.array(rows, np.int64))
        return trace

    def shown(self, probe: Probe, word: int) -> str:
        return list(self.texts)[word] if probe.kind == "text" and word != UNREADABLE else ""

    def _word(self, probe: Probe, row: list[Value | None]) -> int:
        assert isinstance(probe, Column) and self.dialect
        operands = [value for at in probe.operands if at < len(row) and (value := row[at])]
        if len(operands) < len(probe.operands):
            return UNREADABLE
        if probe.compute is None:
            return self.texts.setdefault(self.dialect.shown(operands[0]) or str(operands[0].number), len(self.texts))
        word = probe.compute(*operands)
        return UNREADABLE if word is None else int(word)


def watching(state: State, lab: Lab, dialect: Dialect, watches: Sequence[ManagedSite]) -> ManagedProbed:
    key = ("watching", state.base, tuple((one.number, one.place, one.reads) for one in watches))
    program, lost = lab.memo(key, lambda: _built(state, lab, dialect, watches))
    dropped = (one.mark(column) for one in watches if one.number in lost for column in range(len(one.probes)))
    return ManagedProbed(list(watches), program, frozenset(dropped), dialect=dialect)


def failing_samples(state: State, lab: Lab, dialect: Dialect, watches: Sequence[ManagedSite]) -> dict[int, Sample]:
    """What the reported input shows at each site."""
    assert state.reproduction
    baseline = baseline_of(state, lab)
    request = replace(baseline.quick(state.reproduction.input), probes=True, seconds=4 * baseline.search_timeout)
    return samples(watching(state, lab, dialect, watches).program.run(request).reply.notes)


def _built(state: State, lab: Lab, dialect: Dialect, watches: Sequence[ManagedSite]) -> tuple[Program, set[int]]:
    lab.progress(f"Placing {sum(len(one.reads) for one in watches)} probes at {len(watches)} sites")
    kept = list(watches)
    for _ in range(BUILDS):
        sites: dict[Module, list[Watched]] = {}
        for one in kept:
            sites.setdefault(one.function.source, []).append((one.number, one.statement, one.reads))
        try:
            program = lab.instrumented(state, dialect.probed(sites), lambda _, line: line)
        except BuildFailed as error:
            blamed = {(name, int(line)) for name, line in re.findall(r"([^/\s]+\.\w+):(\d+):", error.log)}
            innocent = [one for one in kept if (one.place.file.rpartition("/")[2], one.place.line) not in blamed]
            kept = innocent if len(innocent) < len(kept) else kept[: len(kept) // 2]
        else:
            return program, {one.number for one in watches if one not in kept}
    return lab.program(state), {one.number for one in watches}
