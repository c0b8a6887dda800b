"""What the engineer has said about results, applied to a run."""

import re
from dataclasses import replace

from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.runtime.builder import INPUT_STEM
from workbench.runtime.run import WRONG_RESULT, Run

SHOWN_MATCH = 200  # characters


def as_stated(run: Run, job: Job) -> Run:
    if job.form == "test":  # its runner prints how long it took
        run = replace(run, reply=replace(run.reply, digest=0))
    if run.data == (job.input or b""):
        return replace(run, failure=run.failure or _printed_failure(run, job) or _wrong_result(run, job))
    if job.form in ("script", "test") and run.failure and _is_the_scripts_own(run.failure):
        run = replace(run, failure=None, own_error=run.failure)
    return replace(run, failure=run.failure or _printed_failure(run, job))


def stopped_short(run: Run, reported: Failure) -> bool:
    """Whether a changed script gave up before it had done what used to fail. An assertion on that result is not so."""
    error = run.own_error
    if error is None:
        return False
    return "Assert" not in error.error or _line_in_script(error) < _line_in_script(reported)


def _line_in_script(failure: Failure) -> int:
    return next((frame.line for frame in failure.frames if INPUT_STEM in frame.file), 0)


def _printed_failure(run: Run, job: Job) -> Failure | None:
    if not job.fails_when:
        return None
    output = (run.reply.stdout + b"\n" + run.reply.stderr).decode(errors="replace")
    found = re.search(job.fails_when, output, re.MULTILINE)
    return Failure(kind="failed-check", message=f"It printed {found[0][:SHOWN_MATCH]!r}.") if found else None


def _wrong_result(run: Run, job: Job) -> Failure | None:
    shortfall = job.expectation.unmet(run.reply.status >> 8, run.reply.stdout)
    return Failure(kind=WRONG_RESULT, message=shortfall) if shortfall else None


def _is_the_scripts_own(failure: Failure) -> bool:
    """A changed script may make no sense, or assert what is no longer true. That says nothing about the package."""
    return bool(failure.error) and not failure.own_frames and failure.kind != "hang"
