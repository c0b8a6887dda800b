"""The gate that runs the project's own tests, before and after, and asks whether any runs through the patch."""

from collections import defaultdict
from functools import partial

from workbench.code.edits import Edit, Piece, applied
from workbench.code.modules import TOP_LEVEL
from workbench.code.source import Source
from workbench.experiment.subject import Subject
from workbench.facts.gates import Gate, Witness
from workbench.judge.objections import REPEATS
from workbench.judge.patch_check import PatchCheck
from workbench.judge.suite import GUESSED_SECONDS, TIMED_OUT, SuiteRun, run_suite
from workbench.runtime.builds import BuildFailed
from workbench.runtime.lending import needed_by_tests
from workbench.wording import counted

TESTS = "tests"
_BEFORE = "tests before"
SHOWN_CHARACTERS = 1000
# A statement that ends whatever test comes to it.
_TRIPWIRES = {
    "c": "__builtin_trap();",
    "python": "raise SystemError",
    "javascript": "throw new EvalError();",
    "go": "panic(0)",
    "java": "if (true) throw new InternalError();",
}


def begin_unpatched(subject: Subject) -> None:
    """Only that run, since a project's tests may not bear being run twice at once."""
    if subject.job.test or subject.job.guessed_test:
        subject.begin(_BEFORE, partial(_unpatched, subject))


def tests(check: PatchCheck) -> Gate:
    subject = check.subject
    command = subject.job.test or subject.job.guessed_test
    if not command:
        return Gate(TESTS, "not run", "No --test command was given, and the project has no obvious one.")
    subject.log.progress("Running the tests")
    before, lent = subject.kept(_BEFORE, partial(_unpatched, subject))
    if not subject.job.test and before.finished.status == TIMED_OUT:
        return Gate(TESTS, "not run", f"`{command}` takes more than {GUESSED_SECONDS} s. Give it as --test to wait.")
    if not (subject.job.test or before.passed or before.passing):
        return Gate(TESTS, "not run", f"No test passes with `{command}`, which was a guess. Give --test.")
    after = run_suite(subject.builds, check.program, lent)
    if not subject.job.test and after.finished.status == TIMED_OUT:
        return Gate(TESTS, "warning", f"With the patch, `{command}` takes more than {GUESSED_SECONDS} s.")
    if _broken(before, after):
        return _confirmed(check, before, after, lent)
    if not (after.passed or after.passing or before.failing):
        return Gate(TESTS, "not run", "The test command fails with and without the patch, and names no test.")
    return _passed(check, after, lent)


def _unpatched(subject: Subject) -> tuple[SuiteRun, set[str]]:
    """With the ignored files that the tests need, if they fail without."""
    builds = subject.builds
    program = builds.built(subject.sources.changes(subject.base))
    first = run_suite(builds, program, ())
    if first.passed or not subject.job.test:
        return first, set()
    lent = needed_by_tests(builds.unchanged)
    return run_suite(builds, program, lent) if lent else first, lent


def _broken(before: SuiteRun, after: SuiteRun) -> set[str]:
    """The tests that now fail, and those that used to pass and no longer run."""
    if after.passed and not after.is_listed:
        return set()
    broken = set(after.failing - before.failing) | (before.passing - after.passing)
    if not broken and not after.passed and (before.passed or after.died > before.died):
        return {"the test command itself"}
    return broken


def _confirmed(check: PatchCheck, before: SuiteRun, after: SuiteRun, lent: set[str]) -> Gate:
    """A test counts if it is broken each time, against a second run of the unpatched tree too."""
    builds = check.subject.builds
    again = run_suite(builds, check.subject.program, lent)
    broken = _broken(before, after) & _broken(again, after)
    for _ in range(REPEATS - 1):
        if broken:
            broken &= _broken(before, run_suite(builds, check.program, lent))
    if not broken:
        check.note("flaky", "A test failed once and then passed.")
        return Gate(TESTS, "warning", "A test failed once and then passed: it is flaky.")
    named = broken & (after.failing | before.passing)
    happened = "\n".join(sorted(named))[:SHOWN_CHARACTERS] or after.finished.text[-SHOWN_CHARACTERS:]
    witness = Witness(happened=happened, command=check.subject.job.test or check.subject.job.guessed_test)
    if named and named.isdisjoint(after.failing):
        return Gate(TESTS, "rejected", "A test that passed before no longer runs.", witness)
    return Gate(TESTS, "rejected", "A test fails that did not fail before.", witness)


def _passed(check: PatchCheck, after: SuiteRun, lent: set[str]) -> Gate:
    outcome = "The tests pass."
    if after.failing and not after.passed:
        outcome = f"Only what failed before still fails: {counted(len(after.failing), 'test')}."
    through = _through_patch(check, after, lent)
    if through is None:
        return Gate(TESTS, "passed", f"{outcome} Whether any runs through the patch is not known.")
    check.count(tests_through=through)
    if not through:
        return Gate(TESTS, "passed", f"{outcome} None runs through the patch.")
    return Gate(TESTS, "passed", f"{outcome} At least {through} of them ran through the patch.")


def _through_patch(check: PatchCheck, after: SuiteRun, lent: set[str]) -> int | None:
    """How many tests break when a tripwire is put in front of the patched statements."""
    subject = check.subject
    edits: dict[Source, list[Edit]] = defaultdict(list)
    for function, statement in check.change.statements:
        edit = Piece(function, statement, "before", _TRIPWIRES[subject.language.name]).edit()
        is_inner = any(edit[0] < end for _, end, _ in edits[function.source])
        if function.name != TOP_LEVEL and not is_inner:
            edits[function.source].append(edit)
    if not any(edits.values()):
        return None
    wired = {source.file: applied(source.data, own) for source, own in edits.items()}
    try:
        program = subject.builds.program(subject.sources.changes(check.diff) | wired)
    except BuildFailed:
        return None
    tripped = run_suite(subject.builds, program, lent)
    return len(tripped.failing & after.passing) or min(1, len(_broken(after, tripped)))
