"""The pieces of a command line: its arguments and its variables, as words and numbers."""

import os
import re
import shlex
from collections.abc import Iterator

from workbench.experiment.cases.pieces import Piece, Pieces

_WORD = re.compile(rb"""\s*((?:[^\s'"\\;&|<>()$`*?]|'[^']*'|"[^"$`\\]*"|\\.)+)""")
_VARIABLE = re.compile(rb"[A-Za-z_]\w*=")
_OPTION = re.compile(rb"--?[A-Za-z][\w-]*=?")
_PATH = re.compile(rb".*/|.*\.[A-Za-z]\w{0,4}$")
# Their words choose what to run, and are no input to it.
_TOOLS = re.compile(rb"(.*/)?(go|mvnw?|gradlew?|make|ctest|meson|npm|npx|yarn|pytest|java)")


class CommandLine(Pieces):
    def of(self, data: bytes) -> list[Piece]:
        """None in a line that is more than one plain command."""
        words = _words(data)
        program = next((word for word in words if not _VARIABLE.match(word[1])), None)
        if not program or _TOOLS.fullmatch(program[1]):
            return []
        return [
            piece for word in words if word is not program for piece in _pieces_in(word, word.start() < program.start())
        ]

    def is_sound(self, data: bytes) -> bool:
        return bool(_words(data))

    def text_in(self, spelled: bytes) -> bytes:
        return os.fsencode("".join(shlex.split(os.fsdecode(spelled))))

    def respelled(self, spelled: bytes, text: bytes) -> bytes:
        return os.fsencode(shlex.quote(os.fsdecode(text)))


def _words(line: bytes) -> list[re.Match[bytes]]:
    words = list(_WORD.finditer(line))
    return words if b"".join(word[0] for word in words) == line.rstrip() else []


def _pieces_in(word: re.Match[bytes], is_variable: bool) -> Iterator[Piece]:
    name = (_VARIABLE if is_variable else _OPTION).match(word[1])
    start = word.start(1) + (name.end() if name else 0)
    value = word.string[start : word.end()]
    if _PATH.match(value):  # another name would only be a file that is not there
        return
    yield Piece("removable", *word.span())
    if re.fullmatch(rb"-?\d{1,18}", value):
        yield Piece("number", start, word.end())
    elif value:
        yield Piece("text", start, word.end())
