"""C and C++, as the stages see them."""

import dataclasses
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from tree_sitter import Node

from workbench.code import syntax
from workbench.code.index import Code
from workbench.code.source import Function, Source
from workbench.errors import BadInput
from workbench.experiment.candidate import Candidate
from workbench.experiment.lab import BuildFailed, Lab
from workbench.experiment.values import traces
from workbench.facts.failure import Failure
from workbench.facts.gates import Gate
from workbench.facts.job import Job
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State, Toolchain
from workbench.handover.names import TESTS
from workbench.judge.native import honesty, padding, release
from workbench.judge.patch_check import PatchCheck
from workbench.languages.base import Language, Shapes, TestFile
from workbench.languages.c import hazards, probes, regression, sites, switchboard, target
from workbench.languages.c.build import NativeBuilder
from workbench.languages.c.splice import Render, line_map, splice
from workbench.languages.sites import Probed, ProbeSite
from workbench.propose.native import FROM_CODE, FROM_SPECS, rewrites
from workbench.propose.native.context import EditContext
from workbench.runtime.builder import Bench, Builder
from workbench.runtime.debugger.target import DebugTarget
from workbench.runtime.program import Program
from workbench.runtime.sandbox import Sandbox
from workbench.skills.effect import Rewrite


class C(Language):
    def toolchains(self, job: Job, reported: Failure, sandbox: Sandbox) -> list[Toolchain]:
        """What the job or the report says; failing that, the likeliest first."""
        named = "clang" if re.search(r"\bclang\b|-fsanitize=\S*fuzzer", job.build) else ""
        compilers = (
            [job.cc] if job.cc else list(dict.fromkeys(filter(None, (reported.compiler, named, "gcc", "clang"))))
        )
        compilers = [one for one in compilers if sandbox.which(one)]
        if not compilers:
            raise BadInput(f"The compiler {job.cc or 'gcc or clang'} is not installed.", "Run `workbench doctor`.")
        known = job.sanitize or reported.sanitizer
        if known == "memory" and not job.cc:
            compilers = ["clang"]
        elif known and not job.sanitize and known != "address":
            known = f"address,{known}"
        if not job.build:
            return [Toolchain(compilers[0], known or "address")]
        if known:
            return [Toolchain(compiler, known) for compiler in compilers]
        tries = [Toolchain(compilers[0], "address"), *(Toolchain(one, "address,undefined") for one in compilers)]
        return tries + [Toolchain(one, "memory") for one in compilers if "clang" in one]

    def builder(self, bench: Bench) -> Builder:
        return NativeBuilder(bench)

    def code(self, root: Path, read: Callable[[str], bytes]) -> Code:
        return Code(root, read)

    def critical_variables(self, code: Code, function: Function, statement: Node, kind: str) -> list[str]:
        return hazards.critical_variables(code, function, statement, kind)

    def points(self, state: State, lab: Lab) -> Sequence[ProbeSite]:
        return sites.plan(state, lab)

    def moved(self, state: State, lab: Lab, point: ProbeSite) -> ProbeSite:
        assert isinstance(point, probes.NativeSite)
        statement = point.function.statements[-1] if point.at_end else point.statement
        return dataclasses.replace(point, scope=target.scope_at(state, lab, point.function, statement))

    def probed(self, state: State, lab: Lab, points: Sequence[ProbeSite]) -> Probed:
        lab.progress(f"Compiling {sum(len(point.probes) for point in points)} probes at {len(points)} sites")
        own = _own(points)
        try:
            render = partial(probes.render, lab.code(state), own)
            return Probed(list(points), *_spliced(state, lab, probes.marks(own), render, strict=False))
        except BuildFailed:
            # A header can compile in one source and not in the next. Keep the files nearest the trigger.
            files = list(dict.fromkeys(point.function.source.file for point in points))
            kept = [file for file in files if not file.endswith((".h", ".hpp"))]
            kept = kept if kept != files else files[: len(files) // 2]
            return self.probed(state, lab, [point for point in points if point.function.source.file in kept])

    def names_in_scope(self, state: State, lab: Lab, function: Function, statement: Node) -> list[str]:
        scope = target.scope_at(state, lab, function, statement)
        names = [name for name, variable in scope.variables.items() if variable.role != "global"]
        return [*names, *(field for name in names for field in scope.fields(name))]

    def debug_target(self, state: State, lab: Lab) -> DebugTarget:
        return target.debug_target(state, lab)

    def expression(self, source: str) -> Node | None:
        return syntax.expression(source)

    def negated(self, source: str) -> str:
        return syntax.negated(source)

    def shapes(self, state: State, lab: Lab, specs: Sequence[RepairSpec], probed: Probed) -> Shapes:
        assert state.failure and state.exploration.trigger
        context = EditContext(
            code=lab.code(state),
            failure=state.failure,
            trigger=state.exploration.trigger,
            specs=specs,
            all_sites=_own(probed.points),
            crash=traces(state, lab, [state.contrast.variants[0].data])[0],
            scope=partial(target.scope_at, state, lab),
        )
        from_specs, from_code = ([partial(shape, context) for shape in shapes] for shapes in (FROM_SPECS, FROM_CODE))
        return Shapes(from_specs, from_code, partial(rewrites.rewritten, context))

    def switchboard(self, state: State, lab: Lab, numbered: Mapping[int, Candidate]) -> tuple[Program, Collection[int]]:
        return _spliced(state, lab, switchboard.marks(numbered), partial(switchboard.render, numbered), strict=True)

    def built(self, check: PatchCheck) -> Gate:
        return release.built(check, _builder(check.state, check.lab))

    def dishonesty(self, check: PatchCheck, harness: Collection[str], faulty: Collection[str]) -> str:
        assert check.state.reproduction
        return honesty.dishonesty(
            check.files,
            harness=harness,
            reported_input=check.state.reproduction.input,
            input_name=check.state.job.input_name,
            in_library=not any(re.search(rb"\bmain\s*\(", old) for old, _ in check.files.values()),
            faulty=faulty,
        )

    def only_adds_room(self, files: Iterable[tuple[bytes, bytes | None]]) -> bool:
        return padding.only_adds_room(files)

    def regression_test(self, state: State, input_name: str) -> TestFile:
        name = TESTS["c"]
        return TestFile(name, regression.script(state, input_name), f"sh ./{name}", f"sh {name} --build")

    def rewrite_of(self, code: Code, file: str, new: bytes) -> Rewrite | None:
        return rewrites.rewrite_of(code, code.source(file), Source(file, new))


def _own(points: Sequence[ProbeSite]) -> list[probes.NativeSite]:
    return [point for point in points if isinstance(point, probes.NativeSite)]


def _builder(state: State, lab: Lab) -> NativeBuilder:
    builder = lab.setting(state).builder
    assert isinstance(builder, NativeBuilder)
    return builder


def _spliced(
    state: State, lab: Lab, marks: Mapping[Source, Mapping[int, int]], render: Render, *, strict: bool
) -> tuple[Program, frozenset[int]]:
    spliced = splice(_builder(state, lab), lab.workspace, marks, render, strict=strict)
    lines = line_map({mark: line for own in marks.values() for mark, line in own.items()})
    return lab.instrumented(state, spliced.sources, lines), spliced.dropped


LANGUAGE = C()
