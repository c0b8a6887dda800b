"""The coverage-guided search for inputs, which Reproduce, Contrast and the judge all use."""

import random
import re
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from workbench.bugs.bug import Evasion
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import line_of
from workbench.experiment.cases import Made, varier_for
from workbench.facts.contrast import Variant
from workbench.facts.failure import Place
from workbench.mutate import differing_offsets
from workbench.runtime.clock import Deadline
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

BATCH = 32  # runs at once; the same on every machine, since what one batch finds steers the next but one
SWEEP_RUNS = 4000  # for each seed
LOOK_AROUND_RUNS, LOOK_AROUND_BYTES = 150, 4
SWEEPS_AT_ONCE = 12
HINTED_SEEDS = 6  # whose comparisons give the mutator values to try
FAVOURED_RUNS = 80  # few, so that a skill that is wrong costs little
STALE_DRAWS = 500  # inputs in a row that have been tried before, after which there are taken to be no others
CONSTANT_FILES, CONSTANTS = 4, 300

# The chances that steer the choice of the next input.
URGENT = 0.5
SWEPT = 0.6
NEAR_PARENT = 0.8
STACKED = 0.3
# How many times an input counts among the parents.
FAVOURED_PARENT, NEW_PATH_PARENT = 8, 3

_SEEN_BITS = 20
_MIX = np.uint64(0x9E3779B97F4A7C15)
# Short strings without spaces are words that the program may look for, not messages.
_WORD = re.compile(rb'(?<!include )"([^"\\%\s]{2,24})"(?=\s*[,);}])')


RunsOf = Callable[[Sequence[bytes]], list[Run]]


class Found(NamedTuple):
    origin: str
    run: Run
    is_new: bool  # whether it covered something new


class Target:
    """Tells whether a run reached certain code."""

    def __init__(self, program: Program, wanted: Callable[[Place], bool]) -> None:
        self._program = program
        self._wanted = wanted
        self._known: set[int] = set()
        self._edges: set[int] = set()

    @classmethod
    def of(cls, program: Program, functions: Iterable[Function | None]) -> Self:
        known = list(filter(None, functions))
        return cls(program, lambda place: any(_holds(function, place) for function in known))

    def also(self, wanted: Callable[[Place], bool]) -> "Target":
        return Target(self._program, lambda place: self._wanted(place) or wanted(place))

    def learn(self, run: Run) -> None:
        """Look up the edges that no earlier run had."""
        if new := set(run.reply.edges.tolist()) - self._known:
            self._known |= new
            self._edges.update(edge for edge, place in self._program.places(new).items() if self._wanted(place))

    def inside(self, run: Run) -> frozenset[int]:
        """The run's path through the target."""
        return frozenset(feature for feature in run.reply.features.tolist() if feature >> 8 in self._edges)


