"""From an accepted diff to a pattern: each changed run of tokens, with enough around it to be known again.

Variables, fields and the changed files' own functions become holes. Keywords, operators, literals, types, constants
and other calls must be the same. Layout, comments and tests play no part.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from workbench.code import flow
from workbench.code.edits import indentation
from workbench.code.index import Code
from workbench.code.modules import TOP_LEVEL, Routine
from workbench.code.source import Function, Source
from workbench.code.syntax import lines_of
from workbench.code.tokens import MEMBER_SIGNS, Token, code_tokens, tokens_of
from workbench.diffs.make import Change, changes_of
from workbench.facts.failure import Place
from workbench.skills.effect import Edit, Hunk
from workbench.skills.holes import keys_in, matches, words_in

LEAST_TOKENS = 20  # fewer, with their names left open, are found in code that has nothing to do with them
MOST_CONTEXT = 12  # lines on each side
LONGEST_LINE = 2000  # tokens; a longer one is generated


def edits_of(code: Code, changes: Mapping[str, bytes | None], cause: Place) -> tuple[Edit, ...]:
    """One for each function that is changed outside the tests, and one for each hunk between functions.

    The one at the cause comes first.
    """
    files = {file: new for file, new in changes.items() if new and not _is_test(code, file)}
    changed = {file: (code.source(file), code.parsed(file, new)) for file, new in files.items() if file in code.files}
    own = {function.short_name for old, _ in changed.values() for function in old.functions}
    placed = [one for old, new in changed.values() for one in _edits(_Text(old, own), _Text(new, own))]
    placed.sort(key=lambda one: (one[1].file != cause.file, min(abs(line - cause.line) for line in one[0])))
    added = [_new_file(file, new) for file, new in files.items() if file not in changed]
    return (*(edit for _, edit in placed), *added) if placed else ()


def _is_test(code: Code, file: str) -> bool:
    return code.is_harness(file) if file in code.files else not file.endswith(code.suffixes)


def _new_file(file: str, data: bytes) -> Edit:
    return Edit(file=file, hunks=(Hunk(write=data.decode(errors="replace").replace("$", "$$")),), is_new=True)


class _Text:
    """One side of a diff, as rows of tokens. A row is a line that has any."""

    def __init__(self, source: Source, own_functions: set[str]) -> None:
        self.source = source
        self.tokens = code_tokens(source)
        self.rows = [list(row) for _, row in groupby(self.tokens, attrgetter("line"))]
        self._own_functions = own_functions

    def as_lines(self) -> bytes:
        """What a diff is to compare. The margin counts, since in Python it has a meaning."""
        lines = (self._margin(row[0]) + " ".join(token.word for token in row) for row in self.rows)
        return "".join(f"{line}\n" for line in lines).encode()

    def rows_of(self, function: Function | None) -> range:
        if function is None:
            return range(len(self.rows))
        lines = lines_of(function.node)
        return range(bisect_left(self._lines, lines[0]), bisect_right(self._lines, lines[-1]))

    def function_around(self, start: int, end: int) -> Function | None:
        """The innermost named one that holds these rows; or, if there are none, the gap before `start`."""
        if start == end:
            return self._holding(start - 1, start) or self._ending_with(start - 1)
        return self._holding(start, end - 1)

    def pattern(self, start: int, end: int) -> str:
        """These rows, without comments."""
        return "\n".join(self._margin(row[0]) + self._row(row) for row in self.rows[start:end])

    def written(self, start: int, end: int, old: Source) -> str:
        """These rows as they stand, with the new comments above them."""
        if start == end:
            return ""
        tokens = tokens_of(self.source)
        first = bisect_left(tokens, self.rows[start][0].start, key=attrgetter("start"))
        last = bisect_left(tokens, self.rows[end - 1][-1].start, key=attrgetter("start"))
        while first and self._is_new_comment(tokens[first - 1], old):
            first -= 1
        pieces = [self._margin(tokens[first])]
        at = tokens[first].start
        for token in tokens[first : last + 1]:
            pieces += [self._between(at, token.start), self._spelled(token, self._between(token.start, token.end))]
            at = token.end
        return "".join(pieces)

    def blank_lines_above(self, row: int) -> str:
        above = self.source.data[: self.rows[row][0].start]
        return "\n" * max(above.count(b"\n", len(above.rstrip())) - 1, 0)

    @cached_property
    def _lines(self) -> list[int]:
        return [row[0].line for row in self.rows]

    @cached_property
    def _named(self) -> list[tuple[Function, range]]:
        named = (one for one in self.source.functions if not isinstance(one, Routine) or one.named is one)
        return [(one, self.rows_of(one)) for one in named if one.name != TOP_LEVEL]

    @cached_property
    def _holes(self) -> set[int]:
        """The offsets of the names that another program may choose otherwise."""
        words = ["", *(token.word for token in self.tokens), ""]
        variables = {
            name for function in self.source.functions for name in function.locals if function.name != TOP_LEVEL
        }
        neighbours = zip(words, self.tokens, words[2:], strict=False)
        return {token.start for before, token, after in neighbours if self._is_open(before, token, after, variables)}

    def _is_open(self, before: str, token: Token, after: str, variables: set[str]) -> bool:
        """Variables, fields and the changed files' own functions are. Constants, types and other calls are not."""
        is_member = before in MEMBER_SIGNS
        if token.kind == "other":
            return False
        if token.kind == "name" and token.word in variables and not is_member:
            return True
        if after == "(":
            return token.word in self._own_functions
        return (is_member or token.kind == "name") and before != "#" and not flow.is_constant(token.word)

    def _holding(self, first: int, last: int) -> Function | None:
        return next((one for one, rows in reversed(self._named) if first in rows and last in rows), None)

    def _ending_with(self, row: int) -> Function | None:
        """Where no brace ends a function, what follows its last row may still belong to it."""
        return self._holding(row, row) if self.source.dialect.name == "python" else None

    def _is_new_comment(self, token: Token, old: Source) -> bool:
        data = self.source.data
        starts_its_line = data.endswith(b"\n" + self._margin(token).encode(), 0, token.start)
        return token.kind == "comment" and starts_its_line and data[token.start : token.end] not in old.data

    def _row(self, row: Sequence[Token]) -> str:
        pieces = []
        for token, following in zip(row, [*row[1:], row[-1]], strict=True):
            pieces += [self._spelled(token, token.word), " " if following.start > token.end else ""]
        return "".join(pieces)

    def _spelled(self, token: Token, text: str) -> str:
        return f"${text}" if token.start in self._holes else text.replace("$", "$$")

    def _between(self, start: int, end: int) -> str:
        return self.source.data[start:end].decode(errors="replace").replace("\r\n", "\n")

    def _margin(self, token: Token) -> str:
        return indentation(self.source, token.start)


