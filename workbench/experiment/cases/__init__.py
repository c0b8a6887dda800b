"""Each form of a case is varied and minimised in its own way."""

import random
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from workbench.code.dialects import dialect_of
from workbench.experiment.cases.command import CommandLine
from workbench.experiment.cases.pieces import PieceMutator, Pieces, without_needless
from workbench.experiment.cases.script import Script
from workbench.facts.job import Job
from workbench.mutate import Mutator, minimise
from workbench.mutate.minimise import StillFails
from workbench.mutate.ways import Way

Made = tuple[str, bytes]  # an input, after the name of the transformation that made it


class Varier(Protocol):
    def add_tokens(self, tokens: Iterable[bytes]) -> None: ...
    def add_comparisons(self, operands: Iterable[tuple[bytes, bytes]]) -> None: ...
    def add_donors(self, donors: Iterable[bytes]) -> None: ...
    def mutate(self, data: bytes) -> Made: ...
    def sweep(self, data: bytes, focus: Sequence[int] = ()) -> Iterator[Made]: ...
    def ways_round(self, data: bytes, *ways: Way) -> Iterator[Made]: ...


def varier_for(job: Job, data: bytes, rng: random.Random) -> Varier:
    pieces = _pieces_of(job)
    return PieceMutator(pieces, rng) if pieces else Mutator(data, rng)


def minimised(job: Job, data: bytes, still_fails: StillFails, max_runs: int) -> bytes:
    pieces = _pieces_of(job)
    return without_needless(pieces, data, still_fails, max_runs) if pieces else minimise(data, still_fails, max_runs)


def _pieces_of(job: Job) -> Pieces | None:
    if job.form == "bytes":
        return None
    return CommandLine() if job.form == "command" else Script(dialect_of(job.input_name))