class Search:
    def __init__(self, program: Program, target: Target, request: RunRequest, seed: str) -> None:
        """Each run is like `request`, whose input sets the format. The same seed gives the same inputs."""
        self._program = program
        self._target = target
        self._request = request
        self._rng = random.Random(seed)
        self._mutator = varier_for(program.builder.bench.job, request.data, self._rng)
        self._seen = np.zeros(1 << _SEEN_BITS, np.bool_)
        self._seen_inside: set[int] = set()
        self._entered: set[tuple[int, bool]] = set()
        self._tried: set[int] = set()
        self._near: list[bytes] = []  # parents that reach the target
        self._far: list[bytes] = []
        self._sweeps: deque[Iterator[Made]] = deque()
        self._urgent: deque[Iterator[Made]] = deque()  # few, and likely
        self._next_batch: list[Made] = []
        self.shares: Mapping[str, float] = {}  # of a transformation's inputs that are worth running; by default all
        self.runs = 0
        self.is_exhausted = False
        self.spared = 0  # inputs that were made and not run
        self.last_progress = 0  # the run that last entered a new block of the target, or a known one on the other side

    def take_hints(self, code: Code, places: Iterable[Place], variants: Iterable[Variant] = ()) -> None:
        """Words from the sources of these places, and pieces of the valid inputs."""
        for file in list(dict.fromkeys(place.file for place in places))[:CONSTANT_FILES]:
            self._mutator.add_tokens(list(dict.fromkeys(_WORD.findall(code.source(file).data)))[:CONSTANTS])
        self._mutator.add_donors(variant.data for variant in variants if variant.is_valid)

    def seed(self, inputs: Sequence[bytes], *, favoured: int = 0, runs_of: RunsOf | None = None) -> list[Run]:
        """Run inputs and take them as parents. The first `favoured` are also searched systematically."""
        requests = (replace(self._request, data=data, comparisons=True) for data in inputs[:HINTED_SEEDS])
        hinted = self._program.run_all(requests)
        runs = [*hinted, *(runs_of or self._runs_of)(inputs[HINTED_SEEDS:])]
        for run in reversed(hinted):
            self._mutator.add_comparisons(run.reply.operands())
        for run in runs:
            self._tried.add(hash(run.data))
            self._took_in(run)
        for data in inputs[:favoured]:
            self._near += [data] * FAVOURED_PARENT
            self.sweep(data)
        return runs

    def sweep(self, data: bytes, focus: Sequence[int] = (), runs: int = SWEEP_RUNS) -> None:
        self.queue(islice(self._mutator.sweep(data, focus), runs))

    def queue(self, inputs: Iterable[Made]) -> None:
        self._sweeps.appendleft(iter(inputs))

    def favour(self, data: bytes, transformations: Collection[str], focus: Sequence[int]) -> None:
        """Take these out of the sweep, and run them early."""
        if transformations:
            sweep = islice(self._mutator.sweep(data, focus), SWEEP_RUNS)
            self._urgent.append(islice((made for made in sweep if made[0] in transformations), FAVOURED_RUNS))

    def evade(self, data: bytes, evasions: Sequence[Evasion]) -> None:
        """Try these ways round half a fix early."""
        self._urgent.append(self._mutator.ways_round(data, *evasions))

    def run(self, runs: int, deadline: Deadline) -> Iterator[Found]:
        """So many more inputs, unless there are no more or the deadline passes first."""
        last = self.runs + self.spared + runs
        while (left := last - self.runs - self.spared) > 0 and not deadline.has_passed:
            made = self._next_batch or list(islice(self._inputs(), BATCH))
            if not made:
                self.is_exhausted = True
                return
            made, self._next_batch = made[:left], made[left:]
            worthwhile = [one for one in made if self._is_worth_running(one[0])]
            self.spared += len(made) - len(worthwhile)
            with ThreadPoolExecutor(1) as waiter:  # so that the next inputs are made while these run
                results = waiter.submit(self._runs_of, [data for _, data in worthwhile])
                self._next_batch += islice(self._inputs(), BATCH - len(self._next_batch))
            for (origin, _), run in zip(worthwhile, results.result(), strict=True):
                self.runs += 1
                yield Found(origin, run, self._took_in(run))

    def _runs_of(self, inputs: Sequence[bytes]) -> list[Run]:
        return self._program.run_all(replace(self._request, data=data) for data in inputs)

    def _is_worth_running(self, transformation: str) -> bool:
        return transformation not in self.shares or self._chance(self.shares[transformation])

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _inputs(self) -> Iterator[Made]:
        stale = 0
        while stale < STALE_DRAWS or self._sweeps:
            made = self._next_input()
            stale += 1
            if made and hash(made[1]) not in self._tried:
                self._tried.add(hash(made[1]))
                stale = 0
                yield made

    def _next_input(self) -> Made | None:
        if self._urgent and self._chance(URGENT):
            return _next_in_turn(self._urgent)
        if self._sweeps and self._chance(SWEPT):
            return _next_in_turn(self._sweeps)
        origin, data = self._mutator.mutate(self._parent())
        while self._chance(STACKED):
            data = self._mutator.mutate(data)[1]
        return origin, data

    def _parent(self) -> bytes:
        if self._near and self._chance(NEAR_PARENT):
            return self._rng.choice(self._near)
        return self._rng.choice(self._far or self._near or [b""])

    def _took_in(self, run: Run) -> bool:
        """Keep a run that covers something new, and say whether it does."""
        if not self._covers_more(run):
            return False
        self._target.learn(run)
        path = self._target.inside(run)
        is_progress = not path <= self._seen_inside
        if is_progress:
            self._seen_inside |= path
        if new := {(feature >> 8, run.failure is None) for feature in path} - self._entered:
            self._entered |= new
            self.last_progress = self.runs
        if run.reply.timed_out:  # its children would be as slow
            return True
        parents = self._near if path else self._far
        parents.append(run.data)
        if is_progress:
            self._near += [run.data] * NEW_PATH_PARENT
            self._look_around(run.data)
        return True

    def _covers_more(self, run: Run) -> bool:
        side = np.uint64(128 if run.failure else 0)  # a path is new if it has only been seen on the other side
        slots = (run.reply.features + side) * _MIX >> np.uint64(64 - _SEEN_BITS)
        is_new = not self._seen[slots].all()
        self._seen[slots] = True
        return is_new

    def _look_around(self, data: bytes) -> None:
        """A new path through the target is often one step from the next."""
        if not self.runs or len(self._sweeps) >= SWEEPS_AT_ONCE:
            return
        original = self._request.data
        changed = differing_offsets(data, original) if len(data) == len(original) else []
        self.sweep(data, changed if len(changed) <= LOOK_AROUND_BYTES else [], LOOK_AROUND_RUNS)


def _holds(function: Function, place: Place) -> bool:
    last = function.node.end_point[0] + 1
    return place.file == function.source.file and line_of(function.node) <= place.line <= last


def _next_in_turn(sources: deque[Iterator[Made]]) -> Made | None:
    sources.rotate()
    made = next(sources[0], None)
    if not made:
        sources.popleft()
    return made
