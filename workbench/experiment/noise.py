"""The parts of a program's output that vary by themselves: times, addresses, ids, and order."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher

MASK = b"\0"
LEARNED_LINES = 200  # of one pair of outputs
LEARNED_WORDS = 400  # of one line
_WORD = re.compile(rb"[\w.:+/-]+|\S")
_DIGIT = re.compile(rb"\d")
# A word is known by its neighbours, its punctuation and roughly its length. So a time hides no other number.
Spot = tuple[bytes, bytes, int, bytes]


class Noise:
    def __init__(self) -> None:
        self._spots: set[Spot] = set()
        self._lines_move = False
        self._words_move = False

    @property
    def is_known(self) -> bool:
        return bool(self._spots) or self._lines_move or self._words_move

    def learn(self, one: bytes, other: bytes) -> None:
        """From two outputs of one program for one input."""
        if self.steady(one) == self.steady(other):
            return
        for ours, theirs in _differing_lines(one, other):
            self._learn_from(_WORD.findall(ours), _WORD.findall(theirs))
        ours_left = self.steady(one)
        theirs_left = self.steady(other)
        if ours_left != theirs_left and sorted(ours_left.split(b"\n")) == sorted(theirs_left.split(b"\n")):
            self._lines_move = True

    def steady(self, output: bytes) -> bytes:
        """The same for any two outputs that differ only in what varies by itself."""
        lines = list(map(self._steady_line, output.split(b"\n")))
        return b"\n".join(sorted(lines) if self._lines_move else lines)

    def unvarying(self, output: bytes) -> list[bytes]:
        """The longest pieces that every run prints."""
        if not self.is_known:
            return [output]
        return [line for line in output.split(b"\n") if self._steady_line(line) == line]

    def _learn_from(self, ours: list[bytes], theirs: list[bytes]) -> None:
        if sorted(ours) == sorted(theirs):
            self._words_move = True
            return
        matcher = SequenceMatcher(None, ours[:LEARNED_WORDS], theirs[:LEARNED_WORDS], autojunk=False)
        for tag, start, end, first, last in matcher.get_opcodes():
            if tag == "replace":
                self._spots.update(_spots(ours)[start:end], _spots(theirs)[first:last])

    def _steady_line(self, line: bytes) -> bytes:
        words = _WORD.findall(line)
        masked = [MASK if spot in self._spots else word for word, spot in zip(words, _spots(words), strict=True)]
        if self._words_move:
            return b" ".join(sorted(masked))
        return line if masked == words else b" ".join(masked)  # the padding may vary with the word


def _differing_lines(one: bytes, other: bytes) -> Iterator[tuple[bytes, bytes]]:
    """In pairs, wherever each of the two has moved to."""
    ours = Counter(one.split(b"\n"))
    theirs = Counter(other.split(b"\n"))
    only_ours = sorted((ours - theirs).elements(), key=_form)
    only_theirs = sorted((theirs - ours).elements(), key=_form)
    return zip(only_ours[:LEARNED_LINES], only_theirs, strict=False)


def _form(line: bytes) -> list[bytes]:
    return sorted(map(_as_neighbour, _WORD.findall(line)))


def _spots(words: list[bytes]) -> list[Spot]:
    around = [b"", *map(_as_neighbour, words), b""]
    return [
        (around[at], re.sub(rb"\w+", b"", word), len(word).bit_length(), around[at + 2])
        for at, word in enumerate(words)
    ]


def _as_neighbour(word: bytes) -> bytes:
    return b"0" if _DIGIT.search(word) else word
