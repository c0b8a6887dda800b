"""The patched program under the sanitizer that cannot share a build with the failure's own."""

from collections.abc import Sequence
from functools import partial

from workbench.code.source import short_names
from workbench.errors import NotReproduced
from workbench.experiment.subject import Subject
from workbench.facts.failure import Failure
from workbench.facts.gates import Gate, Witness
from workbench.facts.reproduction import Toolchain
from workbench.judge.change import Change
from workbench.judge.patch_check import PatchCheck
from workbench.languages.c.build import NativeBuilder
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

INPUTS = 40
TIME_SHARE = 0.05  # of what is left, that its build may be expected to take
_NAMES = {"memory": "MemorySanitizer", "address": "AddressSanitizer"}


def begin_build(subject: Subject, change: Change, diff: bytes) -> None:
    if not isinstance(subject.builds.builder, NativeBuilder):
        return
    toolchain = _other(subject.builds.bench.toolchain)
    if not _obstacle(subject, change, toolchain):
        subject.begin((toolchain, diff), partial(subject.builds_with(toolchain).built, subject.sources.changes(diff)))


def under_other_sanitizer(check: PatchCheck, gate: str, inputs: Sequence[bytes]) -> Gate | None:
    """A rejection for a fault that the patch brings in. The tally says if that could not be looked for."""
    if not isinstance(check.program.builder, NativeBuilder):
        return None
    toolchain = _other(check.program.builder.bench.toolchain)
    name = _NAMES[toolchain.sanitize]
    try:
        why_not = _obstacle(check.subject, check.change, toolchain)
        found = None if why_not else _new_fault(check, toolchain, inputs[:INPUTS])
    except NotReproduced:
        why_not, found = "the tree does not build with it", None
    if why_not:
        check.note("unchecked", f"{name}: {why_not}.")
    if not (found and found.failure):
        return None
    happened = f"Built with {toolchain}: {found.failure.headline}"
    witness = Witness(happened=happened, command=check.subject.job.run, input=found.data)
    reason = f"Under {name} it has a fault that the unpatched program has not: {found.failure.headline}."
    return Gate(gate, "rejected", reason, witness, breaks=True)


def _other(own: Toolchain) -> Toolchain:
    return Toolchain(own.compiler, "address") if own.sanitize == "memory" else Toolchain("clang", "memory")


def _obstacle(subject: Subject, change: Change, toolchain: Toolchain) -> str:
    if not subject.builds.bench.sandbox.which(toolchain.compiler):
        return f"{toolchain.compiler} is not installed"
    if toolchain.sanitize == "memory" and any(function.source.cpp for function in change.functions):
        return "C++ needs a standard library that is built with it"
    if subject.builds.first_seconds > TIME_SHARE * subject.clock.seconds_left:
        return "a second build would take too much of the budget"
    return ""


def _new_fault(check: PatchCheck, toolchain: Toolchain, inputs: Sequence[bytes]) -> Run | None:
    subject = check.subject
    subject.log.progress(f"Building with {_NAMES[toolchain.sanitize]}")
    builds = subject.builds_with(toolchain)
    requests = [RunRequest(data, whole=True) for data in inputs]
    after = builds.program(subject.sources.changes(check.diff)).run_all(requests)
    if not any(_seen(run) for run in after):
        return None
    before = builds.unchanged.run_all(requests)
    old_functions = short_names(place for run in before if (fault := _seen(run)) for place in fault.stack[:1])
    if all(run.failure for run in before) and old_functions:
        check.note("unchecked", f"{_NAMES[toolchain.sanitize]}: it stops every run of the unpatched program too.")
    for old, new in zip(before, after, strict=True):
        fault = _seen(new)
        if not fault or short_names(fault.stack[:1]) & old_functions:
            continue
        if not check.baseline.run(new.data).failure and not old.failure:
            return new
        if short_names(fault.stack[:1]) & check.change.function_names:
            return new
    return None


def _seen(run: Run) -> Failure | None:
    """What the sanitizer itself reports. A crash or a time-out is for the other gates."""
    fault = run.failure
    return fault if fault and fault.own_frames and (fault.access or fault.kind == "uninitialized-value") else None
