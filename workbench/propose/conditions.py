"""Find the conditions that passing runs keep and failing runs break."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.code import flow
from workbench.facts.repair import Counts
from workbench.languages.sites import Probe, ProbeSite
from workbench.propose.relations import Term, terms
from workbench.runtime.wire import UNREADABLE, Hits

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
PER_SITE = 4
SMALL_CONSTANT = 16  # such as the size of a header; a larger offset is more likely a coincidence
CANDIDATE_TERMS = 3 * PER_SITE  # some turn out to say no more than a simpler one


class Prior:
    """How likely each form of condition is before the runs are counted. Its values' weights multiply that."""

    DEMANDED = 1.25  # the language demands it of the statement
    STATED = 0.95  # the code or the engineer already says it
    NOT_SENTINEL = 0.75  # n != 0, n != -1
    NOT_ENUMERATOR = 0.4
    NOT_OTHER_NUMBER = 0.12  # any value of the failing run fits that run
    NOT_ALIASED = 0.6  # p != q

    # A term is at most a constant that has a meaning,
    WHOLE_REACH = 1.0  # which leaves room for all that the statement reads
    CEILING = 0.9  # which is known at the trigger, such as an array's last index
    NO_MARGIN = 0.85  # a <= b, a < b, 0 < n
    NOT_POSITIVE = 0.15  # n <= 0: the form without a margin, for an upper bound
    # or one that only fits the runs.
    SMALL_MARGIN = 0.72  # a + 4 <= b
    SMALL_MINIMUM = 0.6  # n >= 4
    OTHER_LIMIT = 0.35  # n <= 300
    LARGE_MARGIN = 0.12  # a + 300 <= b
    INEXACT = 0.6  # the runs leave a gap in which the constant could be anywhere
    MEANINGFUL = 0.8  # from here up, a constant is not searched for any further

    FIXED_IN_SUM = 0.3  # a value that never varies can be a limit, but adds nothing to a sum
    ZERO_LIMIT = 0.2  # and one that is always 0 is no limit


class Support:
    """How the runs bear on a condition."""

    MISSED_POWER = 3  # a failing run that keeps it counts for much: the fix would not cure that run
    REFUSED_POWER = 2  # a passing run that breaks it counts for less: it may have passed by luck
    ANY_REFUSED = 0.85
    PRIOR_RUNS = 2  # so many passing runs give half of the full support
    DEMANDED = 0.9  # what the language gives it without any passing run
    NOT_NULL = 0.5
    AT_THE_END = 0.3  # the part of a score that depends on its being broken at a failing run's last hit
    SITE = 0.6  # the part that depends on the belief in the site


@dataclass(frozen=True)
class Finding:
    site: ProbeSite
    condition: str
    columns: tuple[int, ...]
    score: float
    counts: Counts
    wrong_side: tuple[int, ...]  # variants
    term: Term | None = None
    gap: tuple[int, int] = (0, 0)  # the term's largest passing value and its smallest failing one


def _says_as_much(simpler: Finding, other: Finding) -> bool:
    """Whether it has fewer values, is wrong on no more runs, and is not far less likely."""
    fewer = set(simpler.columns) < set(other.columns) and set(simpler.wrong_side) <= set(other.wrong_side)
    return fewer and simpler.score > other.score / 2


class _Limits(NamedTuple):
    """One way to choose a constant: for each term, the constant and its prior."""

    constants: Floats
    priors: Floats


class _Peaks:
    """The largest value of each term in each run: a row for a run, and a column for a term."""

    def __init__(self, values: Floats, failing_runs: int) -> None:
        self.values = values
        failing = values[:failing_runs]
        self.highest_passing = values[failing_runs:].max(axis=0, initial=-np.inf)
        self.next_failing = np.where(failing > self.highest_passing, failing, np.inf).min(axis=0)
        self.lowest_failing = np.where(np.isfinite(failing), failing, np.inf).min(axis=0)

    def gap(self, term: int) -> tuple[int, int]:
        """Between the passing runs and the failing ones above them; (0, 0) if either is missing."""
        ends = (self.highest_passing[term], self.next_failing[term])
        if not np.isfinite(ends).all():
            return 0, 0
        return int(ends[0]), int(ends[1])


