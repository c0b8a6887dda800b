"""The coverage-guided search for inputs, which Reproduce, Contrast, Patch and Verify all use."""

import random
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from workbench.code.source import Function
from workbench.experiment.lab import Lab
from workbench.facts.state import State
from workbench.mutate import Mutator, differing_offsets, ways
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

BATCH_SECONDS = 0.15  # short enough to stop on time, long enough to keep the cores busy
SWEEP_RUNS = 4000  # for each seed
SWEEPS_AT_ONCE = 12
HINTED_SEEDS = 6
FAVOURED_RUNS = 80  # few, so that a skill that is wrong costs little
_SEEN_BITS = 20
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Target:
    """Tells whether a run reached certain code."""

    def __init__(self, program: Program, wanted: Callable[[str, int], bool]) -> None:
        self._program, self._wanted = program, wanted
        self._known: set[int] = set()
        self.edges = np.empty(0, np.uint64)

    @classmethod
    def of(cls, program: Program, functions: Iterable[Function | None]) -> "Target":
        spans = [(one.source.file, one.node.start_point[0], one.node.end_point[0] + 1) for one in functions if one]
        return cls(program, lambda file, line: any(file == own and start < line <= end for own, start, end in spans))

    def learn(self, run: Run) -> None:
        if new := set(run.reply.edges.tolist()) - self._known:
            self._known |= new
            places = self._program.places(new).items()
            found = [edge for edge, place in places if self._wanted(place.file, place.line)]
            self.edges = np.concatenate((self.edges, np.array(found, np.uint64)))

    def inside(self, run: Run) -> frozenset[int]:
        """The run's path through the target."""
        return frozenset(run.reply.features[np.isin(run.reply.edges, self.edges, kind="sort")].tolist())


