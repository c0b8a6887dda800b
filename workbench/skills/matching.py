"""Find a learned pattern in other code, and make the same change there."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from workbench.code.edits import applied, first_comment_on, indentation, line_start
from workbench.code.index import Code
from workbench.code.source import Source, short_name
from workbench.code.syntax import contains
from workbench.code.tokens import DOCSTRING, Token, code_tokens
from workbench.facts.failure import Place
from workbench.skills.effect import Edit, Hunk
from workbench.skills.holes import Names, bound, filled, keys_in, margin_of, matches, words_in

DRIFT = 100  # lines by which a hunk may lie further from the first than it did
LEAST_LOOSE_TOKENS = 6

Splice = tuple[int, int, bytes]
_REST_OF_LINE = re.compile(rb"[ \t]*(#[^\r\n]*|//[^\r\n]*|/\*[^\n]*?\*/[ \t]*)?(?=\r?\n)")


class _Spot(NamedTuple):
    """Where a hunk fits."""

    hunk: Hunk
    tokens: Sequence[Token]  # for the words of `above`, `find` and `below`

    @property
    def above(self) -> Sequence[Token]:
        return self.tokens[: len(words_in(self.hunk.above))]

    @property
    def found(self) -> Sequence[Token]:
        return self.tokens[len(self.above) :][: len(words_in(self.hunk.find))]

    @property
    def line(self) -> int:
        """Of the first token that is replaced, or else of the one beside the new code."""
        return (self.tokens[len(self.above) :] or self.tokens[-1:])[0].line


@dataclass(frozen=True)
class Match:
    edit: Edit
    source: Source
    spots: tuple[_Spot, ...]
    names: Names

    @property
    def place(self) -> Place:
        line = self.spots[0].line
        function = self.source.function_at(line)
        return Place(self.source.file, line, function.name if function else "")

    @property
    def likeness(self) -> tuple[bool, bool, int]:
        """Whether it is the function and the file that the edit was learned in, and how many names it shares."""
        kept = sum(key.lstrip(".") == name for key, name in self.names.items())
        return short_name(self.place.function) == self.edit.function, self.source.file == self.edit.file, kept


def matches_in(code: Code, edit: Edit, files: Iterable[str]) -> Iterator[Match]:
    """Every place in these files that has all of the edit's hunks, and is not yet changed in that way."""
    first, *others = edit.hunks
    words = words_in(first.old)
    needed = [word.text.encode() for word in words if not word.key and word.text.isascii() and word.text != DOCSTRING]
    for source in map(code.source, files):
        if not all(word in source.data for word in needed):
            continue
        for spot, names in _spots(source, first, {}):
            if match := _completed(Match(edit, source, (spot,), names), others):
                yield match


def loosened(edit: Edit) -> Edit | None:
    """Without the lines around each change, for other surroundings. None if too little would be left."""
    hunks = tuple(_loosened(hunk) for hunk in edit.hunks if not hunk.is_anchor)
    shown = "\n".join(hunk.old for hunk in hunks)
    unbound = keys_in("\n".join(hunk.write for hunk in hunks)) & keys_in("\n".join(one.old for one in edit.hunks))
    if len(words_in(shown)) < LEAST_LOOSE_TOKENS or not unbound <= keys_in(shown):
        return None
    return replace(edit, hunks=hunks)


def changed_sources(code: Code, main: Match, others: Sequence[Edit]) -> dict[str, bytes]:
    """The files with the main edit made, and each of the pattern's other edits that has a place."""
    taken = [main]
    homeless = []
    for edit in others:
        if match := _best_for(code, edit, taken):
            taken.append(match)
        elif edit.file == main.edit.file and _is_needed_by(main, edit):
            homeless.append(edit)
    renamed = _renamed(taken)
    splices: dict[Source, list[Splice]] = {main.source: [_declared(main, edit, renamed) for edit in homeless]}
    for match in taken:
        splices.setdefault(match.source, []).extend(_splices(match, renamed))
    files = {source.file: applied(source.data, own) for source, own in splices.items()}
    if main.source.file != main.edit.file:
        return files
    return {edit.file: filled(edit.hunks[0].write, {}).encode() for edit in others if _can_add(code, edit)} | files


def _can_add(code: Code, edit: Edit) -> bool:
    """A skill may come from anyone, so its new file must be a source, inside the tree, that is not there yet."""
    path = PurePosixPath(edit.file)
    is_inside = not path.is_absolute() and not any(part.startswith(".") for part in path.parts)
    return edit.is_new and is_inside and edit.file.endswith(code.suffixes) and edit.file not in code.files


def _spots(source: Source, hunk: Hunk, known: Names) -> Iterator[tuple[_Spot, Names]]:
    tokens = code_tokens(source)
    words = words_in(hunk.old)
    mended = words_in(f"{hunk.above}\n{hunk.write}\n{hunk.below}")
    for start, names in matches(words, tokens, known):
        if len(mended) <= len(words) or bound(mended, tokens[start : start + len(mended)], names) is None:
            yield _Spot(hunk, tokens[start : start + len(words)]), names