class Evidence:
    """One site's values: a row for each kept hit of each run, the failing runs first."""

    def __init__(
        self, site: ProbeSite, failing: Mapping[int, Hits], passing: Mapping[int, Hits], all_failing: int
    ) -> None:
        self.site = site
        self._all_failing = all_failing
        self._variants = np.array([*failing, *passing])
        self._split = len(failing)
        runs = [hits.values for hits in (*failing.values(), *passing.values())]
        words = np.concatenate(runs)
        self._starts = np.cumsum([0, *map(len, runs)])
        self.values: Floats = np.where(words == UNREADABLE, np.nan, words.astype(np.float64))
        for column, probe in enumerate(site.probes):
            if not probe.type.signed and probe.type.size == 8:
                self.values[words[:, column] < 0, column] += 2.0**64
        self._reported = self.values[: self._starts[1]]  # the rows of the first run

    def findings(self, ceilings: Mapping[int, str]) -> list[Finding]:
        """The best conditions. `ceilings` are values with a meaning at the trigger, such as an array's last index."""
        usable = np.flatnonzero(~np.isnan(self._reported).all(axis=0)).tolist()
        found = [*self._stated(usable), *self._excluded(usable), *self._bounded(usable, ceilings)]
        best: dict[tuple[int, ...], Finding] = {}
        for finding in sorted(found, key=lambda one: -one.score):
            if not any(_says_as_much(simpler, finding) for simpler in found):
                best.setdefault(tuple(sorted(finding.columns)), finding)
        return list(best.values())[:PER_SITE]

    def stated(self, column: int, prior: float = 1) -> Finding:
        """How a condition that was probed as it stands fares."""
        return self._finding(self.site.probes[column].expression, (column,), self.values[:, column] == 0, prior)

    def _stated(self, usable: list[int]) -> Iterator[Finding]:
        """The probed conditions that the reported run breaks."""
        for at in usable:
            probe = self.site.probes[at]
            if probe.kind == "condition" and (self._reported[:, at] == 0).any():
                prior = Prior.DEMANDED if probe.demand else Prior.STATED
                yield self.stated(at, probe.weight * prior)

    def _excluded(self, usable: list[int]) -> Iterator[Finding]:
        """The value that the reported run ends on is one to keep out."""
        for position, at in enumerate(usable):
            probe = self.site.probes[at]
            value = self._reported[-1, at]
            if np.isnan(value):
                continue
            if probe.kind == "number" and not flow.is_constant(probe.expression):
                yield self._not_number(at, int(value))
            elif probe.kind == "pointer" and value == 0:
                yield self._finding(f"{probe.expression} != NULL", (at,), self.values[:, at] == 0, probe.weight**0.5)
            elif probe.kind == "pointer":
                yield from self._not_aliased(at, usable[position + 1 :])

    def _not_number(self, at: int, value: int) -> Finding:
        probe = self.site.probes[at]
        named = {number: name for name, number in probe.type.enumerators}
        prior = Prior.NOT_ENUMERATOR if named else Prior.NOT_OTHER_NUMBER
        if value in (0, -1):
            prior = Prior.NOT_SENTINEL
        condition = f"{probe.expression} != {named.get(value, value)}"
        return self._finding(condition, (at,), self.values[:, at] == float(value), probe.weight * prior)

    def _not_aliased(self, at: int, others: list[int]) -> Iterator[Finding]:
        """The pointers of the same type that the reported run ends with equal to this one."""
        probe = self.site.probes[at]
        last = self._reported[-1]
        for other in others:
            second = self.site.probes[other]
            if (second.kind, second.type.name, last[other]) == ("pointer", probe.type.name, last[at]):
                same = self.values[:, at] == self.values[:, other]
                prior = Prior.NOT_ALIASED * max(probe.weight, second.weight)
                yield self._finding(f"{probe.expression} != {second.expression}", (at, other), same, prior)

    def _bounded(self, usable: list[int], ceilings: Mapping[int, str]) -> Iterator[Finding]:
        """The best of the conditions that hold a term to a constant, each term with its best constant."""
        all_terms = list(terms(self.site, list(filter(self._is_ordered, usable))))
        if not all_terms:
            return
        values = self._evaluated(all_terms)
        peaks = _Peaks(np.nan_to_num(np.fmax.reduceat(values, self._starts[:-1]), nan=-np.inf), self._split)
        priors = self._priors(all_terms)
        choices = _limits(all_terms, peaks, ceilings)
        scores = np.array([priors * one.priors * self._fit(peaks.values > one.constants) for one in choices])
        for at in np.argsort(-scores.max(axis=0), kind="stable")[:CANDIDATE_TERMS].tolist():
            limits = choices[int(scores[:, at].argmax())]
            if not (scores[:, at].max() > 0 and np.isfinite(limits.constants[at])):
                continue
            term = all_terms[at]
            constant = int(limits.constants[at])
            condition = term.at_most(self.site.probes, constant, ceilings.get(constant, ""))
            found = self._finding(condition, term.columns, values[:, at] > constant, priors[at] * limits.priors[at])
            gap = peaks.gap(at) if limits.priors[at] < Prior.MEANINGFUL else (0, 0)
            yield replace(found, term=term, gap=gap)

    def _is_ordered(self, at: int) -> bool:
        """A pointer that is null in every run points into no object, so it bounds nothing."""
        return self.site.probes[at].kind != "pointer" or bool(np.nansum(self.values[:, at]))

    def _priors(self, all_terms: list[Term]) -> Floats:
        """Each term's own, lessened for the numbers in it that never vary."""
        known = np.nan_to_num(self.values, nan=0)
        fixed = (known == known[0]).all(axis=0) & np.array([probe.kind == "number" for probe in self.site.probes])
        in_sum = np.where(fixed, Prior.FIXED_IN_SUM, 1).tolist()
        as_limit = np.where(fixed & (known[0] == 0), Prior.ZERO_LIMIT, 1).tolist()

        def prior(term: Term) -> float:
            shares: list[float] = [in_sum[at] for at in term.plus] + [as_limit[at] for at in term.minus]
            return term.prior * math.prod(shares)

        return np.array(list(map(prior, all_terms)))

    def _evaluated(self, all_terms: list[Term]) -> Floats:
        """Each term's value in each row. Addresses count in elements, as the condition's text will."""
        sizes = [self.site.element_size(one) if one.kind == "pointer" else 1 for one in self.site.probes]
        columns = np.ascontiguousarray((self.values / np.maximum(sizes, 1)).T)
        result = np.zeros((len(all_terms), len(self.values)))
        for row, term in zip(result, all_terms, strict=True):
            if term.product:
                row += columns[term.plus[0]] * columns[term.plus[1]]
            else:
                for at in term.plus:
                    row += columns[at]
            for at in term.minus:
                row -= columns[at]
        return np.round(result.T)

    def _fit(self, broken: Flags, given: float = 0) -> Floats:
        """From whether each run breaks each condition. The reported run must; a few passing ones may.

        A condition that no passing run has met says nothing, unless it is `given` some support by the language.
        """
        passing = len(broken) - self._split
        caught = broken[: self._split].sum(axis=0) / self._split
        spared = 1 - broken[self._split :].sum(axis=0) / max(passing, 1)
        coverage = caught**Support.MISSED_POWER * (self._split / self._all_failing)
        flawless = np.where(spared < 1, Support.ANY_REFUSED, 1)
        support = max(passing / (passing + Support.PRIOR_RUNS), given)
        fit: Floats = broken[0] * coverage * spared**Support.REFUSED_POWER * flawless * support
        return fit

    def _finding(self, condition: str, columns: tuple[int, ...], rows: Flags, prior: float) -> Finding:
        """`rows` says which hits break the condition."""
        broken = np.logical_or.reduceat(rows, self._starts[:-1])
        failing = broken[: self._split]
        passing = broken[self._split :]
        counts = Counts(int(failing.sum()), len(failing), int(passing.sum()), len(passing))
        wrong = self._variants[np.concatenate((~failing, passing))].tolist()
        score = 0.0
        if self._split:
            fit = self._fit(broken[:, None], _given_support(self.site.probes[columns[0]], condition))[0]
            at_the_end = rows[self._starts[1 : self._split + 1] - 1].mean()
            score = prior * fit * _partly(at_the_end, Support.AT_THE_END) * _partly(self.site.belief, Support.SITE)
        return Finding(self.site, condition, columns, float(score), counts, tuple(wrong))


