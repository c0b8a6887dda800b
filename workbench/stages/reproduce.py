"""Reproduce: read the report, build, see the failure repeat, and minimise its input."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from workbench.bugs.agreement import agree
from workbench.errors import BadInput, NotReproduced
from workbench.experiment import cases
from workbench.experiment.lab import Lab
from workbench.experiment.reproduction import OwnComplaint, reproduced
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.facts.reproduction import Reproduction
from workbench.facts.state import Problem, State
from workbench.reports import read_report
from workbench.reports.paths import TreeIndex, is_system
from workbench.reports.versions import other_version
from workbench.runtime.builds import BuildFailed
from workbench.stages.explore import explored_from_frames
from workbench.stages.transitions import Event, Step
from workbench.stages.values import subject_of

MINIMISE_RUNS = 400
MINIMISE_TIME_SHARE = 0.2
_NOT_THE_COMPILER = re.compile(r"No such file|not found|No rule to make")


def reproduce(state: State, lab: Lab) -> Step:
    if state.reported is None and (failure := read_report(state.job.report)):
        reported = lab.sources.code().named(TreeIndex(lab.snapshot.root).in_sources(failure))
        told = (
            f"The report shows {reported.headline}.",
            other_version(lab.snapshot.root, state.job.report),
            reported.note,
        )
        return Step(replace(state, reported=reported), " ".join(filter(None, told)))
    if state.reported and state.reported.kind == "data-race":
        return _report_alone(state, "No input decides a race")
    if not state.job.run:
        return _report_alone(state, "There is no run command")
    if state.reproduction:
        return _minimised(state, lab)
    try:
        job, reproduction = _with_any_toolchain(state, lab)
    except NotReproduced as error:
        return Step(replace(explored_from_frames(state, lab), problem=Problem.of(error)), error.cause)
    return Step(replace(state, job=job, reproduction=reproduction), _told(state, job, reproduction))


def _report_alone(state: State, why: str) -> Step:
    if state.reported is None:
        advice = "Give a sanitizer's output or a stack trace, or --run so that the failure is seen anew."
        raise BadInput("There is no crash report in this text, and nothing to run.", advice)
    if state.reported.own_frames:
        return Step(state, f"{why}, so only the code can be explored.", Event.NEW_FAILURE)
    advice = "Point --src at the tree that it came from, or give --input, --build and --run."
    for frame in state.reported.frames:
        if frame.file and not is_system(frame):
            raise BadInput(f"The report names {frame.file}, which is not in {state.job.src}.", advice)
    raise BadInput("The report names no source and no command.", "Give the command that fails as --run.")


def _with_any_toolchain(state: State, lab: Lab) -> tuple[Job, Reproduction]:
    """If none shows the failure, the first one's reason is given."""
    errors: list[NotReproduced] = []
    for toolchain in lab.language.toolchains(state.job, state.reported or Failure(kind=""), lab.sandbox):
        try:
            return reproduced(lab, state.job, toolchain, state.reported)
        except OwnComplaint:
            raise
        except NotReproduced as error:
            errors.append(error)
            if isinstance(error, BuildFailed) and (len(errors) > 1 or _NOT_THE_COMPILER.search(error.detail)):
                break
    raise errors[0]


def _told(before: State, job: Job, reproduction: Reproduction) -> str:
    sentences = []
    if job.form == "command":
        sentences.append(f"`{job.command}` reads no input, so its words are the case.")
    elif job.run != before.job.run:
        sentences.append(f"The first guess did not show it, but `{job.run}` does.")
    if job.form == "script" and job.input != before.job.input:
        sentences.append("The snippet's first calls stop it with other errors, and are left out.")
    if job.input is None:
        sentences.append(f"A search found an input of {len(reproduction.input)} bytes.")
    sentences.append(
        f"Reproduced {reproduction.failure.headline}{reproduction.how_often}, with {reproduction.toolchain}."
    )
    if before.reported and not agree(before.reported, reproduction.failure):
        sentences.append(f"That comes before the reported {before.reported.kind}, and is taken for its cause.")
    return " ".join(sentences)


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
    small = cases.minimised(state.job, subject.input, still_fail, subject.affordable(MINIMISE_RUNS))
    how = "through a fork server" if subject.builds.builder.serves else "by the whole command, which cannot be forked"
    note = f"Minimised the input from {len(subject.input)} to {len(small)} bytes. Runs go {how}."
    return Step(replace(state, reproduction=replace(state.reproduction, minimised=small)), note, Event.NEW_FAILURE)
