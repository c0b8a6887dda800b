"""Pieces of a patch, and their text in the layout of the code around them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from tree_sitter import Node

from workbench.code.source import Function, Source
from workbench.code.syntax import BLOCKS, body_of, line_of, part, walk

Edit = tuple[int, int, bytes]  # start, end, new bytes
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
        source, node = self.function.source, self.node
        if self.how in ("expression", "text"):
            return node.start_byte, node.end_byte, encoded(self.text, source)
        layout, margin = layout_of(self.function), indentation(source, node.start_byte)
        lines = layout.lines(self.text)
        if not in_block(node) and (self.how != "statement" or not lines or len(lines) > 1):
            return self._braced(layout, lines)
        start, end = _whole_lines(source, node)
        if self.how == "statement" and not lines:
            return start, end, b""
        if self.how == "statement":
            return node.start_byte, node.end_byte, encoded(f"\n{margin}".join(lines), source)
        if (start, end) == (node.start_byte, node.end_byte):  # it shares its line
            one_line = " ".join(line.strip() for line in lines)
            at, new = (start, f"{one_line} ") if self.how == "before" else (end, f" {one_line}")
            return at, at, encoded(new, source)
        at = end if self.how == "after" else _above_comments(source, node, start)
        spaced = self.how == "before" and len(lines) > 1 and source.data[:at].endswith((b"\n\n", b"\n\r\n"))
        return at, at, encoded("".join(f"{margin}{line}\n" for line in lines) + "\n" * spaced, source)

    def _braced(self, layout: "Layout", lines: list[str]) -> Edit:
        """The body of an `if` or a loop needs braces once it is more than one statement."""
        source, node = self.function.source, self.node
        assert node.parent
        margin = indentation(source, node.parent.start_byte)
        old = [source.spelled(node).replace("\r\n", "\n")]
        inside = {"before": lines + old, "after": old + lines}.get(self.how, lines)
        before = node.prev_sibling
        start = before.end_byte if before and before.type != "comment" else node.start_byte
        opening = f"\n{margin}{{" if layout.brace_below else " {"
        body = "".join(f"\n{margin}{layout.unit}{line}" for line in inside)
        return start, node.end_byte, encoded(f"{opening}{body}\n{margin}}}", source)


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
        return [re.sub(r"^\t+", lambda tabs: self.unit * len(tabs[0]), line) for line in code.split("\n") if line]


def block(head: str, *statements: str) -> str:
    return "\n".join([f"{head} {{", *(f"\t{line}" for one in statements for line in one.split("\n")), "}"])


def neutral(function: Function, statement: Node) -> str:
    """An existing statement, ready to be part of a piece."""
    margin, unit = indentation(function.source, statement.start_byte), layout_of(function).unit
    lines = (line.removeprefix(margin) for line in function.source.spelled(statement).splitlines())
    return "\n".join(re.sub(f"^({unit})+", lambda run: "\t" * (len(run[0]) // len(unit)), line) for line in lines)


def in_block(statement: Node) -> bool:
    parent = statement.parent
    if parent and parent.type == "labeled_statement":
        return in_block(parent)
    return parent is not None and parent.type in BLOCKS


def applied(data: bytes, edits: Iterable[Edit]) -> bytes:
    """Raises ValueError if two edits overlap. Insertions at one offset keep their order."""
    result, at = [], 0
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
    plain = [one for one in _INCLUDE.finditer(head) if _depth(head[: one.start()]) <= (not source.file.endswith(".c"))]
    at = ([one for one in plain if b"<" in one[0]] or plain)[-1].end() if plain else 0
    return [(at, at, encoded(f"#include <{header}>\n", source))]


def indentation(source: Source, at: int) -> str:
    line = source.data[source.data.rfind(b"\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(b" \t"))].decode()


@lru_cache(maxsize=256)
def layout_of(function: Function) -> Layout:
    """As the function's own `if`s have it, or else the file's."""
    source = function.source
    checks = list(walk(function.body, "if_statement"))
    if len(checks) < 3:
        checks += [check for other in source.functions[:40] for check in walk(other.body, "if_statement")]
    units, below, braced, spaced = Counter[str](), Counter[bool](), Counter[bool](), Counter[bool]()
    for check in checks:
        body = part(check, "consequence")
        inside = body_of(body)
        if not (body and inside):
            continue
        spaced[source.data[check.start_byte + 2] != ord("(")] += 1
        if body.type == "compound_statement":
            below[source.data[: body.start_byte].rstrip(b" \t").endswith(b"\n")] += 1
        if len(inside) == 1:
            braced[body.type == "compound_statement"] += 1
        outer, inner = indentation(source, check.start_byte), indentation(source, inside[0].start_byte)
        if inner.startswith(outer) and inner != outer:
            units[inner.removeprefix(outer)] += 1
    if not units and function.statements:
        own, first = (indentation(source, node.start_byte) for node in (function.node, function.statements[0]))
        units[first.removeprefix(own)] += 1
    unit = next((one for one, _ in units.most_common(1)), "") or "    "
    return Layout(unit, below[True] > below[False], braced[True] > braced[False], spaced[True] >= spaced[False])


def _depth(head: bytes) -> int:
    return len(re.findall(rb"(?m)^\s*#\s*if", head)) - len(re.findall(rb"(?m)^\s*#\s*endif", head))


def encoded(code: str, source: Source) -> bytes:
    crlf = source.data.count(b"\r\n") * 2 > source.data.count(b"\n")
    return re.sub(r"\r?\n", "\r\n" if crlf else "\n", code).encode("latin-1", "replace")


def _whole_lines(source: Source, node: Node) -> tuple[int, int]:
    """The lines that a statement has to itself, or else just its own bytes."""
    start = source.data.rfind(b"\n", 0, node.start_byte) + 1
    rest = re.compile(rb"[ \t]*(/\*[^\n]*\*/|//[^\n]*)?[ \t]*\r?\n").match(source.data, node.end_byte)
    alone = rest and not source.data[start : node.start_byte].strip()
    return (start, rest.end()) if rest and alone else (node.start_byte, node.end_byte)


def _above_comments(source: Source, node: Node, start: int) -> int:
    """A comment stays with the statement that it describes."""
    while (above := node.prev_sibling) and above.type == "comment" and above.end_point[0] + 2 == line_of(node):
        line_start = source.data.rfind(b"\n", 0, above.start_byte) + 1
        if source.data[line_start : above.start_byte].strip():
            break
        node, start = above, line_start
    return start
