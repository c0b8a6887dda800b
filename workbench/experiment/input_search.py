"""Search for an input that gives a reported failure."""

from workbench.bugs import bug_of
from workbench.bugs.agreement import agree
from workbench.errors import NotReproduced
from workbench.experiment.fuzz import Search, Target
from workbench.experiment.lab import Lab
from workbench.experiment.samples import known_inputs
from workbench.facts.failure import Failure
from workbench.runtime.program import Program
from workbench.runtime.run import Run
from workbench.runtime.wire import RunRequest

TIME_SHARE = 0.5
RUNS = 1_000_000
TIMEOUT = 0.5
SWEEP_RUNS = 300
PROGRESS_EVERY = 500
LINES_BEFORE, LINES_AFTER = 15, 5  # around the reported frames, that it aims at
FIRST_GUESSES = (b"0" * 64, bytes(64))


def found_input(lab: Lab, program: Program, reported: Failure) -> Run:
    """The first run that agrees with the report."""
    code = lab.sources.code()
    around = range(-LINES_BEFORE, LINES_AFTER)
    lines = {(frame.file, frame.line + offset) for frame in reported.own_frames[:2] for offset in around}
    target = Target(program, lambda place: (place.file, place.line) in lines)
    request = RunRequest(b"", leaks=bug_of(reported, code).shows_as_leak, seconds=TIMEOUT)
    search = Search(program, target, request, f"{lab.job.seed} input")
    search.take_hints(code, reported.stack)
    seconds = TIME_SHARE * lab.clock.seconds_left
    lab.log.progress(f"No input was given. Searching for one, for up to {seconds:.0f} s")
    for run in search.seed([*known_inputs(lab.job, lab.snapshot.root, b""), *FIRST_GUESSES]):
        if _shows(run, reported):
            return run
    for _, run, is_new in search.run(RUNS, lab.clock.deadline(TIME_SHARE)):
        if _shows(run, reported):
            return run
        if is_new and not run.failure:
            search.seed([run.data])
            search.sweep(run.data, runs=SWEEP_RUNS)
        if search.runs % PROGRESS_EVERY == 0:
            lab.log.progress(f"Searching for an input: {search.runs} runs")
    cause = f"No input for this report was found in {search.runs} runs of `{lab.job.run}`."
    raise NotReproduced(cause, "Give --input, or --corpus.")


def _shows(run: Run, reported: Failure) -> bool:
    return any(agree(reported, fault) for fault in run.faults)
