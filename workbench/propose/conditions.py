"""Find the conditions that passing runs keep and failing runs break."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from workbench.code import flow
from workbench.facts.repair import Counts
from workbench.languages.sites import ProbeSite
from workbench.propose.relations import Term, terms
from workbench.runtime.wire import UNREADABLE, Hits

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
PER_SITE = 4
SMALL_CONSTANT = 16  # such as the size of a header; a larger offset is more likely a coincidence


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
    fewer = set(simpler.columns) < set(other.columns) and set(simpler.wrong_side) <= set(other.wrong_side)
    return fewer and simpler.score > other.score / 2


class Evidence:
    """One site's values: a row for each kept hit of each run, the failing runs first."""

    def __init__(
        self, site: ProbeSite, failing: Mapping[int, Hits], passing: Mapping[int, Hits], all_failing: int
    ) -> None:
        self.site, self._all_failing = site, all_failing
        self._variants = np.array([*failing, *passing])
        self._split = len(failing)
        runs = [*failing.values(), *passing.values()]
        words = np.concatenate([hits.values for hits in runs])
        self._starts = np.cumsum([0, *(len(hits.values) for hits in runs)])
        self.values: Floats = np.where(words == UNREADABLE, np.nan, words.astype(np.float64))
        for column, probe in enumerate(site.probes):
            if not probe.type.signed and probe.type.size == 8:
                self.values[:, column] += (words[:, column] < 0) * 2.0**64

    def findings(self, ceilings: Mapping[int, str]) -> list[Finding]:
        """`ceilings` are values with a meaning at the trigger, such as an array's last index."""
        crash = self.values[: self._starts[1]]
        usable = [at for at in range(len(self.site.probes)) if not np.isnan(crash[:, at]).all()]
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
        for at in usable:
            probe = self.site.probes[at]
            if probe.kind == "condition" and (self.values[: self._starts[1], at] == 0).any():
                yield self.stated(at, probe.weight * (1.25 if probe.demand else 0.95))

    def _excluded(self, usable: list[int]) -> Iterator[Finding]:
        """The value that the failing runs end on is one to keep out."""
        last = self.values[self._starts[1] - 1]
        for at in usable:
            probe, value = self.site.probes[at], last[at]
            if probe.kind == "pointer" and value == 0:
                yield self._finding(f"{probe.expression} != NULL", (at,), self.values[:, at] == 0, probe.weight**0.5)
            elif probe.kind == "number" and not np.isnan(value) and not flow.is_constant(probe.expression):
                named = {number: name for name, number in probe.type.enumerators}
                prior = probe.weight * (0.75 if value in (0, -1) else 0.4 if named else 0.12)
                condition = f"{probe.expression} != {named.get(int(value), int(value))}"
                yield self._finding(condition, (at,), self.values[:, at] == value, prior)
            for other in (one for one in usable if one > at and probe.kind == self.site.probes[one].kind == "pointer"):
                second = self.site.probes[other]
                if value == last[other] != 0 and probe.type.name == second.type.name:
                    same = self.values[:, at] == self.values[:, other]
                    prior = 0.6 * max(probe.weight, second.weight)
                    yield self._finding(f"{probe.expression} != {second.expression}", (at, other), same, prior)

    def _bounded(self, usable: list[int], ceilings: Mapping[int, str]) -> Iterator[Finding]:
        # A pointer that is null in every run points into no object, so it bounds nothing.
        ordered = [at for at in usable if self.site.probes[at].kind != "pointer" or np.nansum(self.values[:, at])]
        if not (all_terms := list(terms(self.site, ordered))):
            return
        values = self._evaluated(all_terms)
        peaks = np.nan_to_num(np.fmax.reduceat(values, self._starts[:-1]), nan=-np.inf)
        failing, passing = peaks[: self._split], peaks[self._split :]
        highest = passing.max(axis=0, initial=-np.inf)
        lowest = np.where(failing > highest, failing, np.inf).min(axis=0)
        single = np.array([len(term.columns) == 1 for term in all_terms])
        upper = single & np.array([bool(term.plus) for term in all_terms])
        tight, priors = lowest - highest == 1, self._priors(all_terms)
        weakest = np.where(np.isfinite(failing), failing, np.inf).min(axis=0) - 1
        options = [(np.full(len(all_terms), float(constant)), np.where(upper, 0.15, 0.85)) for constant in (0, -1)]
        options += [(np.full(len(all_terms), float(ceiling)), upper * 0.9) for ceiling in ceilings]
        reach = np.array([float(term.reach) for term in all_terms])
        options.append((-reach, (reach > 1) * 1.0))
        for constant in (weakest, lowest - 1):
            small = np.abs(constant) <= SMALL_CONSTANT
            exact = tight & (constant == highest)
            likely = np.where(single, np.where(small & ~upper, 0.6, 0.35), np.where(small, 0.72, 0.12))
            options.append((constant, likely * np.where(exact, 1, 0.6)))
        scores = np.array([priors * prior * self._fit(peaks > constant) for constant, prior in options])
        for at in np.argsort(-scores.max(axis=0), kind="stable")[: 3 * PER_SITE].tolist():
            constants, prior = options[int(scores[:, at].argmax())]
            if scores[:, at].max() > 0 and np.isfinite(constants[at]):
                term, constant = all_terms[at], int(constants[at])
                condition = term.at_most(self.site.probes, constant, ceilings.get(constant, ""))
                found = self._finding(condition, term.columns, values[:, at] > constant, priors[at] * prior[at])
                known = np.isfinite(highest[at]) and np.isfinite(lowest[at]) and prior[at] < 0.8
                gap = (int(highest[at]), int(lowest[at])) if known else (0, 0)
                yield replace(found, term=term, gap=gap)

    def _priors(self, all_terms: list[Term]) -> Floats:
        """A value that never varies can be a limit, but adds nothing to a sum, and a limit of 0 is none."""
        known = np.nan_to_num(self.values, nan=0)
        fixed = (known == known[0]).all(axis=0) & np.array([probe.kind == "number" for probe in self.site.probes])
        in_sum = np.where(fixed, 0.3, 1).tolist()
        as_limit = np.where(fixed & (known[0] == 0), 0.2, 1).tolist()
        return np.array(
            [
                term.prior * math.prod([in_sum[at] for at in term.plus] + [as_limit[at] for at in term.minus])
                for term in all_terms
            ]
        )

    def _evaluated(self, all_terms: list[Term]) -> Floats:
        """Addresses count in elements, as the condition's text will."""
        sizes = [self.site.element_size(one) if one.kind == "pointer" else 1 for one in self.site.probes]
        columns = np.ascontiguousarray((self.values / np.maximum(sizes, 1)).T)
        result = np.zeros((len(all_terms), len(self.values)))
        for row, term in zip(result, all_terms, strict=True):
            if term.product:
                row += columns[term.plus[0]] * columns[term.plus[1]]
            for at in () if term.product else term.plus:
                row += columns[at]
            for at in term.minus:
                row -= columns[at]
        return np.round(result.T)

    def _fit(self, broken: Flags, given: float = 0) -> Floats:
        """From whether each run breaks each condition. The reported run must; a few passing ones may.

        A condition that no passing run has met says nothing, unless it is `given` some support by the language.
        """
        caught, passing = broken[: self._split].sum(axis=0), len(broken) - self._split
        spared = 1 - broken[self._split :].sum(axis=0) / max(passing, 1)
        coverage = (caught / self._split) ** 3 * (self._split / self._all_failing)
        support = max(passing / (passing + 2), given)
        fit: Floats = broken[0] * coverage * spared**2 * np.where(spared < 1, 0.85, 1) * support
        return fit

    def _finding(self, condition: str, columns: tuple[int, ...], rows: Flags, prior: float) -> Finding:
        broken = np.logical_or.reduceat(rows, self._starts[:-1])
        failing, passing = broken[: self._split], broken[self._split :]
        at_the_end = rows[self._starts[1 : self._split + 1] - 1].mean() if self._split else 0
        probe = self.site.probes[columns[0]]
        given = 0.9 if probe.demand else 0.5 if condition.endswith("NULL") else 0
        fit = self._fit(broken[:, None], given)[0] if self._split else 0
        counts = Counts(int(failing.sum()), len(failing), int(passing.sum()), len(passing))
        wrong = self._variants[np.concatenate((~failing, passing))].tolist()
        score = float(prior * fit * (0.7 + 0.3 * at_the_end) * (0.4 + 0.6 * self.site.belief))
        return Finding(self.site, condition, columns, score, counts, tuple(wrong))
