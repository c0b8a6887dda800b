"""Find the project's interpreter, and start the agent in it."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from workbench.languages.managed.build import ManagedBuilder
from workbench.runtime.files import put
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

_START = b"""import os

if "WB_FOLDER" in os.environ:
    from workbench_agent.serve import Agent

    Agent().start()
"""


class PythonBuilder(ManagedBuilder):
    agent = Path(__file__).parent / "agent"

    def installed(self) -> Sequence[Path]:
        return [prefix / name for prefix in self._prefixes for name in ("bin", "lib", "lib64", "pyvenv.cfg")]

    def variables(self, root: str) -> dict[str, str]:
        """The tree comes before an installed copy of the package, which may already be fixed."""
        return {
            "PATH": ":".join([*(f"{prefix}/bin" for prefix in self._prefixes), SYSTEM_PATH]),
            "PYTHONPATH": f"{self.tools}:{root}:{root}/src",
            "PYTHONHASHSEED": "0",
            "PYTHONDONTWRITEBYTECODE": "1",
            "LC_ALL": "C.UTF-8",
        }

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
        """An environment in the tree is only read, since it may run in the sandbox alone."""
        if self._sandbox.own_system:
            return []
        for folder in self._workspace.packages:
            if (config := folder / "pyvenv.cfg").is_file():
                home = re.search(r"(?m)^home *= *(/.*)", config.read_text(errors="replace"))
                base = [Path(home[1].strip()).parent] if home else []
                return [folder, *(one for one in base if any(one.glob("lib/python3*/os.py")))]
        asked = [
            shutil.which("python3") or "python3",
            "-I",
            "-c",
            "import sys; print(sys.prefix, sys.base_prefix, sep='\\n')",
        ]
        answer = subprocess.run(asked, cwd="/", capture_output=True, stdin=subprocess.DEVNULL).stdout
        return [Path(os.fsdecode(line)) for line in dict.fromkeys(answer.splitlines())]
