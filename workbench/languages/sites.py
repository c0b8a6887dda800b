"""Probes, the sites that they sit at, and a build that has them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tree_sitter import Node

from workbench.code import flow
from workbench.code.source import Function
from workbench.code.syntax import expression, line_of
from workbench.facts.failure import Place
from workbench.runtime.debugger.scope import Type
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import VALUES, Hits

Trace = dict[int, Hits]  # by site
When = Literal["before", "entry", "exit"]
_MARKS_PER_SITE = 2 * VALUES  # one to read each value, and one to force it


FORCEABLE_WEIGHT = 0.7


class Asked(NamedTuple):
    """An expression that someone wants read, whatever the rules would choose."""

    expression: str
    is_condition: bool = False


@dataclass(frozen=True)
class SitePlan:
    """Where to probe, and what matters there. The language decides what to read."""

    function: Function
    statement: Node  # the function's body stands for its closing brace
    weights: Mapping[str, float]  # how near each variable is to the critical ones, from 0 to 1
    belief: float = 1
    is_focus: bool = True  # whether the chain runs through this statement
    asked: tuple[Asked, ...] = ()


@dataclass(frozen=True)
class Demand:
    """A condition without which an operation is undefined."""

    condition: str
    cause: str
    value: str = ""  # if the condition is a range: the expression that it holds within `low` and `high`
    low: str = ""
    high: str = ""
    ceiling: int | None = None  # the value of `high`, where it is known


@dataclass(frozen=True)
class Probe:
    expression: str
    kind: Literal["number", "pointer", "condition", "text"]  # text: a string or an object, which is only shown
    type: Type
    weight: float  # how near it is to the critical variables, from 0 to 1
    demand: Demand | None = None

    @property
    def forceable(self) -> bool:
        return (
            self.kind == "number" and self.weight >= FORCEABLE_WEIGHT and flow.path(expression(self.expression)) != ""
        )


@dataclass(frozen=True, eq=False)
class ProbeSite:
    """A probe site: before a statement, or at the closing brace if `statement` is the function's body."""

    number: int
    function: Function
    statement: Node
    probes: tuple[Probe, ...]
    belief: float

    @property
    def at_end(self) -> bool:
        return self.statement == self.function.body

    @property
    def when(self) -> When:
        if self.at_end or self.statement.type == "return_statement":
            return "exit"
        return "entry" if self.statement == self.function.statements[0] else "before"

    @property
    def place(self) -> Place:
        line = self.statement.end_point[0] + 1 if self.at_end else line_of(self.statement)
        return Place(self.function.source.file, line, self.function.name)

    def mark(self, column: int, *, force: bool = False) -> int:
        return 1 + self.number * _MARKS_PER_SITE + force * VALUES + column

    def element_size(self, probe: Probe) -> int:
        """Of what a pointer points to; 0 if that is not known."""
        return 0


@dataclass(frozen=True)
class Probed:
    sites: list[ProbeSite]
    program: Program
    dropped: frozenset[int]  # the marks of the probes that did not compile
    traces: dict[bytes, Trace] = field(default_factory=dict)
    cut_short: set[bytes] = field(default_factory=set)  # inputs whose probed run timed out

    def columns(self, site: ProbeSite) -> list[int]:
        """Those of its probes that compiled."""
        return [column for column in range(len(site.probes)) if site.mark(column) not in self.dropped]

    def trace(self, run: Run) -> Trace:
        return run.reply.hits()

    def shown(self, probe: Probe, word: int) -> str:
        """A value as the language prints it; nothing if the number says it all."""
        return ""
