"""Which of a project's programs a report is about."""

import posixpath
import re
import shlex

from workbench.project.clues import Clues
from workbench.project.native.systems import FOLDER, SIDE_FOLDER, Project
from workbench.reports.paths import path_parts

_LIBRARY = re.compile(r"\.(so|dylib)\b|\bdyld$|^<")
_LIBTOOL = re.compile(r"\.libs/(lt-)?")  # it hides the program there


def reported_program(clues: Clues) -> str:
    """Its path from the reporter's tree, or only its name. Frames without a line, such as `_start`, give it."""
    modules = [frame.module for frame in clues.reported.frames if frame.module and not _LIBRARY.search(frame.module)]
    if not modules:
        return ""
    parts = path_parts(_LIBTOOL.sub("", modules[-1]))
    for reported, own in zip(clues.reported.frames, clues.matched.frames, strict=True):
        home = path_parts(reported.file)[: -len(path_parts(own.file))]
        if own.in_tree and home and parts[: len(home)] == home:
            return "/".join(parts[len(home) :])
    return "/".join(parts[-1:])


def was_built_in_place(clues: Clues, program: str) -> bool:
    """Whether the reporter's program lay among the sources, where Make and autotools put it."""
    return bool(program) and (clues.root / program).parent.is_dir() and not program.startswith(("build", "bin/"))


def ranked(clues: Clues, project: Project, main: str) -> list[str]:
    """The declared programs. First is one that is named after the file with the stack's `main`, or lies beside it."""
    folder, name = posixpath.split(posixpath.splitext(main)[0])

    def rank(program: str) -> tuple[bool, bool, bool]:
        is_beside = bool(main) and posixpath.dirname(program) == folder
        return posixpath.basename(program) != name, bool(SIDE_FOLDER.search(program)), not is_beside

    return sorted(project.programs(clues), key=rank)


def places(project: Project, declared: list[str], program: str, main: str) -> list[str]:
    """Where the build may leave a program that the reporter had at this path, likeliest first."""
    name = posixpath.basename(program)
    found = [project.built(one) for one in declared if posixpath.basename(one) == name]
    if project.system.builds_apart:
        # The reporter's own build folder comes first in the path.
        found.append(posixpath.join(FOLDER, program.partition("/")[2] or name))
        found.append(posixpath.join(FOLDER, "bin", name))
    else:
        found.insert(0 if "/" in program else len(found), program)
    found.append(project.built(posixpath.join(posixpath.dirname(main), name)))
    return list(dict.fromkeys(found))


def wherever_built(name: str) -> str:
    """A word that finds the program in the built tree. Its place, or a version after its name, may be computed."""
    names = f"-name {shlex.quote(name)} -o -name {shlex.quote(name + '[-0-9]*')}"
    return f'"$(find . -type f -perm -u+x \\( {names} \\) | sort | head -1)"'
