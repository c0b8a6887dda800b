"""For `doctor`: try each program as a repair will use it, in the sandbox."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from workbench.errors import BadInput
from workbench.languages.c.tools import own_libraries
from workbench.languages.python.environment import prefixes_on_path
from workbench.runtime.sandbox import Finished, Mount, Sandbox, open_sandbox
from workbench.runtime.sandbox.bubblewrap import limits_tmp

SECONDS = 60
LEAST_NODE = 18
LEAST_GDB_PYTHON = (3, 8)
_OVERFLOW = "#include <stdlib.h>\nint main(void) { char *volatile p = (char *)malloc(1); return p[1]; }\n"
_LEAK = "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 9; i++) { void *volatile p = malloc(9); } }\n"
_NAMESPACES = "It needs user namespaces: in a container, allow them; on Ubuntu, let AppArmor grant them to bwrap."
_REFUSED = re.compile(r"namespace|uid map|Permission denied|not permitted")
_ALLOW_PTRACE = "In a container, allow the ptrace system call."


class Tool(NamedTuple):
    """An installed program, in the sandbox."""

    sandbox: Sandbox
    path: str

    def run(self, arguments: str) -> Finished:
        """In an empty folder."""
        with tempfile.TemporaryDirectory() as folder:
            mount = Mount(Path(folder), "/tree", writable=True)
            line = f"{shlex.quote(self.path)} {arguments}"
            return self.sandbox.run(line, [mount], self.sandbox.where(mount), seconds=SECONDS)


def _starting(arguments: str) -> Callable[[Tool], str]:
    def fault(tool: Tool) -> str:
        finished = tool.run(arguments)
        return "" if finished.status == 0 else f"it does not start in the sandbox ({_last_line(finished)})"

    return fault


class Check(NamedTuple):
    name: str
    purpose: str
    packages: str  # Debian's, if installing can mend it
    needed: bool = False
    trial: Callable[[Tool], str] = _starting("--version")  # what is wrong with it, once it is installed
    program: str = ""  # if it is not the name


def tried_tools() -> Iterator[tuple[Check, str]]:
    """Each check, with what is wrong or nothing. With no sandbox, the programs are tried without one."""
    sandbox, fault = _sandbox()
    yield _SANDBOX, fault
    if not fault and not limits_tmp(sandbox.which("bwrap")):
        yield _TMP_LIMIT, "it needs bubblewrap 0.7. Until then /tmp can fill half of the memory"
    with closing(sandbox):
        for check in _CHECKS:
            program = check.program or check.name
            if sandbox.which(program):
                yield check, check.trial(Tool(sandbox, sandbox.use(program)))
            else:
                yield check, f"{check.program} is not installed" if check.program else "not installed"


def _sandbox() -> tuple[Sandbox, str]:
    if not shutil.which("bwrap"):
        return open_sandbox("none"), "not installed"
    try:
        return open_sandbox("bubblewrap"), ""
    except BadInput as error:
        fault = f"it does not start ({error.detail.strip()})."
        if _REFUSED.search(error.detail):
            fault += f" {_NAMESPACES}"
        return open_sandbox("none"), fault


def _sanitized(compiler: Tool, source: str) -> Finished:
    """Build a program with AddressSanitizer, and run it."""
    language = "c++" if "++" in Path(compiler.path).name else "c"
    flags = f"-w -fsanitize=address {own_libraries(compiler.path)} -x {language}"
    return compiler.run(f"{flags} - -o trial <<'END' && echo built && ASAN_OPTIONS=symbolize=0 ./trial\n{source}END")


def _sanitizer_fault(compiler: Tool) -> str:
    """A compiler can be installed without its sanitizer runtime, so a real overflow is built and run."""
    finished = _sanitized(compiler, _OVERFLOW)
    if "built" not in finished.text.splitlines():
        return f"it cannot build with -fsanitize=address ({_last_line(finished)})"
    if "heap-buffer-overflow" not in finished.text:
        return "its AddressSanitizer does not report an overflow here"
    return ""


def _leak_fault(compiler: Tool) -> str:
    text = _sanitized(compiler, _LEAK).text
    if "detected memory leaks" in text:
        return ""
    if "ptrace" in text:
        return f"LeakSanitizer cannot run here, so no leak is seen. {_ALLOW_PTRACE}"
    return "LeakSanitizer does not report a leak here"


def _gdb_fault(gdb: Tool) -> str:
    finished = gdb.run("--nx --batch -ex 'python import sys; print(\"Python\", *sys.version_info[:2])'")
    found = re.search(r"(?m)^Python (\d+) (\d+)$", finished.text)
    if not found:
        return f"it runs no Python in the sandbox ({_last_line(finished)})"
    if (int(found[1]), int(found[2])) < LEAST_GDB_PYTHON:
        return "its Python is older than {}.{}".format(*LEAST_GDB_PYTHON)
    return ""


def _tracing_fault(gdb: Tool) -> str:
    finished = gdb.run("--nx --batch -ex run /bin/true")
    if "exited normally" in finished.text:
        return ""
    return f"gdb cannot run a program ({_last_line(finished)}). {_ALLOW_PTRACE}"


def _python_fault(python: Tool) -> str:
    for prefix in prefixes_on_path():
        python.sandbox.use(f"{prefix}/bin/python3")
    return _starting("-c 'import json'")(python)


def _node_fault(node: Tool) -> str:
    finished = node.run("--version")
    version = re.match(r"v(\d+)", finished.text)
    if not version:
        return f"it does not start in the sandbox ({_last_line(finished)})"
    return "" if int(version[1]) >= LEAST_NODE else f"it is older than version {LEAST_NODE}"


def _outside(_: Tool) -> str:
    """The workbench runs it itself, and not in the sandbox."""
    return ""


def _last_line(finished: Finished) -> str:
    return finished.text.strip().rpartition("\n")[2]


_SANDBOX = Check("bwrap", "the sandbox", "bubblewrap", needed=True)
_TMP_LIMIT = Check("/tmp", "a limit on its size in the sandbox", "")
_CHECKS = (
    Check("gcc", "C with sanitizers", "gcc libc6-dev", True, _sanitizer_fault),
    Check("gdb", "names in scope", "gdb", True, _gdb_fault),
    Check("addr2line", "source lines of a crash", "binutils", True),
    Check("make", "the demos, and most builds", "make", True),
    Check("git", "what a tree ignores, commits as patches, and branches", "git", True, _outside),
    Check("leaks", "leaks, in a failure and in a patch", "", False, _leak_fault, program="gcc"),
    Check("debugger", "stepping through a run", "", False, _tracing_fault, program="gdb"),
    Check("g++", "C++ with sanitizers", "g++", False, _sanitizer_fault),
    Check("clang", "failures that only clang shows", "clang libclang-rt-dev", False, _sanitizer_fault),
    Check("llvm-symbolizer", "source lines in clang's reports", "llvm"),
    Check("python3", "failures in Python", "python3", False, _python_fault),
    Check("node", "failures in JavaScript", "nodejs", False, _node_fault),
    Check("go", "failures in Go", "golang-go", False, _starting("version")),
    Check("javac", "failures in Java", "default-jdk-headless junit4", False, _starting("-version")),
)
