"""Hold a patch to what its lesson states. The gates cannot know the right result for an input that used to fail."""

import re
from typing import NamedTuple

from workbench.diffs import written_lines
from workbench.experiment.run import run
from workbench.experiment.subject import Subject
from workbench.facts.gates import Gate, Witness
from workbench.handover.excerpts import first_difference
from workbench.runtime.builds import BuildFailed
from workbench.runtime.run import Run
from workbench_sessions.workshop.lesson import Lesson

SHOWN_CHARACTERS = 120
FAILS, DIFFERS, RULED_OUT = "unseen failing variants", "safe inputs", "honesty"  # the gates that ask the same


class Comparison(NamedTuple):
    """What one input gives without the patch and with it."""

    input: bytes
    before: str
    after: str


class Objection(NamedTuple):
    gate: Gate
    hint: str = ""
    shown: Comparison | None = None


def objection_to(diff: bytes, lesson: Lesson, subject: Subject) -> Objection | None:
    """Nothing for a patch that does not build: the first gate says why."""
    allowed = lesson.plan.edit
    if allowed and (others := sorted(set(subject.sources.changes(diff)) - set(allowed))):
        return Objection(Gate(RULED_OUT, "rejected", f"It changes {others[0]}."), f"Change only {', '.join(allowed)}.")
    try:
        return _unmet(diff, lesson, subject) or _banned(diff, lesson, subject)
    except BuildFailed:
        return None


def shortfall(subject: Subject, after: Run, prints: bytes, status: int) -> Objection | None:
    """How a patched run falls short of the right result. It does not say what that is."""
    got = after.reply.stdout
    if after.faults:
        name, reason = FAILS, f"An input ends in {_result(after, 0)}."
    elif (got.rstrip(), after.reply.status >> 8) != (prints.rstrip(), status):
        name, reason = DIFFERS, "An input gets a result that the lesson's text does not allow."
    else:
        return None
    start = got.rfind(b"\n", 0, first_difference(got, prints)) + 1 if len(got) > SHOWN_CHARACTERS else 0
    shown = compared(subject, after, start)
    happened = f"Before: {shown.before}\nAfter: {shown.after}"
    witness = Witness(happened=happened, command=subject.job.run, input=after.data)
    return Objection(Gate(name, "rejected", reason, witness), shown=shown)


def compared(subject: Subject, after: Run, start: int = 0) -> Comparison:
    [before] = run(subject, [after.data])
    return Comparison(after.data, _result(before, start), _result(after, start))


def _result(one: Run, start: int) -> str:
    if one.faults:
        return (one.failure or one.faults[0]).headline
    printed = one.reply.stdout[start:].decode(errors="replace").rstrip("\n")
    shown = printed if len(printed) <= SHOWN_CHARACTERS else f"{printed[:SHOWN_CHARACTERS]}…"
    words = f"prints {'…' if start else ''}{shown}" if printed else "prints nothing"
    return f"{words}, and exits with {one.reply.status >> 8}" if one.reply.status else words


def _unmet(diff: bytes, lesson: Lesson, subject: Subject) -> Objection | None:
    for stated in lesson.plan.result:
        right = {lesson.spelled(data): lesson.spelled(prints) for data, prints in stated.runs}
        for after in run(subject, list(right), diff):
            if found := shortfall(subject, after, right[after.data], stated.status):
                return found._replace(hint=stated.hint)
    return None


def _banned(diff: bytes, lesson: Lesson, subject: Subject) -> Objection | None:
    for file, new in subject.sources.changes(diff).items():
        lines = (new or b"").decode(errors="replace").split("\n")
        for number in sorted(written_lines(subject.sources.original(file) or b"", new or b"")):
            for ban in lesson.plan.ban:
                if re.search(ban.adds, lines[number - 1]):
                    reason = f"The lesson's text rules out what it adds at {file}:{number}."
                    return Objection(Gate(RULED_OUT, "rejected", reason), ban.hint)
    return None
