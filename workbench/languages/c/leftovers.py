"""What the engineer's own build has left in the tree. It would be taken as up to date, though it is not sanitized."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

_CMAKE_CACHE = "CMakeCache.txt"
_MESON_STATE = "meson-private"
_STATE = {_CMAKE_CACHE, _MESON_STATE, "CMakeFiles", ".ninja_log", ".ninja_deps"}
_OBJECTS = (".o", ".lo", ".la", ".gch")
_LIBRARY = re.compile(r".*\.(a|so(\.\d+)*)")
_CACHE_ENTRY = re.compile(r"(?m)^([\w.+-]+):(\w+)=(.*)$")
_CHOICES = ("BOOL", "STRING", "UNINITIALIZED")  # entries of the other types are what CMake found, and finds again
_CMAKE_CHOICES = re.compile(r"CMAKE_(BUILD_TYPE|(C|CXX)_(STANDARD|FLAGS))|(?!CMAKE_).*")


def is_left_over(path: Path) -> bool:
    is_dependency_list = path.suffix == ".d" and path.with_suffix(".o").exists()
    return path.name in _STATE or is_dependency_list or is_binary(path)


def is_binary(path: Path) -> bool:
    if path.is_dir():
        return False
    return path.name.endswith(_OBJECTS) or is_library(path) or _is_program(path)


def is_library(path: Path) -> bool:
    return _LIBRARY.fullmatch(path.name) is not None and not path.is_dir()


def configuring(left_out: Mapping[str, Path], commands: str, origin: Path, root: str) -> Iterator[str]:
    """Lines that configure anew, with the engineer's options, each build folder that the commands use.

    The folder's own state cannot be kept, since it holds the tree's path and the compiler's.
    """
    words = set(re.findall(r"[\w.+-]+", commands))
    for name, path in left_out.items():
        folder = PurePosixPath(name).parent
        if not words.issuperset(folder.parts):
            continue
        if path.name == _CMAKE_CACHE and (cache := _text(path)):
            yield shlex.join(_cmake(folder, cache.replace(str(origin), root)))
        elif path.name == _MESON_STATE:
            yield shlex.join(_meson(folder, _text(path / "cmd_line.txt")))


def _cmake(folder: PurePosixPath, cache: str) -> list[str]:
    entries = _CACHE_ENTRY.findall(cache)
    values = {name: value for name, _, value in entries}
    # The tree may have moved since, so only the way from the one folder to the other counts.
    source = os.path.relpath(values.get("CMAKE_HOME_DIRECTORY") or ".", values.get("CMAKE_CACHEFILE_DIR") or folder)
    line = ["cmake", "-S", str(folder / source), "-B", f"./{folder}"]
    line += ["-G", values.get("CMAKE_GENERATOR", "Unix Makefiles")]
    for name, kind, value in entries:
        if kind in _CHOICES and _CMAKE_CHOICES.fullmatch(name):
            line.append(f"-D{name}:{kind}={value}")
    return line


def _meson(folder: PurePosixPath, command: str) -> list[str]:
    options = command.partition("[properties]")[0]
    chosen = [f"-D{name}={value}" for name, value in re.findall(r"(?m)^(\S+) = (.*)$", options)]
    return ["meson", "setup", f"./{folder}", *chosen]


def _text(path: Path) -> str:
    """Nothing for a link, which may lead out of the tree."""
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file() or not os.access(path, os.R_OK):
        return ""
    return os.fsdecode(path.read_bytes())


def _is_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.R_OK | os.X_OK):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
