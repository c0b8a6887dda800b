"""Where a program of the engineer's really is, and which folders it needs in order to run."""

import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from workbench.home import holds_home

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
# With the prefix of a target and the suffix of a version, as in x86_64-linux-gnu-gcc-12.
COMPILER = r"(?:\w+-(?:\w+-){1,3})?(?:gcc|g\+\+|clang\+\+|clang|cc|c\+\+)(?:-\d[\d.]*)?"
ASK_SECONDS = 30
SCRIPT_BYTES = 4096  # a wrapper is short

# Of an installation. The rest of `share`, and `etc`, hold the user's own data when that is ~/.local or an environment.
_FOLDERS = (
    *("bin", "lib", "lib32", "lib64", "libexec", "include", "*-linux-*"),
    *(f"share/{tool}*" for tool in ("cmake", "gdb", "aclocal", "autoconf", "automake", "libtool", "bison")),
)
# These keep a folder to themselves, which this file in it shows.
_WHOLE = {"go": "pkg/tool", "java": "release", "javac": "release"}


class _Question(NamedTuple):
    """How a program is asked where it lies."""

    arguments: tuple[str, ...]
    answer: str  # a pattern for what it prints
    path: str  # made from the pattern's group


_QUESTIONS = {
    ".*clang.*": _Question(("-###", "-xc", "-c", os.devnull), r'"(/[^"]+)" "-cc1"', "{}"),
    COMPILER: _Question(("-v",), r"COLLECT_GCC=(/.+)", "{}"),
    "python3": _Question(("-I", "-c", "import sys; print(sys.executable)"), r"(?m)^(/.+)", "{}"),
    "node": _Question(("-p", "process.execPath"), r"(?m)^(/.+)", "{}"),
    "go": _Question(("env", "GOROOT"), r"(?m)^(/.+)", "{}/bin/go"),
    "java": _Question(("-XshowSettings:properties", "-version"), r"java\.home = (/.+)", "{}/bin/java"),
    "javac": _Question(("-J-XshowSettings:properties", "-version"), r"java\.home = (/.+)", "{}/bin/javac"),
}
_LAUNCHERS = ("mise", "volta-shim", "ccache", "sccache", "distcc", "snap")  # links to these go by their own name


def located(program: str) -> Path | None:
    """On the engineer's path, or by its own; past a version manager's shim, which needs the home folder."""
    found = shutil.which(program)
    if not found:
        return None
    path = Path(found).absolute()
    if str(path.parent) in os.get_exec_path() and is_shim(path):
        path = _behind(path) or path
    while _is_stray_link(path):
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
    return path


def is_shim(path: Path) -> bool:
    return bool(_script(path)) or path.resolve().name in _LAUNCHERS


def is_system(path: Path) -> bool:
    """Whether every command sees it anyway."""
    return any(map(path.is_relative_to, SYSTEM))


def needed_by(program: Path) -> list[Path]:
    """The parts of its installation, and of those of the compilers that it wraps."""
    wrapped = re.findall(rf"(?<![\w$}}])(/[\w./+-]*/{COMPILER})(?![\w./+-])", _script(program))
    needed: list[Path] = []
    for path in filter(Path.is_file, (program, *map(Path, wrapped))):
        needed += _installation(path) + _installation(path.resolve())
    if program.name in ("java", "javac"):
        needed += Path("/etc").glob("java*")  # where Debian keeps a JDK's configuration
    return [path for path in needed if not is_system(path)]


def _is_stray_link(path: Path) -> bool:
    """One from elsewhere into an installation. A program finds its libraries only from its own place."""
    if not path.is_symlink() or is_system(path) or path.resolve().name in _LAUNCHERS:
        return False
    folder = path.parent.resolve()
    if path.resolve().parent == folder:
        return False
    return folder.name != "bin" or holds_home(folder.parent) or not path.resolve().is_relative_to(folder.parent)


def _installation(program: Path) -> list[Path]:
    prefix = program.parent.parent
    if program.parent.name != "bin" or holds_home(prefix):
        return [program]
    if program.name in _WHOLE and (prefix / _WHOLE[program.name]).exists():
        return [prefix]
    return [folder for pattern in _FOLDERS for folder in sorted(prefix.glob(pattern))]


def _script(path: Path) -> str:
    """Its text, if it is one."""
    if not os.access(path, os.R_OK):
        return ""
    with path.open("rb") as file:
        start = file.read(SCRIPT_BYTES)
    return os.fsdecode(start) if start.startswith(b"#!") else ""


@cache
def _behind(shim: Path) -> Path | None:
    """It is asked outside the sandbox, and so outside the tree, whose files could steer it."""
    question = next((one for name, one in _QUESTIONS.items() if re.fullmatch(name, shim.name)), None)
    if not question:
        return None
    try:
        said = subprocess.run([shim, *question.arguments], cwd="/", input=b"", capture_output=True, timeout=ASK_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(question.answer, os.fsdecode(said.stdout + said.stderr))
    return Path(question.path.format(found[1])) if found else None