def _edits(old: _Text, new: _Text) -> Iterator[tuple[list[int], Edit]]:
    """Each with the lines of its hunks."""
    if not old.rows or any(len(row) > LONGEST_LINE for row in old.rows):
        return
    groups: dict[Function | Change, list[Change]] = {}
    for change in changes_of(old.as_lines(), new.as_lines()):
        groups.setdefault(old.function_around(change.old_start, change.old_end) or change, []).append(change)
    for holder, changes in groups.items():
        function = holder if isinstance(holder, Function) else None
        hunks = [_hunk(old, new, change, function) for change in changes]
        hunks += _anchors(old, hunks, changes[0].old_start, function)
        relative = tuple(replace(hunk, line=hunk.line - hunks[0].line) for hunk in hunks)
        lines = [hunk.line for hunk in hunks[: len(changes)]]
        yield lines, Edit(file=old.source.file, function=function.short_name if function else "", hunks=relative)


def _hunk(old: _Text, new: _Text, change: Change, function: Function | None) -> Hunk:
    start, end, new_start, new_end = change
    write = new.written(new_start, new_end, old.source)
    if start == end:
        write = new.blank_lines_above(new_start) + write
    first, last = _window(old, start, end, old.rows_of(function))
    above = old.pattern(first, start)
    below = old.pattern(end, last)
    return Hunk(above=above, find=old.pattern(start, end), below=below, write=write, line=old.rows[first][0].line)


def _window(old: _Text, start: int, end: int, rows: range) -> tuple[int, int]:
    """The rows around a change, within `rows`, that are enough to tell it from any other place there."""
    everything = [token for row in old.rows[rows.start : rows.stop] for token in row]
    for reach in range(int(start == end), MOST_CONTEXT + 1):
        first = max(start - reach, rows.start)
        last = min(end + reach, rows.stop)
        words = words_in(old.pattern(first, last))
        if len(words) >= LEAST_TOKENS and len(list(matches(words, everything, {}))) == 1:
            break
    return first, last


def _anchors(old: _Text, hunks: Sequence[Hunk], near: int, function: Function | None) -> Iterator[Hunk]:
    """For each name that the new code uses and no hunk shows, the nearest row that has it. It changes nothing."""
    shown = keys_in("\n".join(hunk.old for hunk in hunks))
    wanted = keys_in("\n".join(hunk.write for hunk in hunks))
    rows = old.rows_of(function) if function else range(0)
    for row in sorted(rows, key=lambda one: abs(one - near)):
        if keys_in(old.pattern(row, row + 1)) & (wanted - shown):
            first, last = _window(old, row, row + 1, rows)
            yield (anchor := Hunk(above=old.pattern(first, last), line=old.rows[first][0].line))
            shown |= keys_in(anchor.above)
