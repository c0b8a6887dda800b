"""How the build compiles each source, as the stand-in for the compiler has recorded it."""

import os
import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from workbench.runtime.files import is_inside, read_inside
from workbench.runtime.workspace import Workspace

_HEADERS = {".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp"}
_INCLUDE = re.compile(rb'#\s*include\s*["<](?:[^">]*/)?([^">/]+)')
_DEFINED = re.compile(rb"#\s*define\s+(\w+)")
_REQUIRED = re.compile(rb"(?:#\s*ifdef|#\s*if|(?<!!)\bdefined)[\s(]+(\w+)")


@dataclass(frozen=True)
class Compilation:
    """How the build compiles one source."""

    cwd: str
    source: str
    argv: tuple[str, ...]  # the compiler and its flags, with no input or output

    def line(self, *flags: str, root: str, warnings: bool = False) -> str:
        """To be run in the root of any copy of the tree, which the build saw at `root`."""
        argv = [word for word in self.argv if not word.startswith("-fsanitize")]
        if not warnings:
            argv = [word for word in argv if not _is_warning(word)]
        folder, *words = (_rooted(word, root) for word in (self.cwd, *argv, *flags, self.source))
        return f"root=$PWD && cd {folder} && {' '.join(words)}"


def recorded(folder: Path, workspace: Workspace, root: str) -> dict[str, Compilation]:
    """By the source's path in the tree, past any link. The build saw the tree at `root`."""
    found = {}
    for path in folder.glob("*"):
        if path.is_symlink() or not path.is_file():
            continue
        match os.fsdecode(path.read_bytes()).split("\0")[:-1]:
            case [cwd, source, compiler, *flags]:
                file = workspace.real_name(os.path.relpath(Path(cwd, source), root))
                found[file] = Compilation(cwd, source, (compiler, *flags))
    return found


def includers(workspace: Workspace, file: str, sources: Mapping[str, Compilation]) -> list[str]:
    """The sources that include a file. The one that compiles most of it comes first."""
    tree = workspace.tree
    headers = [str(path.relative_to(tree)) for path in tree.rglob("*.[hi]*") if path.suffix in _HEADERS]
    included = {name: _found(_INCLUDE, tree, name) for name in {*sources, *headers}}
    own_names = _base_names([file, *(one for one in headers if _is_link_to(workspace, one, file))])
    found: set[str] = set()
    names = set(own_names)
    while more := {name for name in included.keys() - found if included[name] & names}:
        found |= more
        names |= _base_names(more)
    # A library in one header keeps its functions behind a macro, which just one source defines.
    required = _found(_REQUIRED, tree, file)

    def rank(name: str) -> tuple[int, bool, str]:
        given = {word.removeprefix("-D").partition("=")[0] for word in sources[name].argv}
        switched_on = required & (given | _found(_DEFINED, tree, name))
        return -len(switched_on), included[name].isdisjoint(own_names), name

    return sorted(found.intersection(sources), key=rank)


def _rooted(word: str, root: str) -> str:
    """For the shell, with the variable `root` in place of that folder, where a path starts with it."""
    found = re.fullmatch(rf"(?s)(|-[\w-]+=?){re.escape(root)}(/.*|)", word)
    return f'{found[1]}"$root"{shlex.quote(found[2])}' if found else shlex.quote(word)


def _is_warning(word: str) -> bool:
    return word.startswith(("-W", "-pedantic")) and "," not in word  # -Wp, and the like pass other flags on


def _is_link_to(workspace: Workspace, name: str, file: str) -> bool:
    return (workspace.tree / name).is_symlink() and workspace.real_name(name) == file


def _base_names(files: Collection[str]) -> set[str]:
    return {Path(file).name for file in files}


def _found(pattern: re.Pattern[bytes], tree: Path, file: str) -> set[str]:
    if not is_inside(tree, file):
        return set()
    return set(map(os.fsdecode, pattern.findall(read_inside(tree, file))))
