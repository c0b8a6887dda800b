"""A guess for the input and for each command that a job lacks."""

import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from workbench.code.dialects import dialect_named
from workbench.facts.job import Job
from workbench.languages import language_name
from workbench.project import native
from workbench.project.clues import Case, Clues, Guess
from workbench.project.inputs import find_input
from workbench.project.issue import expected_output, quoted_input
from workbench.project.managed import go, java, javascript, python
from workbench.reports.paths import is_system

OTHER_RUNS = 12  # each costs a run, and a wrong one may last until its time-out
# Each gives its likeliest guess first.
_GUESSES: dict[str, Callable[[Clues], Iterator[Guess]]] = {
    "c": native.guesses,
    "python": python.guesses,
    "javascript": javascript.guesses,
    "go": go.guesses,
    "java": java.guesses,
}


def completed(job: Job, near: Path) -> Job:
    clues = Clues(job)
    if not job.run and _belongs_elsewhere(clues):
        return job  # Reproduce then names the missing file, where a guessed build would fail for no clear reason
    if job.input is None:
        clues.attached = find_input(clues, near)
    job = replace(_with_case(job, clues.attached), expect=job.expect or expected_output(clues.text))
    if job.run and job.build and job.input is not None:
        return job
    language = _language(job, clues)
    guesses = list(_GUESSES[language](clues))
    if not any(one.case.exists for one in guesses) and (data := quoted_input(clues.text).encode()):
        guesses = [*_with_quoted_input(clues, language, data), *guesses]
    if job.run:
        return _around_run(job, guesses, is_native=language == "c")
    return _with_guess(job, guesses) if guesses else job


def _with_quoted_input(clues: Clues, language: str, data: bytes) -> Iterator[Guess]:
    """The guesses that take a block of the report as their input."""
    clues.attached = Case(data)
    for guess in _GUESSES[language](clues):
        if guess.case is clues.attached and not guess.builds_a_snippet:
            yield dataclasses.replace(guess, is_foreign=True)


def _with_guess(job: Job, guesses: list[Guess]) -> Job:
    """The first guess, with the runs of all those that need no other build or input."""
    best = guesses[0]
    alike = [one for one in guesses if (one.build, one.case) == (best.build, best.case)]
    runs = list(dict.fromkeys(run for one in alike for run in one.runs))[: OTHER_RUNS + 1]
    foreign = [line for one in alike if one.is_foreign for line in one.runs if line in runs]
    if best.builds_a_snippet:
        foreign.append(best.build)
    run, *others = runs or [""]
    job = _with_case(job, best.case)
    return replace(job, build=job.build or best.build, run=run, other_runs=tuple(others), foreign_lines=tuple(foreign))


def _around_run(job: Job, guesses: list[Guess], *, is_native: bool) -> Job:
    """What the engineer's own run line lacks. Only C needs a build whatever the line is."""
    builds = [one.build for one in guesses if one.build and not one.builds_a_snippet]
    if is_native and builds and not job.build:
        job = replace(job, build=builds[0])
    cases = [one.case for one in guesses if one.is_foreign and one.case.exists]
    if job.input is None and cases and "@@" in job.run:
        return replace(_with_case(job, cases[0]), foreign_lines=(job.run,))
    return job


def _with_case(job: Job, case: Case) -> Job:
    if not case.exists:
        return replace(job, input=None)
    return replace(job, input=case.data, input_name=case.name, input_folder=case.folder or job.input_folder)


def _language(job: Job, clues: Clues) -> str:
    """With no stack and no command to go by, that of most of the tree's files."""
    if clues.reported.frames or any((job.build, job.run, job.cc, job.sanitize)):
        return language_name(job, clues.root)
    return max(_GUESSES, key=lambda name: len(clues.ending(*dialect_named(name).suffixes)))


def _belongs_elsewhere(clues: Clues) -> bool:
    """A bundle's frames are in no file of the tree, and a failed check's may all be in the reporter's script."""
    names_source = any(frame.file and not is_system(frame) for frame in clues.reported.frames)
    return names_source and not clues.reported.language and not clues.matched.own_frames
