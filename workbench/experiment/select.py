"""From thousands of candidates to the few that the runs leave standing."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from workbench.diffs import make_diff
from workbench.experiment.baseline import baseline_of
from workbench.experiment.candidate import Candidate, Rank
from workbench.experiment.lab import BuildFailed, Lab
from workbench.experiment.screen import ANY_STANDING, Entrant, Result, Standing, Trial, standing
from workbench.facts.state import State
from workbench.runtime.wire import CHOICES
from workbench.runtime.workspace import read_inside

WAVES = (250, 1250)  # candidates in one build; the second is only built if the first leaves doubt
LEAST_OWN_BUILDS, OWN_BUILDS_SECONDS = 4, 20
FINALISTS = 3
RUNNER_UP_RANKS = 2  # how far behind the winner an alternative may stand
HOPELESS_INPUTS = 3
COMPARED_FREES = 6
JUDGING_SECONDS = 12
ALTERNATIVES_SHARE = 0.03  # of the time so far, spent on runners-up once the winner cannot be beaten


class Contest:
    def __init__(self, state: State, lab: Lab) -> None:
        self._state, self._lab, self._trial = state, lab, Trial(state, lab)
        self._is_leak = baseline_of(state, lab).signature.is_leak
        self.results: list[Result] = []  # best first
        self.uncovering: list[Candidate] = []  # they remove the failure, and the reported input then meets another

    def run(self, candidates: Iterable[Candidate]) -> None:
        ranked = sorted(candidates, key=lambda one: one.order)
        if self._is_leak:  # the frees must meet in one build to be combined
            ranked.sort(key=lambda one: one.shape != "lifetime")
        switchable, start = [one for one in ranked if one.switchable], 0
        for size in WAVES[self._is_leak :]:
            wave = switchable[start : start + size]
            if wave and self._could_win(wave[0]):
                self._judge(self._survivors(self._entrants(wave)))
            start += size
        language, end = self._lab.language(self._state), self._lab.seconds_left - OWN_BUILDS_SECONDS
        for at, candidate in enumerate([one for one in ranked if not one.switchable][: language.own_builds]):
            if self._could_win(candidate) and (at < LEAST_OWN_BUILDS or self._lab.seconds_left > end):
                self._lab.progress(f"Trying: {candidate.summary}")
                try:
                    program = language.tried(self._state, self._lab, diff_of(self._state, self._lab, candidate))
                except BuildFailed:
                    continue
                self._judge(self._survivors([Entrant(candidate, program)]))

    def _could_win(self, candidate: Candidate) -> bool:
        return not self.results or standing(candidate, 0) < self.results[0].standing

    def _worst_kept(self, contending: bool) -> Standing:
        if not self.results:
            return ANY_STANDING
        best = self.results[0].standing
        return best if contending else (best[0] + RUNNER_UP_RANKS, math.inf)

    def _entrants(self, wave: Sequence[Candidate]) -> list[Entrant]:
        state, lab, numbered = self._state, self._lab, dict(enumerate(wave, 1))
        lab.progress(f"Compiling {len(wave)} candidate patches into one program")
        try:
            program, dropped = lab.language(state).switchboard(state, lab, numbered)
        except BuildFailed:  # at the link, or in another source that includes the same header
            better_half = wave[: len(wave) // 3]
            return self._entrants(better_half) if len(wave) > 20 else []
        return [Entrant(one, program, (number,)) for number, one in numbered.items() if number not in dropped]

    def _survivors(self, entrants: list[Entrant]) -> list[Entrant]:
        trial, signature = self._trial, baseline_of(self._state, self._lab).signature
        self._lab.progress(f"Running the reported input under {len(entrants)} candidates")
        if self._is_leak:
            return self._combined(entrants)
        runs = list(zip(entrants, trial.first_runs(entrants, trial.reported), strict=True))
        moved = (
            one
            for one, run in runs
            if run.failure and run.failure.kind not in ("hang", "double-free") and signature.outcome(run) == "other"
        )
        self.uncovering += [one.candidate for one in moved if _is_well_founded(one.candidate)]
        return [entrant for entrant, run in runs if trial.cures(run)]

    def _combined(self, entrants: list[Entrant]) -> list[Entrant]:
        """One leak often needs several frees. For each input that still leaks, add the one that helps most."""
        trial, chosen = self._trial, list[Entrant]()
        runs = trial.first_runs(entrants, trial.reported)
        alone = [one for one, run in zip(entrants, runs, strict=True) if trial.cures(run)]
        frees = [
            one
            for one, run in zip(entrants, runs, strict=True)
            if one.choices and one.candidate.shape == "lifetime" and not run.failure
        ]
        beyond_help = 0
        for data in trial.leaking if frees else ():
            while len(chosen) < CHOICES and beyond_help < HOPELESS_INPUTS:
                so_far = _joined(chosen) if chosen else Entrant(frees[0].candidate, frees[0].program)
                if not (leaked := trial.first_runs([so_far], data)[0].leaked):
                    break
                options = [one for one in frees if one not in chosen]
                runs = trial.first_runs([_joined([*chosen, one]) for one in options], data)
                better = sorted(
                    (run.leaked, at) for at, run in enumerate(runs) if not run.failure and run.leaked < leaked
                )
                # One input cannot tell a general destructor from one that happens to suit it.
                leading = [options[at] for _, at in better[:COMPARED_FREES]]
                leading.sort(key=lambda one: trial.leaked_in_all(_joined([*chosen, one])))
                ranked = (*leading, *(options[at] for _, at in better[COMPARED_FREES:]))
                best = next((one for one in ranked if trial.is_harmless(_joined([*chosen, one]))), None)
                if best is None:
                    beyond_help += 1
                    break
                chosen.append(best)
        return [_joined(chosen), *alone] if len(chosen) > 1 else alone

    def _judge(self, entrants: Sequence[Entrant]) -> None:
        end = self._lab.now() + min(JUDGING_SECONDS, self._lab.seconds_left / 4)
        for done, entrant in enumerate(entrants):
            contending = self._could_win(entrant.candidate)
            if not contending:
                end = min(end, self._lab.now() + ALTERNATIVES_SHARE * self._state.spent)
            if self._lab.now() > end + JUDGING_SECONDS * (not self.results) or (
                not contending and len(self.results) >= FINALISTS
            ):
                return
            self._lab.progress(f"Trying candidate {done + 1} of {len(entrants)}: {entrant.candidate.summary}")
            if result := self._trial.judge(entrant, self._worst_kept(contending)):
                self.results = sorted([*self.results, result], key=lambda one: one.standing)


def diff_of(state: State, lab: Lab, candidate: Candidate) -> bytes:
    """Against the user's tree, so that it includes any earlier round's changes."""
    sources = lab.changes(state.base) | candidate.sources()
    return make_diff({file: (read_inside(lab.workspace.src, file), new) for file, new in sources.items()})


def _is_well_founded(candidate: Candidate) -> bool:
    """No run can show that it cures anything, so its condition must be likely in itself or have no run against it."""
    spec = candidate.spec
    return spec.checkable and candidate.own_rank >= (Rank.FOUNDED if spec.counterexamples else Rank.LIKELY)


def _joined(entrants: Sequence[Entrant]) -> Entrant:
    first = entrants[0].candidate
    if len(entrants) == 1:
        return entrants[0]
    ordered = sorted(entrants, key=lambda one: one.choices)  # as the switchboard runs them
    pieces = tuple(piece for one in ordered for piece in one.candidate.pieces)
    summary = f"{first.summary}, and {len(entrants) - 1} more"
    likeliest = min((one.candidate for one in entrants), key=lambda one: one.order)
    candidate = replace(likeliest, pieces=pieces, summary=summary, spec=first.spec)
    return Entrant(candidate, entrants[0].program, tuple(one.choices[0] for one in ordered))
