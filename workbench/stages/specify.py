"""Specify: rank the conditions that tell failing runs from passing ones, as RepairSpecs."""

import contextlib
import dataclasses
import re
from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.source import short_name
from workbench.code.syntax import CALLS, own_parts
from workbench.errors import BadInput
from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import Lab
from workbench.experiment.values import Table, table_of, value_of
from workbench.facts.corrections import EditSpec
from workbench.facts.exploration import Node
from workbench.facts.failure import Place
from workbench.facts.repair import Boundary, RepairSpec
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.languages.sites import ProbeSite
from workbench.propose.conditions import Evidence, Finding
from workbench.stages.explore import leads_of, with_nodes
from workbench.stages.recall import ranked, restatements

SPECS = 40
PER_FUNCTION = 16
SHARPENED = 3
LEAST_SCORE = 0.05
FOLLOWED_SCORE = 0.2
# Outweighs the distance from the trigger, the offset that such a condition usually needs, and later, harmless hits.
ENTRY_BONUS = 1.9
# A bound on numbers can keep runs away from a use after free, but mends no lifetime. An overflow can look like one.
BOUND_ON_LIFETIME = 0.5


def specify(state: State, lab: Lab) -> State:
    table = table_of(state, lab)
    lab.progress("Ranking conditions")
    ceilings = {
        probe.demand.ceiling: probe.demand.high
        for point in table.probed.points
        for probe in point.probes
        if probe.demand and probe.demand.ceiling and point.belief == 1
    }
    findings = []
    for point in table.probed.points:
        lab.check()
        if not point.at_end and point.number in table.failing.get(0, {}):
            findings += [_placed(state, lab, one) for one in _evidence(table, point).findings(ceilings)]
    if state.failure and state.failure.freed_at:
        findings = [
            dataclasses.replace(one, score=one.score * BOUND_ON_LIFETIME) if one.term else one for one in findings
        ]
    findings = list(_varied(findings))
    if unexplored := _writers_behind(state, lab, findings):
        note = f"The values point to {unexplored[0].variables[0]}. Going back to see who writes it."
        return replace(state, exploration=with_nodes(state.exploration, unexplored), stage=Stage.EXPLORE, note=note)
    specs = [_spec(state, lab, table, *_sharpened(state, lab, table, one)) for one in findings[:SHARPENED]]
    specs += [_spec(state, lab, table, one) for one in findings[SHARPENED:]]
    state, restated = _restated(state, lab, specs)
    known = {(one.place, one.condition) for one in restated}
    specs = ranked(state, lab, [*(one for one in specs if (one.place, one.condition) not in known), *restated])
    chosen = [one for one in state.specs if one.chosen]
    specs = chosen + [
        one for one in specs if not any((one.place, one.condition) == (c.place, c.condition) for c in chosen)
    ]
    note = "No condition tells the runs apart, so the fix is probably not a check."
    if specs:
        note = f"Best of {len(specs)}: require {specs[0].condition} at {specs[0].place}; {specs[0].counts}."
        note += f" The skill {specs[0].skill} put it first." * bool(specs[0].skill and not specs[0].chosen)
    return replace(state, specs=tuple(specs), stage=Stage.PATCH, note=note)


def _restated(state: State, lab: Lab, specs: list[RepairSpec]) -> tuple[State, list[RepairSpec]]:
    """The skills' conditions, if they catch every failing run."""
    edits, found = restatements(state, lab, specs), []
    state = replace(state, suggested=tuple(dict.fromkeys((*state.suggested, *edits))))
    for edit, skill in edits.items():
        with contextlib.suppress(BadInput):
            require_code(state, lab, edit.place, edit.condition)
            found.append(replace(checked_spec(state, lab, edit), chosen=False, proposer="skill", skill=skill))
    return state, [one for one in found if one.counts.failing_broken == one.counts.failing > 0]


def checked_spec(state: State, lab: Lab, edit: EditSpec) -> RepairSpec:
    """An engineer's condition, probed as it stands in every variant."""
    table = table_of(state, lab)
    function = lab.code(state).function(edit.place)
    statement = function and function.statement_from(edit.place.line)
    for point in table.probed.points:
        for column, probe in enumerate(point.probes) if point.statement == statement else ():
            if probe.expression == edit.condition and point.mark(column) not in table.probed.dropped:
                if not any(point.number in trace for trace in (*table.failing.values(), *table.passing.values())):
                    raise BadInput(f"No variant reaches {point.place}.", "Choose a line that the crashing run reaches.")
                spec = _spec(state, lab, table, _evidence(table, point).stated(column))
                return replace(spec, scope=edit.scope, chosen=True, proposer="engineer")
    raise BadInput(f"`{edit.condition}` does not compile at {edit.place}.", "Use the names that are in scope there.")


def require_code(state: State, lab: Lab, place: Place, source: str | None = None) -> None:
    function = lab.code(state).function(place)
    if not (function and function.statement_from(place.line)):
        raise BadInput(f"There is no statement at {place}.", "Choose a line inside a function.")
    tree = lab.language(state).expression(source) if source is not None else None
    if source is not None and (
        tree is None or any(one.value or one.node.type not in CALLS for one in flow.writes([tree]))
    ):
        raise BadInput(
            f"`{source}` is not an expression that only reads.", "Write it as in an `if`, without assignments."
        )


def _evidence(table: Table, point: ProbeSite) -> Evidence:
    failing, passing = (
        {at: trace[point.number] for at, trace in sorted(side.items()) if point.number in trace}
        for side in (table.failing, table.passing)
    )
    return Evidence(point, failing, passing, len(table.failing))


