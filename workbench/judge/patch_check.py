"""One patch before the gates: its build, its runs, and what they show against the unpatched program's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from workbench.code.source import Function, Source, short_name
from workbench.diffs import changed_lines, written_lines
from workbench.experiment.baseline import baseline_of, leak_site, worse
from workbench.experiment.fuzz import Target
from workbench.experiment.lab import Lab
from workbench.facts.failure import Failure, Place
from workbench.facts.gates import Gate, Witness
from workbench.facts.state import State
from workbench.judge.loops import is_old_loop, loops_through
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

REPEATS = 3
VOUCHED_FOR = ("engineer", "counterexample", "corpus", "sample")  # origins other than a mutation


@dataclass
class Tally:
    """What the gates have seen so far; confidence is drawn from it."""

    unseen: int = 0
    compared: int = 0
    reaching: int = 0  # ordinary passing runs through the patched functions
    changed: list[tuple[Run, Run]] = field(default_factory=list)  # those of them with another result
    through: list[bool] = field(default_factory=list)  # for those that used to pass through the trigger: changed?
    searched: int = 0
    flaky: list[str] = field(default_factory=list)
    other_leaks: set[str] = field(default_factory=set)  # of memory that the patched code did not allocate
    other_faults: dict[str, bytes] = field(default_factory=dict)  # met by variants that used to stop at ours
    own_loops: dict[bytes, str] = field(default_factory=dict)  # inputs that got past an error, and then loop


class PatchCheck:
    def __init__(self, state: State, lab: Lab, diff: bytes) -> None:
        self.state, self.lab, self.diff = state, lab, diff
        self.baseline = baseline_of(state, lab)
        self.signature = self.baseline.signature
        self.tally = Tally()
        self.heard: dict[str, Gate] = {}  # so that no gate adds to the tally twice
        self._runs: dict[bytes, Run] = {}

    @cached_property
    def files(self) -> dict[str, tuple[bytes, bytes | None]]:
        """Each changed file, before and after."""
        exists = self.lab.workspace.src.joinpath
        changes = self.lab.changes(self.diff).items()
        return {
            file: (self.lab.source(self.state, file) if exists(file).exists() else b"", new) for file, new in changes
        }

    @cached_property
    def lines(self) -> dict[str, tuple[set[int], set[int]]]:
        return {file: changed_lines(old, new or b"") for file, (old, new) in self.files.items()}

    @cached_property
    def _written(self) -> dict[str, set[int]]:
        return {file: written_lines(old, new or b"") for file, (old, new) in self.files.items()}

    @cached_property
    def functions(self) -> list[Function]:
        """The changed functions, as patched."""
        found = (self.source(file).function_at(line) for file, (_, new) in self.lines.items() for line in sorted(new))
        return list(dict.fromkeys(filter(None, found)))

    @cached_property
    def only_adds_room(self) -> bool:
        return self.lab.language(self.state).only_adds_room(self.files.values())

    def source(self, file: str) -> Source:
        return self.lab.code(State(job=self.state.job, base=self.diff)).source(file)

    @property
    def program(self) -> Program:
        return self.lab.patched(self.state, self.diff)

    @cached_property
    def target(self) -> Target:
        """The changed functions, and the one where the failure fired."""
        place = self.signature.place
        fired = (
            [one for one in self.source(place.file).functions if one.short_name == short_name(place.function)]
            if place
            else []
        )
        return Target.of(self.program, [*self.functions, *fired])

    def runs(self, inputs: Sequence[bytes]) -> list[Run]:
        """As the user would run them, with leaks looked for."""
        missing = [data for data in dict.fromkeys(inputs) if data not in self._runs]
        self._runs.update((run.data, run) for run in self.program.run_all(map(self.baseline.thorough, missing)))
        runs = [self._runs[data] for data in inputs]
        self.baseline.runs([run.data for run in runs if run.faults])  # on every core now, not one by one later
        return runs

    def variants(self, outcome: str) -> list[bytes]:
        return [variant.data for variant in self.state.contrast.variants if variant.outcome == outcome]

    def is_same_place(self, fault: Failure) -> bool:
        """Whether a fault of the patched program is on the trigger's own line, wherever that has moved."""
        ours, theirs = self.signature.place, self.signature.trigger_of(fault)
        if not (ours and theirs) or fault.kind in ("hang", "stack-overflow"):
            return self.signature.matches(fault)
        old, new = self.lab.code(self.state).source(ours.file), self.source(theirs.file)
        moved = abs(theirs.line - ours.line) <= sum(map(len, self.lines.get(ours.file, ())))
        return (
            ours.function == theirs.function
            and moved
            and (old.line(ours.line) == new.line(theirs.line) or self.is_patched(theirs))
        )

    def is_patched(self, place: Place) -> bool:
        """Whether the patch wrote this line."""
        return place.line in self._written.get(place.file, ())

    def objection(self, run: Run) -> tuple[Failure, bool] | None:
        """What counts against the patch in one of its runs, and whether that is a fault which was there before."""
        if fault := self.signature.sibling(run):
            before = self.baseline.runs([run.data])[0]
            return fault, not self.is_same_place(fault) and self.signature.sibling(before) is not None
        if fault := next(filter(self._is_undefined_check, run.warnings), None):
            return fault, False
        if not (run.failure or run.leaks or run.warnings):
            return None
        before = self.baseline.runs([run.data])[0]
        if self.signature.outcome(before) != "fails":
            return (fault, False) if (fault := worse(self.signature, before, run)) else None
        return self._after_the_fault(run)

    def rejection(self, name: str, run: Run, reason: Callable[[Failure], str]) -> Gate | None:
        """A gate's rejection for this run, if there is an objection and it repeats."""
        if not self.objection(run):
            return None
        request = RunRequest(run.data, whole=True, leaks=True)  # with the full time-out: a busy machine is not a hang
        slow = run.reply.timed_out
        repeats = self.program.run_all([request] * (1 if slow else REPEATS))
        again = [self.objection(one) for one in repeats]
        found = list(filter(None, again))
        if not found or (
            slow and found[0][0].kind == "hang" != self.signature.failure.kind and self._hung_before(request)
        ):
            return None
        fault, another = found[0]
        if self._failed_so_before(request, fault):
            return None
        if self._is_own_loop(self.baseline.runs([run.data])[0], repeats[0]):
            self.tally.other_faults.setdefault(fault.headline, run.data)
            self.tally.own_loops[run.data] = fault.headline
            return None
        if len(found) < len(again):
            self.tally.flaky.append(
                f"{fault.headline} showed in {len(found)} of {REPEATS} repeats of one input: flaky."
            )
            return None
        return Gate(name, "rejected", reason(fault), self.witness(run.data, fault.headline), another)

    def witness(self, data: bytes, happened: str) -> Witness:
        return Witness(happened=happened, command=self.state.job.run, input=data)

    def _is_own_loop(self, before: Run, run: Run) -> bool:
        """A mutated script that the bug used to stop may now loop by itself, far from the patched code."""
        if not (run.reply.timed_out and before.reply.status) or before.failure:
            return False
        if loops_through(self.program, run, self.functions):
            return False
        known = next((one for one in self.state.contrast.variants if one.data == run.data), None)
        if not known or known.outcome != "passes":
            return True
        # The error may have been a check that the patch has broken, so the loop must be shown to be old.
        return known.origin not in VOUCHED_FOR and is_old_loop(self.state, self.lab, self.program, run)

    def _hung_before(self, request: RunRequest) -> bool:
        return self.baseline.program.run(request).failure is not None

    def _failed_so_before(self, request: RunRequest, fault: Failure) -> bool:
        """The baseline's run may be of a warm fork, which can get by where a new process runs out of stack."""
        if self.signature.akin(fault) or self.baseline.runs([request.data])[0].faults:
            return False
        old = self.baseline.program.run(request).failure
        return old is not None and old.kind == fault.kind

    def _after_the_fault(self, run: Run) -> tuple[Failure, bool] | None:
        """The unpatched program stopped short of this, so it may be old. It is the patch's if it is on its path."""
        patched = {one.short_name for one in self.functions}
        if fault := run.failure:
            stacks = (fault.own_frames[:1], [frame for frame in fault.freed_at if frame.in_tree][:3])
            by_the_patch = any(self.is_patched(frame.place) for frame in (*fault.own_frames, *stacks[1]))
            if by_the_patch or (fault.kind == "hang" and patched & {short_name(one.function) for one in stacks[0]}):
                return fault, False
            if not run.reply.timed_out and fault.kind != "out-of-memory":  # those met only the search's own limits
                self.tally.other_faults.setdefault(fault.headline, run.data)
            return None
        old = self.baseline.leak_sites()
        for leak in (one for one in run.leaks if leak_site(one) not in old):
            if patched & {short_name(frame.function) for frame in leak.own_frames[:4]}:
                return leak, False
            self.tally.other_leaks.add(leak.headline)
        return None

    def _is_undefined_check(self, warning: Failure) -> bool:
        place = warning.own_frames[0].place if warning.own_frames else None
        arithmetic = warning.kind in ("integer-overflow", "undefined-behavior")
        return bool(
            arithmetic and place and self.is_patched(place) and "if" in self.source(place.file).line(place.line)
        )


def check_of(state: State, lab: Lab, diff: bytes) -> PatchCheck:
    key = ("hearing", baseline_of(state, lab), diff, state.contrast.variants, state.job.test)
    return lab.memo(key, lambda: PatchCheck(state, lab, diff))
