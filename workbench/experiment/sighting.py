"""Whether a run shows the reported failure; and if not, what it did instead and what to change."""

from workbench.bugs.agreement import agree, with_reported_names
from workbench.errors import NotReproduced
from workbench.experiment.lab import Lab
from workbench.facts.failure import Failure
from workbench.reports.missing import advice
from workbench.reports.words import fits_the_words
from workbench.runtime.run import WRONG_RESULT, Run

SHOWN_CHARACTERS = 1500
CANNOT_START = (126, 127)  # the shell's statuses
HINTS = ("hang", "uncaught")  # the second is a trace whose end was cut off
STOPS_ITSELF = ("assertion-failure", "abort")


def failure_in(run: Run, reported: Failure | None, lab: Lab) -> Failure | None:
    """The fault of this run that the report is about. With no stack to go by, its words decide."""
    for fault in run.faults:
        if reported and agree(reported, fault):
            return with_reported_names(fault, reported)
    first = next(iter(_faults(run, lab)), None)
    if first is None or _never_started(run, lab):
        return None
    fits = _may_explain(first, reported) if reported else fits_the_words(first, lab.job.report)
    return first if fits else None


def why_not(run: Run, reported: Failure | None, lab: Lab) -> NotReproduced:
    detail = _what_was_tried(run, lab)
    if missing := advice(lab.snapshot.origin, _output(run)):
        return NotReproduced("The program stops before it gets to the input.", missing, detail)
    if run.reply.status >> 8 in CANNOT_START:
        return NotReproduced(
            "The run command cannot start the program.", "Check its path from the tree's root.", detail
        )
    if reported and run.failure and run.failure.kind != WRONG_RESULT:
        change = "Check the input and the tree's version, or leave out the report to repair this one."
        if run.reply.timed_out:
            change = "It may only be slow to get there. Give a longer --timeout."
        return NotReproduced(
            f"The input gives {run.failure.headline}, not the reported {reported.headline}.", change, detail
        )
    if run.failure and not fits_the_words(run.failure, lab.job.report):
        cause = f"The input gives {run.failure.headline}, which is not the error that the report quotes."
        return NotReproduced(cause, "Give --run with the reporter's command, or leave out the report.", detail)
    if lab.job.input is None:
        return NotReproduced(f"With no input it does not crash: {run.described}.", "Give --input.", detail)
    return NotReproduced(f"The input does not crash: {run.described}.", _likeliest_change(run, lab), detail)


def _faults(run: Run, lab: Lab) -> list[Failure]:
    """AddressSanitizer's builds also report bounds, which no one has asked about. So those come last."""
    only_address = lab.toolchain is not None and lab.toolchain.sanitize == "address"
    survived = [*run.leaks, *run.warnings] if only_address else [*run.warnings, *run.leaks]
    return [run.failure] if run.failure else survived


def _may_explain(seen: Failure, reported: Failure) -> bool:
    """A signal or a time-out can come long after its cause. But a program that stops itself has caused neither."""
    is_only_a_hint = reported.kind in HINTS or not (reported.sanitizer or reported.language)
    return is_only_a_hint and not (reported.own_frames and seen.kind in STOPS_ITSELF)


def _never_started(run: Run, lab: Lab) -> bool:
    return run.reply.status >> 8 in CANNOT_START or bool(advice(lab.snapshot.origin, _output(run)))


def _output(run: Run) -> str:
    return (run.reply.stdout + run.reply.stderr).decode(errors="replace")


def _what_was_tried(run: Run, lab: Lab) -> str:
    job = lab.job
    lines = [f"Built with: {job.build}"] if job.build else []
    lines += [f"Ran: {line}" for line in (job.command, *job.other_runs)]
    return "\n".join([*lines, _output(run)[-SHOWN_CHARACTERS:]]).rstrip()


def _likeliest_change(run: Run, lab: Lab) -> str:
    if not len(run.reply.edges):
        return "None of the tree's code ran. Give a --run that starts this tree's program, and not an installed one."
    if run.reply.status:
        return "The program refused the input or the command line. Give --run with the reporter's options."
    if lab.toolchain and lab.toolchain.sanitize:
        return (
            "Check that this tree still has the bug. If it does, give the reporter's options in --run, or --sanitize."
        )
    return "Check that this tree still has the bug. If the result is only wrong, say what is right with --expect."
