"""Which faults in the patched program's runs count against the patch. The others are findings."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from typing import NamedTuple

from workbench.bugs import family
from workbench.bugs.leak import leak_site
from workbench.code.source import short_name, short_names
from workbench.code.syntax import RAISES
from workbench.experiment.run import run as run_whole
from workbench.facts.failure import Failure
from workbench.facts.gates import Finding, Gate
from workbench.judge.native.undefined import is_brought_in
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

REPEATS = 3
FREEING_FRAMES = 3
ALLOCATING_FRAMES = 4
_VALUES = re.compile(r"""'[^']*'|"[^"]*"|-?\d+""")  # in an error's message
LOOPING_HITS = 64
SAME_WORDING = 0.85
SLOW_FACTOR = 3  # times the time-out, within which a run that the failure used to cut short may still end


class Objection(NamedTuple):
    fault: Failure
    is_sibling: bool = False  # the same kind of fault in another place, which the unpatched program has too


def first_rejection(check: PatchCheck, gate: str, runs: Iterable[Run], lead: str) -> Gate | None:
    """For the first run with an objection that repeats. `lead` is the reason, up to the name of the fault."""
    for run in runs:
        if objection(check, run) and (found := _repeated(check, run)):
            named = described(check, found.fault)
            breaks = not _is_same_fault(check, run.data, found.fault)
            return Gate(gate, "rejected", f"{lead} {named}.", check.witness(run.data, named), found.is_sibling, breaks)
    return None


def objection(check: PatchCheck, run: Run) -> Objection | None:
    if not run.faults or is_refusal(check, run):
        return None
    before = check.baseline.run(run.data)
    for fault in run.faults:
        if _is_same_fault(check, run.data, fault):
            was_there = any(family(old.kind) == family(fault.kind) for old in before.faults)
            return Objection(fault, was_there and not is_at_trigger(check, fault))
    for warning in run.warnings:
        if is_brought_in(check, run, warning):
            return Objection(warning)
    used_to_fail = check.bug.outcome(before) == "fails"
    worse = _behind_the_fault(check, run) if used_to_fail else check.baseline.worse(before, run)
    if worse and worse.kind == "hang" and _is_asked_for(check, run, worse):
        return None
    return Objection(worse) if worse else None


def is_refusal(check: PatchCheck, run: Run) -> bool:
    """Whether the package itself raises an error for a changed script. That may be just what such a call deserves."""
    if not _may_be_nonsense(check, run.data):
        return False
    stack = run.failure.stack if run.failure and run.failure.error else ()
    located = check.change.after.statement(stack[0]) if stack else None
    return located is not None and located[1].type in RAISES


def is_at_trigger(check: PatchCheck, fault: Failure) -> bool:
    """Whether a fault of the patched program is on the trigger's own line."""
    ours = check.bug.place
    theirs = check.bug.trigger_of(fault)
    if ours and theirs and check.bug.has_own_line:
        return check.change.is_same_line(ours, theirs)
    return check.bug.matches(fault)


def described(check: PatchCheck, fault: Failure) -> str:
    """A leak starts in an allocator, so its callers are said. No run shows that a loop is endless, so the limit is."""
    if fault.leaked and (callers := fault.own_frames[1:ALLOCATING_FRAMES]):
        return f"{fault.headline}, called from {', '.join(f'{one.function} ({one.place})' for one in callers)}"
    if fault.kind != "hang":
        return fault.headline
    return f"{fault.headline}: no end within the --timeout of {check.subject.builds.bench.timeout:g} s"


def _is_same_fault(check: PatchCheck, data: bytes, fault: Failure) -> bool:
    """At the trigger, by another way in, or in a copy of the code."""
    if fault.error and _may_be_nonsense(check, data):
        return check.bug.akin(fault) and _is_worded_alike(fault, check.bug.failure)
    if check.bug.akin(fault):
        return True
    place = check.bug.trigger_of(fault)
    if not place or family(fault.kind) != family(check.bug.failure.kind):
        return False
    return any(one.is_close and one.function is check.change.after.function(place) for one in check.copies)


def _may_be_nonsense(check: PatchCheck, data: bytes) -> bool:
    """A mutated script may leave out an argument, or hand over any type. Some line then has to trip over that."""
    if check.subject.job.form not in ("script", "test") or data == check.subject.reported:
        return False
    return not any(one.data == data and one.is_told for one in check.evidence.variants)


def _is_worded_alike(one: Failure, other: Failure) -> bool:
    return SequenceMatcher(None, _VALUES.sub("", one.message), _VALUES.sub("", other.message)).ratio() >= SAME_WORDING


