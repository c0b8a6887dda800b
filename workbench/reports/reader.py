"""Read a log with the reader of each tool, and choose among what they find."""

from msgspec.structs import replace

from workbench.facts.failure import Failure
from workbench.reports import backtrace, races, sanitizers, signals, valgrind
from workbench.reports.escapes import unfolded
from workbench.reports.paste import plain
from workbench.reports.traces import read_traces

# Atheris and Jazzer print these. The native stack that follows is only that of the fuzzer's own exit.
_MANAGED_FUZZERS = ("=== Uncaught Python exception", "== Java Exception")
_JVM_THREADS = "Stack traces of all JVM threads"  # after a time-out, but also after a fault in native code


def read_report(text: str) -> Failure | None:
    """The failure that matters most in a log, if it holds one."""
    return next(iter(read_reports(text)), None)


def read_reports(text: str) -> list[Failure]:
    """Every failure in a log: those that ended a run, then undefined behaviour that it survived, then leaks."""
    text = plain(text)
    failures = _read(text)
    if _has_frames(failures):
        return failures
    readings = (_read(plain(one)) for one in unfolded(text))
    return next(filter(_has_frames, readings), failures) or signals.read(text)


def _has_frames(failures: list[Failure]) -> bool:
    return any(one.frames for one in failures)


def _read(text: str) -> list[Failure]:
    failures = sanitizers.read(text)
    may_be_managed = not _has_frames(failures) or any(mark in text for mark in _MANAGED_FUZZERS)
    is_jvm_hang = _JVM_THREADS in text and all(one.kind == "hang" for one in failures)
    if (may_be_managed or is_jvm_hang) and (traces := read_traces(text)):
        return traces
    if all(map(_is_bare_assertion, failures)) and (watched := _watched(text)):
        return _with_assertion(watched, failures)
    return sorted(failures, key=lambda one: (one.kind == "memory-leak", one.message.startswith("runtime error")))


def _is_bare_assertion(failure: Failure) -> bool:
    """Whether it is a failed assertion that names only its own line."""
    return failure.kind == "assertion-failure" and len(failure.frames) < 2


def _watched(text: str) -> list[Failure]:
    """What a tool that watched the run has seen."""
    return races.read(text) or valgrind.read(text) or backtrace.read(text)


def _with_assertion(watched: list[Failure], assertions: list[Failure]) -> list[Failure]:
    """An assertion has the words for an abort, and the tool has its stack."""
    if assertions and watched[0].kind in ("abort", "assertion-failure"):
        return [replace(assertions[0], frames=watched[0].frames)]
    return watched
