"""Build with the project's own line, then compile rewritten copies of its classes for the agent to load."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count
from pathlib import Path, PurePosixPath

from workbench.home import user_home
from workbench.languages.managed.build import ManagedBuilder
from workbench.runtime.sandbox import Finished
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

# These JVMs live for seconds, and would spend them on the optimising compiler and on starting collector threads.
QUICK = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xshare:auto"
COMPILES = 3  # each leaves out the files that the one before found fault with
_JAR = re.compile(r"""[^\s:'"=]+(?:\.jar|/\*)(?![\w.])""")


class JavaBuilder(ManagedBuilder):
    agent = Path(__file__).parent / "agent"
    agent_build = (
        "javac -nowarn -d . *.java && echo 'Premain-Class: workbench.Agent' > manifest"
        " && echo 'Boot-Class-Path: agent.jar' >> manifest && jar cfm agent.jar manifest workbench"
    )
    _base = ""  # the folder of the rewritten classes of the unpatched program
    _folders = count()

    def installed(self) -> Sequence[Path]:
        named = (Path(jar.removesuffix("*")) for jar in self._named_jars if jar.startswith("/"))
        jars = (path for path in named if path.suffix == ".jar" and path.resolve().suffix == ".jar")
        return [self._located("java").parent.parent, Path("/etc/maven"), _repository(), *jars]

    def variables(self, root: str) -> dict[str, str]:
        return {
            "PATH": f"{self._located('java').parent}:{SYSTEM_PATH}",
            "JAVA_TOOL_OPTIONS": QUICK,
            "LC_ALL": "C.UTF-8",
        } | ({} if self._sandbox.own_system else {"MAVEN_OPTS": f"-Dmaven.repo.local={_repository()}"})

    def _build(self, changes: Changes, *, instrumented: bool) -> Finished:
        """Probes and candidates skip the project's build, since the agent loads their classes over the built ones."""
        if not (instrumented and self._base) and (finished := self._own_build()).status:
            return finished
        self._base = self._base or self._first_overlay()
        own = self._rewritten([file for file in changes if file in self._built_sources], changes)
        folder = self._base
        finished = Finished(0, b"")
        if own:
            folder, finished = self._compiled(own)
        agent = f"'-javaagent:{self.tools}/workbench_agent/agent.jar' -XX:-OmitStackTraceInFastThrow"
        self._agent_variables = {"WB_OVERLAY": f"{folder}:{self._base}", "JAVA_TOOL_OPTIONS": f"{QUICK} {agent}"}
        return finished

    def is_running(self, file: str) -> bool:
        """A tree may hold the source of a class that the run takes from a jar. No patch to that has any effect."""
        return file in self._built_sources

    def _adapted(self, text: bytes) -> bytes:
        return re.sub(rb"(?<![\w.])System\.exit\(", b"workbench.Agent.exit(", text)

    def _first_overlay(self) -> str:
        files = self._rewritten(self._built_sources, {})
        for _ in range(COMPILES):
            folder, finished = self._compiled(files)
            if not finished.status:
                break
            files = {file: path for file, path in files.items() if f"{path}:" not in finished.text}
        return folder

    def _compiled(self, files: Mapping[str, str]) -> tuple[str, Finished]:
        folder = f"{self.cache}/classes-{next(self._folders)}"
        encoding = re.search(r"-encoding[ =]+([\w-]+)", self.line)
        path = [f"{self.tools}/workbench_agent/agent.jar", *dict.fromkeys(self._built_sources.values()), *self._jars]
        listed = self._kept("sources", "\n".join(f'"{one}"' for one in files.values()).encode(errors="surrogateescape"))
        options = ["-g", "-nowarn", "-proc:none", "-implicit:none", "-encoding", encoding[1] if encoding else "UTF-8"]
        line = shlex.join(["javac", *options, "-cp", ":".join(path), "-d", folder, f"@{listed}"])
        return folder, self.shell(f"mkdir -p {folder} && {line}")  # JDK 8 does not make it

    @cached_property
    def _built_sources(self) -> dict[str, str]:
        """The sources that the build has compiled, each with the root of its classes."""
        tree = self._workspace.tree
        by_name: dict[str, list[str]] = {}
        for file in self.files:
            by_name.setdefault(PurePosixPath(file).stem, []).append(file)
        found: dict[str, str] = {}
        for built in tree.rglob("*.class"):
            for file in by_name.get(built.stem, ()):
                if file not in found and (root := self._class_root(file, built.relative_to(tree))):
                    found[file] = root
                    break
        return found

    def _class_root(self, file: str, built: Path) -> str:
        """The folder that a class's package starts from; nothing if it is of another package than the source."""
        package = re.search(rb"(?m)^\s*package\s+([\w.]+)\s*;", self._unchanged.source(file).data)
        folders = package[1].decode().split(".") if package else []
        root = built.parts[: -len(folders) - 1]
        if built.parts != (*root, *folders, built.name):
            return ""
        return "/".join((".", *root))

    @property
    def _named_jars(self) -> list[str]:
        return _JAR.findall(f"{self.line} {self.run_line}")

    @cached_property
    def _jars(self) -> list[str]:
        tree = self._workspace.tree
        return list(dict.fromkeys([*self._named_jars, *(os.path.relpath(one, tree) for one in tree.rglob("*.jar"))]))


def _repository() -> Path:
    return (user_home() or Path("/")) / ".m2/repository"
