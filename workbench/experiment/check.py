"""The experiment `check`: how a condition at a place fares in every variant, as a RepairSpec."""

from collections.abc import Collection

from workbench.code import flow
from workbench.errors import BadInput
from workbench.experiment.probe import probed_alone
from workbench.experiment.subject import Subject
from workbench.experiment.values import Table, value_of
from workbench.facts.contrast import Contrast
from workbench.facts.failure import Place
from workbench.facts.repair import Boundary, Counts, RepairSpec
from workbench.languages.sites import Asked, ProbeSite, Trace
from workbench.runtime.wire import Hits

COUNTEREXAMPLES = 8


def check(subject: Subject, place: Place, condition: str, contrast: Contrast) -> RepairSpec:
    """Raises BadInput if it does not compile there, or no variant reaches it."""
    table, site, column = probed_alone(subject, place, Asked(condition, is_condition=True), contrast)
    failing, passing = table.hits_at(site)
    if not (failing or passing):
        raise BadInput(f"No variant reaches {site.place}.", "Choose a line that the crashing run reaches.")
    caught = _broken_in(failing, column)
    refused = _broken_in(passing, column)
    counts = Counts(len(caught), len(failing), len(refused), len(passing))
    wrong_side = [*(at for at in failing if at not in caught), *refused]
    # It scores by the share of all failing runs that it catches, and of the passing ones that it lets be.
    score = len(caught) / len(table.failing) * (1 - len(refused) / max(len(passing), 1))
    return as_spec(subject, table, site, condition, [column], counts, wrong_side, score)


def as_spec(
    subject: Subject,
    table: Table,
    site: ProbeSite,
    condition: str,
    columns: Collection[int],
    counts: Counts,
    wrong_side: Collection[int],
    score: float,
) -> RepairSpec:
    """`columns` are those that the condition was read from, and `wrong_side` the variants that speak against it."""
    names = flow.variables_in(condition)
    shown = [at for at, probe in enumerate(site.probes) if at in columns or probe.expression in names]
    demand = site.probes[next(iter(columns))].demand
    return RepairSpec(
        place=site.place,
        condition=condition,
        scope="function",
        counts=counts,
        boundary=tuple(_boundary(table, site, column) for column in shown),
        counterexamples=tuple(wrong_side)[:COUNTEREXAMPLES],
        cause=demand.cause if demand else _cause(subject, site, condition),
        score=round(score, 3),
    )


def _broken_in(side: dict[int, Hits], column: int) -> list[int]:
    return [at for at, hits in side.items() if (hits.values[:, column] == 0).any()]


def _cause(subject: Subject, site: ProbeSite, condition: str) -> str:
    broken = subject.code.dialect.negated(condition)
    failure = subject.bug.failure.kind.replace("-", " ")
    return f"{site.function.name} goes on at line {site.place.line} when {broken}, which leads to the {failure}."


def _boundary(table: Table, site: ProbeSite, column: int) -> Boundary:
    crashing = _last_value(table, site, column, table.crashing)
    return Boundary(site.probes[column].expression, crashing, _last_value(table, site, column, table.twin))


def _last_value(table: Table, site: ProbeSite, column: int, trace: Trace) -> str:
    if site.number not in trace:
        return "not reached"
    probe = site.probes[column]
    value = value_of(probe, int(trace[site.number].values[-1][column]))
    if value is None:
        return "unreadable"
    spelled = {"number": str(value), "condition": str(bool(value)).lower()}
    return table.probed.shown(probe, value) or spelled.get(probe.kind, hex(value))
