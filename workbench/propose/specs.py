"""From a table of values to RepairSpecs: the best conditions of every site, weighed by where they lie."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from workbench.code import flow
from workbench.code.source import Function, short_name
from workbench.code.syntax import own_parts
from workbench.experiment.check import as_spec
from workbench.experiment.subject import Subject
from workbench.experiment.values import Table
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec
from workbench.languages.sites import ProbeSite
from workbench.propose.conditions import Evidence, Finding
from workbench.propose.leads import Leads

SPECS, PER_FUNCTION, PER_CONDITION = 40, 16, 4
LEAST_SCORE = 0.05
SHARPENED = 3
LARGEST_FORCED = 1 << 62

# Factors on a condition's score.
ENTRY = 1.9  # where the bad value enters; it outweighs the distance from the trigger, and later, harmless hits
ONE_OF_SEVERAL_ENTRIES = 0.7
BOUND_ON_LIFETIME = 0.5  # a bound can keep runs away from a use after free, but mends no lifetime


def findings_in(subject: Subject, table: Table, leads: Leads, trigger: Place) -> list[Finding]:
    """Best first."""
    found = []
    for site in table.probed.sites:
        subject.clock.check()
        if not site.at_end and site.number in table.failing[0]:
            ceilings = _ceilings(table.probed.sites, site.function)
            found += Evidence(site, *table.hits_at(site), len(table.failing)).findings(ceilings)
    weighed = [replace(one, score=one.score * _factor(subject, table, leads, trigger, one)) for one in found]
    return list(_varied(sorted(weighed, key=lambda one: -one.score)))


def specs_from(subject: Subject, table: Table, findings: Sequence[Finding]) -> list[RepairSpec]:
    specs = []
    for at, finding in enumerate(findings):
        condition, runs = _sharpened(subject, table, finding) if at < SHARPENED else (finding.condition, 0)
        evidence = finding.columns, finding.counts, finding.wrong_side, finding.score
        spec = as_spec(subject, table, finding.site, condition, *evidence)
        specs.append(msgspec.structs.replace(spec, forced_runs=runs))
    return specs


def _ceilings(sites: Sequence[ProbeSite], function: Function) -> dict[int, str]:
    """Values that mean something at the trigger, such as an array's last index, as the function could spell each."""
    found = {}
    for site in (one for one in sites if one.belief == 1):
        hidden = set() if site.function is function else site.function.locals
        for demand in filter(None, (probe.demand for probe in site.probes)):
            if demand.ceiling:
                found[demand.ceiling] = demand.high if hidden.isdisjoint(re.findall(r"\w+", demand.high)) else ""
    return found


def _factor(subject: Subject, table: Table, leads: Leads, trigger: Place, finding: Finding) -> float:
    factor = BOUND_ON_LIFETIME if finding.term and subject.bug.failure.freed_at else 1
    function = finding.site.function
    entering = _just_written(finding)
    if not entering or function.short_name == short_name(trigger.function):
        return factor
    if _has_untried_entry(subject, leads, trigger, function, entering):
        return factor * ONE_OF_SEVERAL_ENTRIES
    catches_all = table.failing.keys().isdisjoint(finding.wrong_side)
    return factor * ENTRY if catches_all else factor


def _just_written(finding: Finding) -> set[str]:
    """The condition's first variables that its statement, or the one before, sets."""
    statements = finding.site.function.statements
    start = max(0, statements.index(finding.site.statement) - 1)
    written = {write.target for one in statements[start : start + 2] for write in flow.writes(own_parts(one))}
    return written.intersection(flow.variables_in(finding.condition)[:2])


def _has_untried_entry(subject: Subject, leads: Leads, trigger: Place, function: Function, names: set[str]) -> bool:
    """Whether the bad value can also come by a way that no run has taken."""
    if function.short_name in {short_name(frame.function) for frame in subject.bug.failure.frames}:
        return leads.has_unreached_caller(trigger)
    return any(leads.has_unreached_writer(name, function) for name in names)


def _varied(findings: list[Finding]) -> Iterator[Finding]:
    """The best, with room left for other functions and other conditions."""
    by_function = Counter[Function]()
    by_condition = Counter[tuple[Function, str]]()
    for finding in findings:
        if finding.score < LEAST_SCORE or by_function.total() == SPECS:
            return
        function = finding.site.function
        if by_function[function] < PER_FUNCTION and by_condition[function, finding.condition] < PER_CONDITION:
            by_function[function] += 1
            by_condition[function, finding.condition] += 1
            yield finding


def _sharpened(subject: Subject, table: Table, finding: Finding) -> tuple[str, int]:
    """Where no input lands on the boundary, force a value at the site and bisect. Gives the runs that this took."""
    site, term = finding.site, finding.term
    column = _forceable(table, finding)
    safe, unsafe = finding.gap
    if term is None or column is None or unsafe - safe < 2 or abs(unsafe) >= LARGEST_FORCED:
        return finding.condition, 0
    row = table.failing[0][site.number].values[0].tolist()
    sign = 1 if column in term.plus else -1
    rest = sum(row[at] for at in term.plus) - sum(row[at] for at in term.minus) - sign * row[column]
    runs = 0
    while unsafe - safe > 1:
        middle = (safe + unsafe) // 2
        forced = site.mark(column, force=True), sign * (middle - rest)
        run = table.probed.program.run(replace(subject.baseline.quick(subject.input), probes=True, forced=forced))
        runs += 1
        if subject.bug.outcome(run) == "passes":
            safe = middle
        else:
            unsafe = middle
    return term.at_most(site.probes, safe), runs


def _forceable(table: Table, finding: Finding) -> int | None:
    """The column to force, in a sum of numbers that parts the runs at a site that the failing run hits once."""
    site, term = finding.site, finding.term
    if term is None or term.product or finding.counts.passing_broken or table.failing[0][site.number].count > 1:
        return None
    if any(site.probes[at].kind != "number" for at in term.columns):
        return None
    compiled = (at for at in term.columns if site.mark(at, force=True) not in table.probed.dropped)
    return next((at for at in compiled if site.probes[at].forceable), None)