def _placed(state: State, lab: Lab, finding: Finding) -> Finding:
    """Prefer the place where a bad value enters, unless it can also enter by a way that no run has taken."""
    point, trigger = finding.site, state.exploration.trigger
    assert trigger
    statements = point.function.statements
    nearby = statements[max(0, statements.index(point.statement) - 1) :][:2]
    written = {write.target for one in nearby for write in flow.writes(own_parts(one))}
    entering = written & set(flow.variables_in(finding.condition)[:2])
    if not entering or short_name(trigger.function) == point.function.short_name:
        return finding
    leads, on_stack = (
        leads_of(state, lab),
        {frame.place.function for frame in state.failure.frames} if state.failure else (),
    )
    if point.function.short_name in map(short_name, on_stack):
        untried = leads.has_unreached_caller(trigger)
    else:
        untried = any(leads.has_unreached_writer(name, point.function) for name in entering)
    everywhere = not [at for at in finding.wrong_side if state.contrast.variants[at].outcome == "fails"]
    return dataclasses.replace(finding, score=finding.score * (0.7 if untried else ENTRY_BONUS if everywhere else 1))


def _varied(findings: list[Finding]) -> Iterator[Finding]:
    """The best, with room left for other functions and other conditions."""
    taken = Counter[object]()
    for finding in sorted(findings, key=lambda one: -one.score):
        function, same = finding.site.function, (finding.site.function, finding.condition)
        if finding.score >= LEAST_SCORE and taken[None] < SPECS and taken[function] < PER_FUNCTION and taken[same] < 4:
            taken.update((None, function, same))
            yield finding


def _writers_behind(state: State, lab: Lab, findings: list[Finding]) -> list[Node]:
    """A field whose value alone marks the failing runs is critical, whatever Explore thought. Asked once."""
    nodes = state.exploration.nodes
    if state.job.patch or state.rounds or any(node.proposer == "probes" for node in nodes):
        return []
    visited = {short_name(node.place.function) for node in nodes if node.status != "waiting"}
    for finding in findings[:6]:
        names = flow.variables_in(finding.condition)[:1] if len(finding.columns) == 1 else ()
        if names and finding.score >= max(FOLLOWED_SCORE, findings[0].score / 2) and not finding.counts.passing_broken:
            origin = Node(place=finding.site.place, relation="writer", belief=1)
            writers = list(leads_of(state, lab).writers(origin, finding.site.function, names))
            if found := [one for one in writers if short_name(one.place.function) not in visited and one.belief > 0.7]:
                return [replace(one, proposer="probes") for one in found[:3]]
    return []


def _sharpened(state: State, lab: Lab, table: Table, finding: Finding) -> tuple[Finding, int]:
    """Where no input lands on the boundary, force a value at the probe site and bisect."""
    point, term, (safe, unsafe) = finding.site, finding.term, finding.gap
    hits = table.failing[0][point.number]
    column = (
        next((at for at in term.columns if point.probes[at].forceable), None) if term and not term.product else None
    )
    if term is None or column is None or hits.count > 1 or unsafe - safe < 2 or finding.counts.passing_broken:
        return finding, 0
    if point.mark(column, force=True) in table.probed.dropped or any(
        point.probes[at].kind != "number" for at in term.columns
    ):
        return finding, 0
    row, sign = hits.values[0].tolist(), 1 if column in term.plus else -1
    rest = sum(row[at] for at in term.plus) - sum(row[at] for at in term.minus) - sign * row[column]
    baseline, runs = baseline_of(state, lab), 0
    while unsafe - safe > 1 and abs(unsafe) < 1 << 62:
        middle, runs = (safe + unsafe) // 2, runs + 1
        forced = point.mark(column, force=True), sign * (middle - rest)
        request = dataclasses.replace(baseline.quick(state.contrast.variants[0].data), probes=True, forced=forced)
        passes = baseline.signature.outcome(table.probed.program.run(request)) == "passes"
        safe, unsafe = (middle, unsafe) if passes else (safe, middle)
    return dataclasses.replace(finding, condition=term.at_most(point.probes, safe)), runs


def _spec(state: State, lab: Lab, table: Table, finding: Finding, forced_runs: int = 0) -> RepairSpec:
    point, contrast = finding.site, state.contrast
    names = flow.variables_in(finding.condition)
    columns = [at for at, probe in enumerate(point.probes) if at in finding.columns or probe.expression in names]
    pair = table.failing.get(contrast.crashing or 0, {}), table.passing.get(contrast.twin or 0, {})

    def shown(column: int) -> Iterator[str]:
        probe = point.probes[column]
        for trace in pair:
            value = value_of(probe, int(trace[point.number].values[-1][column])) if point.number in trace else None
            if value is None:
                yield "unreadable" if point.number in trace else "not reached"
            else:
                yield table.probed.shown(probe, value) or (
                    str(value)
                    if probe.kind == "number"
                    else str(bool(value)).lower()
                    if probe.kind == "condition"
                    else f"{value:#x}"
                )

    demand = point.probes[finding.columns[0]].demand
    consequence = re.sub("-", " ", state.failure.kind) if state.failure else "failure"
    broken = lab.language(state).negated(finding.condition)
    going_on = f"{point.function.name} goes on at line {point.place.line} when {broken}"
    cause = f"{going_on}, which leads to the {consequence}."
    return RepairSpec(
        place=point.place,
        condition=finding.condition,
        scope="function",
        counts=finding.counts,
        boundary=tuple(Boundary(point.probes[at].expression, *shown(at)) for at in columns),
        counterexamples=finding.wrong_side[:8],
        forced_runs=forced_runs,
        cause=demand.cause if demand else cause,
        score=round(finding.score, 3),
    )
