"""A source file with Pygments colours, lexed only as far as it is read."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from pygments.lexers import find_lexer_class_for_filename
from pygments.lexers.special import TextLexer
from pygments.token import Token

from workbench.text import text_of
from workbench_widgets.text import Span

LOOK_BACK = 150  # lines to search for the end of a function, where a lexer can start afresh
LONGEST_LEXED = 1000  # characters; a longer line is a table, and would hold up a key
TAB = 4
_COLOURS = (
    (Token.Comment.Preproc, "macro"),
    (Token.Comment.PreprocFile, "string"),
    (Token.Comment, "italic comment"),
    (Token.Keyword.Type, "type"),
    (Token.Keyword, "keyword"),
    (Token.Name.Function, "bold function"),
    (Token.Name.Class, "type"),
    (Token.Name.Builtin, "number"),
    (Token.Name.Label, "macro"),
    (Token.String, "string"),
    (Token.Number, "number"),
)


class Listing:
    def __init__(self, file: str, data: bytes) -> None:
        text = text_of(data, "backslashreplace").replace("\r\n", "\n").removesuffix("\n")
        self.lines = text.expandtabs(TAB).split("\n")
        self._lexer = lexer_for(file)
        self._file, self._data = file, data
        self._functions: list[tuple[range, str]] = []
        self._spans: dict[int, list[Span]] = {}
        self._reader: Iterator[list[Span]] = iter(())
        self._next = -LOOK_BACK - 1  # the line that `_reader` gives next

    def find_functions(self) -> None:
        """Slow on a long file, so it is done off the screen's thread, after the text is on show."""
        from workbench.code.dialects import source_of

        found = source_of(self._file, self._data).functions[::-1]  # the innermost first
        self._functions = [(range(one.node.start_point[0] + 1, one.node.end_point[0] + 2), one.name) for one in found]

    def function_at(self, line: int) -> str:
        return next((name for lines, name in self._functions if line in lines), "")

    def spans(self, index: int) -> list[Span]:
        if index not in self._spans:
            if not 0 <= index - self._next <= LOOK_BACK or self._next < 0:
                self._next = self._fresh_start(index)
                self._reader = self._lex(self._next)
            while self._next <= index:
                if (spans := next(self._reader, None)) is None:
                    self._reader = self._lex(self._next)
                    continue
                line = self.lines[self._next]
                self._spans[self._next] = spans if len(line) <= LONGEST_LEXED else [Span(line)]
                self._next += 1
        return self._spans[index]

    def _fresh_start(self, index: int) -> int:
        earlier = range(index - 1, max(index - LOOK_BACK, 0) - 1, -1)
        ends = (number + 1 for number in earlier if self.lines[number].startswith("}"))
        statements = (number + 1 for number in reversed(earlier) if self.lines[number].endswith(";"))
        if self._file.endswith(".py"):  # whose only long tokens are strings
            return next(
                (number for number in earlier if self.lines[number].lstrip().startswith("def ")), earlier.stop + 1
            )
        return next(ends, 0 if index <= LOOK_BACK else next(statements, index))

    def _lex(self, start: int) -> Iterator[list[Span]]:
        """Lines from `start` to the end of some function, so that no comment is cut in two."""
        later = range(start + LOOK_BACK, min(start + 10 * LOOK_BACK, len(self.lines)))
        end = next((number + 1 for number in later if self.lines[number].startswith("}")), later.stop)
        text = "".join(f"{line if len(line) <= LONGEST_LEXED else ''}\n" for line in self.lines[start:end])
        spans: list[Span] = []
        for _, token, value in self._lexer.get_tokens_unprocessed(text):
            *ended, rest = value.split("\n")
            for piece in ended:
                yield [*spans, Span(piece, _colour(token))]
                spans = []
            spans.append(Span(rest, _colour(token)))


def lexer_for(file: str) -> Any:
    return (find_lexer_class_for_filename(file) or TextLexer)()


@lru_cache(maxsize=1024)  # an editor draws every line again at each key
def coloured(lexer: Any, line: str) -> list[tuple[int, int, str]]:
    """The start, end and colour of each token of a line that is read on its own."""
    tokens = lexer.get_tokens_unprocessed(line[:LONGEST_LEXED] + "\n")
    return [(start, start + len(value), _colour(token)) for start, token, value in tokens if _colour(token)]


@cache
def _colour(token: Any) -> str:
    return next((colour for kind, colour in _COLOURS if token in kind), "")
