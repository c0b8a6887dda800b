"""What the patched program does with the reported input, beside what it does with inputs that are nearly the same."""

import re
from collections.abc import Sequence

from workbench.code.source import short_name, short_names
from workbench.code.syntax import lines_of
from workbench.experiment.baseline import NONSENSE
from workbench.facts.failure import Place
from workbench.facts.repair import Handling
from workbench.judge.patch_check import PatchCheck
from workbench.mutate import distance
from workbench.runtime.run import Run
from workbench.wording import counted

NEAREST = 40  # passing variants that are run, to find the twins
TWINS = 6
OUTPUT_PER_BYTE = 2  # how much more a twin may print for each byte by which its input differs
_ERROR_WORDS = re.compile(
    rb"(?i)err(or|no)?\b|exception|fail|invalid|illegal|malformed|corrupt|refus|reject|cannot|can't|unable"
    rb"|\bbad\b|too (long|large|deep|many|big|short)|not (found|allowed)|unexpected|forbidden"
)


def handling_of(check: PatchCheck, run: Run) -> tuple[Handling, str]:
    """With a sentence. Work counts as dropped only if every twin does more."""
    if is_expected(check):
        return "expected", "That is the expected result."
    before = check.baseline.run(run.data)
    if not before.failure and check.baseline.differs(before, run) is False:  # a run survives a leak
        return "refused" if run.reply.status else "whole", "That is its result without the patch too."
    twins = _twins(check, run)
    if _says_error(check, run, [twin for twin in twins if check.baseline.is_ordinary(twin)]):
        if _refuses_others(check, run) or not _may_drop_work(check):
            return "refused", "It refuses the input, and says so."
        return "lost", "It gives up on the input without a word, by a status that no other input gets."
    if not twins:
        return "unknown", "No passing input runs through the patch, so there is none to compare that with."
    skipped = min((_skipped(check, run, twin) for twin in twins), key=len)
    if _may_drop_work(check) and all(_prints_more(twin, run) for twin in twins):
        lost = min(len(twin.reply.stdout) for twin in twins) - len(run.reply.stdout)
        return "lost", f"It reports no error, but drops work: it prints {counted(lost, 'byte')} less than any twin."
    if skipped:
        return "skipped", f"It reports no error, and skips code that each twin runs, as at {skipped[0]}."
    return "whole", "It does all that it does for a passing twin."


def is_expected(check: PatchCheck) -> bool:
    """Whether someone has said what is right for the reported input. A script that asserts nothing has not."""
    job = check.subject.job
    is_asserted = job.form == "script" and re.search(rb"\bassert", check.subject.reported) is not None
    is_pinned = any(one.expectation and one.data == check.subject.reported for one in check.evidence.variants)
    return bool(job.expect) or job.form == "test" or is_asserted or is_pinned


def gets_past(check: PatchCheck, run: Run) -> bool:
    """Whether a patched run comes to where the unpatched one failed, or to code that lies beyond that."""
    stack = check.bug.failure.stack
    reached = check.program.reach(run)
    if not stack or short_names(stack[:1]) <= short_names(reached):
        return True
    entered = short_names(check.subject.reach)
    calls = {place.function: place.line for place in stack}

    def lies_beyond(place: Place) -> bool:
        if place.function in calls:
            return check.change.unpatched(place).line > calls[place.function]
        return short_name(place.function) not in entered

    return any(_is_old_work(check, place) for place in filter(lies_beyond, reached))


def _may_drop_work(check: PatchCheck) -> bool:
    """Not if it leaves the flow of control as it was. And an injected part of the input is meant to go."""
    if any(node.weakness for node in check.evidence.exploration.nodes):
        return False
    change = check.change
    return change.diverts(change.function_names) or bool(change.lost_calls) or change.catches


def _twins(check: PatchCheck, run: Run) -> list[Run]:
    """The patched runs of the nearest passing variants that go through the patch and end with the same status."""
    own = check.subject.input
    nearest = sorted(check.evidence.inputs("passes"), key=lambda data: distance(own, data))[:NEAREST]
    alike = (one for one in check.runs(nearest) if not one.failure and one.reply.status == run.reply.status)
    return list(filter(check.reaches_patch, alike))[:TWINS]


def _says_error(check: PatchCheck, run: Run, ordinary: Sequence[Run]) -> bool:
    """By its status, by words that it has not for every ordinary twin, or as it does for nonsense."""
    if run.reply.status or check.baseline.is_as_for_nonsense(run):
        return True
    usual = min(map(_complaints, ordinary), default=0)
    return _complaints(run) > usual


def _refuses_others(check: PatchCheck, run: Run) -> bool:
    """A bare exit status is a refusal only in a program that gives it for other inputs too."""
    if _complaints(run) or not run.reply.status:
        return True
    others = check.baseline.runs([*NONSENSE, *check.evidence.inputs("passes")])
    return any(one.reply.status == run.reply.status and not one.failure for one in others)


def _complaints(run: Run) -> int:
    return len(_ERROR_WORDS.findall(run.reply.stdout)) + len(run.complaint.splitlines())


def _prints_more(twin: Run, run: Run) -> bool:
    return len(twin.reply.stdout) - len(run.reply.stdout) > OUTPUT_PER_BYTE * distance(twin.data, run.data)


def _skipped(check: PatchCheck, run: Run, twin: Run) -> list[Place]:
    """What the twin runs once it has come to the patch, and the reported input does not."""
    reached = set(check.program.reach(run))
    path = check.program.reach(twin)
    start = next((at for at, place in enumerate(path) if short_names([place]) & check.change.function_names), 0)
    missed = (place for place in path[start:] if place not in reached and not check.change.wrote(place))
    return list(map(check.change.unpatched, missed))


def _is_old_work(check: PatchCheck, place: Place) -> bool:
    """Not a return: a compiler sends every way out of a function through the last one."""
    located = check.change.after.statement(place)
    if not located or check.change.wrote(place):
        return False
    _, statement = located
    return place.line in lines_of(statement) and statement.type != "return_statement"
