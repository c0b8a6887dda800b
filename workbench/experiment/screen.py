"""The experiment `screen`: from many candidate patches to the few that the variants leave standing.

In C they are compiled into one program and switched on at run time. One that leaves a failing variant or breaks a
passing one is out. The rest lose rank for each ordinary run whose result they change.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from workbench.experiment.candidate import Candidate, Rank
from workbench.experiment.frees import combined
from workbench.experiment.subject import Subject
from workbench.experiment.survival import ANY_STANDING, Entrant, Inputs, Standing, Survival, Survivor, standing
from workbench.runtime.builds import BuildFailed
from workbench.runtime.run import Run

WAVES = (250, 1250)  # candidates in one build; the second is only built if the first leaves doubt
FAILED_BUILDS = 6  # spent on finding the candidates that keep a wave from linking
FINALISTS = 3
RUNNER_UP_RANKS = 2  # how far behind the winner an alternative may stand
WAVE_RUNS = 8000
RUNNER_UP_RUNS = 400  # once the winner cannot be beaten
TIME_SHARE = 0.4  # of what is left, so that the gates get their turn


@dataclass
class Screening:
    survivors: list[Survivor] = field(default_factory=list)  # best first
    uncovering: list[Candidate] = field(default_factory=list)  # with these, the reported input meets another failure
    untried: int = 0  # that might have won, but for which there was no build or no time


def screen(subject: Subject, candidates: Sequence[Candidate], inputs: Inputs) -> Screening:
    """The candidates come likeliest first."""
    return _Screen(subject, inputs).run(candidates)


class _Screen:
    def __init__(self, subject: Subject, inputs: Inputs) -> None:
        self._subject = subject
        self._survival = Survival(subject, inputs)
        self._deadline = subject.clock.deadline(TIME_SHARE)
        self._failed_builds = 0
        self._found = Screening()

    def run(self, candidates: Sequence[Candidate]) -> Screening:
        for wave in self._waves([one for one in candidates if one.switchable]):
            if self._is_worth_building(wave):
                for entrants in self._switchboards(wave):
                    self._judge(self._curing(entrants))
        alone = [one for one in candidates if not one.switchable]
        for number, candidate in enumerate(alone):
            if number >= self._subject.language.own_builds:
                self._found.untried += self._could_win(candidate)
            elif self._is_worth_building([candidate]):
                self._judge(self._curing(self._own_build(candidate)))
        return self._found

    def _waves(self, switchable: list[Candidate]) -> list[list[Candidate]]:
        first, second = WAVES
        if self._subject.bug.shows_as_leak:  # the frees must meet in one build to be combined
            return [sorted(switchable, key=lambda one: one.shape != "lifetime")[:second]]
        return [switchable[:first], switchable[first : first + second]]

    def _is_worth_building(self, candidates: Sequence[Candidate]) -> bool:
        contenders = sum(map(self._could_win, candidates))
        if self._deadline.has_passed:
            self._found.untried += contenders
            return False
        return contenders > 0

    def _could_win(self, candidate: Candidate) -> bool:
        survivors = self._found.survivors
        return not survivors or standing(candidate, 0) < survivors[0].standing

    def _switchboards(self, wave: list[Candidate]) -> Iterator[list[Entrant]]:
        """One program for the wave. If that does not link, the candidates that it is not the fault of get others."""
        self._subject.log.progress(f"Compiling {len(wave)} candidate patches into one program")
        numbered = dict(enumerate(wave, 1))
        try:
            program, dropped = self._subject.prober.switchboard({at: one.pieces for at, one in numbered.items()})
        except BuildFailed as error:
            self._failed_builds += 1
            for part in _parts_to_retry(wave, error.log):
                if self._failed_builds < FAILED_BUILDS:
                    yield from self._switchboards(part)
                else:
                    self._found.untried += len(part)
        else:
            yield [Entrant(one, program, (number,)) for number, one in numbered.items() if number not in dropped]

    def _own_build(self, candidate: Candidate) -> list[Entrant]:
        subject = self._subject
        subject.log.progress(f"Trying: {candidate.summary}")
        try:
            program = subject.prober.with_candidate(subject.sources.changes(subject.base) | candidate.sources())
        except BuildFailed:  # which rules it out
            return []
        return [Entrant(candidate, program)]

    def _curing(self, entrants: list[Entrant]) -> list[Entrant]:
        """Those under which the reported input passes."""
        self._subject.log.progress(f"Running the reported input under {len(entrants)} candidates")
        runs = list(zip(entrants, self._survival.under_each(entrants, self._subject.input), strict=True))
        curing = [entrant for entrant, run in runs if self._survival.cures(run)]
        if self._subject.bug.shows_as_leak:
            harmless = [entrant for entrant, run in runs if not run.failure]
            return [*combined(self._survival, harmless), *curing]
        self._found.uncovering += [entrant.candidate for entrant, run in runs if self._uncovers(entrant, run)]
        return curing

    def _uncovers(self, entrant: Entrant, run: Run) -> bool:
        """No run shows that such a candidate cures anything, so it must be likely in itself."""
        if not run.failure or run.failure.kind in ("hang", "double-free") or self._subject.bug.outcome(run) != "other":
            return False
        spec = entrant.candidate.spec
        return spec.checkable and entrant.candidate.own_rank >= (Rank.FOUNDED if spec.counterexamples else Rank.LIKELY)

    def _judge(self, entrants: Sequence[Entrant]) -> None:
        clock = self._subject.clock
        last_run = clock.runs + self._subject.affordable(WAVE_RUNS)
        for done, entrant in enumerate(entrants):
            if not self._could_win(entrant.candidate):
                last_run = min(last_run, clock.runs + self._subject.affordable(RUNNER_UP_RUNS))
                if len(self._found.survivors) >= FINALISTS:
                    return
            if clock.runs > last_run or self._deadline.has_passed:
                self._found.untried += sum(self._could_win(one.candidate) for one in entrants[done:])
                return
            self._subject.log.progress(f"Trying candidate {done + 1} of {len(entrants)}: {entrant.candidate.summary}")
            if survivor := self._survival.tried(entrant, self._worst_kept(entrant.candidate)):
                self._found.survivors.append(survivor)
                self._found.survivors.sort(key=lambda one: one.standing)

    def _worst_kept(self, candidate: Candidate) -> Standing:
        if not self._found.survivors:
            return ANY_STANDING
        best = self._found.survivors[0].standing
        return best if self._could_win(candidate) else (best[0] + RUNNER_UP_RANKS, math.inf)


def _parts_to_retry(wave: list[Candidate], log: str) -> list[list[Candidate]]:
    """Without the candidates that name what the linker lacks. If it names nothing of theirs, each half."""
    missing = set(re.findall(r"undefined reference to [`'](\w+)", log))
    linking = [one for one in wave if not missing & _words(one)]
    if len(linking) < len(wave):
        return [linking] if linking else []
    half = len(wave) // 2
    return [wave[:half], wave[half:]] if half else []


def _words(candidate: Candidate) -> set[str]:
    return set(re.findall(r"\w+", " ".join(piece.text for piece in candidate.pieces)))
