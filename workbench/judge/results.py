"""Which passing inputs get another result, in what ways, and how many are too many.

An input is ordinary if the unpatched program ends it with status 0, without the fault, and does not answer it as it
answers random bytes. The class of bug says which inputs a fix is meant to change, such as the deep ones after a
runaway recursion, and those are not counted.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.experiment import cases
from workbench.facts.contrast import Variant
from workbench.facts.gates import ChangedResult, Gate, Witness
from workbench.judge.objections import is_refusal
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run

# Real fixes often refuse more than the crash, since most neighbours of a bad input are bad too.
# Changing this share of the ordinary inputs that enter the patched functions turns the code off.
TOO_WIDE_SHARE = 0.8
TOO_WIDE_RUNS = 5
MINIMISE_RUNS = 60
SHOWN_CHARACTERS = 400
CONTEXT_CHARACTERS = 60  # before the first difference
Pair = tuple[Run, Run]


def compared(check: PatchCheck, gate: str, runs: Sequence[Run]) -> Gate | None:
    """Count and group the inputs whose result changes. A rejection if that is nearly all of them."""
    variants = {variant.data: variant for variant in check.evidence.variants}
    groups: dict[str, list[Pair]] = defaultdict(list)
    for before, after in check.baseline.before(runs):
        if before.failure or (after.failure and not is_refusal(check, after)):
            continue
        how = change_in(check, before, after)
        check.count(compared=how is not None, uncompared=how is None)
        if how is None or (how and is_meant_to_change(check, before)):
            continue
        if how:
            groups[how].append((before, after))
        if check.baseline.is_ordinary(before):
            _count_ordinary(check, after, variants.get(after.data), is_changed=bool(how))
    for how, pairs in groups.items():
        _add_group(check, how, pairs)
    return _too_wide(check, gate)


def _count_ordinary(check: PatchCheck, after: Run, variant: Variant | None, *, is_changed: bool) -> None:
    check.target.learn(after)
    check.count(entering=is_changed or bool(check.target.inside(after)))
    if is_changed or check.reaches_patch(after):
        check.count(reaching=1, changed=is_changed, valid=bool(variant and variant.is_valid))
    if variant and variant.near:
        check.count(through=1, through_changed=is_changed)


def change_in(check: PatchCheck, before: Run, after: Run) -> str | None:
    """How a result changes, in a few words. Nothing if it does not, and None if that cannot be told."""
    baseline = check.baseline
    differs = baseline.differs(before, after)
    if differs is None:
        return None
    if not differs:
        return "less code runs" if check.tally.is_silent and _runs_less(check, before, after) else ""
    if not baseline.is_ordinary(before):
        return "now accepted" if baseline.is_ordinary(after) else "refused in another way"
    if not baseline.is_ordinary(after):
        return "now refused"
    return "less output" if len(after.reply.stdout.split()) < len(before.reply.stdout.split()) else "other output"


def before_and_after(check: PatchCheck, before: Run, after: Run) -> Witness:
    old, new = _side_by_side(before, after)
    return check.witness(after.data, f"Before: {old}\nAfter: {new}")


def is_meant_to_change(check: PatchCheck, before: Run) -> bool:
    if check.evidence.exploration.is_tainted(before.data):
        return True
    return check.bug.is_meant_to_change(before, check.baseline.program.hits(before))


def _runs_less(check: PatchCheck, before: Run, after: Run) -> bool:
    """In the functions that the patch leaves alone. If it takes calls out, that is to be expected."""
    if check.change.lost_calls:
        return False
    old = Counter(place.function for place in check.baseline.program.reach(before))
    new = Counter(place.function for place in check.program.reach(after))
    return any(short_name(function) not in check.change.function_names for function in old - new)


def _add_group(check: PatchCheck, how: str, pairs: list[Pair]) -> None:
    groups = {group.how: group for group in check.tally.changes}
    if how in groups:
        groups[how] = replace(groups[how], count=groups[how].count + len(pairs))
    else:
        smallest = _minimised(check, how, min((before.data for before, _ in pairs), key=len))
        old, new = _side_by_side(check.baseline.run(smallest), *check.runs([smallest]))
        groups[how] = ChangedResult(how=how, count=len(pairs), input=smallest, before=old, after=new)
    check.tally = replace(check.tally, changes=tuple(groups.values()))


def _minimised(check: PatchCheck, how: str, data: bytes) -> bytes:
    def change_alike(inputs: Sequence[bytes]) -> list[bool]:
        pairs = check.baseline.before(check.runs(inputs))
        return [not before.failure and change_in(check, before, after) == how for before, after in pairs]

    return cases.minimised(check.subject.job, data, change_alike, MINIMISE_RUNS)


def _side_by_side(before: Run, after: Run) -> tuple[str, str]:
    """Each result, from a little before the first difference in what they print."""
    pairs = zip(before.reply.stdout, after.reply.stdout, strict=False)
    shorter = min(len(before.reply.stdout), len(after.reply.stdout))
    first = next((at for at, (old, new) in enumerate(pairs) if old != new), shorter)
    start = max(0, first - CONTEXT_CHARACTERS)
    return _shown(before, start), _shown(after, start)


def _shown(run: Run, start: int) -> str:
    printed = run.reply.stdout[start : start + SHOWN_CHARACTERS].decode(errors="replace").rstrip()
    if run.failure or not printed:
        return run.described
    return f"exit {run.reply.status >> 8}, prints {'…' if start else ''}{printed!r}"


def _too_wide(check: PatchCheck, gate: str) -> Gate | None:
    tally = check.tally
    if _is_most(tally.changed, tally.entering):
        reason = f"The result changes for {tally.changed} of the {tally.entering} ordinary inputs in its functions."
    elif _is_most(tally.through_changed, tally.through) and not check.bug.neighbours_are_as_bad:
        reason = (
            f"The result changes for {tally.through_changed} of the {tally.through} ordinary inputs "
            "that used to pass through the trigger."
        )
    else:
        return None
    largest = max(tally.changes, key=lambda group: group.count)
    witness = check.witness(largest.input, f"Before: {largest.before}\nAfter: {largest.after}")
    return Gate(gate, "rejected", reason, witness, breaks=True)


def _is_most(changed: int, of: int) -> bool:
    return changed >= max(TOO_WIDE_RUNS, TOO_WIDE_SHARE * of)
