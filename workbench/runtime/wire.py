"""The requests and replies that cross the pipe to the runner; see native/shared.h."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

CHOICES = 16
SITES = 512
VALUES = 24
FIRST_HITS = 4
KEPT_HITS = 16
OFFSET_BITS = 28
KEPT_STDOUT = 1 << 16
UNREADABLE = -(1 << 63)
_REQUEST = struct.Struct(f"<4Iq{CHOICES}H")
_REPLY = struct.Struct("<i3IQ9I4x")
_COMPARISON = struct.Struct("32p32p")
_LARGEST_REPLY = 8 << 20


@dataclass(frozen=True)
class RunRequest:
    """One run of the program."""

    data: bytes
    whole: bool = False  # run the whole shell line, not a fork of the program; slower, and what the user would see
    leaks: bool = False
    comparisons: bool = False
    probes: bool = False
    choices: tuple[int, ...] = ()  # the candidate patches to switch on
    forced: tuple[int, int] = (0, 0)  # a probe, and the value to give it
    seconds: float = 0  # the time-out; by default the program's own

    def packed(self, seconds: float) -> bytes:
        flags = self.leaks | self.comparisons << 1 | self.probes << 2 | self.whole << 3
        choices = (*self.choices, *[0] * CHOICES)[:CHOICES]
        return _REQUEST.pack(flags, int(seconds * 1000), len(self.data), *self.forced, *choices) + self.data


@dataclass(frozen=True)
class Hits:
    count: int
    clock: int  # orders the last hits of a run's sites
    values: NDArray[np.int64]  # a row for each kept hit

    @property
    def numbers(self) -> list[int]:
        kept = len(self.values)
        return [row + 1 if row < FIRST_HITS else self.count - kept + row + 1 for row in range(kept)]


@dataclass(frozen=True)
class Reply:
    status: int = 0  # as wait() gives it
    timed_out: bool = False
    served: bool = False
    seconds: float = 0
    digest: int = 0  # of all standard output
    stdout: bytes = b""  # its start
    stderr: bytes = b""  # its end
    features: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))  # edge << 8 | magnitude
    probes: bytes = b""
    comparisons: bytes = b""
    modules: bytes = b""  # a path on each line, the program's first
    arguments: bytes = b""  # its folder, then its arguments, each ended by a zero byte
    notes: bytes = b""  # from an agent; see languages/managed/notes.py
    spoiled: bytes = b""  # the files and folders that it changed and that could not be put back, one on each line
    limit: str = ""  # the sandbox's limit that ended the run

    @property
    def edges(self) -> NDArray[np.uint64]:
        """In the order first reached."""
        return self.features >> np.uint64(8)

    def counts(self) -> dict[int, int]:
        """At least how often each edge was reached."""
        magnitudes = (self.features & np.uint64(0xFF)).tolist()
        least = (magnitude if magnitude < 4 else 1 << magnitude - 2 for magnitude in magnitudes)
        return dict(zip(self.edges.tolist(), least, strict=True))

    def operands(self) -> list[tuple[bytes, bytes]]:
        return list(_COMPARISON.iter_unpack(self.comparisons))

    def hits(self) -> dict[int, Hits]:
        words, at, sites = np.frombuffer(self.probes, np.int64), 0, {}
        while at < len(words):
            site, count, width, clock = words[at : at + 4].tolist()
            kept = min(count, KEPT_HITS)
            sites[site] = Hits(count, clock, words[at + 4 : at + 4 + kept * width].reshape(kept, width))
            at += 4 + kept * width
        return sites


def read_reply(read: Callable[[int], bytes]) -> Reply:
    """Raises EOFError if the runner has died."""
    head = read(_REPLY.size)
    if len(head) < _REPLY.size:
        raise EOFError
    status, timed_out, served, micros, digest, out, err, edges, comparisons, words, *rest = _REPLY.unpack(head)
    sizes = (edges * 8, words * 8, comparisons * _COMPARISON.size, out, err, *rest)
    if sum(sizes) > _LARGEST_REPLY:
        raise EOFError
    parts = [read(size) for size in sizes]
    if tuple(map(len, parts)) != sizes:
        raise EOFError
    features, probes, operands, stdout, stderr, modules, arguments, notes, spoiled = parts
    return Reply(
        status=status,
        timed_out=bool(timed_out),
        served=bool(served),
        seconds=micros / 1e6,
        digest=digest,
        stdout=stdout,
        stderr=stderr,
        features=np.frombuffer(features, np.uint64),
        probes=probes,
        comparisons=operands,
        modules=modules,
        arguments=arguments,
        notes=notes,
        spoiled=spoiled,
    )
