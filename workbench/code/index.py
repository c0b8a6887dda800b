"""The tree's code, read on demand: only the files that a search reaches are parsed."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from workbench.code.dialects.c import C
from workbench.code.grammar import Grammar
from workbench.code.source import Function, Source, short_name
from workbench.code.syntax import arguments, bracketed, callee, expression, text, walk
from workbench.errors import BadInput
from workbench.facts.failure import Failure, Place

SUFFIXES = C.suffixes
SOURCE_BYTES = 16 << 20  # above the largest amalgamations
HARNESS_PATH = re.compile(r"(?i)(?<![a-z])(tests?|testsuite|fuzz\w*|harness|repro\w*|poc|driver|examples?)(?![a-z])")


class Code:
    """The C and C++ of a tree. `Tree` is the same for the other languages."""

    dialect: Grammar = C()
    skipped: tuple[str, ...] = ()  # folders that hold other people's code

    def __init__(self, root: Path, read: Callable[[str], bytes]) -> None:
        self._root, self._read = root, read
        self._sources: dict[str, Source] = {}
        self._harness: dict[str, bool] = {}
        self._macros: dict[tuple[str, str], tuple[list[str] | None, str] | None] = {}

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.dialect.suffixes

    def source(self, file: str) -> Source:
        if file not in self._sources:
            data = self._read(file)
            self._sources[file] = self.parsed(file, data if len(data) <= SOURCE_BYTES else b"")
        return self._sources[file]

    def parsed(self, file: str, data: bytes) -> Source:
        return Source(file, data)

    def function(self, place: Place) -> Function | None:
        """A source past the limit is passed over in a search, but refused where a place lies in it."""
        if not place.file.endswith(self.suffixes):
            return None
        if not (source := self.source(place.file)).data and len(self._read(place.file)) > SOURCE_BYTES:
            raise BadInput(
                f"{place.file} is larger than {SOURCE_BYTES >> 20} MiB.", "Split it, or use its own sources."
            )
        return source.function_at(place.line)

    @cached_property
    def files(self) -> list[str]:
        found = []
        for folder, folders, names in os.walk(self._root):
            folders[:] = [name for name in folders if not name.startswith(".") and name not in self.skipped]
            paths = (Path(folder, name) for name in names if name.endswith(self.suffixes))
            found += [str(path.relative_to(self._root)) for path in paths if path.is_file() and not path.is_symlink()]
        return sorted(found)

    def matching(self, word: str, pattern: str, files: Iterable[str] | None = None) -> Iterator[tuple[Source, int]]:
        """Each line where a pattern matches. `word` is a literal part of it, by which most files are passed over."""
        literal, compiled = word.encode("latin-1", "replace"), re.compile(pattern.encode("latin-1", "replace"))
        for source in map(self.source, self.files if files is None else files):
            line, at = 1, 0
            for found in compiled.finditer(source.data) if literal in source.data else ():
                line, at = line + source.data.count(b"\n", at, found.start()), found.start()
                yield source, line

    def definitions(self, name: str, near: str) -> list[Function]:
        """Those in the file `near`, if it has one: a static function hides the others."""
        name = short_name(name)
        if own := [one for one in self.source(near).functions if one.short_name == name]:
            return own
        header = rf"{re.escape(name)}\s*\)?\s*\([^;{{}}]*\)[\w\s]*[{{:]"
        sources = dict.fromkeys(source for source, _ in self.matching(name, header))
        return [one for source in sources for one in source.functions if one.short_name == name]

    def macro(self, name: str, near: str) -> tuple[list[str] | None, str] | None:
        """Its parameters, if it takes any, and its body."""
        if (name, near) not in self._macros:
            pattern = re.compile(rb"#[ \t]*define[ \t]+%s(?:\(([^)]*)\)|\b)((?:\\\r?\n|.)*)" % re.escape(name.encode()))
            texts = (self.source(file).data for file in (near, *(one for one in self.files if not one.endswith(".c"))))
            found = next((match for data in texts if name.encode() in data and (match := pattern.search(data))), None)
            self._macros[name, near] = found and (
                None if found[1] is None else [word.strip() for word in found[1].decode("latin-1").split(",")],
                re.sub(r"\\\r?\n|/\*.*?\*/|//.*", " ", found[2].decode("latin-1")).strip(),
            )
        return self._macros[name, near]

    def expanded(self, source: str, near: str, depth: int = 4) -> str:
        """An expression with its function-like macros written out, as far as they are expressions."""
        for call in walk(expression(source), "call_expression") if depth else ():
            macro, given = self.macro(callee(call), near) if callee(call).isidentifier() else None, arguments(call)
            if macro and macro[0] is not None and len(macro[0]) == len(given) and text(call) in source:
                body = substituted(macro[1], {name: text(one) for name, one in zip(macro[0], given, strict=True)})
                if expression(body):
                    return self.expanded(source.replace(text(call), bracketed(body)), near, depth - 1)
        return source

    def named(self, failure: Failure) -> Failure:
        """With its functions called what they are called here."""
        return failure

    def is_harness(self, file: str) -> bool:
        """Whether a file drives or tests the code, so that no fix belongs in it."""
        if file not in self._harness:
            self._harness[file] = self._looks_like_harness(file)
        return self._harness[file]

    def _looks_like_harness(self, file: str) -> bool:
        data, path = self.source(file).data, PurePosixPath(file)
        if b"LLVMFuzzerTestOneInput" in data:
            return True
        has_main = re.search(rb"\bmain\s*\(", data) is not None
        in_tests = any(part.lower() in ("test", "tests", "testsuite", "fuzz") for part in path.parts[:-1])
        return in_tests or (has_main and HARNESS_PATH.search(file) is not None)


def substituted(source: str, values: dict[str, str]) -> str:
    """With names replaced by expressions."""
    name = re.compile(r"(?<![\w)\]])\((\w+)\)|(?<![\w.])(?<!->)(\w+)")

    def value(found: re.Match[str]) -> str:
        word = found[1] or found[2]
        if word not in values:
            return found[0]
        new = bracketed(values[word])
        return f"({new})" if new.startswith(("&", "*")) else new

    return re.sub(r"\(&([\w.>-]+)\)->", r"\1.", name.sub(value, source))
