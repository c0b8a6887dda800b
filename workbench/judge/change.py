"""What a patch changes in the code."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from workbench.code.index import Code
from workbench.code.modules import TEST_FILE
from workbench.code.source import Function
from workbench.code.syntax import JUMPS, lines_of, own_parts
from workbench.diffs import changed_lines, written_lines
from workbench.diffs.make import changes_of
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place
from workbench.judge.native.padding import only_adds_room

_HANDLER = re.compile(r"\b(?:except|catch|suppress|recover)\b")
_CALLED = re.compile(r"(\w+)\s*\(|\b(delete)\b")


class Change:
    def __init__(self, sources: Sources, diff: bytes) -> None:
        self.before: Code = sources.code()
        self.after: Code = sources.code(diff)
        # Each changed file, before and after. A new one was empty, and a deleted one is None.
        self.files = {file: (sources.original(file) or b"", new) for file, new in sources.changes(diff).items()}

    @cached_property
    def lines(self) -> dict[str, tuple[set[int], set[int]]]:
        """Those that it removes and those that it adds, by file. Tests are left out, if it changes anything else."""
        own = [file for file in self.files if not TEST_FILE.search(file)] or list(self.files)
        return {file: changed_lines(self.files[file][0], self.files[file][1] or b"") for file in own}

    @cached_property
    def functions(self) -> list[Function]:
        """The changed functions, as patched."""
        places = (Place(file, line) for file, (_, added) in self.lines.items() for line in sorted(added))
        return list(dict.fromkeys(filter(None, map(self.after.function, places))))

    @cached_property
    def function_names(self) -> set[str]:
        return {function.short_name for function in self.functions}

    @cached_property
    def statements(self) -> list[tuple[Function, Node]]:
        """The changed statements, as patched. Where one was only removed, the next stands for it."""
        return [
            (function, statement)
            for function in self.functions
            for statement in _on_lines(function, self.lines[function.source.file][1])
        ]

    def is_near_unparsed(self, place: Place, lines: int) -> bool:
        """Whether a changed line within so many of it is in no function that the grammar could read."""
        return any(abs(line - place.line) <= lines for line in self._unparsed.get(place.file, ()))

    @cached_property
    def _unparsed(self) -> dict[str, list[int]]:
        return {
            file: [line for line in added if not self.after.function(Place(file, line))]
            for file, (_, added) in self.lines.items()
            if self.files[file][1]
        }

    @cached_property
    def only_adds_room(self) -> bool:
        return self.before.dialect.name == "c" and only_adds_room(self.files[file] for file in self.lines)

    @cached_property
    def lost_calls(self) -> set[str]:
        """The functions that the changed lines call less often than they did."""
        before = self._calls(self.before, 0)
        after = self._calls(self.after, 1)
        return {name for name in before if before.count(name) > after.count(name)}

    @cached_property
    def only_removes(self) -> bool:
        return not any(self._written.get(file) for file in self.lines) and bool(self.lost_calls)

    @cached_property
    def catches(self) -> bool:
        """Whether it writes a handler for an error."""
        lines = (self.after.source(file).line(number) for file, written in self._written.items() for number in written)
        return any(map(_HANDLER.search, lines))

    def diverts(self, names: Iterable[str]) -> bool:
        """Whether it writes a condition or a jump in one of these functions."""
        wanted = set(names)
        for function, statement in self.statements:
            place = function.place(statement)
            is_control = statement.type in JUMPS or function.source.has_check(place.line)
            if function.short_name in wanted and is_control and self.wrote(place):
                return True
        return False

    def wrote(self, place: Place) -> bool:
        """Whether this line of the patched code is new, and not only moved or indented."""
        return place.line in self._written.get(place.file, ())

    def is_same_line(self, old: Place, new: Place) -> bool:
        """Whether a line of the patched code is this line of the unpatched, wherever that has moved."""
        drift = sum(map(len, self.lines.get(old.file, ())))
        if old.function != new.function or abs(new.line - old.line) > drift:
            return False
        same_text = self.before.source(old.file).line(old.line) == self.after.source(new.file).line(new.line)
        return same_text or self.wrote(new)

    def unpatched(self, place: Place) -> Place:
        """Where a line of the patched code is in the engineer's tree. A new one is where it went in."""
        old, new = self.files.get(place.file, (b"", b""))
        line = place.line
        for hunk in changes_of(old, new or b""):
            if place.line > hunk.new_end:
                line = place.line - hunk.new_end + hunk.old_end
            elif place.line > hunk.new_start:
                line = hunk.old_start + 1
        return Place(place.file, line, place.function)

    @cached_property
    def _written(self) -> dict[str, set[int]]:
        return {file: written_lines(old, new or b"") for file, (old, new) in self.files.items()}

    def _calls(self, code: Code, side: int) -> list[str]:
        lines = (code.source(file).line(number) for file, sides in self.lines.items() for number in sides[side])
        return ["".join(names) for names in _CALLED.findall("\n".join(lines))]


def _on_lines(function: Function, lines: set[int]) -> Iterator[Node]:
    for statement in function.statements:
        if any(not lines.isdisjoint(lines_of(own)) for own in own_parts(statement)):
            yield statement
