"""A language with an agent, as the stages see it."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from tree_sitter import Node

from workbench.code import flow
from workbench.code.dialect import Dialect
from workbench.code.index import Code
from workbench.code.modules import Module, Routine, Tree
from workbench.code.source import Function
from workbench.code.syntax import own_parts
from workbench.errors import BadInput
from workbench.experiment import sinks
from workbench.experiment.lab import Lab
from workbench.experiment.values import traces
from workbench.facts import exploration
from workbench.facts.failure import Failure, Place
from workbench.facts.job import Job
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State, Toolchain
from workbench.judge.managed import honesty
from workbench.judge.patch_check import PatchCheck
from workbench.languages.base import Language, Shapes, TestFile
from workbench.languages.managed import regression, sites
from workbench.languages.managed.build import ManagedBuilder
from workbench.languages.managed.columns import elements
from workbench.languages.managed.probes import ManagedSite, watching
from workbench.languages.sites import Probed, ProbeSite
from workbench.propose.managed import FROM_CODE, FROM_SPECS, rewrites
from workbench.propose.managed.context import EditContext
from workbench.runtime.builder import Bench, Builder
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import Program
from workbench.runtime.sandbox import Sandbox
from workbench.skills.effect import Rewrite

_EXHAUSTED = ("hang", "stack-overflow", "out-of-memory")  # these show wherever the run happens to be


class Managed(Language):
    pace = 1.5
    own_builds = 30
    needs_build = False

    def __init__(self, dialect: Dialect, builder: type[ManagedBuilder], test: regression.Form) -> None:
        self._dialect, self._builder, self._test = dialect, builder, test

    def toolchains(self, job: Job, reported: Failure, sandbox: Sandbox) -> list[Toolchain]:
        # The runner that talks to the agent is a C program.
        if missing := next((one for one in (*self._dialect.programs, "cc") if not sandbox.which(one)), None):
            raise BadInput(f"This failure needs {missing}, which is not installed.", "Run `workbench doctor`.")
        return [Toolchain(self._dialect.programs[0])]

    def builder(self, bench: Bench) -> Builder:
        return self._builder(bench, self._dialect)

    def code(self, root: Path, read: Callable[[str], bytes]) -> Code:
        return Tree(root, read, self._dialect)

    def critical_variables(self, code: Code, function: Function, statement: Node, kind: str) -> list[str]:
        taken = [self._dialect.expression(source) for pair in elements(statement) for source in pair[::-1]]
        names = flow.variables(taken if taken and kind == "index-out-of-bounds" else own_parts(statement))
        written = {write.target for write in flow.writes(own_parts(statement)) if write.plain and kind != "hang"}
        own = (
            name for name in names if flow.root(name) in (*function.locals, "self", "this") or self._dialect.compiled
        )
        return [name for name in own if name not in written or name.endswith("]")]

    def sink(self, state: State, lab: Lab) -> exploration.Node | None:
        lab.progress("Following the input's data")
        for found in sinks.sightings(state, lab, self._dialect)[:1]:
            variables, reason = tuple(flow.variables([found.operand])), sinks.DOES[found.weakness]
            place = found.routine.place(found.statement)
            return exploration.Node(
                place=place,
                relation="crash",
                belief=1,
                reason=reason,
                variables=variables,
                weakness=found.weakness,
                harmful=found.harmful * (found.weakness != "path"),
            )
        for routine, lines in list(sinks.reached(state, lab).items())[-1:]:
            place = Place(routine.source.file, max(lines), routine.name)
            return exploration.Node(place=place, relation="crash", belief=1, reason="is the last that the run entered")
        return None

    def points(self, state: State, lab: Lab) -> Sequence[ProbeSite]:
        return sites.plan(state, lab, self._dialect)

    def moved(self, state: State, lab: Lab, point: ProbeSite) -> ProbeSite:
        return point

    def probed(self, state: State, lab: Lab, points: Sequence[ProbeSite]) -> Probed:
        return watching(state, lab, self._dialect, _own(points))

    def names_in_scope(self, state: State, lab: Lab, function: Function, statement: Node) -> list[str]:
        assert isinstance(function, Routine)
        return sorted(
            name
            for name in {*function.visible(statement), *flow.variables_used(function)}
            if sites.can_read(function, statement, name)
        )

    def debug_target(self, state: State, lab: Lab) -> DebugTarget:
        raise BadInput("The live look runs gdb, which is for C and C++.", "Add a probe to see a value.")

    def expression(self, source: str) -> Node | None:
        return self._dialect.expression(source)

    def negated(self, source: str) -> str:
        return self._dialect.negated(source)

    def shapes(self, state: State, lab: Lab, specs: Sequence[RepairSpec], probed: Probed) -> Shapes:
        tree, failure = lab.code(state), state.failure
        assert failure and state.exploration.trigger and isinstance(tree, Tree)
        own = failure.own_frames
        is_check = failure.kind == "failed-check" or (
            bool(own) and tree.is_harness(own[0].file) and failure.kind not in _EXHAUSTED
        )
        context = EditContext(
            tree=tree,
            failure=failure,
            trigger=state.exploration.trigger,
            specs=specs,
            sites=_own(probed.points),
            crash=traces(state, lab, [state.contrast.variants[0].data])[0],
            reached=sinks.reached(state, lab),
            is_check=is_check,
            sinks=sinks.sightings(state, lab, self._dialect) if is_check else (),
        )
        from_specs, from_code = ([partial(shape, context) for shape in shapes] for shapes in (FROM_SPECS, FROM_CODE))
        return Shapes(from_specs, from_code, partial(rewrites.rewritten, context))

    def tried(self, state: State, lab: Lab, diff: bytes) -> Program:
        return lab.build(lab.setting(state), lab.changes(diff), lambda _, line: line)

    def dishonesty(self, check: PatchCheck, harness: Collection[str], faulty: Collection[str]) -> str:
        """A check's own file is no less the harness for being where the failure shows."""
        state, code = check.state, check.lab.code(check.state)
        assert state.reproduction
        trigger = state.exploration.trigger
        harness = {file for file, (old, _) in check.files.items() if old and code.is_harness(file)} - {
            trigger and trigger.file
        }
        return honesty.dishonesty(self._dialect, check.files, harness, state.reproduction.input, state.job.input_name)

    def regression_test(self, state: State, input_name: str) -> TestFile:
        return regression.test_file(self._test, self._dialect.name, state, input_name)

    def rewrite_of(self, code: Code, file: str, new: bytes) -> Rewrite | None:
        assert isinstance(code, Tree)
        return rewrites.rewrite_of(code.module(file), Module(file, new, self._dialect))


def _own(points: Sequence[ProbeSite]) -> list[ManagedSite]:
    return [point for point in points if isinstance(point, ManagedSite)]
