"""The builds of one tree with one toolchain, each made once and frozen as a Program."""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from workbench.errors import NotReproduced
from workbench.runtime import lending, links
from workbench.runtime.builder import Builder
from workbench.runtime.files import put, remove
from workbench.runtime.program import LineMap, Program
from workbench.runtime.sandbox import Finished
from workbench.runtime.workspace import Changes

AWAKE_PROGRAMS = 4  # beside the unchanged one: probed, with candidates, patched and one more
SHOWN_LINES = 25  # of a build's log


class BuildFailed(NotReproduced):
    def __init__(self, log: str, links_out: Mapping[str, Path] | None = None) -> None:
        cause = "The build failed."
        advice = "Check that the build command works in the root of a clean tree, with no network."
        if links_out:
            cause = f"{cause} {links.described(links_out, log)}"
            advice = f"{advice} {links.ADVICE}"
        super().__init__(cause, advice, "\n".join(log.splitlines()[-SHOWN_LINES:]))
        self.log = log


class Builds:
    def __init__(self, builder: Builder, known_inputs: Callable[[], Sequence[bytes]]) -> None:
        """The inputs show which ignored files the run command needs."""
        self.builder = builder
        self.bench = builder.bench
        self._known_inputs = known_inputs
        self.first_seconds = 0.0  # that the first build takes, if it is not a kept one
        self._unchanged: Program | None = None
        self._changed: dict[Hashable, Program] = {}
        self._awake: list[Program] = []  # the one that was used last comes last

    @property
    def unchanged(self) -> Program:
        if self._unchanged is None:
            with self.builder.turn:
                self._unchanged = self._unchanged or self._first()
        return self._unchanged

    def program(self, changes: Changes, line_map: LineMap | None = None) -> Program:
        """To run inputs on. One with a line map has probes or candidates in it."""
        program = self.built(changes, line_map)
        if program is not self._unchanged:
            self._awake = [*(one for one in self._awake if one is not program), program]
            while len(self._awake) > AWAKE_PROGRAMS:
                self._awake.pop(0).rest()
        return program

    def built(self, changes: Changes, line_map: LineMap | None = None) -> Program:
        """Any thread may ask for it."""
        unchanged = self.unchanged  # first, so that no changed source is built with every ignored file at hand
        if not changes and line_map is None:
            return unchanged
        key = frozenset(changes.items()), line_map is None
        if key not in self._changed:
            with self.builder.turn:
                self._changed[key] = self._changed.get(key) or self._built(changes, line_map)
        return self._changed[key]

    @contextmanager
    def copy_of(self, program: Program, files: Mapping[str, bytes], lent: Collection[str] = ()) -> Iterator[Path]:
        """A built tree for one command, with some more files in it."""
        workspace = self.bench.workspace
        tree = workspace.own_copy(program.pristine.tree)
        try:
            for name in lent:
                workspace.lend(name, tree)
            for file, data in files.items():
                put(tree, file, data)
            yield tree
        finally:
            remove(tree.parent)

    def run_in_copy(self, program: Program, line: str, files: Mapping[str, bytes]) -> Finished:
        with self.copy_of(program, files) as tree:
            return self.builder.shell(line, tree)

    def close(self) -> None:
        for program in filter(None, (self._unchanged, *self._changed.values())):
            program.close()
        self.bench.workspace.close()

    def _first(self) -> Program:
        self.bench.log.progress("Building")
        inputs = self._known_inputs() if self.bench.workspace.snapshot.ignored else ()
        began = self.bench.clock.now()
        finished = lending.first_build(self.builder, inputs)
        if not self.bench.clock.is_counted:
            self.first_seconds = self.bench.clock.now() - began + self.builder.spared_seconds
        self._mention_links(finished)
        return self._frozen(finished, None)

    def _mention_links(self, first_build: Finished) -> None:
        """One that leaves the tree is the likeliest reason for a build or a run to differ from the engineer's."""
        self.bench.clock.check()
        workspace = self.bench.workspace
        if first_build.status != 0:
            raise BuildFailed(first_build.text, workspace.links_out)
        present = {name: end for name, end in workspace.links_out.items() if (workspace.tree / name).is_symlink()}
        if present:
            self.bench.log.warn(links.described(present))

    def _built(self, changes: Changes, line_map: LineMap | None) -> Program:
        self.bench.log.progress("Rebuilding")
        return self._frozen(self.builder.build(changes, instrumented=line_map is not None), line_map)

    def _frozen(self, finished: Finished, line_map: LineMap | None) -> Program:
        self.bench.clock.check()
        if finished.status != 0:
            raise BuildFailed(finished.text)
        return self.builder.program(line_map)
