"""Pieces of a patch, and their text in the layout of the code around them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from tree_sitter import Node

from workbench.code.source import Function, Source
from workbench.code.syntax import BLOCKS, body_of, kind, line_of, lines_of, part, walk, walk_all

Edit = tuple[int, int, bytes]  # start, end, new bytes
USUAL_UNIT = "    "
ENOUGH_IFS = 3  # to show a function's own habits
SAMPLED_FUNCTIONS = 40  # that show a file's
_REST_OF_LINE = re.compile(rb"[ \t]*(/\*[^\n]*\*/|//[^\n]*)?[ \t]*\r?\n")
_INCLUDE = re.compile(rb"(?m)^#[ \t]*include[ \t]*[<\"].*\n")


@dataclass(frozen=True)
class Piece:
    """Statements are written as `block` writes them, with a tab for each level; `edit` lays them out.

    A piece that is only `text`, such as a declaration's type, cannot be switched at run time.
    """

    function: Function
    node: Node
    how: Literal["before", "after", "statement", "expression", "text"]
    text: str

    def edit(self) -> Edit:
        node = self.node
        if self.how in ("expression", "text"):
            return self._edit(node.start_byte, node.end_byte, self.text)
        lines = layout_of(self.function).lines(self.text)
        stays_one_statement = self.how == "statement" and len(lines) == 1
        if not (stays_one_statement or in_block(node)):
            return self._braced(lines)
        if self.how == "statement":
            return self._in_its_place(lines)
        if _whole_lines(self.function.source, node) == node.byte_range:
            return self._on_its_line(lines)
        return self._on_new_lines(lines)

    def _edit(self, start: int, end: int, code: str) -> Edit:
        return start, end, encoded(code, self.function.source)

    def _margin(self, node: Node) -> str:
        return indentation(self.function.source, node.start_byte)

    def _in_its_place(self, lines: list[str]) -> Edit:
        if not lines:
            return self._edit(*_whole_lines(self.function.source, self.node), "")
        return self._edit(*self.node.byte_range, f"\n{self._margin(self.node)}".join(lines))

    def _on_its_line(self, lines: list[str]) -> Edit:
        """Beside a statement that shares its line."""
        code = " ".join(map(str.strip, lines))
        start, end = self.node.byte_range
        if self.how == "before":
            return self._edit(start, start, f"{code} ")
        return self._edit(end, end, f" {code}")

    def _on_new_lines(self, lines: list[str]) -> Edit:
        source = self.function.source
        code = _indented(lines, self._margin(self.node))
        if self.how == "after":
            _, end = _whole_lines(source, self.node)
            return self._edit(end, end, code)
        at = line_start(source, first_comment_on(source, self.node).start_byte)
        if len(lines) > 1 and source.data.endswith((b"\n\n", b"\n\r\n"), 0, at):
            code += "\n"  # it starts a paragraph, so it becomes one
        return self._edit(at, at, code)

    def _braced(self, lines: list[str]) -> Edit:
        """The body of an `if` or a loop needs braces once it is more than one statement."""
        node = self.node
        assert node.parent
        layout = layout_of(self.function)
        margin = self._margin(node.parent)
        old = [self.function.source.spelled(node).replace("\r\n", "\n")]
        inside = {"before": lines + old, "after": old + lines}.get(self.how, lines)
        before = node.prev_sibling
        start = before.end_byte if before and before.type != "comment" else node.start_byte
        opening = f"\n{margin}{{" if layout.brace_below else " {"
        return self._edit(start, node.end_byte, f"{opening}\n{_indented(inside, margin + layout.unit)}{margin}}}")


@dataclass(frozen=True)
class Layout:
    unit: str
    brace_below: bool
    lone_braces: bool  # around a single statement
    keyword_space: bool

    def lines(self, code: str) -> list[str]:
        if not self.lone_braces:
            code = re.sub(r"(?m) \{\n(\t+[^\n]*)\n\t*\}$", r"\n\1", code)
        if self.brace_below:
            code = re.sub(r"(?m)^(\t*)(.*) \{$", r"\1\2\n\1{", code)
        if not self.keyword_space:
            code = re.sub(r"(?m)^(\t*(?:if|while)) \(", r"\1(", code)
        return list(filter(None, with_unit(code, self.unit).split("\n")))


def with_unit(code: str, unit: str) -> str:
    """Code that is written with a tab for each level, in a file's own unit of indentation."""
    return re.sub(r"(?m)^\t+", lambda tabs: unit * len(tabs[0]), code)


def block(head: str, *statements: str) -> str:
    return "\n".join([f"{head} {{", *one_level_in(statements), "}"])


def one_level_in(statements: Iterable[str]) -> list[str]:
    return ["\t" + statement.replace("\n", "\n\t") for statement in statements]


def neutral(function: Function, statement: Node) -> str:
    """An existing statement, ready to be part of a piece."""
    margin = indentation(function.source, statement.start_byte)
    unit = layout_of(function).unit
    code = "\n".join(line.removeprefix(margin) for line in function.source.spelled(statement).splitlines())
    return re.sub(f"(?m)^({unit})+", lambda run: "\t" * run[0].count(unit), code)