def _given_support(probe: Probe, condition: str) -> float:
    if probe.demand:
        return Support.DEMANDED
    return Support.NOT_NULL if condition.endswith("NULL") else 0


def _partly(factor: float, part: float) -> float:
    """A factor from 0 to 1 that bears on only a part of a score."""
    return 1 - part + part * factor


def _limits(all_terms: list[Term], peaks: _Peaks, ceilings: Iterable[int]) -> list[_Limits]:
    """The constants that are worth trying: those with a meaning, and then the two that fit the runs best."""
    single = np.array([len(term.columns) == 1 for term in all_terms])
    upper = single & np.array([bool(term.plus) for term in all_terms])
    reach = np.array([float(term.reach) for term in all_terms])

    def for_all(constant: int, priors: Floats) -> _Limits:
        return _Limits(np.full(len(all_terms), float(constant)), priors)

    def fitted(constants: Floats) -> _Limits:
        small = np.abs(constants) <= SMALL_CONSTANT
        as_limit = np.where(small & ~upper, Prior.SMALL_MINIMUM, Prior.OTHER_LIMIT)
        as_margin = np.where(small, Prior.SMALL_MARGIN, Prior.LARGE_MARGIN)
        exact = (peaks.next_failing - peaks.highest_passing == 1) & (constants == peaks.highest_passing)
        return _Limits(constants, np.where(single, as_limit, as_margin) * np.where(exact, 1, Prior.INEXACT))

    no_margin = np.where(upper, Prior.NOT_POSITIVE, Prior.NO_MARGIN)
    return [
        for_all(0, no_margin),
        for_all(-1, no_margin),
        *(for_all(ceiling, np.where(upper, Prior.CEILING, 0)) for ceiling in ceilings),
        _Limits(-reach, np.where(reach > 1, Prior.WHOLE_REACH, 0)),
        fitted(peaks.lowest_failing - 1),
        fitted(peaks.next_failing - 1),
    ]
