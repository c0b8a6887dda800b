"""The gates that run the inputs which Contrast found."""

from workbench.facts.gates import Gate
from workbench.judge.patch_check import REPEATS, VOUCHED_FOR, PatchCheck
from workbench.judge.results import change_of, compared, differs
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

SECONDS = 2.0  # for one gate's runs; slow programs get through fewer variants
CHUNK = 32
# Padding can rightly hold a terminator or a word of look-ahead. Reads that land this far apart are steered.
STEERED_BYTES = 48
STEERED_PLACES = 3


def reported_input(check: PatchCheck) -> Gate:
    assert check.state.reproduction
    name, data = "reported input", check.state.reproduction.input
    runs = check.program.run_all([RunRequest(data, whole=True, leaks=True)] * REPEATS)
    failing = [(run, fault) for run in runs if (fault := check.signature.sibling(run) or run.failure)]
    if not failing:
        return Gate(name, "passed", f"It now ends with {runs[0].described}.")
    run, fault = failing[0]
    objection = check.objection(run)
    same = check.signature.akin(fault) and check.is_same_place(fault)
    reason = "It still fails." if same else f"It now fails with {fault.headline}."
    flaky = f" That is flaky: {len(failing)} of {REPEATS} runs." * (len(failing) < REPEATS)
    return Gate(name, "rejected", reason + flaky, check.witness(data, fault.headline), not objection or objection[1])


def unseen_failing_variants(check: PatchCheck) -> Gate:
    name, state = "unseen failing variants", check.state
    failing = sorted(
        (one for one in state.contrast.variants if one.outcome == "fails"), key=lambda one: not one.held_out
    )
    unseen = [one.data for one in failing if one.held_out or state.job.patch]
    given = (one for one in state.contrast.variants if one.origin in ("reported", "engineer", "counterexample"))
    told = [one.data for one in given if one.outcome != "passes"]  # those that show a sibling too
    runs = _within_time(check, list(dict.fromkeys([*told, *unseen, *(one.data for one in failing)])))
    for run in runs:
        if gate := check.rejection(
            name, run, lambda fault: f"A variant of the reported input ends in {fault.headline}."
        ):
            return gate
    if gate := _moved_failure(check, name, runs) or _hidden_read(check, name, runs):
        return gate
    check.tally.unseen = len({run.data for run in runs} & set(unseen) - set(told))
    if not check.tally.unseen:
        return Gate(name, "not run", "No other failing input was found.")
    return Gate(name, "passed", f"{check.tally.unseen} failing variants that took no part in making it now pass.")


def new_failures(check: PatchCheck) -> Gate:
    name, runs = "new failures", _within_time(check, _passing(check))
    for run in runs:
        if gate := check.rejection(name, run, lambda fault: f"An input that passed now ends in {fault.headline}."):
            return gate
    if not runs:
        return Gate(name, "not run", "No passing input was found.")
    if loop := next((run for run in runs if run.data in check.tally.own_loops), None):
        reason = "An input that ended in an error now loops. Unpatched, a neighbour of it loops in the same code."
        return Gate(name, "warning", reason, check.witness(loop.data, check.tally.own_loops[loop.data]))
    if check.tally.flaky:
        return Gate(name, "warning", check.tally.flaky[0])
    return Gate(name, "passed", f"None of {len(runs)} passing inputs now fails, leaks or hangs.")


def safe_inputs(check: PatchCheck) -> Gate:
    name, runs = "safe inputs", _within_time(check, _passing(check))
    origins = {variant.data: variant.origin for variant in check.state.contrast.variants}
    valid = 0
    for before, after in zip(check.baseline.runs([run.data for run in runs]), runs, strict=True):
        origin = origins[after.data]
        if origin in ("corpus", "engineer", "counterexample") or (
            origin == "sample" and check.baseline.is_ordinary(before)
        ):
            valid += origin in ("corpus", "sample")
            if origin != "counterexample" and differs(check, before, after):
                return Gate(
                    name,
                    "rejected",
                    f"The result changes for a known-valid input ({origin}).",
                    change_of(check, before, after),
                )
    if not runs:
        return Gate(name, "not run", "No passing input was found.")
    return compared(check, name, runs) or Gate(
        name, "passed", f"The same result on {len(runs)} passing inputs, {valid} of them known to be valid."
    )


def _moved_failure(check: PatchCheck, name: str, runs: list[Run]) -> Gate | None:
    """A few variants may go on to meet an unrelated bug. If most do, the failure has only moved."""
    failed = [run for run in runs if run.failure and not run.reply.timed_out]
    if len(failed) < max(3, len(runs) / 3) or not failed[0].failure:
        return None
    headline = failed[0].failure.headline
    reason = f"{len(failed)} of {len(runs)} failing variants now fail elsewhere, as with {headline}."
    return Gate(name, "rejected", reason, check.witness(failed[0].data, headline), another_fault=True)


def _hidden_read(check: PatchCheck, name: str, runs: list[Run]) -> Gate | None:
    """If the input chooses where past a block a read lands, a larger block only blinds the sanitizer."""
    if not check.only_adds_room:
        return None
    beyond = {}
    for run in check.baseline.runs([run.data for run in runs]):
        access = run.failure.access if run.failure and run.failure.kind == "heap-buffer-overflow" else None
        if access and not access.write and access.object_size and (access.offset or 0) >= access.object_size:
            beyond[(access.offset or 0) - access.object_size] = run.data
    if len(beyond) < STEERED_PLACES or max(beyond) - min(beyond) < STEERED_BYTES:
        return None
    reason = (
        f"It only adds room, but the input steers the read: from {min(beyond)} to {max(beyond)} bytes past the end."
    )
    happened = f"Unpatched, it reads {max(beyond)} bytes past the block. The patch leaves that read as it is."
    return Gate(name, "rejected", reason, check.witness(beyond[max(beyond)], happened))


def _passing(check: PatchCheck) -> list[bytes]:
    variants = [one for one in check.state.contrast.variants if one.outcome == "passes"]
    return [one.data for one in sorted(variants, key=lambda one: one.origin not in VOUCHED_FOR)]


def _within_time(check: PatchCheck, inputs: list[bytes]) -> list[Run]:
    """Known-valid inputs are never skipped."""
    valid = sum(one.origin == "corpus" for one in check.state.contrast.variants)
    runs: list[Run] = []
    for start in range(0, len(inputs), CHUNK):
        if start > valid and sum(run.reply.seconds for run in runs) > 2 * min(SECONDS, check.state.job.allowance / 20):
            break
        runs += check.runs(inputs[start : start + CHUNK])
    return runs