def _repeated(check: PatchCheck, run: Run) -> Objection | None:
    """With the full time-out, since a slow run is not a hang. Each run of a real one takes that long, so one does."""
    repeats = 1 if run.reply.timed_out else REPEATS
    again = run_whole(check.subject, [run.data] * repeats, check.diff)
    found = list(filter(None, (objection(check, one) for one in again)))
    if not found or _failed_so_before(check, run.data, found[0].fault) or _is_only_slow(check, again[0]):
        return None
    if len(found) < repeats:
        check.note("flaky", f"{found[0].fault.headline} showed in {len(found)} of {REPEATS} repeats of one input.")
        return None
    return found[0]


def _failed_so_before(check: PatchCheck, data: bytes, fault: Failure) -> bool:
    """The baseline's run was quick, and may be of a warm fork, which can get by where a new process fails."""
    if _is_same_fault(check, data, fault):
        return False
    if fault.kind != "hang" and check.baseline.run(data).faults:
        return False
    [before] = run_whole(check.subject, [data])
    return before.failure is not None and (before.failure.kind == fault.kind or _ends_otherwise(check, fault, before))


def _ends_otherwise(check: PatchCheck, fault: Failure, before: Run) -> bool:
    return fault.kind == "hang" and check.bug.outcome(before) != "fails"


def _is_only_slow(check: PatchCheck, run: Run) -> bool:
    """Work that the failure used to cut short may be long without being endless."""
    if not (run.failure and run.reply.timed_out) or check.bug.never_ends:
        return False
    if check.bug.outcome(check.baseline.run(run.data)) != "fails":
        return False
    seconds = SLOW_FACTOR * check.subject.builds.bench.timeout
    if check.program.run(RunRequest(run.data, whole=True, seconds=seconds)).failure:
        return False
    _find(check, run, run.failure, f"With the failure gone, this input is slow: it ends within {seconds:g} s.")
    return True


def _behind_the_fault(check: PatchCheck, run: Run) -> Failure | None:
    """The unpatched program stopped short of this, so it may be old. It is the patch's if it is on its path."""
    if not run.failure:
        return _new_leak(check, run)
    if run.failure.error and _may_be_nonsense(check, run.data):
        return None
    if _is_through_patch(check, run.failure):
        return run.failure
    if not check.baseline.was_cut_short(run):
        _find(check, run, run.failure)
    return None


def _is_asked_for(check: PatchCheck, run: Run, hang: Failure) -> bool:
    """Some programs loop when their input says so, as an interpreter does. Then a loop must run through the patch."""
    names = check.change.function_names
    if not (hang.stack and check.baseline.has_timed_out) or short_names(hang.stack) & names:
        return False
    hits = check.program.hits(run)
    return not any(count >= LOOPING_HITS and short_name(place.function) in names for place, count in hits.items())


def _is_through_patch(check: PatchCheck, fault: Failure) -> bool:
    freeing = [frame.place for frame in fault.freed_at if frame.in_tree][:FREEING_FRAMES]
    if any(map(check.change.wrote, (*fault.stack, *freeing))):
        return True
    if fault.kind == "hang":
        return bool(short_names(fault.stack[:1]) & check.change.function_names)
    return any(map(check.change.wrote, (frame.place for frame in fault.allocated_at if frame.in_tree)))


def _new_leak(check: PatchCheck, run: Run) -> Failure | None:
    """A patch loses memory by a new way out, by calling less, or by allocating more."""
    change = check.change
    if run.leaks:
        check.baseline.runs(check.evidence.inputs("passes"))
    old = check.baseline.leak_sites()
    for leak in run.leaks:
        allocating = short_names(leak.stack[:ALLOCATING_FRAMES]) & change.function_names
        if leak_site(leak) in old:
            if short_names(leak.stack[:1]) & change.function_names:  # many programs leak all over
                _find(check, run, leak)
            continue
        if allocating and (change.diverts(allocating) or change.lost_calls or _is_new_allocation(check, leak)):
            return leak
        _find(check, run, leak)
    return None


def _is_new_allocation(check: PatchCheck, leak: Failure) -> bool:
    """Not one that the patch only rewrites."""
    place = leak.stack[0]
    if not check.change.wrote(place):
        return False
    old = check.change.before.source(place.file).line(check.change.unpatched(place).line)
    return old.partition("(")[0] != check.change.after.source(place.file).line(place.line).partition("(")[0]


def _find(check: PatchCheck, run: Run, fault: Failure, says: str = "") -> None:
    place = check.bug.trigger_of(fault)
    where = f" in {place.function}" if place else ""
    finding = Finding(
        kind="older fault",
        place=place and check.change.unpatched(place),
        says=says or f"With the failure gone, a run goes on to {fault.kind}{where}.",
        witness=check.witness(run.data, fault.headline),
    )
    check.find(finding)