class Search:
    def __init__(
        self, program: Program, mutator: Mutator, target: Target, request: RunRequest, rng: random.Random
    ) -> None:
        self._program, self._mutator, self._target, self._ask, self._rng = program, mutator, target, request, rng
        self._seen = np.zeros(1 << _SEEN_BITS, np.bool_)
        self._seen_inside: set[int] = set()
        self._tried: set[int] = set()
        self._near: list[bytes] = []  # parents that reach the target
        self._far: list[bytes] = []
        self._sweeps: deque[Iterator[tuple[str, bytes]]] = deque()
        self._urgent: deque[Iterator[tuple[str, bytes]]] = deque()  # few, and likely: they get half of the runs
        self._seeds: list[bytes] = []
        self._batch = 8
        self.shares: Mapping[str, float] = {}  # of a transformation's inputs that are worth running; by default all
        self.runs = 0
        self.spared = 0  # inputs that were made and not run
        self.last_progress = 0  # the run that last found something new inside the target

    def seed(self, inputs: Sequence[bytes], *, favoured: int = 0) -> list[Run]:
        """Run inputs and take them as parents. The first `favoured` are also searched systematically."""
        requests = (replace(self._ask, data=data, comparisons=at < HINTED_SEEDS) for at, data in enumerate(inputs))
        runs = self._program.run_all(requests)
        self._seeds += inputs[:1]
        for run in reversed(runs[:HINTED_SEEDS]):
            self._mutator.add_comparisons(run.reply.operands())
        for run in runs:
            self._tried.add(hash(run.data))
            self._is_new(run)
        for data in inputs[:favoured]:
            self._near += [data] * 8
            self.sweep(data)
        return runs

    def sweep(self, data: bytes, focus: Sequence[int] = (), runs: int = SWEEP_RUNS) -> None:
        self.queue(islice(self._mutator.sweep(data, focus), runs))

    def queue(self, inputs: Iterable[tuple[str, bytes]]) -> None:
        self._sweeps.appendleft(iter(inputs))

    def favour(self, data: bytes, transformations: Collection[str], focus: Sequence[int]) -> None:
        """Take these out of the sweep, and run them early."""
        if transformations:
            sweep = islice(self._mutator.sweep(data, focus), SWEEP_RUNS)
            self._urgent.append(islice((one for one in sweep if one[0] in transformations), FAVOURED_RUNS))

    def go_round(self, data: bytes, minimised: bytes, room: Iterable[int]) -> None:
        """Try the usual ways round an incomplete fix of a failing input."""
        larger = (ways.longer_series, partial(ways.longer_words, room=room))
        respelled = (ways.other_escapes, ways.other_paths, ways.other_nests)
        self._urgent.append(self._mutator.ways_round(data, *larger, *respelled))
        self._urgent.append(self._mutator.ways_round(minimised, ways.continuations))

    def run(self, runs: int, seconds: float) -> Iterator[tuple[str, Run, bool]]:
        """Each run with the mutation that made it, and whether it covered something new."""
        end, last = self._program.now() + seconds, self.runs + self.spared + runs
        while self.runs + self.spared < last and (started := self._program.now()) < end:
            made = list(islice(self._inputs(), self._batch))
            inputs = [one for one in made if one[0] not in self.shares or self._rng.random() < self.shares[one[0]]]
            self.spared += len(made) - len(inputs)
            results = self._program.run_all(replace(self._ask, data=data) for _, data in inputs)
            spent = max(self._program.now() - started, 1e-6)
            self._batch = max(4, min(256, self._batch * 2, int(self._batch * BATCH_SECONDS / spent)))
            for (origin, _), run in zip(inputs, results, strict=True):
                self.runs += 1
                yield origin, run, self._is_new(run)

    def _inputs(self) -> Iterator[tuple[str, bytes]]:
        while True:
            if self._urgent and self._rng.random() < 0.5:
                found = _next_in_turn(self._urgent)
            else:
                found = _next_in_turn(self._sweeps) if self._sweeps and self._rng.random() < 0.6 else self._mutated()
            if found and (hash(found[1]) not in self._tried or self._rng.random() < 0.01):
                self._tried.add(hash(found[1]))
                yield found

    def _mutated(self) -> tuple[str, bytes]:
        parents = self._near if self._near and (not self._far or self._rng.random() < 0.8) else self._far
        origin, data = self._mutator.mutate(self._rng.choice(parents) if parents else b"")
        while self._rng.random() < 0.3:
            data = self._mutator.mutate(data)[1]
        return origin, data

    def _look_around(self, run: Run) -> None:
        """A new path through the target is often one step from the next."""
        if self.runs and self._seeds and len(self._sweeps) < SWEEPS_AT_ONCE:
            focus = differing_offsets(run.data, self._seeds[0]) if len(run.data) == len(self._seeds[0]) else []
            self.sweep(run.data, focus if len(focus) <= 4 else [], runs=150)

    def _is_new(self, run: Run) -> bool:
        salt = np.uint64(run.failure is not None)  # a path is new if it has only been seen on the other side
        slots = (run.reply.features + salt * np.uint64(128)) * _MIX >> np.uint64(64 - _SEEN_BITS)
        if self._seen[slots].all():
            return False
        self._seen[slots] = True
        self._target.learn(run)
        inside = self._target.inside(run)
        if not run.reply.timed_out:
            (self._near if inside else self._far).append(run.data)
        if not inside <= self._seen_inside:
            self._seen_inside |= inside
            self.last_progress = self.runs
            if not run.reply.timed_out:
                self._near += [run.data] * 3
                self._look_around(run)
        return True


def _next_in_turn(sources: deque[Iterator[tuple[str, bytes]]]) -> tuple[str, bytes] | None:
    sources.rotate()
    if not (found := next(sources[0], None)):
        sources.popleft()
    return found


def new_search(state: State, lab: Lab, program: Program, target: Target, request: RunRequest, purpose: str) -> Search:
    """`purpose` gives each search its own random sequence."""
    rng = random.Random(f"{state.job.seed} {purpose}")
    mutator = Mutator(state.reproduction.input if state.reproduction else request.data, rng)
    failure = state.failure
    places = (*state.exploration.chain, *(frame.place for frame in (failure.own_frames if failure else ())))
    for file in list(dict.fromkeys(place.file for place in places))[:4]:
        mutator.add_tokens(_constants(lab.code(state).source(file).data))
    mutator.add_donors(variant.data for variant in state.contrast.variants if variant.origin in ("corpus", "sample"))
    return Search(program, mutator, target, request, rng)


def _constants(source: bytes) -> list[bytes]:
    """Short strings without spaces: words that the program may look for, not messages."""
    return list(dict.fromkeys(re.findall(rb'(?<!include )"([^"\\%\s]{2,24})"(?=\s*[,);}])', source)))[:300]
