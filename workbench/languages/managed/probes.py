"""Probe sites as the agent sees them: expressions that are read whole, whatever their type."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from workbench.code.dialect import Dialect
from workbench.code.modules import Routine
from workbench.code.values import Value
from workbench.languages.managed.notes import samples
from workbench.languages.sites import Probe, Probed, ProbeSite, Trace
from workbench.runtime.run import Run
from workbench.runtime.wire import UNREADABLE, Hits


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
        found = samples(run.reply.notes)
        trace = {}
        for site in self.sites:
            if isinstance(site, ManagedSite) and site.probes and (sample := found.get(site.number)):
                rows = [[self._word(probe, row) for probe in site.probes] for row in sample.rows]
                trace[site.number] = Hits(sample.hits, sample.clock, np.array(rows, np.int64))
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
