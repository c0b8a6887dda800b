"""Rewrite the tree's scripts, and start the agent in Node."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from workbench.errors import BadInput
from workbench.languages.managed.build import ManagedBuilder
from workbench.runtime.files import read_inside
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

OPTIONS = "--experimental-vm-modules --no-warnings --max-old-space-size=1024"


class NodeBuilder(ManagedBuilder):
    agent = Path(__file__).parent / "agent"

    def installed(self) -> Sequence[Path]:
        return [self._located("node").parent, self._located("node").parent.parent / "lib/node_modules"]

    def variables(self, root: str) -> dict[str, str]:
        return {"PATH": f"{root}/node_modules/.bin:{self._located('node').parent}:{SYSTEM_PATH}", "LC_ALL": "C.UTF-8"}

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
