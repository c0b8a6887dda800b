"""An input and its twin under a debugger, side by side. Every move is made in both."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from workbench.errors import BadInput
from workbench.facts.debugging import Break, Row, Step, Stop
from workbench.facts.failure import Place
from workbench.runtime.debugger.native import GdbRun
from workbench.runtime.debugger.python import PdbRun, PythonTarget
from workbench.runtime.debugger.run import Route, Run, Value
from workbench.runtime.debugger.target import DebugTarget

T = TypeVar("T")


class _Position(NamedTuple):
    routes: tuple[Route, ...]
    depth: int
    trail: tuple[str, ...]


class LiveLook:
    """Every method but `close` waits for the debugger and may raise WorkbenchError. `go_to` starts afresh."""

    def __init__(self, target: DebugTarget | PythonTarget, data: bytes, twin: bytes | None = None) -> None:
        self.breaks: tuple[Break, ...] = ()
        self.trail: tuple[str, ...] = ()  # what each rewind has found
        self._earlier: list[_Position] = []
        self._runs: list[Run] = []
        for number, one in enumerate([data] if twin is None else [data, twin]):
            if isinstance(target, DebugTarget):
                self._runs.append(GdbRun(target, one, str(number)))
            else:
                self._runs.append(PdbRun(target, one))

    @property
    def stops(self) -> tuple[Stop, ...]:
        return tuple(run.stop for run in self._runs)

    @property
    def depth(self) -> int:
        return self._runs[0].depth

    def go_to(self, place: Place, hit: int | None = None) -> None:
        """Start again, and stop before the line: at that hit (from 1), or else each run at its last."""
        self._move(lambda run: run.go_to(place, hit))

    def step(self, how: Step) -> None:
        """Once the first run is over, `continue` starts both again."""
        is_anew = how == "continue" and not self.stops[0].can_go_on

        def step(run: Run) -> None:
            if is_anew:
                run.follow(())
            run.step(how, self.breaks)

        self._move(step)

    def run_to(self, place: Place) -> bool:
        """Says whether the line lay ahead. If it did not, the runs go to their last hit of it."""
        self._move(lambda run: run.step("continue", (Break(place),)))
        if self.stops[0].state == "stopped":
            return True
        self._in_both(lambda run: run.go_to(place))
        return False

    def toggle(self, wanted: Break) -> None:
        others = tuple(one for one in self.breaks if str(one.place) != str(wanted.place))
        if others != self.breaks and not wanted.condition:
            self.breaks = others
            return
        if objection := self._runs[0].objection_to(wanted):
            raise BadInput(objection)
        self.breaks = (*others, wanted)

    def select(self, depth: int) -> None:
        self._in_both(lambda run: run.select(depth))

    def prompt(self, line: str) -> list[str]:
        """What each run's debugger has printed."""
        return self._move(lambda run: run.prompt(line))

    def rewind(self, expression: str) -> str:
        """The twin follows if it has such a value."""

        def rewind(run: Run) -> str:
            try:
                return run.rewind(expression)
            except BadInput:
                if run is self._runs[0]:
                    raise
                return ""

        found = self._move(rewind)[0]
        if self._earlier[-1].routes[0] != self._runs[0].route:
            self.trail = (*self.trail, found)
        return found

    def back(self) -> None:
        """Take back the last move, by running again."""
        if len(self._earlier) < 2:
            raise BadInput("This is where the debugger began.")
        routes, depth, self.trail = self._earlier.pop()
        self._in_both(lambda run: run.follow(routes[self._runs.index(run)]))
        self.select(depth)

    def variables(self) -> tuple[Row, ...]:
        return self._rows(lambda run: run.values("visible"))

    def expand(self, expression: str) -> tuple[Row, ...]:
        """The fields or elements of a struct, an array, or what a pointer points to."""
        return self._rows(lambda run: run.values("parts", expression))

    def evaluate(self, *expressions: str) -> tuple[Row, ...]:
        """What cannot be evaluated shows as `<its reason>`."""
        return self._rows(lambda run: [value for one in expressions for value in run.evaluate(one)])

    def copy_sources(self, expressions: list[str]) -> list[str]:
        return self._runs[0].copy_sources(expressions)

    def close(self) -> None:
        """Safe from any thread."""
        for run in self._runs:
            run.close()

    def _move(self, work: Callable[[Run], T]) -> list[T]:
        before = _Position(tuple(run.route for run in self._runs), self.depth, self.trail)
        results = self._in_both(work)
        self._earlier.append(before)
        return results

    def _in_both(self, work: Callable[[Run], T]) -> list[T]:
        with ThreadPoolExecutor(len(self._runs)) as pool:
            return list(pool.map(work, self._runs))

    def _rows(self, read: Callable[[Run], list[Value]]) -> tuple[Row, ...]:
        first, second, *_ = [*({value.expression: value for value in values} for values in self._in_both(read)), {}]
        rows = []
        for expression in first | second:
            crashing = first.get(expression)
            passing = second.get(expression)
            values = [value for value in (crashing, passing) if value]
            rows.append(
                Row(
                    name=values[0].name,
                    expression=expression,
                    type=values[0].type or values[-1].type,
                    crashing=crashing.text if crashing else None,
                    passing=passing.text if passing else None,
                    expandable=any(value.expandable for value in values),
                )
            )
        return tuple(rows)
