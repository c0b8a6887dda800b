"""The experiments `read` and `search`: the tree, by line, by name and by text. Neither builds or runs anything."""

import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from workbench.code.index import Code
from workbench.code.source import Function, Source, short_name
from workbench.code.syntax import ancestors, lines_of
from workbench.errors import BadInput
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place

LINE_CHARACTERS = 300  # a minified file has one long line
SEARCHED_BYTES = 16 << 20
_NAME = re.compile(r"[\w:.$]+", re.ASCII)
# A line that defines NAME as something other than a function, in any of the languages.
_DEFINES = (
    r"(?m)#[ \t]*define[ \t]+NAME\b|\b(?:struct|union|enum|class|interface|record)\s+NAME\b[^;()=\n]*\s*[{:]"
    r"|\b(?:class|type)\s+NAME\b|\}\s*NAME\s*;|\btypedef\b[^;{]*\bNAME\b[^;{]*;"
    r"|^(?:\w[^=(\n]*[ *])?NAME\b[^=(\n]*=(?!=)"
)
_DEFINITION = re.compile(r"definition$|declaration$|_specifier$|^assignment")


class Span(NamedTuple):
    file: str
    lines: range


def contents(sources: Sources, file: str) -> bytes:
    """Hidden files are refused: that is where a tree keeps its secrets."""
    path = PurePosixPath(file)
    if "\0" in file or path.is_absolute() or any(part.startswith(".") for part in path.parts):
        raise BadInput(f"{file[:80]!r} is hidden, or outside the tree.", "Give a path from the tree's root.")
    try:
        data = sources.file(file)
    except OSError as error:
        raise BadInput(f"{file[:80]!r} cannot be read: {error.strerror}.") from error
    if (sources.root / file).resolve() != sources.root.resolve() / file:
        raise BadInput(f"{file} is a link.", "Name the file itself.")
    return data


def numbered(data: bytes, lines: range) -> str:
    """Those lines of a file, each after its number."""
    chosen = data.decode(errors="replace").removesuffix("\n").split("\n")[lines.start - 1 : lines.stop - 1]
    return "\n".join(f"{number} {line.rstrip()[:LINE_CHARACTERS]}" for number, line in enumerate(chosen, lines.start))


def functions_named(code: Code, name: str) -> list[Function]:
    """The name may be qualified by its class, in any language's way."""
    if not _NAME.fullmatch(name) or not short_name(name):
        return []
    found = code.defined(short_name(name))
    wanted = name.replace("::", ".")
    return [one for one in found if f".{one.name}".replace("::", ".").endswith(f".{wanted}")] or found


def definitions(code: Code, name: str) -> list[Span]:
    """Of a function, or else of a type, a macro or a constant."""
    if functions := functions_named(code, name):
        return [Span(one.source.file, lines_of(one.node)) for one in functions]
    if not _NAME.fullmatch(name) or not (word := short_name(name)):
        return []
    found = code.matching(word, _DEFINES.replace("NAME", re.escape(word)))
    return list(dict.fromkeys(Span(source.file, _definition_at(source, line)) for source, line in found))


def _definition_at(source: Source, line: int) -> range:
    lines = source.data.split(b"\n")[line - 1 :]
    text = lines[0]
    if text.lstrip().startswith(b"#"):  # a macro goes on while its lines end in a backslash
        continued = takewhile(lambda one: one.rstrip().endswith(b"\\"), lines)
        return range(line, line + len(list(continued)) + 1)
    start = line - 1, len(text) - len(text.lstrip())
    node = source.root.descendant_for_point_range(start, start)
    whole = next((one for one in ancestors(node) if _DEFINITION.search(one.type)), None) if node else None
    return lines_of(whole) if whole else range(line, line + 1)


def files_under(sources: Sources, path: str) -> list[str]:
    """The sources come first. `path` is the start of their paths."""
    found = []
    for folder, folders, names in os.walk(sources.root):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(folder, name) for name in names if not name.startswith(".")]
    files = (str(one.relative_to(sources.root)) for one in found if one.is_file() and not one.is_symlink())
    own = set(sources.code().files)
    start = "" if path == "." else path.removeprefix("./")
    return sorted((file for file in files if file.startswith(start)), key=lambda file: (file not in own, file))


def search(sources: Sources, text: str, path: str) -> Iterator[tuple[Place, str]]:
    """Each line of a text file that holds the text."""
    wanted = text.encode()
    for file in files_under(sources, path):
        data = sources.file(file) if (sources.root / file).stat().st_size <= SEARCHED_BYTES else b""
        if wanted not in data or b"\0" in data:
            continue
        for number, line in enumerate(data.split(b"\n"), 1):
            if wanted in line:
                yield Place(file, number), line.decode(errors="replace").strip()[:LINE_CHARACTERS]
