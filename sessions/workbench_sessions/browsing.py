"""Find one's way in a folder of sources as it is now: files, text, definitions and callers."""

import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from workbench.code.source import short_name
from workbench.experiment.read import definitions, files_under, search
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place

MOST_FOUND = 500


class Found(NamedTuple):
    place: Place
    text: str


class Browser:
    """It remembers what it has parsed, so a new one is made when the files change."""

    def __init__(self, root: Path, language: str) -> None:
        self._sources = Sources(root, language)
        self._code = self._sources.code()

    def files(self) -> list[str]:
        return files_under(self._sources, ".")

    def search(self, text: str) -> list[Found]:
        return [Found(*one) for one in islice(search(self._sources, text, "."), MOST_FOUND)]

    def definitions(self, place: Place) -> list[tuple[str, Found]]:
        """Of each function, macro, type or constant that a line names. Those of its own file hide the others."""
        function = self._code.function(place)
        found = []
        for name in self._names(place):
            if not (function and name in function.locals):
                spans = definitions(self._code, name)
                spans = [span for span in spans if span.file == place.file] or spans
                found += [(name, self._found(Place(span.file, span.lines[0]))) for span in spans]
        return [(name, one) for name, one in found if (one.place.file, one.place.line) != (place.file, place.line)]

    def callers(self, place: Place) -> tuple[str, list[Found]]:
        """Of the function or macro that is defined around a line."""
        function = self._code.function(place)
        macro = re.match(r"#\s*define\s+(\w+)", self._code.source(place.file).line(place.line))
        name = macro[1] if macro else short_name(function.name) if function else ""
        if not name.isidentifier():
            return "", []
        found = []
        for source, line in self._code.matching(name, rf"\b{name}\b" if macro else rf"\b{name}\b\s*[(,)]"):
            caller = source.function_at(line)
            is_definition = caller and caller.short_name == name and line <= caller.header.start_point[0] + 1
            if caller and not is_definition:
                found.append(self._found(Place(source.file, line, caller.name)))
        return name, list(dict.fromkeys(found))[:MOST_FOUND]

    def _names(self, place: Place) -> list[str]:
        """Not the words of its comments and strings."""
        source = self._code.source(place.file)
        row = place.line - 1
        names = []
        for word in re.finditer(rb"\b[A-Za-z_]\w*", b"".join(source.data.split(b"\n")[row : row + 1])):
            node = source.root.descendant_for_point_range((row, word.start()), (row, word.end()))
            if node and node.type.endswith(("identifier", "preproc_arg")):
                names.append(word[0].decode())
        return list(dict.fromkeys(names))

    def _found(self, place: Place) -> Found:
        return Found(place, self._code.source(place.file).line(place.line))
