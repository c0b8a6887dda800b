"""Reproduce: read the report, build, see the failure repeat, and minimise its input."""

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from msgspec.structs import replace

from workbench.bugs.signature import Signature, family, signature_of
from workbench.code.source import short_name
from workbench.code.syntax import LOOPS, ancestors
from workbench.errors import BadInput, NotReproduced
from workbench.experiment.baseline import baseline_of
from workbench.experiment.fuzz import Target, new_search
from workbench.experiment.lab import BuildFailed, Lab
from workbench.experiment.samples import known_inputs
from workbench.facts.failure import Failure, Frame
from workbench.facts.stage import Stage
from workbench.facts.state import Reproduction, State, Toolchain
from workbench.mutate import minimise
from workbench.reports import read_report
from workbench.reports.paths import TreeIndex, is_system
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

REPEATS = 3
MINIMISE_RUNS = 400
MINIMISE_SECONDS = 2.0
HANG_SAMPLES = (0.11, 0.13, 0.17, 0.19, 0.23, 0.29)  # seconds; uneven, so that they fall on different parts of a loop


def reproduce(state: State, lab: Lab) -> State:
    if state.reported is None and (reported := _read(state, lab)):
        return replace(state, reported=reported, note=f"The report shows {reported.headline}.")
    if not state.job.run or (state.reported and state.reported.kind == "data-race"):
        return _nothing_to_run(state)
    if state.reproduction is None:
        return _first_run(state, lab)
    return _minimised(state, lab)


def _read(state: State, lab: Lab) -> Failure | None:
    failure = read_report(state.job.report)
    return failure and lab.code(state).named(TreeIndex(Path(state.job.src)).match(failure))


def _nothing_to_run(state: State) -> State:
    if state.reported is None:
        advice = (
            "Give a sanitizer's output or a stack trace, or --input and --run so that the failure can be seen anew."
        )
        raise BadInput("There is no crash report in this text, and nothing to run.", advice)
    if not state.reported.own_frames:
        named = next((frame.file for frame in state.reported.frames if frame.file and not is_system(frame)), "")
        cause = (
            f"The report names {named}, which is not in {state.job.src}." if named else "The report names no source."
        )
        raise BadInput(cause, "ProbeSite --src at the tree that it came from, or give --input, --build and --run.")
    why = "No input decides a race" if state.reported.kind == "data-race" else "There is no run command"
    return replace(state, stage=Stage.EXPLORE, note=f"{why}, so only the code can be explored.")


def _first_run(state: State, lab: Lab) -> State:
    errors: list[NotReproduced] = []
    for toolchain in lab.language(state).toolchains(state.job, state.reported or Failure(kind=""), lab.sandbox):
        try:
            return _run_with(state, lab, toolchain)
        except BuildFailed as error:
            errors.append(error)
            if len(errors) > 1 or re.search(r"No such file|not found|No rule to make", error.detail):
                break
        except NotReproduced as error:
            errors.append(error)
    raise errors[0]


def _run_with(state: State, lab: Lab, toolchain: Toolchain) -> State:
    program = lab.program(state, toolchain)
    data = state.job.input if state.job.input is not None else _searched(state, lab, program)
    lab.progress("Running the input")
    first = program.run(RunRequest(data, whole=True, leaks=True))
    failure = _chosen(state, first, toolchain)
    if failure.kind == "hang":
        failure, repeats = _sampled(state, lab, program, data, failure), ""
    else:
        signature, again = Signature.of(failure, lab.code(state)), RunRequest(data, whole=True, leaks=True)
        count = 1 + sum(signature.outcome(run) == "fails" for run in program.run_all([again] * (REPEATS - 1)))
        repeats = f" in {count} of {REPEATS} runs" + (", so it is flaky" if count < REPEATS else "")
    reproduction = Reproduction(toolchain=toolchain, failure=failure, input=data)
    found = "" if state.job.input is not None else f"A search found an input of {len(data)} bytes. "
    note = f"{found}Reproduced {failure.headline}{repeats}, with {toolchain}."
    return replace(state, reproduction=reproduction, note=note)


def _chosen(state: State, run: Run, toolchain: Toolchain) -> Failure:
    """The fault of this run that the report is about."""
    reported = state.reported
    if reported and (same := next((fault for fault in run.faults if _agree(reported, fault)), None)):
        stacks = ("frames", "allocated_at", "freed_at")
        return replace(same, **{name: _named(getattr(same, name), getattr(reported, name)) for name in stacks})
    survived = run.warnings if toolchain.sanitize != "address" else ()
    hint_only = reported is None or reported.kind == "hang" or not (reported.sanitizer or reported.language)
    seen = run.failure or next(iter((*survived, *run.leaks, *run.warnings) if hint_only else survived), None)
    if seen and hint_only:
        return seen
    if seen and reported:
        cause = f"The input gives {seen.headline}, not the reported {reported.headline}."
        raise NotReproduced(
            cause, "Check the input and the tree's version, or leave out the report to repair this one."
        )
    detail = run.reply.stderr.decode(errors="replace")[-1500:]
    if run.reply.status >> 8 in (126, 127):
        raise NotReproduced("The run command cannot start the program.", "Check its path from the tree's root.", detail)
    advice = "Check the input, the run command and --sanitize, and that this tree still has the bug."
    raise NotReproduced(f"The input does not crash: {run.described}.", advice, detail)


