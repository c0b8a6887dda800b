"""Build with the Go toolchain's overlay, which stands the rewritten files and the agent in for the tree's own."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from workbench.home import user_home
from workbench.languages.managed.build import ManagedBuilder
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

_PACKAGE = re.compile(rb"(?m)^package[ \t]+(\w+)")
_NOT_BUILT = re.compile(rb'(?m)^//\s*(?:go:|\+)build .*\bignore\b|^import "C"')


class GoBuilder(ManagedBuilder):
    agent = Path(__file__).parent / "agent"
    serves = False  # a Go program cannot fork, and starts in a millisecond
    whole_share = 1.0

    def installed(self) -> Sequence[Path]:
        return [self._located("go").parent.parent, _modules()]

    def variables(self, root: str) -> dict[str, str]:
        return {
            "PATH": f"{self._located('go').parent}:{SYSTEM_PATH}",
            "GOCACHE": f"{self.cache}/go",
            "GOPROXY": "off",
            "GOTOOLCHAIN": "local",
            "GOFLAGS": "-buildvcs=false",
        } | ({} if self._sandbox.own_system else {"GOMODCACHE": str(_modules())})

    def _build(self, changes: Changes, *, instrumented: bool) -> Finished:
        packages = self._packages(changes)
        stand_ins = self._rewritten(packages, changes)
        agent = (self.agent / "agent.go").read_bytes()
        for folder, name in {PurePosixPath(file).parent: packages[file] for file in stand_ins}.items():
            own = agent.replace(b"package agent", b"package " + name)
            stand_ins[str(folder / "workbench_agent.go")] = self._kept("workbench_agent.go", own)
        overlay = self._kept_json({"Replace": {f"{self.root}/{file}": path for file, path in stand_ins.items()}})
        self._agent_variables = {"GOFLAGS": f"-buildvcs=false -vet=off -overlay={overlay}"}  # vet knows no overlay
        if not self.line and changes:  # the run command builds, as `go test` does
            return self.shell("go build ./...", variables=self._agent_variables)
        finished = self._own_build(self._agent_variables)
        if finished.status and not instrumented:  # as when the line names single files, and so not the agent's
            self._agent_variables = {}
            return self._own_build()
        return finished

    def _packages(self, changes: Changes) -> dict[str, bytes]:
        """The package of each file that can be rewritten."""
        texts = ((file, changes.get(file) or self._unchanged.source(file).data) for file in self.files)
        built = ((file, data) for file, data in texts if not file.endswith("_test.go") and not _NOT_BUILT.search(data))
        return {file: found[1] for file, data in built if (found := _PACKAGE.search(data))}


def _modules() -> Path:
    first = os.environ.get("GOPATH", "").partition(":")[0] or (user_home() or Path("/")) / "go"
    return Path(os.environ.get("GOMODCACHE") or Path(first, "pkg/mod"))
