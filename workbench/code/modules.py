"""The functions of a Python, JavaScript, Go or Java file, and the tree that holds them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import repeat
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
    ancestors,
    children,
    contains,
    first_child,
    first_part,
    kind,
    line_of,
    lines_of,
    part,
    parts,
    text,
    walk,
    walk_all,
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
    "abstract_class_declaration",
    "class",
    "enum_declaration",
    "record_declaration",
    "interface_declaration",
)
_DECLARING = (
    "variable_declarator",
    "short_var_declaration",
    "var_spec",
    "range_clause",
    "for_in_statement",
    "for_statement",
    "enhanced_for_statement",
    "assignment",
    "named_expression",
)
_SCOPES = (*BLOCKS, *LOOPS, "if_statement", "expression_switch_statement")
# These give a function a name.
_NAMING = ("variable_declarator", "pair", "assignment_expression", "field_definition", "public_field_definition")
_FUZZER = re.compile(rb"atheris\.Setup|fuzzerTestOneInput")
_STARTS_A_PROGRAM = re.compile(rb"\bmain\s*\(|__main__|\bargv\b|\bstdin\b")


class Module(Source):
    """A file of Python, JavaScript, Go or Java."""

    dialect: "Dialect"

    def __init__(self, file: str, data: bytes, dialect: "Dialect") -> None:
        super().__init__(file, data)
        self.dialect = dialect

    @cached_property
    def root(self) -> Node:
        return self.dialect.parse_file(self.file, self.data if self.file.endswith(self.dialect.suffixes) else b"")

    @cached_property
    def routines(self) -> list["Routine"]:
        """Each before those inside it. One without a name goes by the name of the one around it."""
        top = Routine(self, TOP_LEVEL, self.root, self.root, self.root)
        found = [top]
        waiting = [(self.root, ("", top))]  # each node with the class and the routine that it is in
        while waiting:
            node, (owner, outer) = waiting.pop()
            if node.type in FUNCTIONS and (body := part(node, "body")):
                name = _qualified_name(node, owner) or outer.name
                outer = Routine(self, name, node, node, body, outer)
                found.append(outer)
                owner = ""
            elif node.type in _CLASSES:
                owner = text(part(node, "name"))
            waiting += zip(reversed(node.named_children), repeat((owner, outer)))
        return found

    @cached_property
    def functions(self) -> list[Function]:
        return list(self.routines)

    def function_at(self, line: int) -> "Routine | None":
        """The innermost, unless the line only starts it: that line belongs to the statement that it is part of."""
        for routine in reversed(self.routines):
            if line in lines_of(routine.node) and routine.owns(line):
                return routine
        return None

    def routine_of(self, node: Node) -> "Routine":
        return next((one for one in reversed(self.routines) if contains(one.body, node)), self.routines[0])


@dataclass(eq=False)
class Routine(Function):
    """A function of a `Module`, which may lie inside another."""

    source: Module
    outer: "Routine | None" = None

    @cached_property
    def parameters(self) -> list[str]:
        """As a call gives them, so without a method's own object."""
        names: list[Node] = []
        for declared in children(part(self.node, "parameters")) or parts(self.node, "parameter"):
            names += declared.children_by_field_name("name") or list(walk(declared, "identifier"))[:1]
        return [name for name in map(text, names) if name not in ("", "self", "cls")]

    @cached_property
    def statements(self) -> list[Node]:
        self.check_depth()
        return list(filter(_is_statement, self.own(*STATEMENTS)))

    @cached_property
    def calls(self) -> list[Node]:
        return list(self.own(*CALLS))

    @property
    def named(self) -> "Routine":
        """Itself, or the function that it is a callback in."""
        return self.outer.named if self.outer and not _name(self.node) else self

    def owns(self, line: int) -> bool:
        """Whether one of its lines is its own. A callback's head belongs to the statement that it is part of."""
        if not self.statements:
            return False
        return line_of(self.statements[0]) <= line or bool(_name(self.node))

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
        heads = walk_all(parts(self.node, "receiver", "result"), "identifier")
        names = {*self.parameters, *map(text, heads)}
        names.update(name for name, declaration in self._declarations if self._reaches(declaration, node))
        if self.outer and self.outer.outer:  # the top level's variables are left out
            names |= self.outer.visible(self.node)
        return names - {"_"}

    def _reaches(self, declaration: Node, node: Node) -> bool:
        """Whether what it declares has a value at the node. Only a compiler holds a name to its block."""
        if declaration.type in LOOPS and contains(part(declaration, "body"), node):
            return True
        if declaration.end_byte > node.start_byte:
            return False
        if not self.source.dialect.compiled:
            return True
        is_unset = declaration.type == "variable_declarator" and not part(declaration, "value")
        if is_unset or declaration.type in LOOPS:
            return False
        return contains(next(ancestors(declaration, *_SCOPES), None), node)

    @cached_property
    def _declarations(self) -> list[tuple[str, Node]]:
        return [(name, node) for node in self.own(*_DECLARING) for name in _declared_names(node)]


