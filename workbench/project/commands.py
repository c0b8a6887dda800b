"""Guess the lines that build a tree and run its program. The engineer sees them before they are kept."""

import os
import re
import shlex
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from workbench.facts.failure import Failure
from workbench.project.inputs import shell_lines
from workbench.reports.paths import TreeIndex, path_parts

FOLDER = "build-workbench"  # the tree's own build folder may remember another compiler and another path
_CONFIGURE = "./configure --disable-shared && make clean && make -j$(nproc)"
# A Makefile often sets CFLAGS for itself, so the flags ride on the compiler.
_MAKE = 'make -j$(nproc) CC="$CC $CFLAGS $LDFLAGS" CXX="$CXX $CXXFLAGS $LDFLAGS"'
_MAKE_PROGRAM = r"(?m)(?:\s-o\s+|^(?:TARGET|PROG|PROGRAM|BIN)\s*[:?]?=\s*|^(?=[\w-]+:.*\.[oc]\b))([\w./-]+)"


class BuildSystem(NamedTuple):
    file: str
    build: str
    folder: str  # where it puts programs; empty: beside their sources
    listed_in: str
    program: str  # a pattern for a program's name in that file


_AUTOMAKE = ("", "Makefile.am", r"bin_PROGRAMS\s*\+?=\s*([\w./-]+)")
_SYSTEMS = (
    BuildSystem(
        "CMakeLists.txt",
        f"cmake -S . -B {FOLDER} -DBUILD_SHARED_LIBS=OFF && cmake --build {FOLDER} -j$(nproc)",
        FOLDER,
        "CMakeLists.txt",
        r"(?i)add_executable\s*\(\s*([\w.-]+)",
    ),
    BuildSystem(
        "meson.build",
        f"meson setup {FOLDER} --default-library=static -Db_lundef=false && meson compile -C {FOLDER}",
        FOLDER,
        "meson.build",
        r"executable\s*\(\s*'([\w.-]+)'",
    ),
    BuildSystem("configure", _CONFIGURE, *_AUTOMAKE),
    BuildSystem("configure.ac", f"autoreconf -fi && {_CONFIGURE}", *_AUTOMAKE),
    *(BuildSystem(name, _MAKE, "", name, _MAKE_PROGRAM) for name in ("GNUmakefile", "makefile", "Makefile")),
)


def build_system(root: Path) -> BuildSystem | None:
    return next((system for system in _SYSTEMS if os.path.lexists(root / system.file)), None)


def propose_build(root: Path, failure: Failure | None) -> str:
    if sources := _with_own_driver(root, failure):
        compiler = "$CC $CFLAGS" if all(one.endswith(".c") for one in sources) else "$CXX $CXXFLAGS"
        folders = dict.fromkeys(f"-I{PurePosixPath(one).parent}" for one in sources)
        return f"{compiler} {shlex.join([*folders, '-o', _program(root, failure), *sources])} $LDFLAGS -lm"
    if system := build_system(root):
        return system.build
    for suffix, compiler in (("cpp", "$CXX $CXXFLAGS"), ("cc", "$CXX $CXXFLAGS"), ("c", "$CC $CFLAGS")):
        if any(root.glob(f"*.{suffix}")):
            return f"{compiler} -o {shlex.quote(_program(root, failure))} *.{suffix} $LDFLAGS -lm"
    return ""


def propose_run(root: Path, failure: Failure | None, report: str, input_name: str) -> str:
    """Each word from the report is quoted, so none can become a command."""
    if not propose_build(root, failure) or not (program := _program(root, failure)):
        return ""
    for words in shell_lines(report):
        names = [PurePosixPath(word).name for word in words]
        if PurePosixPath(program).name in names and input_name in names:
            start, given = names.index(PurePosixPath(program).name) + 1, names.index(input_name)
            if words[given - 1] == "<":
                return shlex.join([f"./{program}", *words[start : given - 1]])
            rest = re.split(r"\0(?:\d?>|[|;&])", "\0".join(["", *words[given + 1 :]]))[0].split("\0")[1:]
            return shlex.join([f"./{program}", *words[start:given], "@@", *rest])
    return shlex.join([f"./{program}", "@@"])


def _program(root: Path, failure: Failure | None) -> str:
    """The program's path in the built tree."""
    if sources := _with_own_driver(root, failure):
        return PurePosixPath(sources[0]).stem
    system = build_system(root)
    parts = _reported_program(root, failure, own_folder=bool(system and system.folder)) if failure else ()
    if not system:
        return parts[-1] if parts else "program"
    parts = parts or _listed_program(root, system)
    return str(PurePosixPath(system.folder, *parts)) if parts else ""


def _with_own_driver(root: Path, failure: Failure | None) -> list[str]:
    """If the report's `main` is in a file that the project's build knows nothing of: that, and the sources it needs."""
    system, frames = build_system(root), TreeIndex(root).match(failure).own_frames if failure else ()
    driver = next((PurePosixPath(one.file) for one in frames if one.function == "main"), None)
    if not (system and driver) or system.listed_in == "Makefile.am":  # whose sources need what configure writes
        return []
    listings = (root / folder / system.listed_in for folder in driver.parents)
    lists = "".join(path.read_text(errors="replace") for path in listings if path.is_file())
    if re.search(rf"\b{re.escape(driver.stem)}\b|\*\.c", lists):
        return []
    named = {PurePosixPath(one.file) for one in frames} - {driver}
    near = {
        path for one in named for path in (root / one.parent).glob(f"*{one.suffix}") if one.suffix not in (".h", ".hpp")
    }
    own = (path for path in sorted(near) if path.is_file() and not re.search(rb"\bmain\s*\(", path.read_bytes()))
    return [f"./{driver}", *(f"./{path.relative_to(root)}" for path in own)] if near else []


def _reported_program(root: Path, failure: Failure, *, own_folder: bool) -> tuple[str, ...]:
    """From the frames without a source line, such as `_start`, which name the file that was run."""
    modules = [frame.module for frame in failure.frames if frame.module]
    programs = [module for module in modules if not re.search(r"\.(so|dylib)\b|\bdyld$", module)]
    if not programs:
        return ()
    parts = path_parts(re.sub(r"\.libs/(lt-)?", "", programs[-1]))  # libtool hides the program there
    matched = zip(failure.frames, TreeIndex(root).match(failure).frames, strict=True)
    homes = [path_parts(frame.file)[: -len(path_parts(own.file))] for frame, own in matched if own.in_tree]
    home = next((home for home in homes if home and parts[: len(home)] == home), None)
    return (parts[len(home) + own_folder :] if home else ()) or parts[-1:]


def _listed_program(root: Path, system: BuildSystem) -> tuple[str, ...]:
    for path in [root / system.listed_in, *sorted(root.glob(f"*/{system.listed_in}"))]:
        names = re.findall(system.program, path.read_text(errors="replace")) if path.is_file() else []
        if name := next((name for name in names if not name.endswith((".o", ".a", ".so"))), ""):
            return (*path.parent.relative_to(root).parts, name)
    return ()
