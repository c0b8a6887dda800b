"""One build of the program, frozen, with a runner for each core. Every run starts from the same files."""

import os
import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace

from workbench.facts.failure import Place
from workbench.facts.job import COUNTED_RUN_SECONDS
from workbench.runtime.builder import CORES, Builder
from workbench.runtime.outcome import as_stated
from workbench.runtime.run import Run
from workbench.runtime.runner import Copy, Runner
from workbench.runtime.wire import Reply, RunRequest

LineMap = Callable[[str, int], int]  # from a line of a file as built to the line that the engineer sees


class Program(ABC):
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._bench = builder.bench
        self.pristine = Copy(builder, self._bench.workspace.frozen())  # never run in
        self._runners: dict[int, Runner] = {}  # by core
        self._pool = ThreadPoolExecutor(CORES)

    def run(self, request: RunRequest) -> Run:
        return self.run_all([request])[0]

    def run_all(self, requests: Iterable[RunRequest]) -> list[Run]:
        """Run on every core. The results come in the order asked."""
        waiting = list(requests)
        while True:
            rewritten = self._bench.workspace.rewritten
            runs = self._run_each(waiting)
            # The first run to write into a file may have shown that to another, which shared the file.
            if self._bench.workspace.rewritten == rewritten:
                return runs

    def warm_up(self, request: RunRequest) -> None:  # noqa: B027 - a compiled program needs none
        """Get the runners to the speed that later runs will have."""

    @abstractmethod
    def environment(self, copy: Copy) -> dict[str, str]: ...

    @abstractmethod
    def places(self, edges: Iterable[int]) -> dict[int, Place]:
        """The places in the tree that coverage edges stand for."""

    @abstractmethod
    def _read(self, request: RunRequest, reply: Reply, runner: Runner) -> Run: ...

    def reach(self, run: Run) -> list[Place]:
        """The first line of each block that a run entered, in the order that it did."""
        edges = run.reply.edges.tolist()
        places = self.places(edges)
        return list(dict.fromkeys(places[edge] for edge in edges if edge in places))

    def hits(self, run: Run) -> dict[Place, int]:
        """At least how often a run entered each block."""
        counts = run.reply.counts()
        return {place: counts[edge] for edge, place in self.places(counts).items()}

    def rest(self) -> None:
        """Give back the processes and the runners' trees. The next run makes them again."""
        for core in list(self._runners):
            self._retire(core)

    def close(self) -> None:
        self._pool.shutdown()
        self.rest()
        self.pristine.remove()

    def _run_each(self, requests: list[RunRequest]) -> list[Run]:
        runs: dict[int, Run] = {}
        queue = iter(list(enumerate(requests)))
        jobs = [self._pool.submit(self._work, core, queue, runs) for core in range(min(CORES, len(requests)))]
        wait(jobs)
        for job in jobs:
            job.result()
        return [runs[index] for index in range(len(requests))]

    def _work(self, core: int, queue: Iterator[tuple[int, RunRequest]], runs: dict[int, Run]) -> None:
        for index, request in queue:
            for _ in range(self.builder.tries):
                runs[index] = self._once(core, request)
                if runs[index].failure:
                    break

    def _once(self, core: int, request: RunRequest) -> Run:
        if not self.builder.serves:
            request = replace(request, whole=True)
        runner, reply = self._exchange(core, request)
        if self._bench.clock.is_counted:
            reply = replace(reply, seconds=COUNTED_RUN_SECONDS)
        run = as_stated(self._read(request, reply, runner), self._bench.job)
        if reply.spoiled:
            self._bench.workspace.note_rewritten(os.fsdecode(reply.spoiled).splitlines())
            self._retire(core)
        return run

    def _exchange(self, core: int, request: RunRequest) -> tuple[Runner, Reply]:
        """A runner that something else has killed says nothing about the input, so a new one is asked, once."""
        for _ in range(2):
            runner = self._runner(core)
            if reply := self._timed(runner, request):
                return runner, reply
            if limit := self._retire(core):
                return runner, Reply(status=signal.SIGKILL, limit=limit)
            self._bench.clock.check()
        return runner, Reply(status=signal.SIGKILL, limit="it killed its runner")

    def _timed(self, runner: Runner, request: RunRequest) -> Reply | None:
        clock = self._bench.clock
        clock.count_run()
        self._bench.log.command(self._bench.job.command)
        seconds = request.seconds or self._bench.timeout
        left = clock.real_seconds_left
        reply = runner.run(request.packed(min(seconds, max(left, 0) + 0.01)))
        if reply and reply.timed_out and left < seconds:
            clock.check()  # it was the budget that ran out
        return reply

    def _runner(self, core: int) -> Runner:
        if core in self._runners and self._runners[core].rewritten != self._bench.workspace.rewritten:
            self._retire(core)
        if core not in self._runners:
            self._runners[core] = Runner(self.builder, self.pristine.tree, core, self.environment)
        return self._runners[core]

    def _retire(self, core: int) -> str:
        return self._runners.pop(core).close()
