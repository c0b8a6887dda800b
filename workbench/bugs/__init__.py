"""The classes of bug, a module for each: when two failures are the same, and how each gets round half a fix."""

from workbench.bugs.assertion import Assertion
from workbench.bugs.bug import Bug, family
from workbench.bugs.injection import FailedCheck
from workbench.bugs.leak import Leak
from workbench.bugs.memory import BadAccess
from workbench.bugs.recursion import Recursion
from workbench.bugs.resource import Hang, RunawayAllocation
from workbench.code.index import Code
from workbench.facts.failure import Failure

__all__ = ["Bug", "bug_of", "family"]

_BY_FAMILY: dict[str, type[Bug]] = {
    "bad access": BadAccess,
    "double-free": BadAccess,
    "memory-leak": Leak,
    "stack-overflow": Recursion,
    "hang": Hang,
    "out-of-memory": RunawayAllocation,
    "assertion-failure": Assertion,
    "abort": Assertion,
    "failed-check": FailedCheck,
    "wrong-result": FailedCheck,
}
_EXHAUSTION = (Recursion, Hang, RunawayAllocation)  # these can show in the harness without being its check


def bug_of(failure: Failure, code: Code) -> Bug:
    kind = _BY_FAMILY.get(family(failure.kind), Bug)
    if kind not in _EXHAUSTION and _is_raised_by_harness(failure, code):
        kind = FailedCheck
    return kind(failure, code)


def _is_raised_by_harness(failure: Failure, code: Code) -> bool:
    own = failure.own_frames
    return bool(failure.language and own) and code.is_harness(own[0].file)
