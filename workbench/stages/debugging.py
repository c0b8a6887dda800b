"""The engineer's debugger: it carries out an order, and reads the values that matter where the runs have stopped."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.syntax import CALLS, callee, own_parts, text, walk
from workbench.diffs.make import line_after
from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.facts import debugging as order
from workbench.facts.debugging import Order, Row, Sight
from workbench.facts.failure import Place
from workbench.facts.state import State
from workbench.languages.managed.build import ManagedBuilder
from workbench.runtime.debugger.live import LiveLook
from workbench.runtime.debugger.python import PythonTarget
from workbench.runtime.debugger.target import DebugTarget

CAUSE_VALUES = 4
LINE_VALUES = 8


class Debugger:
    def __init__(self, state: State, lab: Lab, opening: order.Open) -> None:
        diff = state.base if opening.diff is None else opening.diff
        data, twin = _inputs(state, opening.data)
        self._state = state
        self._code = lab.sources.code(diff)
        self._watched: list[str] = []
        self._followed: str | None = None  # the value that was last rewound; in a call, its argument comes first
        self._unfolded: set[str] = set()
        self._runs = LiveLook(_target(state, lab, diff, data), data, twin)
        place = opening.place
        versions = lab.sources.file(place.file, state.base), lab.sources.file(place.file, diff)
        self._start = replace(place, line=line_after(*versions, place.line))

    def carry_out(self, given: Order) -> Sight:
        said = self._obey(given)
        runs = self._runs
        groups = tuple((title, tuple(self._with_parts(rows, 0))) for title, rows in self._groups() if rows)
        return Sight(stops=runs.stops, depth=runs.depth, breaks=runs.breaks, groups=groups, said=said, trail=runs.trail)

    def close(self) -> None:
        self._runs.close()

    def _obey(self, given: Order) -> str:
        runs = self._runs
        match given:
            case order.Open(hit=hit):
                runs.go_to(self._start, hit)
            case order.Go(how):
                runs.step(how)
            case order.RunTo(place):
                return "" if runs.run_to(place) else f"{place} did not lie ahead, so the run was started again."
            case order.Break():
                runs.toggle(given)
            case order.Select(depth):
                runs.select(depth)
            case order.Back():
                runs.back()
            case order.Prompt(line):
                first, *others = runs.prompt(line)
                return first + "".join(f"In the twin:\n{other}" for other in others if other != first)
            case order.OnValue("rewind", expression):
                self._followed = next((row.crashing for row in runs.evaluate(expression)), None)
                return runs.rewind(expression)
            case order.OnValue("fold", expression):
                self._unfolded ^= {expression}
            case order.OnValue("watch", expression):
                self._watch(expression)
        return ""

    def _watch(self, expression: str) -> None:
        rows = self._runs.evaluate(expression)
        if not _readable(rows):
            raise BadInput((rows[0].crashing or rows[0].passing or "")[1:-1] if rows else "The run has ended.")
        self._watched = list(dict.fromkeys([expression, *self._watched]))

    def _groups(self) -> Iterator[tuple[str, Iterable[Row]]]:
        runs = self._runs
        yield "Yours", runs.evaluate(*self._watched)
        place = runs.stops[0].place_at(runs.depth)
        if place and place.file in self._code.files:  # not one that the build has made
            on_line = _values_on(self._code, place)
            yield "Copied from", runs.evaluate(*runs.copy_sources(on_line))
            if runs.trail:  # the engineer is following a value, and the next one is on this line
                rows = _readable(runs.evaluate(*on_line))
                yield "This line", sorted(rows, key=lambda row: bool(runs.depth) and row.crashing != self._followed)
            else:
                condition, variables = _values_of_cause(self._state, self._code, place)
                holds = [replace(row, name="it holds") for row in runs.evaluate(condition)] if condition else []
                yield f"The cause: {condition}".removesuffix(": "), _readable([*runs.evaluate(*variables), *holds])
                yield "This line", _readable(runs.evaluate(*(one for one in on_line if one not in variables)))
        yield "Variables", runs.variables()

    def _with_parts(self, rows: Iterable[Row], depth: int) -> Iterator[Row]:
        for row in rows:
            is_open = row.expandable and row.expression in self._unfolded
            yield replace(row, depth=depth, is_open=is_open)
            if is_open:
                yield from self._with_parts(self._runs.expand(row.expression), depth + 1)


def _inputs(state: State, given: bytes | None) -> tuple[bytes, bytes | None]:
    contrast = state.contrast
    if not state.reproduction:
        raise BadInput("The debugger needs a reproduced failure.", "Run Reproduce first.")
    if given is not None:
        return given, None
    if contrast.crashing is None or contrast.twin is None or state.job.form == "command":
        return state.reproduction.input, None
    return contrast.variants[contrast.crashing].data, contrast.variants[contrast.twin].data


def _target(state: State, lab: Lab, diff: bytes, data: bytes) -> DebugTarget | PythonTarget:
    assert state.reproduction
    subject = lab.subject(state.reproduction, diff)
    builder = subject.builds.builder
    if lab.language.name == "python":
        assert isinstance(builder, ManagedBuilder)
        return PythonTarget(builder, subject.program.pristine.tree, builder.variables(builder.root))
    if lab.language.name != "c":
        raise BadInput("The debugger is for C, C++ and Python.", "Add a probe to see a value.")
    if state.job.form == "command" and data != state.reproduction.input:
        raise BadInput("gdb starts the program with the reported arguments.", "Change the run command to debug others.")
    return subject.prober.debug_target()


def _readable(rows: Iterable[Row]) -> list[Row]:
    """One that cannot be read has no type. A function with no result has nothing to show."""
    return [row for row in rows if row.type and not row.type.startswith("void (")]


def _values_of_cause(state: State, code: Code, place: Place) -> tuple[str, list[str]]:
    """In this function: the RepairSpec's condition, and its variables with the critical ones."""
    condition, found = "", []
    spec = state.patch.spec if state.patch and state.patch.spec else state.best_spec
    if spec and spec.checkable and spec.standing != "ruled out" and _is_same_function(code, spec.place, place):
        parsed = code.dialect.expression(spec.condition)
        found += flow.variables([parsed])
        is_harmless = code.dialect.name != "c" or flow.pure(parsed)  # gdb would make a call inside the program
        condition = spec.condition if is_harmless else ""
    for node in state.exploration.nodes:
        if node.place in state.exploration.chain and _is_same_function(code, node.place, place):
            found += node.variables
    return condition, list(dict.fromkeys(found))[:CAUSE_VALUES]


def _is_same_function(code: Code, known: Place, here: Place) -> bool:
    """By name, since a patch moves the lines."""
    function = code.function(here)
    return bool(function and (known.file, known.function) == (here.file, function.name))


def _values_on(code: Code, place: Place) -> list[str]:
    """What a line reads or writes, through its macros too; and in C the functions whose results it uses.

    What it only assigns comes last.
    """
    if not (found := code.statement(place)):
        return []
    parts = own_parts(found[1])
    values = flow.variables(parts)
    functions = []
    calls = [call for part in parts for call in walk(part, *CALLS)] if code.dialect.name == "c" else []
    for call in calls:
        if code.macro(callee(call), place.file):
            values += flow.variables_in(code.expanded(text(call), place.file))
        elif callee(call).isidentifier() and code.definitions(callee(call), place.file):
            functions.append(callee(call))
    targets = {write.target for write in flow.writes(parts) if write.plain and write.value}
    shown = [*list(dict.fromkeys(values))[:LINE_VALUES], *dict.fromkeys(functions)]
    return sorted(shown, key=lambda one: any(flow.root(target) == one or target == one for target in targets))
