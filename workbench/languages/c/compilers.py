"""The compilers that a build calls for by name."""

import os
import platform
import re
from pathlib import Path

from workbench.runtime.files import is_inside, read_inside
from workbench.runtime.sandbox.installed import COMPILER

USUAL_NAMES = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_C_OF = {"g++": "gcc", "c++": "cc", "clang++": "clang"}
_CXX_OF = {c: cxx for cxx, c in _C_OF.items()}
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


def _renamed(compiler: str, others: dict[str, str]) -> str:
    """With the last of these words in the file's name replaced."""
    words = "|".join(map(re.escape, others))
    return re.sub(rf"({words})(?![^/]*(?:{words}))(?=[^/]*$)", lambda found: others[found[1]], compiler)
