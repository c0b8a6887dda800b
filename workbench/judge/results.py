"""Which changed results count against a patch, and how many are too many."""

from collections.abc import Sequence

from workbench.facts.gates import Gate, Witness
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run

# Real fixes often refuse a little more than the crash. Refusing this share of ordinary inputs is plainly too much.
TOO_WIDE_SHARE = 0.7
TOO_WIDE_RUNS = 3


def compared(check: PatchCheck, gate: str, runs: Sequence[Run]) -> Gate | None:
    """Count the generated inputs whose result changes. A few are a warning; many are a refusal that is too wide."""
    through = {variant.data for variant in check.evidence.variants if variant.near}
    changed: list[tuple[Run, Run]] = []
    check.count(compared=len(runs))
    for before, after in check.baseline.before(runs):
        if after.failure or not check.baseline.is_ordinary(before):
            continue
        check.target.learn(after)
        is_changed = differs(check, before, after)
        if is_changed and _is_meant_to_change(check, before):
            continue
        check.count(reaching=is_changed or bool(check.target.inside(after)), changed=is_changed)
        if after.data in through:
            check.count(through=1, through_changed=is_changed)
        if is_changed:
            changed.append((before, after))
    return _verdict(check, gate, changed) if changed else None


def differs(check: PatchCheck, before: Run, after: Run) -> bool:
    """Output that varies from run to run, such as a time, says nothing about the patch."""
    if before.result == after.result or before.failure:
        return False
    return check.baseline.program.run(check.baseline.thorough(before.data)).result == before.result


def before_and_after(check: PatchCheck, before: Run, after: Run) -> Witness:
    return check.witness(after.data, f"Before: {before.described}. After: {after.described}.")


def _is_meant_to_change(check: PatchCheck, before: Run) -> bool:
    if check.evidence.exploration.is_tainted(before.data):
        return True
    return check.bug.is_meant_to_change(before, check.baseline.program.hits(before))


def _verdict(check: PatchCheck, gate: str, changed: list[tuple[Run, Run]]) -> Gate:
    tally = check.tally
    reason = (
        f"The result changes for {tally.changed} of {tally.reaching} ordinary inputs that reach the patch. "
        f"Of those that reach the trigger, it changes {tally.through_changed} in {tally.through}."
    )
    is_too_wide = _is_most(tally.changed, tally.reaching)
    if not check.bug.neighbours_are_as_bad:
        is_too_wide |= _is_most(tally.through_changed, tally.through)
    smallest = min(changed, key=lambda pair: len(pair[0].data))
    return Gate(gate, "rejected" if is_too_wide else "warning", reason, before_and_after(check, *smallest))


def _is_most(changed: int, of: int) -> bool:
    return changed >= max(TOO_WIDE_RUNS, TOO_WIDE_SHARE * of)
