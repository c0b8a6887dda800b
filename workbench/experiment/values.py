"""A probed build, and the values that it gives over many variants."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from workbench.experiment.explanation import assignments_before, relation_at
from workbench.experiment.places import Wanted, plans_for
from workbench.experiment.subject import Subject
from workbench.facts.contrast import Contrast, Hit, Site, Spread
from workbench.languages.c import spelling
from workbench.languages.c.probes import NativeSite
from workbench.languages.sites import Probe, Probed, ProbeSite, Trace
from workbench.runtime.wire import UNREADABLE, Hits, RunRequest

SPREAD_VALUES = 24  # distinct values kept for a strip plot; the ends matter most
PROBED_RUNS = 450
PROBED_TIME_FACTOR = 2  # probes slow a run down


@dataclass(frozen=True)
class Table:
    """The traces of the variants that may take part in making a patch, by their index."""

    probed: Probed
    failing: dict[int, Trace]
    passing: dict[int, Trace]
    crashing: Trace  # these two are of the pair on show
    twin: Trace
    locate: Callable[[], list[Trace]] = lambda: [{}, {}]

    @cached_property
    def located(self) -> list[Trace]:
        """The pair once more, with each address as its place in its object. It is run only to be shown."""
        return self.locate()

    def hits_at(self, site: ProbeSite) -> tuple[dict[int, Hits], dict[int, Hits]]:
        """In the failing and the passing runs that reach it."""
        return _reaching(self.failing, site), _reaching(self.passing, site)


def probed_build(subject: Subject, wanted: Wanted) -> Probed:
    def build() -> Probed:
        plans = plans_for(subject.code, wanted, is_leak=subject.bug.shows_as_leak)
        return subject.prober.build(subject.prober.sites(plans))

    return subject.kept(wanted, build)


def traces(subject: Subject, probed: Probed, inputs: Sequence[bytes]) -> list[Trace]:
    missing = [data for data in dict.fromkeys(inputs) if data not in probed.traces]
    requests = (_probing(subject, data) for data in missing)
    for run in probed.program.run_all(requests):
        probed.traces[run.data] = probed.trace(run)
        if run.reply.timed_out and not subject.bug.never_ends:
            probed.cut_short.add(run.data)
    return [probed.traces[data] for data in inputs]


def _probing(subject: Subject, data: bytes) -> RunRequest:
    seconds = PROBED_TIME_FACTOR * subject.baseline.search_timeout
    return replace(subject.baseline.quick(data), probes=True, leaks=False, seconds=seconds)


def table_of(subject: Subject, probed: Probed, contrast: Contrast) -> Table:
    variants = contrast.variants
    pair = contrast.crashing or 0, contrast.twin
    usable = [at for at, one in enumerate(variants) if not one.held_out and one.outcome != "other"]
    insisted = [at for at in usable if variants[at].is_told]
    chosen = sorted({*usable[:PROBED_RUNS], *insisted, *(at for at in pair if at is not None)})
    found = dict(zip(chosen, traces(subject, probed, [variants[at].data for at in chosen]), strict=True))
    # The probes slow a run down. One that was stopped for that has not shown its last values, and is no evidence.
    found = {at: trace for at, trace in found.items() if at in (0, *pair) or variants[at].data not in probed.cut_short}
    failing = {at: trace for at, trace in found.items() if variants[at].outcome == "fails"}
    passing = {at: trace for at, trace in found.items() if variants[at].outcome == "passes"}
    twin = {} if contrast.twin is None else found[contrast.twin]
    inputs = [None if at is None else variants[at].data for at in pair]
    return Table(probed, failing, passing, found[pair[0]], twin, partial(_located, subject, probed, inputs))


def _located(subject: Subject, probed: Probed, inputs: Sequence[bytes | None]) -> list[Trace]:
    def trace(data: bytes) -> Trace:
        request = replace(_probing(subject, data), forced=(spelling.LOCATING, 0))
        return probed.trace(probed.program.run(request))

    has_addresses = any(probe.kind == "pointer" for site in probed.sites for probe in site.probes)
    can_tell = "address" in subject.builds.bench.toolchain.sanitize and has_addresses
    return [trace(data) if can_tell and data is not None else {} for data in inputs]


def sites_of(table: Table) -> tuple[Site, ...]:
    """Those that either run of the pair reaches."""
    reached = table.crashing.keys() | table.twin.keys()
    sites = (site for site in table.probed.sites if site.number in reached and table.probed.columns(site))
    return tuple(shown_site(table, site, table.probed.columns(site)) for site in sites)


def shown_site(table: Table, site: ProbeSite, columns: Sequence[int]) -> Site:
    probes = [site.probes[column] for column in columns]
    expressions = tuple(probe.expression for probe in probes)
    failing, passing = table.hits_at(site)
    spreads = (Spread(_spread(site, failing, column), _spread(site, passing, column)) for column in columns)
    return Site(
        place=site.place,
        when=site.when,
        expressions=expressions,
        types=tuple("bool" if probe.kind == "condition" else probe.type.name for probe in probes),
        pointers=tuple(probe.kind == "pointer" for probe in probes),
        crashing=shown_hits(table.probed, site, table.crashing, columns, table.located[0]),
        passing=shown_hits(table.probed, site, table.twin, columns, table.located[1]),
        spreads=tuple(spreads),
        relation=relation_at(site, columns, failing.values(), passing.values()),
        assignments=tuple(assignments_before(site, expressions)),
    )


def shown_hits(
    probed: Probed, site: ProbeSite, trace: Trace, columns: Sequence[int], located: Trace | None = None
) -> tuple[Hit, ...]:
    hits = trace.get(site.number)
    if not hits:
        return ()
    places = (located or {}).get(site.number)
    texts = [_texts(probed, site, column, hits, places) for column in columns]
    found = []
    for at, (number, row) in enumerate(zip(hits.numbers, hits.values.tolist(), strict=True)):
        values = tuple(value_of(site.probes[column], row[column]) for column in columns)
        own = tuple(column[at] for column in texts)
        found.append(Hit(number, values, own if any(own) else ()))
    return tuple(found)


def _texts(probed: Probed, site: ProbeSite, column: int, hits: Hits, places: Hits | None) -> list[str]:
    """One value at each hit, as people read it. Nothing where the number says it all."""
    probe = site.probes[column]
    spell: spelling.Speller | None = partial(probed.shown, probe)
    if isinstance(site, NativeSite) and probe.kind == "number":
        spell = site.scope.speller(probe.expression, probe.type)
    elif probe.kind == "pointer" and places and places.count == hits.count:
        spell, hits = spelling.located, places
    return [spell(word) if spell and word != UNREADABLE else "" for word in hits.values[:, column].tolist()]


def value_of(probe: Probe, word: int) -> int | None:
    if word == UNREADABLE:
        return None
    is_unsigned_word = not probe.type.signed and probe.type.size >= 8
    return word % (1 << 64) if is_unsigned_word else word


def _reaching(side: dict[int, Trace], site: ProbeSite) -> dict[int, Hits]:
    return {at: trace[site.number] for at, trace in side.items() if site.number in trace}


def _spread(site: ProbeSite, side: dict[int, Hits], column: int) -> tuple[tuple[int, int], ...]:
    """Each value at a run's last hit, with its number of runs."""
    probe = site.probes[column]
    if probe.kind == "text":
        return ()
    counts = Counter(value_of(probe, int(hits.values[-1][column])) for hits in side.values())
    found = sorted((value, runs) for value, runs in counts.items() if value is not None)
    half = SPREAD_VALUES // 2
    return tuple(found if len(found) <= SPREAD_VALUES else found[:half] + found[-half:])
