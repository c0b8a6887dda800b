"""The functions of a Python, JavaScript, Go or Java file, and the tree that holds them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from msgspec.structs import replace
from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import HARNESS_PATH, Code
from workbench.code.source import Function, Source, short_name
from workbench.code.syntax import (
    BLOCKS,
    CALLS,
    FUNCTIONS,
    LOOPS,
    STATEMENTS,
    children,
    contains,
    line_of,
    part,
    text,
    walk,
)
from workbench.facts.failure import Failure, Frame
from workbench.reports.paths import DEPENDENCIES

if TYPE_CHECKING:
    from workbench.code.dialect import Dialect

TOP_LEVEL = "<module>"
TEST_FILE = re.compile(
    r"(^|/)((unit_?)?tests?|__tests__|spec|testdata|fuzz)/|(^|/)(test_[^/]*|conftest\.py)$|[_.](test|spec)\.\w+$|(Tests?|Fuzzer)\.java$"
)
_CLASSES = (
    "class_definition",
    "class_declaration",
    "class",
    "enum_declaration",
    "record_declaration",
    "interface_declaration",
)
_DECLARING = ("variable_declarator", "short_var_declaration", "var_spec", "range_clause", "for_in_statement")


class Module(Source):
    dialect: "Dialect"

    def __init__(self, file: str, data: bytes, dialect: "Dialect") -> None:
        super().__init__(file, data)
        self.dialect = dialect

    @cached_property
    def root(self) -> Node:
        return self.dialect.parse(self.data if self.file.endswith(self.dialect.suffixes) else b"")

    @cached_property
    def routines(self) -> list["Routine"]:
        """Each before those inside it. One without a name goes by the name of the one around it."""
        top = Routine(self, TOP_LEVEL, self.root, self.root, self.root)
        found, waiting = [top], [(self.root, "", top)]
        while waiting:
            node, owner, outer = waiting.pop()
            if node.type in FUNCTIONS and (body := part(node, "body")):
                name, receiver = _name(node), next(walk(part(node, "receiver"), "type_identifier"), None)
                owner = text(receiver) or owner
                outer = Routine(self, f"{owner}.{name}".lstrip(".") if name else outer.name, node, node, body, outer)
                found.append(outer)
                owner = ""
            elif node.type in _CLASSES:
                owner = text(part(node, "name"))
            waiting += ((child, owner, outer) for child in reversed(node.named_children) if child.named_child_count)
        return found

    @cached_property
    def functions(self) -> list[Function]:
        return list(self.routines)

    def function_at(self, line: int) -> "Routine | None":
        """The innermost, unless the line only starts it: that line belongs to the statement that it is part of."""
        around = [one for one in self.routines if line_of(one.node) <= line <= one.node.end_point[0] + 1]
        inside = (one for one in reversed(around) if one.statements and line_of(one.statements[0]) <= line)
        named = next((one for one in reversed(around) if _name(one.node)), None)
        found = next(inside, None)
        return named if named and (not found or contains(found.node, named.node)) and named.statements else found

    def routine_of(self, node: Node) -> "Routine":
        return next((one for one in reversed(self.routines) if contains(one.body, node)), self.routines[0])


@dataclass(eq=False)
class Routine(Function):
    source: Module
    outer: "Routine | None" = None

    @cached_property
    def parameters(self) -> list[str]:
        """As a call gives them, so without a method's own object."""
        declared = children(part(self.node, "parameters")) or [*filter(None, [part(self.node, "parameter")])]
        named = (one.children_by_field_name("name") or list(walk(one, "identifier"))[:1] for one in declared)
        names = [text(name) for own in named for name in own]
        return [name for name in names if name not in ("", "self", "cls")]

    @cached_property
    def locals(self) -> set[str]:
        return {*self.parameters, *(name for name, _ in self._declarations)}

    @cached_property
    def statements(self) -> list[Node]:
        self.check_depth()
        return [node for node in self.own(*STATEMENTS) if _is_statement(node)]

    @cached_property
    def calls(self) -> list[Node]:
        return list(self.own(*CALLS))

    @property
    def named(self) -> "Routine":
        """Itself, or the function that it is a callback in."""
        return self.outer.named if self.outer and not _name(self.node) else self

    def own(self, *types: str) -> Iterator[Node]:
        """The nodes of its body that are in no other function."""
        waiting = [self.body]
        while waiting:
            node = waiting.pop()
            if node.type in types:
                yield node
            if node.type not in (*FUNCTIONS, "lambda_expression"):
                waiting += reversed(node.named_children)

    def visible(self, node: Node) -> set[str]:
        """The variables that have a value just before the node."""
        heads = (one for name in ("receiver", "result") for one in walk(part(self.node, name), "identifier"))
        names = {*self.parameters, *map(text, heads)}
        for name, declaration in self._declarations:
            in_loop = declaration.type in LOOPS and contains(part(declaration, "body"), node)
            if in_loop or (declaration.end_byte <= node.start_byte and self._is_live(declaration, node)):
                names.add(name)
        return (names | (self.outer.visible(self.node) if self.outer and self.outer.outer else set())) - {"_"}

    def _is_live(self, declaration: Node, node: Node) -> bool:
        if (
            declaration.type == "variable_declarator"
            and not part(declaration, "value")
            and self.source.dialect.compiled
        ):
            return False
        scope = declaration.parent
        while scope and scope.type not in (*BLOCKS, *LOOPS, "if_statement", "expression_switch_statement"):
            scope = scope.parent
        return not self.source.dialect.compiled or (declaration.type not in LOOPS and contains(scope, node))

    @cached_property
    def _declarations(self) -> list[tuple[str, Node]]:
        found = []
        for node in self.own(*_DECLARING, "assignment", "for_statement", "enhanced_for_statement", "named_expression"):
            for target in node.children_by_field_name("name") or node.children_by_field_name("left"):
                if not flow.owner(text(target)) and "subscript" not in target.type:
                    names = walk(target, "identifier", "shorthand_property_identifier_pattern")
                    found += [(text(name), node) for name in names]
        return found


