"""The compilers that a build calls for by name, and how it is led to the stand-ins for them."""

import os
import platform
import re
from pathlib import Path

from workbench.runtime.files import is_inside, put, read_inside
from workbench.runtime.sandbox.installed import COMPILER

USUAL_NAMES = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_C_OF = {"g++": "gcc", "c++": "cc", "clang++": "clang"}
_CXX_OF = {c: cxx for cxx, c in _C_OF.items()}
_BUILD_FILE = re.compile(r"(?i)(gnu)?makefile.*|cmake(lists\.txt|(user)?presets\.json)|.*\.(mk|mak|make|cmake|sh)")
_TOP_BUILD_FILES = ("GNUmakefile", "makefile", "Makefile", "config.mk", "CMakeLists.txt")
_END = r"(?![\w./+-])"
_BY_NAME = re.compile(rf"(?<![\w.+-]){COMPILER}{_END}")
BY_PATH = re.compile(rf"""(?<![^\s=@"'(;])/[\w./+-]*/({COMPILER}|strip){_END}""")
_CHOSEN = re.compile(
    rf"""(?:\bCC|\bCXX|CMAKE_(?:C|CXX)_COMPILER)[ \t:?="']+(?:s?ccache )?((?:/[\w./+-]*/)?{COMPILER}){_END}"""
)


def chosen_by(tree: Path, line: str) -> str:
    """The C compiler that the build line or the tree's top build file asks for, if its programs can run here."""
    texts = [os.fsdecode(read_inside(tree, name)) for name in _TOP_BUILD_FILES if is_inside(tree, name)]
    for compiler in _CHOSEN.findall(re.sub(r"#.*", "", "\n".join([line, *texts]))):
        target = re.match(r"(\w+)-(?!\d)", Path(compiler).name)
        if not target or target[1] == platform.machine():
            return _renamed(compiler, _C_OF)
    return ""


def cxx_of(compiler: str) -> str:
    return _renamed(compiler, _CXX_OF)


def installed_names() -> set[str]:
    """Of every compiler on the engineer's path. A Makefile may put such a name together from parts."""
    names = set(USUAL_NAMES)
    for folder in filter(os.path.isdir, os.get_exec_path()):
        names.update(filter(_BY_NAME.fullmatch, (path.name for path in Path(folder).glob("*"))))
    return names


def names_in(text: str) -> set[str]:
    return set(_BY_NAME.findall(text))


def redirected(text: str, stand_ins: str) -> str:
    """With each compiler that is named by its absolute path taken from the folder of stand-ins."""

    def moved(found: re.Match[str]) -> str:
        is_folder = os.path.isdir(found[0])  # noqa: PTH112 - this never raises
        return found[0] if is_folder else f"{stand_ins}/{found[1]}"

    return BY_PATH.sub(moved, text)


def redirect_build_files(tree: Path, stand_ins: str) -> set[str]:
    """Rewrite them in a copy of the tree, keeping their times. Gives the names of the compilers that they call."""
    names: set[str] = set()
    for path in filter(_can_be_rewritten, tree.rglob("*")):
        text = os.fsdecode(path.read_bytes())
        new = redirected(text, stand_ins)
        names |= names_in(new)
        if new != text:
            before = path.stat()
            put(tree, str(path.relative_to(tree)), os.fsencode(new))
            os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    return names


def is_build_file(file: str) -> bool:
    return _BUILD_FILE.fullmatch(Path(file).name) is not None


def _can_be_rewritten(path: Path) -> bool:
    return is_build_file(path.name) and not path.is_symlink() and path.is_file()


def _renamed(compiler: str, others: dict[str, str]) -> str:
    """With the last of these words in the file's name replaced."""
    words = "|".join(map(re.escape, others))
    return re.sub(rf"({words})(?![^/]*(?:{words}))(?=[^/]*$)", lambda found: others[found[1]], compiler)
