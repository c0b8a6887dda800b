"""Rewrite the tree's scripts, and start the agent in Node."""

import json
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from workbench.errors import BadInput
from workbench.languages.javascript.packages import FOLDER, entry_files, link_packages, package_folders
from workbench.languages.managed.build import ManagedBuilder
from workbench.runtime.files import read_inside
from workbench.runtime.lending import LoadsPackages
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

OPTIONS = "--experimental-vm-modules --no-warnings --max-old-space-size=1024"
_LOAD_PACKAGE = "import(require('url').pathToFileURL(require.resolve('./')))"


class NodeBuilder(ManagedBuilder, LoadsPackages):
    agent = Path(__file__).parent / "agent"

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
        changed = [file for file, data in changes.items() if data is not None and file.endswith(self.dialect.suffixes)]
        if changed and not instrumented:
            checks = " && ".join(f"node --check {shlex.quote(f'./{file}')}" for file in changed)
            if (finished := self.shell(checks)).status:
                return finished
        finished = self._own_build()
        # A script that the build has written anew is not the one that was rewritten.
        own = [file for file in self.files if not file.endswith(".min.js") and self._is_as_copied(file, changes)]
        agent = json.dumps(f"{self.tools}/workbench_agent/serve.cjs", ensure_ascii=False)
        self._agent_variables = {
            "WB_OVERLAY": self._kept_json(self._rewritten(own, changes)),
            "NODE_OPTIONS": f"{OPTIONS} --require {agent}",
        }
        return finished

    def _is_as_copied(self, file: str, changes: Changes) -> bool:
        if not self.line:
            return True
        try:
            return read_inside(self._workspace.tree, file) == (changes.get(file) or self._unchanged.source(file).data)
        except BadInput:
            return False