class Tree(Code):
    """The Python, JavaScript, Go or Java of a tree."""

    dialect: "Dialect"
    skipped = (*DEPENDENCIES, "vendor", "__pycache__")
    _definition = r"(?<![\w.]){0}\b|\.{0}\s*=[^=]"

    def __init__(self, root: Path, read: Callable[[str], bytes], dialect: "Dialect") -> None:
        super().__init__(root, read)
        self.dialect = dialect

    def parsed(self, file: str, data: bytes) -> Source:
        return Module(file, data, self.dialect)

    def module(self, file: str) -> Module:
        source = self.source(file)
        assert isinstance(source, Module)
        return source

    def named(self, failure: Failure) -> Failure:
        failure = super().named(failure)
        renamed = cache(self._renamed)  # a runaway recursion has few different frames
        return replace(failure, frames=tuple(map(renamed, failure.frames)))

    def _renamed(self, frame: Frame) -> Frame:
        if frame.in_tree and (function := self.function(frame.place)):
            return replace(frame, function=function.name)
        return frame

    def _looks_like_harness(self, file: str) -> bool:
        """A module inside a package may be called `driver` or `fuzzy` and be none."""
        data = self.source(file).data
        if TEST_FILE.search(file) or _FUZZER.search(data):
            return True
        path = PurePosixPath(file)
        telling = file if len(path.parts) <= 2 else path.name  # only a folder at the top says what a file is for
        words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", telling)
        return bool(HARNESS_PATH.search(words) and _STARTS_A_PROGRAM.search(data))


def _name(function: Node) -> str:
    """Its own, or that of the variable or property that it is given to."""
    name = part(function, "name")
    if name is None and kind(function.parent) in _NAMING:
        name = first_part(function.parent, "name", "key", "left", "property")
    return short_name(text(name)).strip("'\"")


def _qualified_name(function: Node, owner: str) -> str:
    """With its class, or in Go the type of its receiver. Nothing for a function without a name."""
    name = _name(function)
    if not name:
        return ""
    receiver = next(walk(part(function, "receiver"), "type_identifier"), None)
    return f"{text(receiver) or owner}.{name}".lstrip(".")


def _declared_names(declaration: Node) -> Iterator[str]:
    """To set a field or an element declares nothing."""
    for target in declaration.children_by_field_name("name") or declaration.children_by_field_name("left"):
        if not flow.owner(text(target)) and "subscript" not in target.type:
            yield from map(text, walk(target, "identifier", "shorthand_property_identifier_pattern"))


def _is_statement(node: Node) -> bool:
    """Not the head of a loop, a string that documents, or a `switch` that gives a value."""
    if node.has_error or (node.type, kind(first_child(node))) == ("expression_statement", "string"):
        return False
    parent = node.parent
    if kind(parent) in (*LOOPS, "if_statement"):
        return node in parts(parent, "body", "consequence", "alternative")
    return kind(parent) in (*BLOCKS, "else_clause")
