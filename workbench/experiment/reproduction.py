"""Make a reported failure happen: find the command that shows it, the input if none is given, and how often it does."""

from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from msgspec.structs import replace

from workbench.bugs import Bug, bug_of
from workbench.code.dialects import dialect_of
from workbench.errors import NotReproduced
from workbench.experiment.baseline import NONSENSE
from workbench.experiment.cases.script import Script
from workbench.experiment.input_search import found_input
from workbench.experiment.lab import Lab
from workbench.experiment.sighting import failure_in, why_not
from workbench.facts.case import COMMAND_NAME, RUN_A_COMMAND
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

# A failure that comes in one run of three is missed by TRIES runs once in 3,000 times, and looks steady in REPEATS
# runs once in 20,000.
TRIES, REPEATS = 20, 10
FLAKY_REPEATS = 40  # for its rate
SKIPPED_CALLS = 12
TIME_SHARE = 0.04  # of what is left, for each of those


class OwnComplaint(NotReproduced):
    """The program reports the failure in words of its own. Another sanitizer could only find another one."""


def reproduced(lab: Lab, job: Job, toolchain: Toolchain, reported: Failure | None) -> tuple[Job, Reproduction]:
    """With the job as it turned out: its command may be another guess, or may itself be the input."""
    lab.adopt(job)
    program = lab.builds(toolchain).unchanged
    lab.log.progress("Running the input")
    job = _with_showing_command(lab, job, program, reported)
    data = job.input or b""
    run = _first_failing(program, data)
    if job.input is None:
        job, run = _without_input(lab, program, run, reported)
    elif job.form == "script" and job.run in job.foreign_lines and not failure_in(run, reported, lab):
        job, run = _past_earlier_errors(lab, program, run, reported)
    failure = failure_in(run, reported, lab)
    if failure is None and reported is None and _prints_the_report(run, job):
        cause = "The run prints what the report says, but does not crash."
        raise OwnComplaint(cause, "Say which output marks a failure, with --fails-when PATTERN.")
    if failure is None:
        raise why_not(run, reported, lab)
    bug = bug_of(failure, lab.sources.code())
    failure = bug.located(lambda timeouts: _stopped_after(program, run.data, timeouts))
    rate = _rate(bug, program, run.data)
    return job, Reproduction(toolchain=toolchain, failure=failure, input=run.data, rate=rate)


def _prints_the_report(run: Run, job: Job) -> bool:
    report = job.report.strip().encode()
    return bool(report) and report in run.reply.stderr + run.reply.stdout


def _whole(data: bytes) -> RunRequest:
    return RunRequest(data, whole=True, leaks=True)


def _with_showing_command(lab: Lab, job: Job, program: Program, reported: Failure | None) -> Job:
    """The first of the guesses that shows the failure. If none does, the first of them."""
    if not job.other_runs:
        return job
    for line in (job.run, *job.other_runs):
        lab.log.progress(f"Trying {line}")
        lab.adopt(replace(job, run=line, other_runs=()))
        with closing(program.builder.program(None)) as trial:  # a Program remembers which executable it has run
            if failure_in(trial.run(_whole(job.input or b"")), reported, lab):
                return lab.job
    lab.adopt(job)
    return job


def _first_failing(program: Program, data: bytes) -> Run:
    """The first run that goes wrong at all, or else the first run."""
    first = program.run(_whole(data))
    deadline = program.builder.bench.clock.deadline(TIME_SHARE)
    for _ in range(TRIES):
        if first.faults or deadline.has_passed:
            break
        again = program.run(_whole(data))
        if again.faults:
            return again
    return first


def _without_input(lab: Lab, program: Program, empty: Run, reported: Failure | None) -> tuple[Job, Run]:
    """The command is the case if no input makes a difference. Otherwise an input is searched for."""
    job = lab.job
    others = program.run_all(map(_whole, NONSENSE))
    is_all_alike = all(_ran_alike(empty, other) for other in others)
    if failure_in(empty, reported, lab):
        if "@@" in job.run or not is_all_alike:
            return job, empty
        lab.adopt(_as_command(job))
        program.rest()
        return lab.job, program.run(_whole(job.run.encode()))
    never_reads = "@@" not in job.run or bool(empty.failure) or not len(empty.reply.edges)
    if reported is None or (is_all_alike and never_reads):
        raise why_not(empty, reported, lab)
    return job, found_input(lab, program, reported)


def _past_earlier_errors(lab: Lab, program: Program, first: Run, reported: Failure | None) -> tuple[Job, Run]:
    """An issue's snippet often lists calls, of which the first ones are refused as they should be."""
    script = Script(dialect_of(lab.job.input_name))
    for data in islice(script.later_parts(first.data), SKIPPED_CALLS):
        run = program.run(_whole(data))
        if failure_in(run, reported, lab):
            lab.adopt(replace(lab.job, input=data))
            return lab.job, run
    return lab.job, first


def _ran_alike(one: Run, other: Run) -> bool:
    same_path = set(one.reply.edges.tolist()) == set(other.reply.edges.tolist())
    return same_path and one.reply.status == other.reply.status


def _as_command(job: Job) -> Job:
    foreign = (*job.foreign_lines, RUN_A_COMMAND) if job.run in job.foreign_lines else job.foreign_lines
    return replace(job, run=RUN_A_COMMAND, input=job.run.encode(), input_name=COMMAND_NAME, foreign_lines=foreign)


def _stopped_after(program: Program, data: bytes, timeouts: Sequence[float]) -> list[Run]:
    program.warm_up(RunRequest(data, seconds=timeouts[0]))
    return program.run_all(RunRequest(data, seconds=seconds) for seconds in timeouts)


def _rate(bug: Bug, program: Program, data: bytes) -> tuple[int, int]:
    """In how many runs of how many it shows, the first included."""
    outcomes = ["fails"]
    deadline = program.builder.bench.clock.deadline(TIME_SHARE)
    wanted = 1 if bug.never_ends else REPEATS
    while len(outcomes) < wanted:
        outcomes += map(bug.outcome, program.run_all([_whole(data)] * min(2, wanted - len(outcomes))))
        if set(outcomes) != {"fails"}:
            wanted = FLAKY_REPEATS
        if deadline.has_passed:
            break
    return outcomes.count("fails"), len(outcomes)