def in_block(statement: Node) -> bool:
    """Whether another statement can stand beside it."""
    parent = statement.parent
    if parent and parent.type == "labeled_statement":
        return in_block(parent)
    return kind(parent) in BLOCKS


def applied(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Raises ValueError if two edits overlap. Insertions at one offset keep their order."""
    result = []
    at = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < at:
            raise ValueError("overlapping edits")
        result += [data[at:start], new]
        at = end
    return b"".join([*result, data[at:]])


def include(source: Source, header: str) -> list[Edit]:
    """Add a system header after the last unconditional #include of the file's head."""
    if f"<{header}>".encode() in source.data:
        return []
    head = source.data[: source.functions[0].node.start_byte]
    guards = 0 if source.file.endswith(".c") else 1  # a header is all inside one #if
    plain = [one for one in _INCLUDE.finditer(head) if _open_conditions(head[: one.start()]) <= guards]
    last = max(plain, key=lambda one: (b"<" in one[0], one.end()), default=None)
    at = last.end() if last else 0
    return [(at, at, encoded(f"#include <{header}>\n", source))]


def _open_conditions(head: bytes) -> int:
    return len(re.findall(rb"(?m)^\s*#\s*if", head)) - len(re.findall(rb"(?m)^\s*#\s*endif", head))


def line_start(source: Source, at: int) -> int:
    return source.data.rfind(b"\n", 0, at) + 1


def indentation(source: Source, at: int) -> str:
    """That of the line that holds an offset."""
    line = source.data[line_start(source, at) : at]
    return line.removesuffix(line.lstrip(b" \t")).decode()


def extra_indentation(source: Source, outer: Node, inner: Node) -> str:
    """What one node's line has more than another's; nothing if their margins do not agree."""
    less = indentation(source, outer.start_byte)
    more = indentation(source, inner.start_byte)
    return more.removeprefix(less) if more.startswith(less) else ""


def starts_line(source: Source, node: Node) -> bool:
    return not source.data[line_start(source, node.start_byte) : node.start_byte].strip()


def first_comment_on(source: Source, node: Node) -> Node:
    """The first of the comments right above a node, or else the node: a comment stays with what it describes."""
    above = node.prev_sibling
    while above and _describes(source, above, node):
        node = above
        above = node.prev_sibling
    return node


def _describes(source: Source, above: Node, node: Node) -> bool:
    return above.type.endswith("comment") and lines_of(above).stop == line_of(node) and starts_line(source, above)


@lru_cache(maxsize=256)
def layout_of(function: Function) -> Layout:
    """As most of the function's own `if`s have it, or else the file's."""
    source = function.source
    units: Counter[str] = Counter()
    below: Counter[bool] = Counter()
    braced: Counter[bool] = Counter()
    spaced: Counter[bool] = Counter()
    for check, body, inside in _sample_ifs(function):
        has_braces = body.type == "compound_statement"
        spaced[not source.data.startswith(b"if(", check.start_byte)] += 1
        units[extra_indentation(source, check, inside[0])] += 1
        if has_braces:
            below[starts_line(source, body)] += 1
        if len(inside) == 1:
            braced[has_braces] += 1
    del units[""]
    return Layout(
        unit=max(units, key=units.__getitem__, default="") or _first_unit(function),
        brace_below=below[True] > below[False],
        lone_braces=braced[True] > braced[False],
        keyword_space=spaced[True] >= spaced[False],
    )


def _sample_ifs(function: Function) -> Iterator[tuple[Node, Node, list[Node]]]:
    """Each with its body and the statements in that."""
    checks = list(walk(function.body, "if_statement"))
    if len(checks) < ENOUGH_IFS:
        bodies = (other.body for other in function.source.functions[:SAMPLED_FUNCTIONS])
        checks += walk_all(bodies, "if_statement")
    for check in checks:
        body = part(check, "consequence")
        if body and (inside := body_of(body)):
            yield check, body, inside


def _first_unit(function: Function) -> str:
    if not function.statements:
        return USUAL_UNIT
    return extra_indentation(function.source, function.node, function.statements[0]) or USUAL_UNIT


def encoded(code: str, source: Source) -> bytes:
    """With the line ends that most of the file has."""
    crlf = source.data.count(b"\r\n") * 2 > source.data.count(b"\n")
    return re.sub(r"\r?\n", "\r\n" if crlf else "\n", code).encode("latin-1", "replace")


def _indented(lines: list[str], margin: str) -> str:
    return "".join(f"{margin}{line}\n" for line in lines)


def _whole_lines(source: Source, node: Node) -> tuple[int, int]:
    """The lines that a statement has to itself, or else just its own bytes."""
    rest = _REST_OF_LINE.match(source.data, node.end_byte)
    if rest and starts_line(source, node):
        return line_start(source, node.start_byte), rest.end()
    return node.byte_range
