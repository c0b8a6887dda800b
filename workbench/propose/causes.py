"""From suspects to a cause. A condition that parts the runs must lie on the bad value's path, and cure the failure.

It is ruled out if none of its values flows to the trigger, if many passing runs break it, or if the failure stays
when it is enforced. It is confirmed if every failing run breaks it and the reported run passes once it is enforced.
Anything between is a suspect.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function, short_name
from workbench.diffs.make import changes_of
from workbench.experiment.candidate import Candidate, Rank
from workbench.experiment.enforce import enforce
from workbench.experiment.subject import Subject
from workbench.facts.contrast import Outcome
from workbench.facts.exploration import Node
from workbench.facts.failure import Place
from workbench.facts.repair import RepairSpec
from workbench.languages.sites import ProbeSite
from workbench.propose.constraints import constraints
from workbench.propose.edits import Enforceable
from workbench.propose.reasons import Requirement, is_demanded

ENFORCED = 8  # the best suspects
MOST_REFUSED = 0.25  # a condition that is false in a larger share of the passing runs does not mark the failing ones
LUCKY_SHARE = 0.05  # of the passing runs, that may have the fault and get away with it
LEAST_PASSING = 4  # with fewer runs that keep it, nearly anything parts them from the failing ones
# To give up can leave a wrong result, or uncover another fault. It then takes so many passing runs, none against it.
AMPLE_PASSING = 16

Claim = tuple[Place, str]


def judged(
    subject: Subject, specs: Sequence[RepairSpec], nodes: Sequence[Node], edits: Enforceable
) -> list[RepairSpec]:
    """Each with its standing. The confirmed come first and those that are ruled out last, otherwise as they were."""
    verdicts: dict[Claim, RepairSpec] = {}
    suspects = []
    for required in edits.requirements:
        spec = required.spec
        if objection := _objection(subject.code, required, nodes):
            verdicts[_claim(spec)] = replace(spec, standing="ruled out", why=objection)
        elif doubt := _doubt(required):
            verdicts[_claim(spec)] = replace(spec, why=doubt)
        else:
            suspects.append(spec)
    verdicts |= {_claim(spec): spec for spec in _enforced(subject, suspects[:ENFORCED], edits)}
    found = {_claim(spec): verdicts.get(_claim(spec), spec) for spec in specs}.values()
    return sorted(found, key=lambda spec: ("confirmed", "suspect", "ruled out").index(spec.standing))


def mended_by(code: Code, changes: dict[str, bytes | None], chain: Sequence[Place]) -> tuple[Place, str] | None:
    """Where a diff mends the fault, and what it does there. A function on the chain comes before any other."""
    names = [(place.file, short_name(place.function)) for place in chain]

    def remoteness(place: Place) -> int:
        name = place.file, short_name(place.function)
        return names.index(name) if name in names else len(names)

    found: list[tuple[Place, str]] = []
    for file, new in changes.items():
        if new and file in code.files and not code.is_harness(file):
            found += _mends(code, file, new)
    return min(found, key=lambda mend: remoteness(mend[0]), default=None)


def _mends(code: Code, file: str, new: bytes) -> list[tuple[Place, str]]:
    """The changes that can be put into words, and then all changed lines."""
    old = code.source(file)
    read = sorted(constraints(code, old, code.parsed(file, new)), key=lambda one: -one.weight)
    found = [(Place(file, one.line, one.function.name), one.reason) for one in read]
    for change in changes_of(old.data, new):
        function = old.function_at(change.old_start + 1)
        found.append((Place(file, change.old_start + 1, function.name if function else ""), "changes the code"))
    return found


def _claim(spec: RepairSpec) -> Claim:
    return spec.place, spec.condition


def _objection(code: Code, required: Requirement[ProbeSite], nodes: Sequence[Node]) -> str:
    """What rules it out without a run. What the language demands, or someone else has stated, is always tried."""
    spec = required.spec
    counts = spec.counts
    if spec.proposer != "rules" or is_demanded(spec, required.site):
        return ""
    if counts.passing_broken > MOST_REFUSED * counts.passing:
        return f"It is also false in {counts.passing_broken} of {counts.passing} passing runs."
    named = flow.variables([code.dialect.expression(spec.condition)])
    if not _is_on_path(named, _path_through(required.site.function, nodes)):
        return "None of its values flows to the trigger."
    return ""


def _doubt(required: Requirement[ProbeSite]) -> str:
    """Why it would not be called the cause even if enforcing it helped: any check that leaves early does that."""
    counts = required.spec.counts
    if not counts.catches_all:
        return f"It holds in {counts.failing - counts.failing_broken} of the failing runs."
    if required.rank < Rank.LIKELY:
        return "It may fit the runs by accident."
    if is_demanded(required.spec, required.site):
        return ""
    if counts.passing_broken > LUCKY_SHARE * counts.passing:
        return f"It is also false in {counts.passing_broken} of {counts.passing} passing runs."
    return "Too few passing runs reach it." if counts.passing < LEAST_PASSING else ""


def _path_through(function: Function, nodes: Sequence[Node]) -> set[str]:
    """The function's critical variables, and those that they are computed from."""
    found: set[str] = set()
    for node in nodes:
        if (node.place.file, short_name(node.place.function)) == (function.source.file, function.short_name):
            statement = function.statement_at(node.place.line) or function.body
            found.update(flow.origins(function, statement, node.variables))
    return found


def _is_on_path(named: Sequence[str], path: set[str]) -> bool:
    """To name one field of an object says nothing about another, unless that field is its size."""
    owners = {flow.owner(name) for name in named if not flow.BOUND_NAME.search(flow.last_name(name))}
    return not path.isdisjoint(set(named) - owners)


def _enforced(subject: Subject, suspects: Sequence[RepairSpec], edits: Enforceable) -> list[RepairSpec]:
    """Those that the experiment has decided. Where each check needs a build, it ends with the first cause."""
    checks = edits.checks(suspects)
    outcomes: dict[Claim, list[Outcome]] = defaultdict(list)
    subject.log.progress(f"Enforcing {len(suspects)} suspects in the failing run")
    for check, outcome in enforce(subject, checks):
        outcomes[_claim(check.spec)].append(outcome)
        if outcome == "passes" and not check.switchable:
            break
    return [_after(spec, outcomes[_claim(spec)], checks) for spec in suspects if _claim(spec) in outcomes]


def _after(spec: RepairSpec, outcomes: list[Outcome], checks: Iterable[Candidate]) -> RepairSpec:
    if "passes" in outcomes:
        why = f"Enforcing {spec.condition} at {spec.place} takes the failure away."
        return replace(spec, standing="confirmed", why=why)
    if "other" in outcomes and not spec.counts.passing_broken and spec.counts.passing >= AMPLE_PASSING:
        why = f"Enforcing {spec.condition} at {spec.place} takes this failure away, though the run does not pass."
        return replace(spec, standing="confirmed", why=why)
    if outcomes.count("fails") == sum(_claim(one.spec) == _claim(spec) for one in checks):
        return replace(spec, standing="ruled out", why="The failure stays when it is enforced.")
    return replace(spec, why="The run still does not pass when it is enforced.")
