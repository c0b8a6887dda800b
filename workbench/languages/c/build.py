"""Build the copy with sanitizers, coverage and the runtime: in full once, then only what changed."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from workbench.languages.c import compilers, leftovers
from workbench.languages.c.compilations import Compilation, includers, recorded
from workbench.languages.c.program import LeakCheck, NativeProgram
from workbench.languages.c.rebuild import again
from workbench.languages.c.redirection import Redirection, is_build_file
from workbench.languages.c.stale import linked_from
from workbench.languages.c.tools import Tools
from workbench.runtime.builder import CORES, Bench, Builder
from workbench.runtime.files import is_inside, read_inside, remove
from workbench.runtime.program import LineMap, Program
from workbench.runtime.sandbox import Finished, Mount
from workbench.runtime.workspace import Changes

# For the files that a patch changes: the checks for undefined behaviour that a run survives.
UNDEFINED_CHECKS = "-fsanitize=signed-integer-overflow,pointer-overflow,vla-bound,bool,alignment,nonnull-attribute"
# A build with probes or candidates is never debugged and never guides a mutation.
LEAN = "-g1 -fno-sanitize-coverage=trace-cmp"
NAMED_FILES = 3  # in a warning
_COMPILE_ERROR = re.compile(rb":\d+:\d+: error: ")
_LINK_ERROR = b"undefined reference to"


class NativeBuilder(Builder):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self.leak_check = LeakCheck()
        self._own_tools = Tools(bench, self._tools)
        self._redirection = Redirection(self._own_tools.stand_ins, bench.workspace.snapshot.origin, self.root)
        self._state = Mount(bench.workspace.root / "state", "/workbench/state", writable=True)
        self._parallel = True
        self._overrides_compiler = False
        self._prebuilt: list[str] = []  # binaries that the build needs and does not make
        self._lacks_dependencies = False
        self._awaited: set[Path] = set()  # programs that were removed, so that the build makes them again
        self._built = False
        self._stale: set[str] = set()
        self._compilations: dict[str, Compilation] = {}

    @property
    def finds_leaks(self) -> bool:
        return self.leak_check.works and "address" in self.bench.toolchain.sanitize

    def program(self, line_map: LineMap | None) -> Program:
        return NativeProgram(self, line_map, self.leak_check)

    def run_variables(self, tree: Path) -> dict[str, str]:
        """The tree's own libraries come first, or an installed copy, perhaps already fixed, would run instead."""
        root = self._sandbox.where(self.mounts(tree)[0])
        made_first = sorted(tree.rglob("lib*.so*"), key=lambda path: (self._is_prebuilt(path, tree), path))
        folders = dict.fromkeys(str(Path(root, path.parent.relative_to(tree))) for path in made_first)
        return {"LD_LIBRARY_PATH": ":".join(folders)} if folders else {}

    def build(self, changes: Changes, *, instrumented: bool) -> Finished:
        """Files that a patch changes also report undefined behaviour."""
        extra_flags = ""
        if changes:
            extra_flags = LEAN if instrumented else self._undefined_checks()
        if self._built:
            self._stale |= set(self._workspace.set_sources(changes))
            return self._rebuild(changes, extra_flags)
        self._own_tools.make(self)
        return self._first_build(changes, extra_flags)

    def shell(self, line: str, tree: Path | None = None, variables: Mapping[str, str] | None = None) -> Finished:
        """Run a line in the build's environment. Another tree's compiles are kept apart from the build's own."""
        state = replace(self._state, source=tree.parent / "state") if tree else self._state
        for name in ("commands", "objects"):
            (state.source / name).mkdir(parents=True, exist_ok=True)
        mounts = (*self.mounts(tree or self._workspace.tree), state)
        own = {"WB_STATE": self._sandbox.where(state), "MAKEFLAGS": self._make_flags()}
        return self._sandboxed(line, mounts, self._own_tools.environment("") | own | dict(variables or {}))

    def compilations(self, file: str) -> list[Compilation]:
        """The compiles that read a file: its own, or else those of the sources that include it."""
        known = self._compilations
        if file in known:
            return [known[file]]
        return [known[source] for source in includers(self._workspace, file, known)]

    def _compilers(self) -> Iterable[str]:
        return self._own_tools.compilers

    def _undefined_checks(self) -> str:
        """If a bad shift is the failure, the engineer has said which shifts count."""
        return UNDEFINED_CHECKS if "shift" in self.bench.toolchain.sanitize else f"{UNDEFINED_CHECKS},shift"

    def _first_build(self, changes: Changes, extra_flags: str) -> Finished:
        """One that goes wrong for a reason that the engineer's would not have is tried again in a safer way."""
        finished = self._from_scratch(changes, extra_flags)
        if self._missed_stand_ins(finished):
            self._overrides_compiler = True
            finished = self._from_scratch(changes, extra_flags)
        if not finished.status or _COMPILE_ERROR.search(finished.output):
            return finished
        self._prebuilt = [name for name, path in self._not_remade().items() if leftovers.is_binary(path)]
        if _LINK_ERROR in finished.output and not self._prebuilt:
            return finished
        self._parallel = False  # some Makefiles leave out dependencies
        finished = self._from_scratch(changes, extra_flags)
        self._warn_of_prebuilt()
        return finished

    def _missed_stand_ins(self, finished: Finished) -> bool:
        """As a Makefile does that puts a compiler's path together from parts."""
        if not self.line or self._compilations or self._recorded():
            return False
        called = {found[0] for found in compilers.BY_PATH.finditer(finished.text)}
        return finished.status == 0 or any(not path.startswith(self.tools) for path in called)

    def _from_scratch(self, changes: Changes, extra_flags: str) -> Finished:
        self._built = False
        self._workspace.copy_tree(leftovers.is_left_over if self.line else None)
        self._workspace.restore(self._prebuilt)
        self._workspace.set_sources(changes)
        self._redirect()
        remove(self._state.source)
        finished = self._run(self.line, extra_flags, after=self._configuring())
        if finished.status == 0:
            self._note_success()
            # A run may load a library that no part of the build asks for.
            self._workspace.restore([name for name, path in self._not_remade().items() if leftovers.is_library(path)])
        return finished

    def _rebuild(self, changes: Changes, extra_flags: str) -> Finished:
        if not self._stale:
            return Finished(0, b"")
        sources = self._stale.intersection(self._compilations)
        for file in self._stale - sources:
            for source in includers(self._workspace, file, self._compilations):
                self._workspace.touch(source)  # not every build knows what includes what
                sources.add(source)
        if any(map(is_build_file, self._stale)):
            self._redirect()
        finished, is_fresh = self._relinked(sources, extra_flags)
        if finished.status == 0 and is_fresh and sources.issubset(self._recorded()):
            self._note_success()
            return finished
        if finished.status is None or _COMPILE_ERROR.search(finished.output) or _LINK_ERROR in finished.output:
            return finished
        # It cannot be run twice, or has a target that does not depend on its sources.
        return self._from_scratch(changes, extra_flags)

    def _relinked(self, sources: Collection[str], extra_flags: str) -> tuple[Finished, bool]:
        """Build again, and say whether all that held code from these sources has been made anew."""
        old = linked_from(self._workspace, sources)
        if not self._lacks_dependencies:
            finished = self._run(again(self.line), extra_flags)
            if finished.status != 0 or old.items().isdisjoint(linked_from(self._workspace, sources).items()):
                return finished, True
            self._lacks_dependencies = True
        for path in old:
            path.unlink(missing_ok=True)
        self._awaited |= old.keys()
        finished = self._run(again(self.line), extra_flags)
        return finished, all(path.exists() for path in self._awaited)

    def _note_success(self) -> None:
        self._built = True
        self._stale = set()
        self._awaited = set()
        self._compilations |= self._recorded()
        shutil.rmtree(self._state.source / "commands", ignore_errors=True)

    def _run(self, line: str, extra_flags: str, after: str = "") -> Finished:
        """The log gets the line in the engineer's own words."""
        if line:
            self.bench.log.command(line)
        redirected = self._redirection.of(line)
        return self.shell(f"{after}\n{redirected}", variables=self._own_tools.environment(extra_flags))

    def _redirect(self) -> None:
        named = self._redirection.rewrite_build_files(self._workspace.tree)
        self._own_tools.stand_in_for(named | compilers.names_in(self.line))

    def _configuring(self) -> str:
        tree = self._workspace.tree
        commands = self.line
        if is_inside(tree, "Makefile"):  # it may only hand over to a build folder
            commands += "\n" + os.fsdecode(read_inside(tree, "Makefile"))
        origin = self._workspace.snapshot.origin
        return "\n".join(leftovers.configuring(self._workspace.left_out, commands, origin, self.root))

    def _make_flags(self) -> str:
        flags = [f"-j{CORES}"] if self._parallel else []
        if self._overrides_compiler:
            flags += ["--", *map("=".join, self._own_tools.compiler_variables.items())]
        return " ".join(flags)

    def _not_remade(self) -> dict[str, Path]:
        tree = self._workspace.tree
        return {name: path for name, path in self._workspace.left_out.items() if not os.path.lexists(tree / name)}

    def _is_prebuilt(self, path: Path, tree: Path) -> bool:
        return self._workspace.is_as_restored(str(path.relative_to(tree)))

    def _warn_of_prebuilt(self) -> None:
        kept = list(filter(self._workspace.is_as_restored, self._prebuilt))
        if self._built and kept:
            names = ", ".join(kept[:NAMED_FILES])
            self.bench.log.warn(f"The build does not make {names}, so no fault inside is seen.")

    def _recorded(self) -> dict[str, Compilation]:
        """The compiles since the last build that succeeded."""
        return recorded(self._state.source / "commands", self._workspace, self.root)
