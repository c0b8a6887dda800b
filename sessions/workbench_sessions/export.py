"""A session as one file for someone else. It replays with no tree and no toolchain, and never runs anything."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from workbench.errors import BadInput
from workbench.facts.state import State
from workbench.runtime.files import is_inside, read_inside
from workbench_sessions.journal import Entry, Journal, write_journal
from workbench_sessions.timeline import Timeline


@dataclass(frozen=True)
class Recording:
    name: str
    timeline: Timeline
    sources: dict[str, bytes]

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise BadInput(f"{path} is not a file.", "Check the path.")
        with contextlib.closing(Journal(path)) as journal:
            timeline = Timeline(journal.entries())
            if not timeline.entries:
                raise BadInput(f"The session {path} is empty.")
            return cls(path.stem, timeline, journal.sources())

    def with_sources_from(self, tree: Path) -> Self:
        """With the files that its steps point at."""
        files = sorted(file for file in files_shown(self.timeline.state) if is_inside(tree, file))
        return type(self)(self.name, self.timeline, {file: read_inside(tree, file) for file in files})

    def write(self, path: Path) -> None:
        write_journal(path, self.timeline.entries, self.sources)

    def contents(self) -> Iterator[str]:
        """For the engineer to read before it leaves the machine. Undone steps are in it too."""
        entries, state = self.timeline.entries, self.timeline.state
        job, variants = state.job, state.contrast.variants
        yield f"steps and decisions: {len(entries)}, with their times, and any that were undone"
        yield f"the report: {len(job.report):,} characters; the input: {len(job.input or b''):,} bytes"
        yield f"the tree's path: {job.src}"
        yield from (f"the command: {line}" for line in (job.build, job.run, job.test) if line)
        own = sum(one.origin in ("corpus", "sample") for one in variants)
        yield f"variants of the input: {len(variants)}, of which {own} are your own files; their values and some output"
        yield f"patches: {len(state.patches)}; skills: {len(state.learned)}"
        yield f"whole source files: {', '.join(self.sources) or 'none, but single lines are quoted'}"
        if state.exchanges:
            yield f"exchanges with a model: {len(state.exchanges)}, with the source that it was sent"
        if names := _names(entries):
            yield f"the names and notes of: {', '.join(names)}"


def files_shown(state: State) -> set[str]:
    failures = filter(None, (state.reported, state.failure))
    frames = (frame for one in failures for frame in (*one.frames, *one.allocated_at, *one.freed_at))
    places = [node.place for node in state.exploration.nodes] + [site.place for site in state.contrast.sites]
    places += [spec.place for spec in state.specs] + [frame.place for frame in frames if frame.in_tree]
    return {place.file for place in places}


def _names(entries: list[Entry]) -> list[str]:
    return sorted({entry.by for entry in entries} - {""})
