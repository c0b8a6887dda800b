"""The gates that ask whether the failure is cured: on the reported input, and on the variants that fail like it."""

from msgspec.structs import replace

from workbench.bugs import family
from workbench.code.source import short_names
from workbench.experiment.run import fault_in, run
from workbench.facts.failure import Failure
from workbench.facts.gates import Gate
from workbench.judge.dropped_work import gets_past, handling_of
from workbench.judge.objections import REPEATS, described, first_rejection, is_at_trigger, objection
from workbench.judge.patch_check import PatchCheck
from workbench.judge.vouched import vouched_inputs
from workbench.runtime.run import WRONG_RESULT, Run

REPORTED, UNSEEN = "reported input", "unseen failing variants"
# A few variants may go on to meet an older bug. If this many meet one of the same kind, the failure has only moved.
MOVED_SHARE, MOVED_RUNS = 1 / 3, 3


def reported_input(check: PatchCheck) -> Gate:
    subject = check.subject
    runs = run(subject, [subject.reported] * REPEATS, check.diff)
    failing = [(one, fault) for one in runs if (fault := fault_in(subject, one))]
    if failing:
        return _still_failing(check, *failing[0], len(failing))
    [ended] = check.runs([subject.input])
    witness = check.witness(subject.reported, f"It ends with {runs[0].described}.")
    if not check.evidence.inputs("passes") and not gets_past(check, ended):
        reason = "The program now ends before it comes to where it failed, and runs nothing that lies beyond."
        return Gate(REPORTED, "rejected", reason, witness)
    handling, how = handling_of(check, ended)
    check.tally = replace(check.tally, handling=handling)
    check.count(expectations=handling == "expected")
    if handling == "lost":
        return Gate(REPORTED, "warning", how, witness)
    return Gate(REPORTED, "passed", f"It now ends with {runs[0].described}. {how}")


def unseen_failing_variants(check: PatchCheck) -> Gate:
    variants = check.evidence.variants
    told = [one.data for one in variants if one.is_told and one.outcome != "passes"]  # those that show a sibling too
    unseen = [one.data for one in variants if one.held_out]
    runs = check.runs_in_time(UNSEEN, list(dict.fromkeys([*told, *unseen, *check.evidence.inputs("fails")])))
    rejection = first_rejection(check, UNSEEN, runs, "A variant of the reported input ends in")
    if gate := rejection or vouched_inputs(check, UNSEEN) or _moved_failure(check, runs) or _hidden_read(check, runs):
        return gate
    cured = len({one.data for one in runs if not one.failure}.intersection(unseen))
    check.count(unseen=cured, reached=sum(map(check.reaches_patch, runs)))
    if not cured:
        return Gate(UNSEEN, "not run", "No other failing input was found.")
    return Gate(UNSEEN, "passed", f"{cured} failing variants that took no part in making it now pass.")


def _still_failing(check: PatchCheck, first: Run, fault: Failure, times: int) -> Gate:
    reported = check.subject.reported
    if fault.kind == WRONG_RESULT:
        return Gate(REPORTED, "rejected", fault.message, check.witness(reported, f"It ends with {first.described}."))
    reason = f"It now fails with {described(check, fault)}."
    if check.bug.akin(fault) and is_at_trigger(check, fault):
        reason = "It still fails."
    if times < REPEATS:
        reason += f" That is flaky: {times} of {REPEATS} runs."
    held_against = objection(check, first)
    # The same fault a line further on is no second one. The patch has missed it, and another must take its place.
    is_beside = check.bug.akin(fault) and short_names(fault.stack[:1]) == short_names(check.bug.failure.stack[:1])
    is_another = not held_against or (held_against.is_sibling and not is_beside)
    return Gate(REPORTED, "rejected", reason, check.witness(reported, described(check, fault)), is_another)


def _moved_failure(check: PatchCheck, runs: list[Run]) -> Gate | None:
    """A changed script may fail for nonsense of its own."""
    if check.subject.job.form in ("script", "test"):
        return None
    kind = family(check.bug.failure.kind)
    failed = [(one.data, one.failure) for one in runs if one.failure and family(one.failure.kind) == kind]
    if check.bug.never_ends or len(failed) < max(MOVED_RUNS, MOVED_SHARE * len(runs)):
        return None
    data, failure = failed[0]
    reason = f"{len(failed)} of {len(runs)} failing variants now fail elsewhere, as with {failure.headline}."
    return Gate(UNSEEN, "rejected", reason, check.witness(data, failure.headline), another_fault=True)


def _hidden_read(check: PatchCheck, runs: list[Run]) -> Gate | None:
    """If the input chooses where past a block a read lands, a larger block only blinds the sanitizer."""
    if not check.change.only_adds_room:
        return None
    steered = check.bug.steered_read(check.baseline.runs([one.data for one in runs]))
    if not steered:
        return None
    least, most, data = steered
    reason = f"It only adds room, but the input steers the read: from {least} to {most} bytes past the end."
    happened = f"Unpatched, it reads {most} bytes past the block. The patch leaves that read as it is."
    return Gate(UNSEEN, "rejected", reason, check.witness(data, happened))
