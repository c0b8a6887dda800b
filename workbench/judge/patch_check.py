"""One patch before one gate: its program, its runs, and the tally so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.experiment.fuzz import Target
from workbench.experiment.subject import Subject
from workbench.facts.contrast import Variant, inputs_of
from workbench.facts.exploration import Exploration
from workbench.facts.gates import Finding, Witness
from workbench.facts.repair import Tally
from workbench.judge.change import Change
from workbench.judge.copies import Copy, copies_of
from workbench.judge.reach import target_at
from workbench.runtime.program import Program
from workbench.runtime.run import Run

CHUNK = 32
BLOCK_LINES, FUNCTION_LINES = 1, 8  # around a changed line that cannot be parsed: its block, its function
FINDINGS = 8  # of each kind
TIME_SHARE = 0.15  # of what is left, for one gate's known inputs


@dataclass(frozen=True)
class Evidence:
    """What was found out about the failure. It is the same for every patch."""

    variants: Sequence[Variant]
    exploration: Exploration
    focus: Sequence[int]  # the bytes of the reported input that decide the failure

    def inputs(self, outcome: str) -> list[bytes]:
        return inputs_of(self.variants, outcome)


class PatchCheck:
    def __init__(self, subject: Subject, diff: bytes, evidence: Evidence, tally: Tally, *, afresh: bool) -> None:
        self.subject = subject
        self.diff = diff
        self.evidence = evidence
        self.tally = tally
        self.bug = subject.bug
        self.baseline = subject.baseline
        self.change = Change(subject.sources, diff)
        if afresh:
            subject.forget(("patched runs", diff))
        self._runs = subject.kept(("patched runs", diff), dict[bytes, Run])  # two gates look at the same runs

    @cached_property
    def program(self) -> Program:
        return self.subject.patched(self.diff)

    @cached_property
    def target(self) -> Target:
        """What the search aims at: the changed functions, the one where the failure fired, and those with a copy."""
        functions = [*self.change.functions, *(one.function for one in self.copies)]
        if place := self.bug.place:
            functions += self.change.after.source(place.file).functions_named(short_name(place.function))
        return Target.of(self.program, functions).also(lambda one: self.change.is_near_unparsed(one, FUNCTION_LINES))

    @cached_property
    def copies(self) -> list[Copy]:
        """Of the faulty code, in the patched tree."""
        return self.subject.kept(("copies", self.diff), lambda: copies_of(self.change, self.bug.place))

    def reaches_patch(self, run: Run) -> bool:
        """A patch with no statement, such as one to a constant, is taken to lie in the failure's function."""
        self._patched_lines.learn(run)
        return self.reaches_known_lines(run)

    def reaches_known_lines(self, run: Run) -> bool:
        """The same, and quicker, for a run that covers nothing new."""
        return bool(self._patched_lines.inside(run))

    @cached_property
    def _patched_lines(self) -> Target:
        if not self.change.statements:
            return self.target
        parsed = target_at(self.program, self.change.statements)
        return parsed.also(lambda place: self.change.is_near_unparsed(place, BLOCK_LINES))

    def runs(self, inputs: Sequence[bytes]) -> list[Run]:
        """Of the patched program, with leaks looked for."""
        missing = [data for data in dict.fromkeys(inputs) if data not in self._runs]
        self._runs.update((run.data, run) for run in self.program.run_all(map(self.baseline.thorough, missing)))
        runs = [self._runs[data] for data in inputs]
        self.baseline.runs([run.data for run in runs if run.faults])  # on every core now, not one by one later
        return runs

    def runs_in_time(self, gate: str, inputs: Sequence[bytes]) -> list[Run]:
        """All, unless the clock stops the gate, which the tally then says. What someone gave is never skipped."""
        deadline = self.subject.clock.deadline(TIME_SHARE)
        given = {one.data for one in self.evidence.variants if one.origin == "corpus" or one.is_told}
        runs: list[Run] = []
        for start in range(0, len(inputs), CHUNK):
            if runs and deadline.has_passed and given.isdisjoint(inputs[start:]):
                self.note("cut_short", gate)
                break
            runs += self.runs(inputs[start : start + CHUNK])
        return runs

    def count(self, **more: int) -> None:
        """Add to the tally's numbers."""
        self.tally = replace(self.tally, **{name: getattr(self.tally, name) + count for name, count in more.items()})

    def note(self, name: str, words: str) -> None:
        """Add to one of the tally's lists."""
        self.tally = replace(self.tally, **{name: tuple(dict.fromkeys((*getattr(self.tally, name), words)))})

    def find(self, finding: Finding) -> None:
        """Keep the first for each place."""
        alike = [one for one in self.tally.findings if one.kind == finding.kind]
        if len(alike) < FINDINGS and all(one.place != finding.place for one in alike):
            self.tally = replace(self.tally, findings=(*self.tally.findings, finding))

    def witness(self, data: bytes, happened: str) -> Witness:
        return Witness(happened=happened, command=self.subject.job.run, input=data)
