"""The bug in four lines: where the input came in, where the value went bad, the missing check, and the failure."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from workbench.facts.cause import best_suspect
from workbench.facts.contrast import Hit, Site, mentions
from workbench.facts.failure import Failure, Place
from workbench.facts.repair import Counts, RepairSpec
from workbench.facts.state import State
from workbench.handover.blocks import Code
from workbench.handover.excerpts import around_difference, describe_access, input_pair, start_of, telling_parts

Words = tuple[str, ...]  # prose, and Code
Evidence = Literal["chain", "source", "values", "spec", "patch", "log"]
INPUT_CHARACTERS, VALUE_CHARACTERS, CODE_CHARACTERS = 36, 32, 90
SHOWN_VALUES = 2


class Beat(NamedTuple):
    """One line of the story, and where its evidence is. One for which there is none is left out."""

    label: str
    words: Words
    evidence: Evidence
    place: Place | None = None


def beats(state: State) -> list[Beat]:
    if not (failure := state.failure):
        return []
    spec = missing_check(state)
    found = (_input(state, failure), _value(state, spec), _check(state, spec), _failure(state, failure))
    return [beat for beat in found if beat]


def missing_check(state: State) -> RepairSpec | None:
    """The condition that the accepted patch restores, or that an experiment has confirmed."""
    if not (cause := state.named_cause):
        return None
    if state.accepted and (own := state.accepted.spec) and own.place == cause.place:
        return own
    confirmed = (spec for spec in state.specs if spec.standing == "confirmed")
    return next((spec for spec in confirmed if spec.place.function == cause.place.function), None)


def suspect(state: State) -> RepairSpec | None:
    return None if state.named_cause else best_suspect(state.specs)


def telling_site(state: State, spec: RepairSpec | None) -> Site | None:
    """At the missing check or, with none, the first of the likely places where the two runs differ."""
    contrast = state.contrast
    cause = state.named_cause.place if state.named_cause else None
    places = (spec.place if spec else None, cause, state.exploration.trigger, contrast.differing)
    sites = [site for place in places if place and (site := contrast.site_at(place)) and site.crashing]
    if spec and sites and sites[0].place == spec.place:
        return sites[0]
    return next((site for site in sites if key_values(site, "")), next(iter(sites), None))


def telling_hits(site: Site, condition: str) -> tuple[Hit | None, Hit | None]:
    """Where the condition is broken, which is the last. With none, the last hit of both runs at which they differ."""
    for number in [] if condition else [hit.number for hit in reversed(site.crashing)]:
        crashing, passing = site.hits_numbered(number)
        if passing and passing.number == number and any(site.differs(crashing, passing, at) for at in _plain(site)):
            return crashing, passing
    return site.hits_numbered(None)


def key_values(site: Site, condition: str) -> list[int]:
    """The values that the condition names, or else those that differ. Those that part all the runs come first."""
    crashing, passing = telling_hits(site, condition)
    named = [at for at in _plain(site) if mentions(condition, site.expressions[at])]
    differing = [at for at in _plain(site) if site.differs(crashing, passing, at)]
    named = [at for at in named if at in differing or not site.is_pointer(at)] or named
    found = sorted(named or differing, key=lambda at: (at not in differing, not site.parts_the_runs(at)))
    return found + [at for at in differing if at not in found and site.parts_the_runs(at) and found[0] not in differing]


def _plain(site: Site) -> list[int]:
    return [at for at in range(len(site.expressions)) if not site.is_condition(at)]


def in_runs(counts: Counts) -> str:
    """How a condition fares."""
    true = counts.passing - counts.passing_broken
    false = f"false in {_share(counts.failing_broken, counts.failing)} failing runs"
    return f"{false}, true in {_share(true, counts.passing)} passing" if counts.passing else false


def _share(part: int, whole: int) -> str:
    return f"all {whole}" if part == whole > 1 else f"{part} of {whole}"


def _input(state: State, failure: Failure) -> Beat | None:
    if not state.reproduction:
        return None
    pair = input_pair(state)
    stack = failure.stack
    shown = start_of(state.reproduction.smallest, 2 * INPUT_CHARACTERS)
    twin: Words = ()
    if pair:
        shown, passing = around_difference(*telling_parts(*pair, INPUT_CHARACTERS), INPUT_CHARACTERS)
        twin = (" Its twin ", Code(passing), " passes.")
    if not stack:
        return Beat("Input", (Code(shown), " fails.", *twin), "values")
    entry = stack[-1]
    if state.job.form in ("script", "test"):
        way = f" calls {entry.function}."
    else:
        way = f" comes in at {entry}" + (f", through {stack[-2].function}." if len(stack) > 1 else ".")
    return Beat("Input", (Code(shown), way, *twin), "values", entry)


def _value(state: State, spec: RepairSpec | None) -> Beat | None:
    spec = spec or suspect(state)
    site = telling_site(state, spec)
    if not site:
        return None
    condition = spec.condition if spec and spec.place == site.place else ""
    if not (shown := key_values(site, condition)[:SHOWN_VALUES]):
        return None
    if len(site.shown(site.crashing[-1], shown[0])) > VALUE_CHARACTERS:
        del shown[1:]
    words: list[str] = []
    for at in shown:
        words += [" and " if words else "", *_reading(site, at, condition)]
    where = f" at {site.place} in {site.place.function}"
    names = [site.expressions[at] for at in shown]
    if written := next((one for one in site.assignments if one.variable in names), None):
        return Beat("Value", (*words, where, ", after ", Code(written.code), "."), "values", site.place)
    return Beat("Value", (*words, where, "."), "values", site.place)


def _reading(site: Site, at: int, condition: str) -> Iterator[str]:
    crashing, passing = telling_hits(site, condition)
    ours, theirs = around_difference(site.shown(crashing, at), site.shown(passing, at), VALUE_CHARACTERS)
    yield from (Code(site.expressions[at]), " is ", Code(ours))
    if crashing and passing and site.differs(crashing, passing, at):
        yield from (" (twin: " if crashing.number == passing.number else " (twin, earlier: ", Code(theirs), ")")


def _check(state: State, spec: RepairSpec | None) -> Beat | None:
    if spec and spec.checkable:
        shown = f": it is {in_runs(spec.counts)}." if spec.counts.failing else "."
        where = f" before {spec.place} in {spec.place.function}"
        return Beat("Cause", ("Nothing ensures ", Code(spec.condition), where, shown), "spec", spec.place)
    if cause := state.named_cause:
        return Beat("Cause", (cause.sentence,), "source", cause.place)
    if not state.cause:
        return None
    if best := suspect(state):
        doubt = f" at {best.place}, is {in_runs(best.counts)}."
        return Beat("Cause", ("Unknown. The best suspect, ", Code(best.condition), doubt), "spec", best.place)
    words = "Unknown: no condition that was tried explains the failure."
    if parting := state.contrast.parting:
        return Beat("Cause", (f"{words} The twin's path parts at {parting} in {parting.function}.",), "values", parting)
    return Beat("Cause", (words,), "spec")


def _failure(state: State, failure: Failure) -> Beat:
    trigger, statement = state.exploration.trigger, " ".join(state.exploration.statement.split())
    place = trigger or next(iter(failure.stack), None)
    detail = describe_access(failure.access) if failure.access else failure.message.partition("\n")[0]
    what = _cut(detail).rstrip(".") or failure.kind
    if failure.kind not in what and not (failure.error and what.startswith(failure.error)):
        what = f"{failure.kind}: {what}"
    if not state.reproduction:
        what += " (as reported, not reproduced)"
    if not place:
        return Beat("Failure", (f"{what}.",), "chain")
    where = (Code(_cut(statement)), f" at {place}") if statement else (f"{place.function} at {place}",)
    return Beat("Failure", (*where, f" ends in {what}."), "source", place)


def _cut(text: str) -> str:
    return text if len(text) <= CODE_CHARACTERS else f"{text[:CODE_CHARACTERS]}…"