def _completed(match: Match, hunks: Sequence[Hunk]) -> Match | None:
    """With each further hunk at the nearest place that fits. An anchor only tells names, so it may be missing."""
    start = match.spots[0].tokens[0].line
    for hunk in hunks:
        fitting = [
            (abs(spot.tokens[0].line - start - hunk.line), spot, names)
            for spot, names in _spots(match.source, hunk, match.names)
            if hunk.is_anchor or _is_free(spot, match.spots)
        ]
        nearest = min(fitting, key=lambda one: one[0], default=None)
        if nearest and nearest[0] <= DRIFT:
            match = Match(match.edit, match.source, (*match.spots, nearest[1]), nearest[2])
        elif not hunk.is_anchor:
            return None
    return match


def _is_free(spot: _Spot, taken: Iterable[_Spot]) -> bool:
    """Whether no other change is made on its lines."""
    return all(_changed_lines(spot).isdisjoint(_changed_lines(other)) for other in taken)


def _changed_lines(spot: _Spot) -> set[int]:
    """New code counts as a change of the line that it follows."""
    if spot.hunk.is_anchor:
        return set()
    return {token.line for token in spot.found or spot.above[-1:]} or {spot.tokens[0].line - 1}


def _loosened(hunk: Hunk) -> Hunk:
    """New code keeps the line that it goes in front of, or else the one that it follows."""
    if hunk.find:
        return replace(hunk, above="", below="")
    below = hunk.below.partition("\n")[0]
    if keys_in(below) & keys_in(hunk.write):
        return replace(hunk, above="", below=below)
    return replace(hunk, above=hunk.above.rpartition("\n")[2], below="")


def _best_for(code: Code, edit: Edit, taken: Sequence[Match]) -> Match | None:
    """An edit that was in the main one's file follows that to its new file."""
    main = taken[0]
    file = main.source.file if edit.file == main.edit.file else edit.file
    if edit.is_new or file not in code.files:
        return None
    spots = [spot for match in taken if match.source.file == file for spot in match.spots]
    free = (one for one in matches_in(code, edit, [file]) if all(_is_free(spot, spots) for spot in one.spots))
    return max(free, key=lambda one: one.likeness, default=None)


def _is_needed_by(main: Match, edit: Edit) -> bool:
    """Whether it only adds something, such as a helper or an import, whose name the main edit uses and lacks."""
    if edit.is_new or edit.hunks[0].find:
        return False
    used = {word.text for hunk in main.edit.hunks for word in words_in(hunk.write)}
    missing = used - {token.word for token in code_tokens(main.source)}
    return any(word.text in missing for word in words_in(edit.hunks[0].write.strip().partition("\n")[0]))


def _renamed(taken: Collection[Match]) -> Names:
    """The names that the files no longer have, such as that of a function which one edit defines and another calls."""
    present = {token.word for source in {match.source for match in taken} for token in code_tokens(source)}
    return {key: name for match in taken for key, name in match.names.items() if key.lstrip(".") not in present}


def _declared(main: Match, edit: Edit, renamed: Names) -> Splice:
    """Above the function; or, for code without a margin, above whatever holds the function at the top level."""
    source = main.source
    code = filled(edit.hunks[0].write, renamed).lstrip("\n")
    function = source.function_at(main.place.line)
    node = function.node if function else source.root.children[0]
    if not margin_of(code):
        node = next((one for one in source.root.children if contains(one, node)), node)
    at = line_start(source, first_comment_on(source, node).start_byte)
    return at, at, _encoded(f"{code}\n\n", source)


def _splices(match: Match, renamed: Names) -> Iterator[Splice]:
    source = match.source
    for spot in match.spots:
        if spot.hunk.is_anchor:
            continue
        code = _indented(filled(spot.hunk.write, renamed | match.names), source, spot)
        start, end, code = _replacing(source, spot.found, code) if spot.found else _inserting(source, spot, code)
        yield start, end, _encoded(code, source)


def _replacing(source: Source, found: Sequence[Token], code: str) -> tuple[int, int, str]:
    start = line_start(source, found[0].start)
    if source.data[start : found[0].start].strip():
        return found[0].start, found[-1].end, code.lstrip()
    rest = _REST_OF_LINE.match(source.data, found[-1].end)
    if rest and not code:
        return start, source.data.index(b"\n", rest.end()) + 1, ""
    return start, found[-1].end, code


def _inserting(source: Source, spot: _Spot, code: str) -> tuple[int, int, str]:
    if not spot.above:
        at = line_start(source, spot.tokens[0].start)
        return at, at, code.lstrip("\n") + "\n"
    rest = _REST_OF_LINE.match(source.data, spot.above[-1].end)
    at = rest.end() if rest else spot.above[-1].end
    return at, at, f"\n{code}"


def _indented(code: str, source: Source, spot: _Spot) -> str:
    """Each margin becomes the one that the same lines have here."""
    pairs = zip(words_in(spot.hunk.old), spot.tokens, strict=True)
    margins = {word.margin: indentation(source, token.start) for word, token in reversed(list(pairs))}
    lines = []
    for line in code.split("\n"):
        old = max((one for one in margins if line.strip() and line.startswith(one)), key=len, default=None)
        lines.append(line if old is None else margins[old] + line.removeprefix(old))
    return "\n".join(lines)


def _encoded(code: str, source: Source) -> bytes:
    has_returns = source.data.count(b"\r\n") * 2 > source.data.count(b"\n")
    return (code.replace("\n", "\r\n") if has_returns else code).encode()
