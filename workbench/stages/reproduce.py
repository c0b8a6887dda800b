"""Reproduce: read the report, build, see the failure repeat, and minimise its input."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from workbench.bugs import Bug, bug_of
from workbench.bugs.agreement import agree, with_reported_names
from workbench.errors import BadInput, NotReproduced
from workbench.experiment.fuzz import Search, Target
from workbench.experiment.lab import Lab
from workbench.experiment.samples import known_inputs
from workbench.facts.failure import Failure
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.facts.state import State
from workbench.mutate import minimise
from workbench.reports import read_report
from workbench.reports.paths import TreeIndex, is_system
from workbench.runtime.builds import BuildFailed
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest
from workbench.stages.transitions import Event, Step
from workbench.stages.values import subject_of

REPEATS = 3
MINIMISE_RUNS = 400
MINIMISE_TIME_SHARE = 0.05
# The search for an input, when none is given.
SEARCH_TIME_SHARE = 0.5
SEARCH_RUNS = 1_000_000
SEARCH_TIMEOUT = 0.5
SEARCH_SWEEP_RUNS = 300
LINES_BEFORE, LINES_AFTER = 15, 5  # around the reported frames, that it aims at
SHOWN_CHARACTERS = 1500
CANNOT_START = (126, 127)  # the shell's statuses

_NOT_THE_COMPILER = re.compile(r"No such file|not found|No rule to make")


def reproduce(state: State, lab: Lab) -> Step:
    if state.reported is None and (failure := read_report(state.job.report)):
        reported = lab.sources.code().named(TreeIndex(lab.snapshot.root).match(failure))
        return Step(replace(state, reported=reported), f"The report shows {reported.headline}.")
    if state.reported and state.reported.kind == "data-race":
        return _report_alone(state, "No input decides a race")
    if not state.job.run:
        return _report_alone(state, "There is no run command")
    if state.reproduction is None:
        return _first_run(state, lab)
    return _minimised(state, lab)


def _report_alone(state: State, why: str) -> Step:
    if state.reported is None:
        advice = "Give a sanitizer's output or a stack trace, or --input and --run so that the failure is seen anew."
        raise BadInput("There is no crash report in this text, and nothing to run.", advice)
    if state.reported.own_frames:
        return Step(state, f"{why}, so only the code can be explored.", Event.NEW_FAILURE)
    advice = "Point --src at the tree that it came from, or give --input, --build and --run."
    for frame in state.reported.frames:
        if frame.file and not is_system(frame):
            raise BadInput(f"The report names {frame.file}, which is not in {state.job.src}.", advice)
    raise BadInput("The report names no source.", advice)


def _first_run(state: State, lab: Lab) -> Step:
    """With each toolchain in turn. If none shows the failure, the first one's reason is given."""
    errors: list[NotReproduced] = []
    for toolchain in lab.language.toolchains(state.job, state.reported or Failure(kind=""), lab.sandbox):
        try:
            return _run_with(state, lab, toolchain)
        except NotReproduced as error:
            errors.append(error)
            if isinstance(error, BuildFailed) and (len(errors) > 1 or _NOT_THE_COMPILER.search(error.detail)):
                break
    raise errors[0]


def _run_with(state: State, lab: Lab, toolchain: Toolchain) -> Step:
    program = lab.builds(toolchain).unchanged
    data = state.job.input
    note = ""
    if data is None:
        data = _searched(state, lab, program)
        note = f"A search found an input of {len(data)} bytes. "
    lab.log.progress("Running the input")
    request = RunRequest(data, whole=True, leaks=True)
    bug = bug_of(_failure_in(program.run(request), state.reported, toolchain), lab.sources.code())
    failure = bug.located(lambda timeouts: _stopped_after(program, data, timeouts))
    note += f"Reproduced {failure.headline}{_repeats(bug, program, request)}, with {toolchain}."
    return Step(replace(state, reproduction=Reproduction(toolchain=toolchain, failure=failure, input=data)), note)


def _stopped_after(program: Program, data: bytes, timeouts: Sequence[float]) -> list[Run]:
    program.warm_up(RunRequest(data, seconds=timeouts[0]))
    return program.run_all(RunRequest(data, seconds=seconds) for seconds in timeouts)


