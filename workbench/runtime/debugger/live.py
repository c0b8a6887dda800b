"""The live look: the crashing input and its twin under gdb, side by side."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Generic, NamedTuple, TypeVar

from msgspec import Struct

from workbench.errors import WorkbenchError
from workbench.facts.failure import Frame, Place
from workbench.runtime.debugger.run import Run, Step, Stop, Value
from workbench.runtime.debugger.target import DebugTarget

__all__ = ["LiveLook", "Pair", "Row", "Step", "Stop", "last_writer"]
T = TypeVar("T")


class Pair(NamedTuple, Generic[T]):
    crashing: T
    passing: T | None  # None without a twin


class Row(Struct, frozen=True, kw_only=True):
    """One expression in both runs."""

    name: str  # a variable, a field or `[index]`
    expression: str  # for `expand`, `evaluate` and `last_writer`
    type: str
    crashing: str | None  # foreign text; None if that run has ended or has no such name
    passing: str | None
    expandable: bool

    @property
    def differs(self) -> bool:
        return self.crashing != self.passing


class LiveLook:
    """Every method but `close` waits for gdb and may raise WorkbenchError. After one, `run_to` starts afresh."""

    def __init__(self, target: DebugTarget, crashing: bytes, twin: bytes | None = None) -> None:
        self._target = target
        self._inputs = [crashing] if twin is None else [crashing, twin]
        self._runs: list[Run] = []

    def run_to(self, place: Place, hit: int | None = None) -> Pair[Stop]:
        """Stop both runs before the line, at that hit (from 1) or else each at its last."""
        self.close()
        for number, data in enumerate(self._inputs):
            self._runs.append(Run(self._target, data, str(number)))
        return self._in_both(lambda run: run.go_to(place, hit))

    def step(self, how: Step = "over") -> Pair[Stop]:
        return self._in_both(lambda run: run.step(how))

    def variables(self) -> tuple[Row, ...]:
        return self._rows(lambda run: run.values("visible"))

    def expand(self, expression: str) -> tuple[Row, ...]:
        """The fields or elements of a struct, an array, or what a pointer points to."""
        return self._rows(lambda run: run.values("parts", expression))

    def evaluate(self, expression: str) -> Row:
        """What gdb cannot evaluate shows as `<its reason>`."""
        unknown = Row(name=expression, expression=expression, type="", crashing=None, passing=None, expandable=False)
        return next(iter(self._rows(lambda run: run.evaluate(expression))), unknown)

    def last_writer(self, expression: str) -> Pair[tuple[Frame, ...]]:
        """The stack that last changed the value. Both runs are repeated, and end up where they were."""
        return self._in_both(lambda run: run.last_writer(expression))

    def close(self) -> None:
        """Safe from any thread."""
        runs = self._runs
        self._runs = []
        for run in runs:
            run.close()

    def _in_both(self, work: Callable[[Run], T]) -> Pair[T]:
        if not (runs := self._runs):
            raise WorkbenchError("No run is under gdb.", "Start the live look at a line first.")
        with ThreadPoolExecutor(len(runs)) as pool:
            first, *rest = pool.map(work, runs)
        return Pair(first, rest[0] if rest else None)

    def _rows(self, read: Callable[[Run], list[Value]]) -> tuple[Row, ...]:
        sides = [{value.expression: value for value in values or ()} for values in self._in_both(read)]
        rows = []
        for expression in sides[0] | sides[1]:
            crashing = sides[0].get(expression)
            passing = sides[1].get(expression)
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


def last_writer(target: DebugTarget, data: bytes, place: Place, expression: str) -> tuple[Frame, ...]:
    """The stack that last changed a value before the line's last hit, innermost first; nothing if none did.

    A write of the value that was already there is not seen. Raises WorkbenchError if it cannot be watched.
    """
    with closing(Run(target, data)) as run:
        run.go_to(place)
        return run.last_writer(expression)
