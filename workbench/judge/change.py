"""What a patch changes in the code."""

from functools import cached_property

from workbench.code.index import Code
from workbench.code.source import Function
from workbench.diffs import changed_lines, written_lines
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place
from workbench.judge.native.padding import only_adds_room


class Change:
    def __init__(self, sources: Sources, diff: bytes) -> None:
        self.before: Code = sources.code()
        self.after: Code = sources.code(diff)
        # Each changed file, before and after. A new one was empty, and a deleted one is None.
        self.files = {file: (sources.original(file) or b"", new) for file, new in sources.changes(diff).items()}

    @cached_property
    def lines(self) -> dict[str, tuple[set[int], set[int]]]:
        """Those that it removes and those that it adds, by file."""
        return {file: changed_lines(old, new or b"") for file, (old, new) in self.files.items()}

    @cached_property
    def functions(self) -> list[Function]:
        """The changed functions, as patched."""
        places = (Place(file, line) for file, (_, added) in self.lines.items() for line in sorted(added))
        return list(dict.fromkeys(filter(None, map(self.after.function, places))))

    @cached_property
    def function_names(self) -> set[str]:
        return {function.short_name for function in self.functions}

    @cached_property
    def only_adds_room(self) -> bool:
        return self.before.dialect.name == "c" and only_adds_room(self.files.values())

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

    @cached_property
    def _written(self) -> dict[str, set[int]]:
        return {file: written_lines(old, new or b"") for file, (old, new) in self.files.items()}