def _repeats(bug: Bug, program: Program, request: RunRequest) -> str:
    if bug.never_ends:
        return ""
    outcomes = [bug.outcome(run) for run in program.run_all([request] * (REPEATS - 1))]
    count = 1 + outcomes.count("fails")
    if count < REPEATS:
        return f" in {count} of {REPEATS} runs, so it is flaky"
    return f" in {count} of {REPEATS} runs"


def _failure_in(run: Run, reported: Failure | None, toolchain: Toolchain) -> Failure:
    """The fault of this run that the report is about."""
    for fault in run.faults:
        if reported and agree(reported, fault):
            return with_reported_names(fault, reported)
    # AddressSanitizer's builds also report bounds, which no one has asked about.
    asked_for = () if toolchain.sanitize == "address" else run.warnings
    seen = [run.failure] if run.failure else list(asked_for)
    if reported is None or _is_only_a_hint(reported):
        seen += [*run.leaks, *run.warnings]
        if seen:
            return seen[0]
    elif seen:
        advice = "Check the input and the tree's version, or leave out the report to repair this one."
        raise NotReproduced(f"The input gives {seen[0].headline}, not the reported {reported.headline}.", advice)
    raise _no_failure(run)


def _is_only_a_hint(reported: Failure) -> bool:
    """A signal can come long after its cause, and a time-out says nothing of where."""
    return reported.kind == "hang" or not (reported.sanitizer or reported.language)


def _no_failure(run: Run) -> NotReproduced:
    detail = run.reply.stderr.decode(errors="replace")[-SHOWN_CHARACTERS:]
    if run.reply.status >> 8 in CANNOT_START:
        return NotReproduced(
            "The run command cannot start the program.", "Check its path from the tree's root.", detail
        )
    advice = "Check the input, the run command and --sanitize, and that this tree still has the bug."
    return NotReproduced(f"The input does not crash: {run.described}.", advice, detail)


def _searched(state: State, lab: Lab, program: Program) -> bytes:
    reported = state.reported
    if reported is None:
        raise BadInput("There is neither a report nor an input.", "Give at least one: REPORT or --input FILE.")
    around = range(-LINES_BEFORE, LINES_AFTER)
    lines = {(frame.file, frame.line + offset) for frame in reported.own_frames[:2] for offset in around}
    target = Target(program, lambda place: (place.file, place.line) in lines)
    request = bug_of(reported, lab.sources.code()).request(b"")
    request = RunRequest(b"", leaks=request.leaks, seconds=SEARCH_TIMEOUT)
    search = Search(program, target, request, f"{state.job.seed} input")
    search.take_hints(lab.sources.code(), [frame.place for frame in reported.own_frames])
    search.seed([*known_inputs(state.job, lab.snapshot.root, b""), b"0" * 64, bytes(64)])
    for _, run, is_new in search.run(SEARCH_RUNS, lab.clock.deadline(SEARCH_TIME_SHARE)):
        if any(agree(reported, fault) for fault in run.faults):
            return run.data
        if is_new and not run.failure:
            lab.log.progress(f"Searching for an input: {search.runs} runs")
            search.seed([run.data])
            search.sweep(run.data, runs=SEARCH_SWEEP_RUNS)
    raise NotReproduced(f"No input for this report was found in {search.runs} runs.", "Give --input, or --corpus.")


def _minimised(state: State, lab: Lab) -> Step:
    assert state.reproduction
    subject = subject_of(state, lab)
    baseline = subject.baseline
    deadline = lab.clock.deadline(MINIMISE_TIME_SHARE)

    def still_fail(inputs: Sequence[bytes]) -> list[bool]:
        if deadline.has_passed:
            lab.log.warn("Time ran out before it was as small as it can be.")
            return [False] * len(inputs)
        return [subject.bug.outcome(run) == "fails" for run in baseline.program.run_all(map(baseline.quick, inputs))]

    lab.log.progress("Minimising the input")
    small = minimise(subject.input, still_fail, subject.affordable(MINIMISE_RUNS))
    how = "through a fork server" if subject.builds.builder.serves else "by the whole command, which cannot be forked"
    note = f"Minimised the input from {len(subject.input)} to {len(small)} bytes. Runs go {how}."
    return Step(replace(state, reproduction=replace(state.reproduction, minimised=small)), note, Event.NEW_FAILURE)
