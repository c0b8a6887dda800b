"""Build the copy with sanitizers, coverage and the runtime: in full once, then only what changed."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from workbench.errors import NotReproduced
from workbench.languages.c.program import NativeProgram
from workbench.runtime.builder import CORES, RUNNER, Bench, Builder
from workbench.runtime.files import is_inside, read_inside, remove
from workbench.runtime.program import LineMap, Program
from workbench.runtime.sandbox import Finished, Mount
from workbench.runtime.sandbox.base import SYSTEM_PATH
from workbench.runtime.workspace import Changes

NATIVE = Path(__file__).parent / "native"
ARITHMETIC_CHECKS = "-fsanitize=signed-integer-overflow,pointer-overflow"
# A build with probes or candidates is never debugged and never guides a mutation.
LEAN = "-g1 -fno-sanitize-coverage=trace-cmp"
COMPILER_NAMES = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_HEADERS = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp"}
_INCLUDE = re.compile(rb'#\s*include\s*["<](?:[^">]*/)?([^">/]+)')
# Parts of a build line that need not, or cannot, be run a second time.
_ONCE = re.compile(
    r"\bconfigure\b|\bautoreconf\b|\bautogen\b|\bbootstrap\b|\bcmake\b(?! +--build| +--install| +-E)|"
    r"\bmeson\b(?! +compile| +install)|^\s*mkdir (?!-p)|\bmake\b.* (dist)?clean\s*$"
)
_BUILDS = re.compile(r"\b(make|ninja)\b(?!.* (dist)?clean\s*$)|--build\b|\$\{?(CC|CXX)\b(?!\S*\s*=)[^\"']* -o ")


@dataclass(frozen=True)
class Compilation:
    """How the build compiles one source."""

    cwd: str
    source: str
    argv: tuple[str, ...]  # the compiler and its flags, with no input or output

    def line(self, *flags: str, source: str = "", warnings: bool = False) -> str:
        argv = [word for word in self.argv if warnings or not word.startswith(("-W", "-pedantic")) or "," in word]
        argv = [word for word in argv if not word.startswith("-fsanitize")]
        return f"cd {shlex.quote(self.cwd)} && {shlex.join([*argv, *flags, source or self.source])}"


class NativeBuilder(Builder):
    def __init__(self, bench: Bench) -> None:
        super().__init__(bench)
        self._state = Mount(bench.workspace.root / "state", "/workbench/state", writable=True)
        self._parallel = True
        self._built = False
        self._stale: set[str] = set()

    def program(self, line_map: LineMap | None) -> Program:
        return NativeProgram(self, line_map)

    def run_variables(self, tree: Path) -> dict[str, str]:
        """The tree's own libraries come first, or an installed copy, perhaps already fixed, would run instead."""
        root = self._sandbox.where(self.mounts(tree)[0])
        folders = {str(Path(root, path.parent.relative_to(tree))) for path in tree.rglob("lib*.so*")}
        return {"LD_LIBRARY_PATH": ":".join(sorted(folders))} if folders else {}

    def build(self, changes: Changes, *, instrumented: bool) -> Finished:
        """Files that a patch changes also report arithmetic that is undefined."""
        extra_flags = ""
        if changes:
            extra_flags = LEAN if instrumented else ARITHMETIC_CHECKS
        if self._built:
            self._stale |= set(self._workspace.set_sources(changes))
            return self._rebuild(changes, extra_flags)
        self._make_tools()
        finished = self._from_scratch(changes, extra_flags)
        if finished.status and not _has_compile_error(finished):
            self._parallel = False  # some Makefiles leave out dependencies
            finished = self._from_scratch(changes, extra_flags)
        return finished

    def shell(self, line: str, tree: Path | None = None, variables: Mapping[str, str] | None = None) -> Finished:
        """Run a line in the build's environment. Another tree's compiles are kept apart from the build's own."""
        state = replace(self._state, source=tree.parent / "state") if tree else self._state
        for name in ("commands", "objects"):
            (state.source / name).mkdir(parents=True, exist_ok=True)
        mounts = (*self.mounts(tree or self._workspace.tree), state)
        environment = self._environment("") | {"WB_STATE": self._sandbox.where(state)}
        return self._sandboxed(line, mounts, environment | dict(variables or {}))

    def compilations(self, file: str) -> list[Compilation]:
        """The compiles that read a file: its own, or else those of the sources that include it."""
        recorded = self._recorded()
        if file in recorded:
            return [recorded[file]]
        return [recorded[source] for source in self._includers(file, recorded)]

    def _from_scratch(self, changes: Changes, extra_flags: str) -> Finished:
        self._built = False
        self._workspace.copy_tree(keep_built=not self.line)
        self._workspace.set_sources(changes)
        remove(self._state.source)
        finished = self._run(self.line, extra_flags)
        self._built = finished.status == 0
        self._stale = set()
        return finished

    def _rebuild(self, changes: Changes, extra_flags: str) -> Finished:
        if not self._stale:
            return Finished(0, b"")
        recorded = self._recorded()
        # Not every build knows what includes what.
        for source in {source for file in self._stale - set(recorded) for source in self._includers(file, recorded)}:
            self._workspace.touch(source)
        finished = self._run(again(self.line), extra_flags)
        if finished.status and not _has_compile_error(finished):
            return self._from_scratch(changes, extra_flags)
        if finished.status == 0:
            self._stale.clear()
        return finished

    def _run(self, line: str, extra_flags: str) -> Finished:
        if line:
            self.bench.log.command(line)
        return self.shell(line, variables=self._environment(extra_flags))

    def _recorded(self) -> dict[str, Compilation]:
        recorded = {}
        for path in (self._state.source / "commands").iterdir():
            if path.is_symlink() or not path.is_file():
                continue
            words = os.fsdecode(path.read_bytes()).split("\0")[:-1]
            if len(words) >= 3:
                cwd, source, *argv = words
                file = os.path.relpath(os.path.normpath(Path(cwd, source)), self.root)
                recorded[file] = Compilation(cwd, source, tuple(argv))
        return recorded

    def _includers(self, file: str, sources: Iterable[str]) -> list[str]:
        tree = self._workspace.tree
        headers = [str(path.relative_to(tree)) for path in tree.rglob("*.[hi]*") if path.suffix in _HEADERS]
        included = {name: _included(tree, name) for name in {*sources, *headers}}
        names, found = {Path(file).name}, set[str]()
        while more := {name for name in included.keys() - found if included[name] & names}:
            found |= more
            names |= {Path(name).name for name in more}
        return sorted(found & set(sources), key=lambda name: (Path(file).name not in included[name], name))

    def _environment(self, extra_flags: str) -> dict[str, str]:
        compiler = self.bench.toolchain.compiler
        sanitize = f"-fsanitize={self.bench.toolchain.sanitize}"
        clang = "clang" in Path(compiler).name
        # Bounds checks only report: they expose an access that jumps the red zone or stays inside its struct.
        checks = f"{sanitize} -fsanitize={'array-bounds' if clang else 'bounds'}"
        going_on = "-fsanitize-recover=undefined"  # so that old undefined behaviour does not hide the failure
        coverage = "-fsanitize-coverage=" + ("bb,no-prune," if clang else "") + "trace-pc,trace-cmp"
        flags = f"-g -O0 -fno-omit-frame-pointer {sanitize}"
        return {
            "PATH": f"{self.tools}/bin:{SYSTEM_PATH}",
            "CC": "clang" if clang else "gcc",
            "CXX": "clang++" if clang else "g++",
            "CFLAGS": flags,
            "CXXFLAGS": flags,
            "LDFLAGS": sanitize,
            "LIB_FUZZING_ENGINE": f"{self.tools}/fuzz_main.o",
            "MAKEFLAGS": f"-j{CORES}" if self._parallel else "",
            "ASAN_OPTIONS": "detect_leaks=0",
            "WB_CC": self._installed(compiler),
            "WB_CXX": self._installed(_cxx(compiler)),
            "WB_COMPILE": f"-pipe -gdwarf-4 -O0 -w -fno-omit-frame-pointer -U_FORTIFY_SOURCE {checks} {going_on} "
            f"{coverage} {extra_flags}",
            "WB_LINK": f"{checks} -Wl,--no-as-needed {self.tools}/libworkbench.so",
            "WB_TOOLS": self.tools,
            "WB_JOBS": str(CORES),
        }

    def _installed(self, program: str) -> str:
        """Its path among the folders that the sandbox shows."""
        if self._sandbox.own_system:
            return self._sandbox.which(program) or program
        paths = (Path(folder, program) for folder in SYSTEM_PATH.split(":"))
        return str(next((path for path in paths if path.exists()), Path("/usr/bin", program)))

    def _make_tools(self) -> None:
        folder = self._tools.source
        if (folder / "runner").exists():
            return
        (folder / "bin").mkdir(parents=True, exist_ok=True)
        for source in (*NATIVE.glob("*.*"), *RUNNER.glob("*.*")):
            (folder / source.name).write_bytes(source.read_bytes())
        (folder / "compiler.sh").chmod(0o755)
        for name in COMPILER_NAMES:
            (folder / "bin" / name).unlink(missing_ok=True)
            (folder / "bin" / name).symlink_to("../compiler.sh")
        cc = shlex.quote(self._installed(self.bench.toolchain.compiler))
        line = (
            f"{cc} -O2 -w -fPIC -shared -fno-omit-frame-pointer runtime.c -o libworkbench.so -ldl & "
            f"{cc} -w -fPIC -c fuzz_main.c && {cc} -w opened.c -o opened && "
            f"{cc} -O1 -w runner.c -o runner.new && wait $! && mv runner.new runner"
        )
        mount = Mount(folder, self._tools.target, writable=True)
        finished = self._sandbox.run(line, [mount], self.tools, seconds=self.bench.clock.real_seconds_left)
        if finished.status != 0:
            cause = f"{self.bench.toolchain.compiler} does not work."
            raise NotReproduced(cause, "Run `workbench doctor`.", finished.text)


def again(line: str) -> str:
    """A build line without its configuring parts."""
    parts = split_line(line)
    return " && ".join(part for part in parts if not _ONCE.search(part) or _BUILDS.search(_unquoted(part))) or line


def split_line(line: str) -> Sequence[str]:
    """Split at each && that is outside quotes and brackets."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|[(){}]|&&""", line):
        depth += (token[0] in "({") - (token[0] in ")}")
        if token[0] == "&&" and depth == 0:
            parts.append(line[start : token.start()].strip())
            start = token.end()
    return [*parts, line[start:].strip()]


def _unquoted(part: str) -> str:
    return re.sub(r"\$\([^()]*\)", "", part)


def _has_compile_error(finished: Finished) -> bool:
    return re.search(rb":\d+:\d+: error: |undefined reference to", finished.output) is not None


def _included(tree: Path, file: str) -> set[str]:
    if not is_inside(tree, file):
        return set()
    return set(map(os.fsdecode, _INCLUDE.findall(read_inside(tree, file))))


def _cxx(compiler: str) -> str:
    return re.sub(r"(clang|gcc|cc)(?=[^/]*$)", lambda m: {"gcc": "g++", "cc": "c++"}.get(m[0], "clang++"), compiler)
