"""The faulty code in other places of the tree, found by its syntax: layout, comments and local names do not count."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tree_sitter import Node

from workbench.code.index import Code
from workbench.code.modules import TEST_FILE
from workbench.code.source import Function
from workbench.code.syntax import contains, line_of, own_parts
from workbench.facts.failure import Place
from workbench.judge.change import Change

MODELS = 6  # statements that are looked for; a long patch has its mend near the trigger
MATCHES = 200  # of one model's punctuation, that are parsed
LEAST_MODEL_TOKENS = 3  # as in `n--;`, which is a copy only by the statements around it
LEAST_TOKENS = 4  # of one of those
# With this many tokens and names of its own, a statement is worth naming even where its neighbours differ.
TELLING_TOKENS, TELLING_NAMES = 12, 3
AROUND = 2  # statements on each side
SAME_AROUND = 3  # of those, that make it a copy
MOST_LOOK_ALIKES = 6  # a statement that is in more places is an idiom
LOCAL = "$"
_LITERALS = ("string", "string_literal", "char_literal", "interpreted_string_literal", "template_string")
_BUILT = re.compile(r"(^|/)(dist|build|esm|cjs|umd)/|\.(min|umd|esm|cjs)\.js$")
_TEST_DATA = re.compile(r"(^|/)(regress\w*|fixtures?|testsuite)/")
_GAP = r"(?:\s|/\*[^*]*\*/|(?://|#)[^\n]*\n)*"
Tokens = tuple[str, ...]


class Copy(NamedTuple):
    function: Function
    statement: Node
    is_close: bool  # the statements around it are the same too

    @property
    def place(self) -> Place:
        return self.function.place(self.statement)


def copies_of(change: Change, trigger: Place | None) -> list[Copy]:
    """Of the statements that the patch mends or guards, and of the trigger. One for each function, the close first."""
    added = {tokens_of(function, statement) for function, statement in change.statements}
    found: list[Copy] = []
    for function, model in islice(_models(change, trigger), MODELS):
        new = added - {tokens_of(function, one) for one in function.statements}
        left = [one for one in _like(change.after, function, model) if not _is_mended(change, one, function, new)]
        found += left if len(left) <= MOST_LOOK_ALIKES else [one for one in left if one.is_close]
    distinct: dict[Function, Copy] = {}
    for copy in sorted(found, key=lambda one: not one.is_close):
        distinct.setdefault(copy.function, copy)
    return list(distinct.values())


def tokens_of(function: Function, statement: Node) -> Tokens:
    """What the statement itself evaluates. Each local variable is known by the order in which they appear."""
    order: dict[str, int] = {}
    tokens = []
    for leaf in _leaves(statement):
        word = (leaf.text or b"").decode("latin-1")
        if leaf.type == "identifier" and word in function.locals:
            word = f"{LOCAL}{order.setdefault(word, len(order))}"
        tokens.append(word)
    return tuple(tokens)


def _leaves(statement: Node) -> Iterator[Node]:
    waiting = own_parts(statement)[::-1]
    while waiting:
        node = waiting.pop()
        if node.child_count and node.type not in _LITERALS:
            waiting += reversed(node.children)
        elif not node.type.endswith("comment"):
            yield node


def _models(change: Change, trigger: Place | None) -> Iterator[tuple[Function, Node]]:
    """Those in the trigger's function come first."""
    places = [Place(file, line) for file, (removed, _) in change.lines.items() for line in sorted(removed)]
    located = dict.fromkeys(filter(None, map(change.before.statement, filter(None, [trigger, *places]))))
    home = trigger.function if trigger else ""
    for function, statement in sorted(located, key=lambda pair: pair[0].name != home):
        if len(tokens_of(function, statement)) >= LEAST_MODEL_TOKENS:
            yield function, statement


def _like(code: Code, function: Function, model: Node) -> Iterator[Copy]:
    tokens = tokens_of(function, model)
    around = _around(function, model)
    names = {token for token in tokens if token.isidentifier()}
    is_telling = len(tokens) >= TELLING_TOKENS and len(names) >= TELLING_NAMES
    for other, statement in _with_tokens(code, tokens):
        same = sum(one in around for one in _around(other, statement))
        is_close = same >= SAME_AROUND
        if is_close or is_telling:
            yield Copy(other, statement, is_close and not _is_built_from(other.source.file, function.source.file))


def _is_built_from(file: str, original: str) -> bool:
    """A bundle, or the same module in another format, follows its source without anyone's help."""
    return file != original and _BUILT.search(file) is not None


def _with_tokens(code: Code, tokens: Tokens) -> Iterator[tuple[Function, Node]]:
    """A pattern finds the likely lines, so that most files need no parsing."""
    start = next((at for at, token in enumerate(tokens) if not token.startswith(LOCAL)), 0)
    pattern = _GAP.join(r"\w+" if token.startswith(LOCAL) else re.escape(token) for token in tokens[start:])
    longest = max((token for token in tokens if not token.startswith(LOCAL)), key=len, default="")
    files = [file for file in code.files if not (TEST_FILE.search(file) or _TEST_DATA.search(file))]
    for source, line in islice(code.matching(longest, pattern, files), MATCHES):
        function = source.function_at(line)
        if not function or code.is_harness(source.file):
            continue
        for statement in function.statements:
            if line_of(statement) <= line <= statement.end_point[0] + 1 and tokens_of(function, statement) == tokens:
                yield function, statement


def _around(function: Function, statement: Node) -> list[Tokens]:
    telling = [one for one in function.statements if one == statement or len(tokens_of(function, one)) >= LEAST_TOKENS]
    at = telling.index(statement)
    neighbours = [*telling[max(at - AROUND, 0) : at], *telling[at + 1 : at + 1 + AROUND]]
    return [tokens_of(function, one) for one in neighbours]


def _is_mended(change: Change, copy: Copy, original: Function, new: set[Tokens]) -> bool:
    """Whether it is the patched code itself, or already has what the patch adds."""
    function = copy.function
    if (function.source.file, function.name) == (original.source.file, original.name):
        return _is_beside_the_change(change, copy) or not _has_twice(original, tokens_of(function, copy.statement))
    return _is_beside_the_change(change, copy) or any(tokens_of(function, one) in new for one in function.statements)


def _has_twice(function: Function, tokens: Tokens) -> bool:
    return sum(tokens_of(function, one) == tokens for one in function.statements) > 1


def _is_beside_the_change(change: Change, copy: Copy) -> bool:
    """Whether a changed statement is this one, or leads to it within the same block."""
    own = (statement for function, statement in change.statements if function is copy.function)
    return any(one.start_byte <= copy.statement.end_byte and contains(one.parent, copy.statement) for one in own)
