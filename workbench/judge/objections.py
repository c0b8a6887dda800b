"""Which faults in the patched program's runs count against the patch."""

from collections.abc import Iterable
from typing import NamedTuple

from workbench.bugs.leak import leak_site
from workbench.code.source import short_names
from workbench.experiment.run import run as run_whole
from workbench.facts.failure import Failure
from workbench.facts.gates import Gate
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run

REPEATS = 3
FREEING_FRAMES = 3
ALLOCATING_FRAMES = 4


class Objection(NamedTuple):
    fault: Failure
    is_sibling: bool = False  # the same kind of fault in another place, which the unpatched program has too


def first_rejection(check: PatchCheck, gate: str, runs: Iterable[Run], lead: str) -> Gate | None:
    """For the first run with an objection that repeats. `lead` is the reason, up to the name of the fault."""
    for run in runs:
        if objection(check, run) and (found := _repeated(check, run)):
            headline = found.fault.headline
            return Gate(gate, "rejected", f"{lead} {headline}.", check.witness(run.data, headline), found.is_sibling)
    return None


def objection(check: PatchCheck, run: Run) -> Objection | None:
    if not run.faults:
        return None
    before = check.baseline.run(run.data)
    if fault := check.bug.sibling(run):
        return Objection(fault, not is_at_trigger(check, fault) and check.bug.sibling(before) is not None)
    for warning in run.warnings:
        if _is_undefined_check(check, warning):
            return Objection(warning)
    used_to_fail = check.bug.outcome(before) == "fails"
    fault = _behind_the_fault(check, run) if used_to_fail else check.baseline.worse(before, run)
    return Objection(fault) if fault else None


def is_at_trigger(check: PatchCheck, fault: Failure) -> bool:
    """Whether a fault of the patched program is on the trigger's own line."""
    ours = check.bug.place
    theirs = check.bug.trigger_of(fault)
    if ours and theirs and check.bug.has_own_line:
        return check.change.is_same_line(ours, theirs)
    return check.bug.matches(fault)


def _repeated(check: PatchCheck, run: Run) -> Objection | None:
    """With the full time-out, since a slow run is not a hang. Each run of a real one takes that long, so one does."""
    repeats = 1 if run.reply.timed_out else REPEATS
    again = run_whole(check.subject, [run.data] * repeats, check.diff)
    found = list(filter(None, (objection(check, one) for one in again)))
    if not found or _failed_so_before(check, run.data, found[0].fault):
        return None
    if len(found) < repeats:
        check.note(
            "flaky", f"{found[0].fault.headline} showed in {len(found)} of {REPEATS} repeats of one input: flaky."
        )
        return None
    return found[0]


def _failed_so_before(check: PatchCheck, data: bytes, fault: Failure) -> bool:
    """The baseline's run was quick, and may be of a warm fork, which can get by where a new process fails."""
    if check.bug.akin(fault):
        return False
    if fault.kind != "hang" and check.baseline.run(data).faults:
        return False
    [before] = run_whole(check.subject, [data])
    return before.failure is not None and fault.kind in ("hang", before.failure.kind)


def _behind_the_fault(check: PatchCheck, run: Run) -> Failure | None:
    """The unpatched program stopped short of this, so it may be old. It is the patch's if it is on its path."""
    if not run.failure:
        return _new_leak(check, run)
    if _is_through_patch(check, run.failure):
        return run.failure
    if not check.baseline.was_cut_short(run):
        check.note("other_faults", run.failure.headline)
    return None


def _is_through_patch(check: PatchCheck, fault: Failure) -> bool:
    freeing = [frame.place for frame in fault.freed_at if frame.in_tree][:FREEING_FRAMES]
    if any(map(check.change.wrote, (*fault.stack, *freeing))):
        return True
    innermost = short_names(fault.stack[:1])
    return fault.kind == "hang" and bool(innermost & check.change.function_names)


def _new_leak(check: PatchCheck, run: Run) -> Failure | None:
    old = check.baseline.leak_sites()
    for leak in run.leaks:
        if leak_site(leak) in old:
            continue
        allocating = short_names(leak.stack[:ALLOCATING_FRAMES])
        if allocating & check.change.function_names:
            return leak
        check.note("other_leaks", leak.headline)
    return None


def _is_undefined_check(check: PatchCheck, warning: Failure) -> bool:
    """Whether the arithmetic in one of the patch's own checks is undefined, so that a compiler may drop the check."""
    if warning.kind not in ("integer-overflow", "undefined-behavior") or not warning.own_frames:
        return False
    place = warning.stack[0]
    return check.change.wrote(place) and check.change.after.source(place.file).has_check(place.line)