class Tree(Code):
    dialect: "Dialect"
    skipped = (*DEPENDENCIES, "vendor", "__pycache__")

    def __init__(self, root: Path, read: Callable[[str], bytes], dialect: "Dialect") -> None:
        super().__init__(root, read)
        self.dialect = dialect

    def parsed(self, file: str, data: bytes) -> Source:
        return Module(file, data, self.dialect)

    def module(self, file: str) -> Module:
        source = self.source(file)
        assert isinstance(source, Module)
        return source

    def definitions(self, name: str, near: str) -> list[Function]:
        name = short_name(name)
        if own := [one for one in self.source(near).functions if one.short_name == name]:
            return own
        sources = dict.fromkeys(source for source, _ in self.matching(name, rf"\b{re.escape(name)}\b"))
        return [one for source in sources for one in source.functions if one.short_name == name]

    def named(self, failure: Failure) -> Failure:
        def renamed(frame: Frame) -> Frame:
            function = self.function(frame.place) if frame.in_tree else None
            return replace(frame, function=function.name) if function else frame

        known = {frame: renamed(frame) for frame in set(failure.frames)}
        return replace(failure, frames=tuple(known[frame] for frame in failure.frames))

    def _looks_like_harness(self, file: str) -> bool:
        """A module inside a package may be called `driver` or `fuzzy` and be none."""
        path, data = PurePosixPath(file), self.source(file).data
        if TEST_FILE.search(file) or re.search(rb"atheris\.Setup|fuzzerTestOneInput", data):
            return True
        starts = re.search(rb"\bmain\s*\(|__main__|\bargv\b|\bstdin\b", data) is not None
        words = re.sub(
            r"(?<=[a-z])(?=[A-Z])", "_", "/".join(path.parts[-2:] if len(path.parts) < 3 else path.parts[-1:])
        )
        return starts and HARNESS_PATH.search(words) is not None


def _name(function: Node) -> str:
    """Its own, or that of the variable or property that it is given to."""
    parent = function.parent
    given = parent and parent.type in ("variable_declarator", "pair", "assignment_expression", "field_definition")
    target = (
        next(filter(None, (part(parent, one) for one in ("name", "key", "left", "property"))), None) if given else None
    )
    return short_name(text(part(function, "name") or target)).strip("'\"")


def _is_statement(node: Node) -> bool:
    """Not the head of a loop, a string that documents, or a `switch` that gives a value."""
    parent = node.parent
    if parent is None or node.has_error:
        return False
    bodies = (part(parent, name) for name in ("body", "consequence", "alternative"))
    placed = parent.type in (*BLOCKS, "else_clause") or (parent.type in (*LOOPS, "if_statement") and node in bodies)
    return placed and not (node.type == "expression_statement" and children(node)[0].type == "string")
