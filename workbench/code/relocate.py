"""Place a report's frames by their functions' names, where their lines are missing or are another version's."""

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.code.source import Function, short_name
from workbench.code.syntax import line_of, lines_of
from workbench.facts.failure import Failure, Frame
from workbench.reports.paths import is_system
from workbench.reports.source_maps import TYPESCRIPT

if TYPE_CHECKING:
    from workbench.code.index import Code

SEARCHED_FRAMES = 12  # innermost ones outside the tree; each costs a search of all its files
OTHER_VERSION = (
    "The report is from another version: {frame.place} is not in {frame.function} in this tree, "
    "so its frames are placed by their functions' names."
)
NO_LINES = "The report has no line in this tree for {frame.function}, so it is placed by its name."
_SYSTEM_LIBRARY = re.compile(r"\b(libc|libm|libstdc\+\+|lib[a-z]{1,2}san|libpthread|ld-linux)[.-]")


def relocated(failure: Failure, code: "Code") -> Failure:
    """With a note that says so, if any frame has moved."""
    moved: dict[Frame, Frame] = {}
    callee = ""
    for depth, frame in enumerate(dict.fromkeys(failure.frames)):
        if frame.in_tree:
            function = _elsewhere_in_its_file(frame, code)
        elif depth < SEARCHED_FRAMES and _may_be_a_copy(frame, failure):
            function = _only_definition(frame, code)
        elif depth < SEARCHED_FRAMES and failure.language == "javascript":
            function = _in_typescript(frame, code)
        else:
            function = None
        if function:
            line = _likeliest_line(function, callee)
            moved[frame] = replace(frame, file=function.source.file, line=line, column=0, in_tree=True)
        callee = short_name(frame.function)
    if not moved:
        return failure
    first = next(iter(moved))
    note = OTHER_VERSION if first.in_tree and first.line else NO_LINES
    frames = tuple(moved.get(frame, frame) for frame in failure.frames)
    return replace(failure, frames=frames, note=note.format(frame=first))


def _elsewhere_in_its_file(frame: Frame, code: "Code") -> Function | None:
    """The nearest function of the frame's name, unless its line lies in one of them."""
    if not (frame.function and frame.file.endswith(code.suffixes)):
        return None
    named = code.source(frame.file).functions_named(short_name(frame.function))
    if any(frame.line in lines_of(one.node) for one in named):
        return None
    return min(named, key=lambda one: (one.name != frame.function, abs(line_of(one.node) - frame.line)), default=None)


def _may_be_a_copy(frame: Frame, failure: Failure) -> bool:
    """A frame with no file comes from a build without lines. One in another script may come from a bundle."""
    if is_system(frame) or _SYSTEM_LIBRARY.search(frame.module) or not short_name(frame.function).isidentifier():
        return False
    if not failure.language:
        return not frame.file
    return failure.language == "javascript" and not failure.own_frames


def _only_definition(frame: Frame, code: "Code") -> Function | None:
    found = code.defined(short_name(frame.function))
    return found[0] if len(found) == 1 else None


def _in_typescript(frame: Frame, code: "Code") -> Function | None:
    """A script that the build has yet to make has the name of its source."""
    script = PurePosixPath(frame.file.replace("\\", "/"))
    if is_system(frame) or "node_modules" in script.parts or not frame.function:
        return None
    names = {script.stem + suffix for suffix in TYPESCRIPT}
    sources = [code.source(file) for file in code.files if PurePosixPath(file).name in names]
    found = [one for source in sources for one in source.functions_named(short_name(frame.function))]
    return found[0] if len(found) == 1 else None


def _likeliest_line(function: Function, callee: str) -> int:
    """Where it calls the frame above it, or else its first statement."""
    call = re.compile(rf"\b{re.escape(callee)}\s*\(")
    first = min(map(line_of, function.statements), default=line_of(function.body))
    for line in range(first, lines_of(function.node).stop):
        if callee and call.search(function.source.line(line)):
            return line
    return first
