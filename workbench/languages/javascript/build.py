"""Rewrite the tree's scripts, and start the agent in Node."""

import codecs
import json
import re
import shlex
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from workbench.code.dialect import Dialect
from workbench.code.dialects.javascript import SCRIPTS
from workbench.code.instrument import edge_of
from workbench.code.modules import Module
from workbench.errors import BadInput
from workbench.facts.failure import Frame
from workbench.languages.javascript.compiled import Compiled, mapped_scripts
from workbench.languages.javascript.packages import FOLDER, entry_files, link_packages, package_folders
from workbench.languages.managed.build import COVERED_BYTES, ManagedBuilder
from workbench.reports.source_maps import TYPESCRIPT, Origin, SourceMap
from workbench.runtime.builder import Bench
from workbench.runtime.files import read_inside
from workbench.runtime.lending import LoadsPackages
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

OPTIONS = "--experimental-vm-modules --no-warnings --max-old-space-size=1024"
_LOAD_PACKAGE = "import(require('url').pathToFileURL(require.resolve('./')))"
_UNCHECKED = b"// @ts-nocheck\n"  # probes have no types. It counts only as a line of its own, above all code
_SHEBANG = re.compile(rb"\A(#!.*\n)?")
_NO_BUILD = "{} is compiled from TypeScript. Without a --build that makes it, no probe or patch has any effect."


class NodeBuilder(ManagedBuilder, LoadsPackages):
    agent = Path(__file__).parent / "agent"

    def __init__(self, bench: Bench, dialect: Dialect) -> None:
        super().__init__(bench, dialect)
        self._compiled: dict[str, Compiled] = {}  # the latest build's scripts
        self._unchecked: frozenset[str] = frozenset()  # its sources that are one line longer
        self._known: dict[tuple[str, bytes, SourceMap, frozenset[str]], tuple[Compiled, str]] = {}

    def is_running(self, file: str) -> bool:
        return file not in self._compiled

    def installed(self) -> Sequence[Path]:
        return self._package_folders

    def variables(self, root: str) -> dict[str, str]:
        return {"PATH": f"{root}/node_modules/.bin:{self._located('node').parent}:{SYSTEM_PATH}", "LC_ALL": "C.UTF-8"}

    def loading_line(self) -> str:
        return shlex.join(["node", "-e", _LOAD_PACKAGE, "--", *entry_files(self._workspace.snapshot.root)])

    @cached_property
    def _package_folders(self) -> list[Path]:
        if self._sandbox.own_system:
            return [folder for folder in self._workspace.packages if folder.name == FOLDER]
        return package_folders(self._workspace.snapshot.origin)

    def _add_packages(self) -> None:
        own = self._workspace.tree / FOLDER
        if self._package_folders and (own.is_symlink() or not own.exists()):
            link_packages(self._package_folders, self._workspace.snapshot.origin.resolve(), self._workspace.tree)

    def _build(self, changes: Changes, *, instrumented: bool) -> Finished:
        changed = [file for file, data in changes.items() if data is not None and file.endswith(SCRIPTS)]
        if changed and not instrumented:
            checks = " && ".join(f"node --check {shlex.quote(f'./{file}')}" for file in changed)
            if (finished := self.shell(checks)).status:
                return finished
        finished = self._own_build()
        overlay = self._compiled_overlay()
        # A script that the build has written anew is not the one that was rewritten.
        own = [file for file in self.files if self._is_source_script(file) and self._is_as_copied(file, changes)]
        agent = json.dumps(f"{self.tools}/workbench_agent/serve.cjs", ensure_ascii=False)
        self._agent_variables = {
            "WB_OVERLAY": self._kept_json(overlay | self._rewritten(own, changes)),
            "NODE_OPTIONS": f"{OPTIONS} --require {agent}",
        }
        if self._compiled:
            self._agent_variables["WB_MAPPED"] = "1"
        return finished

    def _as_written(self, changes: Changes) -> Changes:
        probed = {file: data for file, data in changes.items() if data and _has_typed_probes(file, data)}
        self._unchecked = frozenset(probed)
        return {**changes, **{file: _without_type_checks(data) for file, data in probed.items()}}

    def _frame_placer(self) -> Callable[[Frame], Frame]:
        compiled = self._compiled
        unchecked = self._unchecked

        def placed(frame: Frame) -> Frame:
            origin = Origin(frame.file, frame.line, frame.column)
            if frame.file in compiled:
                origin = compiled[frame.file].origin(frame.line, frame.column) or origin
            origin = self._in_tree(origin, unchecked)
            return replace(frame, file=origin.file, line=origin.line)

        return placed

    def _in_tree(self, origin: Origin, unchecked: frozenset[str]) -> Origin:
        """As the engineer's own tree has the place."""
        file = self._own_name(origin.file)
        line = origin.line - 1 if file in unchecked else origin.line
        return Origin(file, max(line, 0), origin.column)

    def _own_name(self, source: str) -> str:
        return source.removeprefix(f"{self.root}/")

    def _compiled_overlay(self) -> dict[str, str]:
        """Find the scripts that are made from the tree's sources, and say where each is with its coverage."""
        is_first = not self._known
        self._compiled = {}
        overlay = {}
        room = COVERED_BYTES
        for file, source_map in mapped_scripts(self._workspace.tree):
            if not self._has_own_sources(file, source_map):
                continue
            script = Module(file, read_inside(self._workspace.tree, file), self.dialect)
            if len(script.data) > room:
                self._compiled[file] = Compiled(script, source_map)
                continue
            room -= len(script.data)
            self._compiled[file], overlay[file] = self._covered_script(script, source_map)
        if is_first and self._compiled and not self.line:
            self.bench.log.warn(_NO_BUILD.format(min(self._compiled)))
        return overlay

    def _has_own_sources(self, file: str, source_map: SourceMap) -> bool:
        """With no build to make it anew, a bundle of plain JavaScript is itself the code to repair."""
        sources = self._numbers.keys() & set(map(self._own_name, source_map.sources)) - {file}
        return any(self.line or source.endswith(TYPESCRIPT) for source in sources)

    def _covered_script(self, script: Module, source_map: SourceMap) -> tuple[Compiled, str]:
        unchecked = self._unchecked.intersection(map(self._own_name, source_map.sources))
        key = (script.file, script.data, source_map, unchecked)
        if key not in self._known:
            compiled = Compiled(script, source_map)
            self._known[key] = compiled, self._kept(script.file, compiled.covered(self._edge_call))
        return self._known[key]

    def _edge_call(self, origin: Origin | None) -> str:
        """Code from no source of the tree gets a call too, so that it can time out."""
        file, line, _ = self._in_tree(origin or Origin("", 0, 0), self._unchecked)
        return self.dialect.edge_call(edge_of(self._numbers.get(file, 0), line))

    def _is_source_script(self, file: str) -> bool:
        return file.endswith(SCRIPTS) and not file.endswith(".min.js") and file not in self._compiled

    def _is_as_copied(self, file: str, changes: Changes) -> bool:
        if not self.line:
            return True
        try:
            return read_inside(self._workspace.tree, file) == (changes.get(file) or self._unchanged.source(file).data)
        except BadInput:
            return False


def _has_typed_probes(file: str, data: bytes) -> bool:
    return file.endswith(TYPESCRIPT) and b"__wb.probe(" in data


def _without_type_checks(source: bytes) -> bytes:
    return _SHEBANG.sub(lambda first: first[0] + _UNCHECKED, source.removeprefix(codecs.BOM_UTF8))
