"""A run's result as an expectation: what the engineer has called right, or what a regression test pins."""

from workbench.errors import BadInput
from workbench.experiment.noise import Noise
from workbench.experiment.run import run
from workbench.experiment.subject import Subject
from workbench.facts.case import Expectation
from workbench.runtime.builder import INPUT_STEM
from workbench.runtime.run import Run

PINNED_CHARACTERS = 2000
RUNS = 3  # to see what varies


def expectation_for(subject: Subject, data: bytes, words: str) -> Expectation:
    """With no words, the unpatched program's result."""
    if words:
        return Expectation.stated(words, subject.job.form)
    runs = run(subject, [data] * RUNS)
    if failure := runs[0].failure:
        advice = "Say what is right: valid, exit N, or text that it should print."
        raise BadInput(f"The unpatched program fails on that input, with {failure.headline}.", advice)
    return _pinned(subject, runs)


def result_with(subject: Subject, data: bytes, patch: bytes) -> Expectation:
    """What a patched program gives."""
    return _pinned(subject, run(subject, [data] * RUNS, patch))


def _pinned(subject: Subject, runs: list[Run]) -> Expectation:
    """The exit status, and the longest piece of the output that is the same in any run, at any time and place."""
    first = runs[0]
    noise = subject.baseline.noise
    for other in runs[1:]:
        noise.learn(first.reply.stdout, other.reply.stdout)
    pieces = [] if subject.job.form == "test" else _lasting(noise, first.reply.stdout)
    lasting = [piece for piece in pieces if all(piece.encode() in other.reply.stdout for other in runs)]
    return Expectation(status=first.reply.status >> 8, prints=max(lasting, key=len, default=""))


def _lasting(noise: Noise, output: bytes) -> list[str]:
    """Text only, and no line that names the input's file."""
    pieces = []
    for whole in noise.unvarying(output):
        text = whole[:PINNED_CHARACTERS].decode(errors="replace")
        pieces += [text, *text.split("\n")]
    return [piece for piece in pieces if not any(mark in piece for mark in (INPUT_STEM, "\0", "\ufffd"))]
