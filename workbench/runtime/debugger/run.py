"""One input under a debugger. It remembers its route from the start, so that any stop can be reached again."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.debugging import Break, Step, Stop
from workbench.facts.failure import Place

RUN_SECONDS = 10
LAST_HIT_OF_ENDLESS = 1000  # each hit costs a stop, and a hang has no last one
NEVER = 2**31 - 1
NOT_STARTED = Stop("ended", "not started")


@dataclass(frozen=True)
class ToLine:
    """From the start, to before the line's `hit`th run."""

    place: Place
    hit: int


@dataclass(frozen=True)
class ToWrite:
    """From the start, to the `hit`th arrival at `pc`, which follows a write to `address`."""

    pc: int
    hit: int
    address: int


@dataclass(frozen=True)
class Onward:
    how: Step
    breaks: tuple[Break, ...]
    depth: int  # of the selected frame


@dataclass(frozen=True)
class Typed:
    """At the debugger's own prompt. It may move the run or change its values."""

    line: str
    depth: int


Move = ToLine | ToWrite | Onward | Typed
Route = tuple[Move, ...]


class Value(msgspec.Struct, frozen=True):
    name: str
    expression: str
    type: str
    text: str  # foreign text; `<reason>` if it cannot be read
    expandable: bool


class Run(ABC):
    def __init__(self) -> None:
        self.stop = NOT_STARTED
        self.depth = 0  # of the selected frame, among those in the tree
        self.route: Route = ()
        self._said = ""  # by the prompt

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _restart(self) -> None:
        """Leave the program stopped before any code of the tree."""

    @abstractmethod
    def _make(self, move: Move) -> Stop: ...

    @abstractmethod
    def _ask(self, function: str, *arguments: object) -> Any:
        """Call one of the functions that both debuggers' scripts have."""

    def rewind(self, expression: str) -> str:
        """Go back to the write that gave a value, and say what that was."""
        raise BadInput("Rewinding needs hardware watchpoints, so it is for C and C++.", "Set a break and run again.")

    def copy_sources(self, expressions: list[str]) -> list[str]:
        """If a library call has just copied the rewound value: expressions for where it came from."""
        return []

    def go_to(self, place: Place, hit: int | None = None) -> Stop:
        """Start again, and stop before the line's `hit`th run, or its last."""
        if hit is None:
            end = self.follow((ToLine(place, NEVER),))
            hit = min(end.hit, LAST_HIT_OF_ENDLESS) if end.state == "late" else end.hit
        if hit:
            end = self.follow((ToLine(place, hit),))
        if end.state != "stopped":
            reached = f"after {end.hit} hits of" if end.hit else "without reaching"
            self.stop = replace(end, note=f"{end.note} {reached} {place}", hit=0)
        return self.stop

    def follow(self, route: Route) -> Stop:
        """Start again, and make these moves."""
        self._begin()
        for move in route:
            self._take(move)
        return self.stop

    def step(self, how: Step, breaks: tuple[Break, ...] = ()) -> Stop:
        if self.stop.can_go_on:
            self._take(Onward(how, breaks, self.depth))
        return self.stop

    def prompt(self, line: str) -> str:
        if self.stop.state == "ended":
            return "This run has ended."
        self._take(Typed(line, self.depth))
        return self._said

    def select(self, depth: int) -> None:
        self.depth = max(min(depth, len(self.stop.own_frames) - 1), 0)
        if self.stop.state != "ended":
            self._ask("select", self.depth)

    def objection_to(self, wanted: Break) -> str:
        """Why a break cannot be set, or nothing."""
        if self.stop.state == "ended":
            return ""
        return str(self._ask("objection_to", wanted.place.file, wanted.place.line, wanted.condition))

    def values(self, function: Literal["visible", "parts"], *arguments: str) -> list[Value]:
        return [] if self.stop.state == "ended" else msgspec.convert(self._ask(function, *arguments), list[Value])

    def evaluate(self, expression: str) -> list[Value]:
        if self.stop.state == "ended":
            return []
        return [msgspec.convert(self._ask("shown", expression, expression), Value)]

    def _begin(self) -> None:
        self.stop = NOT_STARTED
        self.route = ()
        self.depth = 0
        self._restart()
        self.stop = Stop("stopped", "at the start")

    def _take(self, move: Move) -> None:
        if self.stop.state == "ended":  # it has gone another way than last time
            return
        if isinstance(move, Onward | Typed) and move.depth != self.depth:
            self.select(move.depth)
        self.stop = self._make(move)
        self.route = (*self.route, move)
        self.depth = 0 if self.stop.state == "ended" else int(self._ask("selected"))
