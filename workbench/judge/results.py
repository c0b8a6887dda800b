"""Which changed results count against a patch, and how many are too many."""

import re
from collections.abc import Sequence

from workbench.facts.gates import Gate, Verdict, Witness
from workbench.facts.repair import FAR_FETCHED, Patch
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run

# Real fixes often refuse a little more than the crash. Refusing this share of ordinary inputs is plainly too much.
TOO_WIDE_SHARE = 0.7
TOO_WIDE_RUNS = 3
_COUNTS = re.compile(r"(?i)\+\+|--|[-+]=? ?1\b|depth|level|nest|recurs")


def compared(check: PatchCheck, name: str, runs: Sequence[Run]) -> Gate | None:
    """Tally generated inputs whose result changes. A few are a warning; many are a refusal that is too wide."""
    tally, baseline = check.tally, check.baseline
    through = {variant.data for variant in check.state.contrast.variants if variant.near}
    for before, after in zip(baseline.runs([run.data for run in runs]), runs, strict=True):
        check.target.learn(after)
        tally.compared += 1
        # A run can survive the fault itself, as it does a bad shift. Its result is meant to change.
        meant = check.signature.sibling(before) or check.state.exploration.is_tainted(before.data)
        if baseline.is_ordinary(before) and not meant and not after.failure:
            changed = differs(check, before, after)
            tally.reaching += changed or bool(check.target.inside(after))
            tally.changed += [(before, after)] * changed
            tally.through += [changed] * (after.data in through)
    if not tally.changed:
        return None
    before, after = min(tally.changed, key=lambda pair: len(pair[0].data))
    reason = f"The result changes for {len(tally.changed)} of {tally.reaching} ordinary inputs that reach the patch."
    reason += f" Of those that reach the trigger, it changes {sum(tally.through)} in {len(tally.through)}."
    unfounded = len(tally.changed) >= TOO_WIDE_RUNS and _is_far_fetched(check.state.patch)
    reason += " Little but the runs spoke for this fix." * unfounded
    verdict: Verdict = "rejected" if unfounded or _is_too_wide(check) else "warning"
    return Gate(name, verdict, reason, change_of(check, before, after))


def _is_far_fetched(patch: Patch | None) -> bool:
    spec = patch.spec if patch and patch.proposer in ("rules", "skill") else None
    return spec is not None and not spec.chosen and spec.score < FAR_FETCHED


def _is_too_wide(check: PatchCheck) -> bool:
    tally, shape = check.tally, check.state.patch.shape if check.state.patch else ""
    # The program's own check had already found these inputs to be bad, and the corpus shows what is still taken.
    passes_error_up = shape == "error" and bool(check.state.job.corpus)
    # The project has set this limit itself, and an input that keeps its result shows that the feature is still on.
    own_limit = shape == "limit" and not all(tally.through)
    if passes_error_up or own_limit or _limits_depth(check):
        return False
    shares = [(len(tally.changed), tally.reaching)]
    # Near a runaway allocation lie inputs that declare nearly as much, and any limit refuses those too.
    if check.signature.failure.kind != "out-of-memory":
        shares.append((sum(tally.through), len(tally.through)))
    return any(changed >= max(TOO_WIDE_RUNS, TOO_WIDE_SHARE * of) for changed, of in shares)


def _limits_depth(check: PatchCheck) -> bool:
    """Any such limit refuses most variants of a deep input. One on size refuses shallow inputs too."""
    added = (check.source(file).line(line) for file, (_, new) in check.lines.items() for line in new)
    code = re.sub(r""""[^"\n]*"|'[^'\n]*'""", "", "\n".join(added))
    return check.signature.failure.kind == "stack-overflow" and _COUNTS.search(code) is not None


def differs(check: PatchCheck, before: Run, after: Run) -> bool:
    """Output that varies from run to run, such as a time, says nothing about the patch."""
    if before.result == after.result or before.failure:
        return False
    return check.baseline.program.run(check.baseline.thorough(before.data)).result == before.result


def change_of(check: PatchCheck, before: Run, after: Run) -> Witness:
    return check.witness(after.data, f"Before: {before.described}. After: {after.described}.")
