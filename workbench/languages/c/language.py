"""C and C++: their toolchains, builds and probes."""

import re
from pathlib import Path

from tree_sitter import Node

from workbench.code.index import Code
from workbench.code.source import Function
from workbench.errors import BadInput
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.reproduction import Toolchain
from workbench.languages.base import Language, Probeable, Prober
from workbench.languages.c import hazards
from workbench.languages.c.build import NativeBuilder
from workbench.languages.c.compilers import chosen_by
from workbench.languages.c.prober import NativeProber
from workbench.runtime.builder import Bench, Builder
from workbench.runtime.sandbox import Sandbox


class C(Language):
    name = "c"

    def toolchains(self, job: Job, reported: Failure, sandbox: Sandbox) -> list[Toolchain]:
        """What the job or the report says. Failing that, the likeliest first."""
        chosen = _chosen_by_build(job)
        compilers = list(filter(sandbox.which, _compilers(job, reported, chosen)))
        if not compilers:
            raise BadInput(f"The compiler {job.cc or 'gcc or clang'} is not installed.", "Run `workbench doctor`.")
        sanitize = job.sanitize or _sanitizers_for(reported)
        if not job.build:
            return [Toolchain(compilers[0], sanitize or "address")]
        if sanitize:
            return [Toolchain(compiler, sanitize) for compiler in compilers]
        others_first = sorted(compilers, key=lambda one: one == chosen)  # it may lack the sanitizers' libraries
        undefined = [Toolchain(one, "address,undefined") for one in others_first]
        uninitialised = [Toolchain(one, "memory") for one in compilers if "clang" in one]
        return [Toolchain(compilers[0], "address"), *undefined, *uninitialised]

    def builder(self, bench: Bench) -> Builder:
        return NativeBuilder(bench)

    def prober(self, target: Probeable) -> Prober:
        return NativeProber(target)

    def critical_variables(self, code: Code, function: Function, statement: Node, kind: str) -> list[str]:
        return hazards.critical_variables(code, function, statement, kind)


def _chosen_by_build(job: Job) -> str:
    """Nothing for the usual one."""
    chosen = chosen_by(Path(job.src), job.build)
    if not chosen and re.search(r"\bclang\b|-fsanitize=\S*fuzzer", job.build):
        return "clang"
    return "" if chosen in ("cc", "gcc") else chosen


def _compilers(job: Job, reported: Failure, chosen: str) -> list[str]:
    if job.cc:
        return [job.cc]
    if (job.sanitize or reported.sanitizer) == "memory":
        return ["clang"]
    return list(dict.fromkeys(filter(None, (reported.compiler, chosen, "gcc", "clang"))))


def _sanitizers_for(reported: Failure) -> str:
    if reported.sanitizer in ("", "address", "memory"):
        return reported.sanitizer
    return f"address,{reported.sanitizer}"


LANGUAGE = C()
