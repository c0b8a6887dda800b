"""Find the project's interpreter, and start the agent in it."""

import shlex
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from workbench.code.modules import TEST_FILE
from workbench.languages.managed.build import ManagedBuilder
from workbench.languages.python.environment import editable_folders, prefixes
from workbench.runtime.files import put
from workbench.runtime.lending import LoadsPackages
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

_START = b"""import os

if "WB_FOLDER" in os.environ:
    from workbench_agent.serve import Agent

    Agent().start()
else:
    from workbench_agent.plugins import leave_plugins_alone

    leave_plugins_alone()
"""


class PythonBuilder(ManagedBuilder, LoadsPackages):
    agent = Path(__file__).parent / "agent"

    def installed(self) -> Sequence[Path]:
        return [prefix / name for prefix in self._prefixes for name in ("bin", "lib", "lib64", "pyvenv.cfg")]

    def variables(self, root: str) -> dict[str, str]:
        """The tree comes before an installed copy of the package, which may already be fixed."""
        return {
            "PATH": ":".join([*(f"{prefix}/bin" for prefix in self._prefixes), SYSTEM_PATH]),
            "PYTHONPATH": ":".join([self.tools, *(str(Path(root, folder)) for folder in self._import_folders)]),
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
            "LC_ALL": "C.UTF-8",
        }

    def loading_line(self) -> str:
        """Import each package. A compiled module is named outright, since it may be imported only when it is used."""
        tree = self._workspace.tree
        lines = []
        for package in self._own_packages():
            extensions = [str(path.relative_to(tree)) for path in package.rglob("*.so")]
            lines.append(shlex.join(["python3", "-c", f"import {package.name}", *extensions]))
        return "\n".join(lines)

    def _own_packages(self) -> Iterator[Path]:
        """Never one that git ignores as a whole."""
        root = self._workspace.snapshot.root
        for folder in self._import_folders:
            for path in sorted((root / folder).glob("*")):
                if path.name.isidentifier() and not TEST_FILE.search(f"{path.name}/") and any(path.glob("*.py")):
                    yield self._workspace.tree / path.relative_to(root)

    def _build(self, changes: Changes, *, instrumented: bool) -> Finished:
        put(self._tools.source, "sitecustomize.py", _START)
        self._agent_variables = {"WB_FILES": self._kept_json(self.files), "WB_CACHE": self.cache}
        changed = {file: data for file, data in changes.items() if data is not None and file.endswith(".py")}
        if changed and not instrumented:
            listed = self._kept_json(list(changed))
            check = "import json, sys; [compile(open(f, 'rb').read(), f, 'exec') for f in json.load(open(sys.argv[1]))]"
            if (finished := self.shell(f'python3 -c "{check}" "$LIST"', variables={"LIST": listed})).status:
                return finished
        return self._own_build()

    @cached_property
    def _prefixes(self) -> list[Path]:
        if self._sandbox.own_system:
            return []
        job = self.bench.job
        return prefixes(self._workspace.snapshot.origin, "" if job.run in job.foreign_lines else job.command)

    @cached_property
    def _import_folders(self) -> list[str]:
        folders = [".", "src"]
        for environment in self._prefixes[:1]:
            folders += editable_folders(environment, self._workspace.snapshot.origin)
        return list(dict.fromkeys(folder for folder in folders if ".." not in folder))
