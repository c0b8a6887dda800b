"""The probed build, and the values that it gives over all variants."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import Lab
from workbench.facts.contrast import Hit, Site, Spread, Variant
from workbench.facts.state import State
from workbench.languages.sites import Probe, Probed, ProbeSite, Trace
from workbench.runtime.wire import UNREADABLE

SPREAD_VALUES = 24  # distinct values kept for a strip plot; the ends matter most
PROBED_RUNS = 450


@dataclass(frozen=True)
class Table:
    """The traces of the variants that may take part in making a patch, by their index."""

    probed: Probed
    failing: dict[int, Trace]
    passing: dict[int, Trace]


def probed_build(state: State, lab: Lab) -> Probed:
    visited = tuple(
        (one.place, one.variables, one.belief) for one in state.exploration.nodes if one.status == "visited"
    )
    lab.setting(state)
    language, key = lab.language(state), ("probed", state.base, visited, state.to_probe)
    return lab.memo(key, lambda: language.probed(state, lab, language.points(state, lab)))


def traces(state: State, lab: Lab, inputs: Sequence[bytes]) -> list[Trace]:
    probed, baseline = probed_build(state, lab), baseline_of(state, lab)
    missing = [data for data in dict.fromkeys(inputs) if data not in probed.traces]
    requests = (
        replace(baseline.quick(data), probes=True, leaks=False, seconds=2 * baseline.search_timeout) for data in missing
    )
    probed.traces.update((run.data, probed.trace(run)) for run in probed.program.run_all(requests))
    return [probed.traces[data] for data in inputs]


def table_of(state: State, lab: Lab) -> Table:
    contrast = state.contrast
    usable = [
        (index, one) for index, one in enumerate(contrast.variants) if not one.held_out and one.outcome != "other"
    ]
    wanted = [pair for pair in usable if pair[0] in (contrast.crashing, contrast.twin) or _is_told(pair[1])]
    chosen = dict([*wanted, *usable[:PROBED_RUNS]])
    found = dict(zip(chosen, traces(state, lab, [one.data for one in chosen.values()]), strict=True))
    failing, passing = (
        {at: found[at] for at, one in chosen.items() if one.outcome == side} for side in ("fails", "passes")
    )
    return Table(probed_build(state, lab), failing, passing)


def passing_through_trigger(state: State, lab: Lab) -> list[bytes]:
    """If only failing runs reach the trigger, as with an assertion, those that come nearest to it count."""
    table, trigger = table_of(state, lab), state.exploration.trigger
    function = lab.code(state).function(trigger) if trigger else None
    crash = table.failing.get(0, {})
    points = [point for point in table.probed.points if point.function is function and point.number in crash]
    focus = function.statement_at(trigger.line) if function and trigger else None
    only_failing = state.failure is not None and state.failure.kind in ("assertion-failure", "abort")
    for point in sorted(points, key=lambda one: (one.statement != focus, -crash[one.number].clock)):
        found = [state.contrast.variants[at].data for at, trace in table.passing.items() if point.number in trace]
        if found or not only_failing:
            return found
    return []


def sites_of(table: Table, crashing: Trace, passing: Trace) -> tuple[Site, ...]:
    shown_sites = []
    for point in table.probed.points:
        columns = [at for at in range(len(point.probes)) if point.mark(at) not in table.probed.dropped]
        if columns and (point.number in crashing or point.number in passing):
            kept = [point.probes[at] for at in columns]
            sides = [_last_values(point, side) for side in (table.failing, table.passing)]
            shown_site = Site(
                place=point.place,
                when=point.when,
                expressions=tuple(probe.expression for probe in kept),
                types=tuple("bool" if probe.kind == "condition" else probe.type.name for probe in kept),
                pointers=tuple(probe.kind == "pointer" for probe in kept),
                crashing=shown_hits(table.probed, point, crashing, columns),
                passing=shown_hits(table.probed, point, passing, columns),
                spreads=tuple(Spread(*(_spread(point.probes[at], rows, at) for rows in sides)) for at in columns),
            )
            shown_sites.append(shown_site)
    return tuple(shown_sites)


def shown_hits(probed: Probed, point: ProbeSite, trace: Trace, columns: Sequence[int]) -> tuple[Hit, ...]:
    if not (hits := trace.get(point.number)):
        return ()
    found = []
    for number, row in zip(hits.numbers, hits.values.tolist(), strict=True):
        texts = tuple(probed.shown(point.probes[at], row[at]) for at in columns)
        found.append(Hit(number, tuple(value_of(point.probes[at], row[at]) for at in columns), texts * any(texts)))
    return tuple(found)


def value_of(probe: Probe, word: int) -> int | None:
    if word == UNREADABLE:
        return None
    return word if probe.type.signed or probe.type.size < 8 else word % (1 << 64)


def _is_told(variant: Variant) -> bool:
    return variant.origin in ("engineer", "counterexample")


def _last_values(point: ProbeSite, side: dict[int, Trace]) -> list[list[int]]:
    return [trace[point.number].values[-1].tolist() for trace in side.values() if point.number in trace]


def _spread(probe: Probe, rows: list[list[int]], column: int) -> tuple[tuple[int, int], ...]:
    counts = Counter(row[column] for row in rows if probe.kind != "text")
    found = sorted((value, runs) for word, runs in counts.items() if (value := value_of(probe, word)) is not None)
    half = SPREAD_VALUES // 2
    return tuple(found if len(found) <= SPREAD_VALUES else found[:half] + found[-half:])