def _named(seen: tuple[Frame, ...], reported: tuple[Frame, ...]) -> tuple[Frame, ...]:
    """Runs symbolize the tree alone, but the report can name the library call on top, such as memcpy or free."""
    ours, theirs = (list(takewhile(lambda frame: not frame.in_tree, stack)) for stack in (seen, reported))
    if len(ours) != len(theirs) or len(ours) == len(seen):
        return seen
    named = (replace(one, function=one.function or other.function) for one, other in zip(ours, theirs, strict=True))
    return (*named, *seen[len(ours) :])


def _agree(reported: Failure, seen: Failure) -> bool:
    """An optimised build may have inlined a few frames, and a bad access may get another label."""
    theirs, ours = ([short_name(frame.function) for frame in one.own_frames] for one in (reported, seen))
    alike = family(reported.kind) == family(seen.kind)
    if not theirs or not ours or not theirs[0] or seen.kind in ("stack-overflow", "hang"):
        return alike
    if seen.error == reported.error != "" and ours[0] in theirs:  # the tree also has the source of a library it uses
        return True
    if theirs[0] == ours[0]:
        return alike or (not {reported.kind, seen.kind} & {"memory-leak", "hang"} and seen.sanitizer == "address")
    return alike and theirs[0] in ours[:3] and reported.own_frames[0].line in [one.line for one in seen.own_frames[:3]]


def _sampled(state: State, lab: Lab, program: Program, data: bytes, failure: Failure) -> Failure:
    """A hang lies in the innermost loop that every sample of the stack is inside."""
    program.warm_up(RunRequest(data, seconds=HANG_SAMPLES[0]))
    runs = program.run_all(RunRequest(data, seconds=seconds) for seconds in HANG_SAMPLES)
    stacks = [
        [one.function for one in run.failure.own_frames][::-1] for run in runs if run.failure and run.failure.frames
    ]
    frames = failure.own_frames
    for at, frame in enumerate(frames):
        outer = [one.function for one in frames[at:]][::-1]
        function = lab.code(state).function(frame.place)
        statement = function and function.statement_at(frame.line)
        in_loop = statement and (statement.type in LOOPS or any(ancestors(statement, *LOOPS)))
        if in_loop and all(stack[: len(outer)] == outer for stack in stacks):
            return replace(failure, frames=frames[at:])
    return failure


def _searched(state: State, lab: Lab, program: Program) -> bytes:
    reported = state.reported
    if reported is None:
        raise BadInput("There is neither a report nor an input.", "Give at least one: REPORT or --input FILE.")
    lines = {(frame.file, frame.line + near) for frame in reported.own_frames[:2] for near in range(-15, 5)}
    request = RunRequest(b"", leaks=reported.kind == "memory-leak", seconds=0.5)
    search = new_search(
        state, lab, program, Target(program, lambda file, line: (file, line) in lines), request, "input"
    )
    search.seed([*known_inputs(state.job, b""), b"0" * 64, bytes(64)])
    for _, run, is_new in search.run(1 << 62, min(lab.seconds_left / 2, state.job.allowance / 2)):
        if any(_agree(reported, fault) for fault in run.faults):
            return run.data
        if is_new and not run.failure:
            lab.progress(f"Searching for an input: {search.runs} runs")
            search.seed([run.data])
            search.sweep(run.data, runs=300)
    raise NotReproduced(f"No input for this report was found in {search.runs} runs.", "Give --input, or --corpus.")


def _minimised(state: State, lab: Lab) -> State:
    assert state.reproduction
    baseline, signature, data = baseline_of(state, lab), signature_of(state, lab), state.reproduction.input

    def still_fails(inputs: Sequence[bytes]) -> list[bool]:
        return [signature.outcome(run) == "fails" for run in baseline.program.run_all(map(baseline.quick, inputs))]

    lab.progress("Minimising the input")
    small = minimise(
        data,
        still_fails,
        min(MINIMISE_RUNS, int(lab.language(state).pace * MINIMISE_SECONDS / baseline.failing_seconds)),
    )
    how = "through a fork server" if lab.setting(state).serve else "by the whole command, which cannot be forked"
    note = f"Minimised the input from {len(data)} to {len(small)} bytes. Runs go {how}."
    return replace(state, reproduction=replace(state.reproduction, minimised=small), stage=Stage.EXPLORE, note=note)
