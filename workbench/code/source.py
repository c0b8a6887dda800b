"""A parsed file and the functions in it."""

import re
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from workbench.code import syntax
from workbench.code.checks import checks_in
from workbench.code.dialects.c import C, is_cpp
from workbench.code.grammar import Grammar
from workbench.code.syntax import STATEMENTS, children, declared_name, line_of, own_parts, part, text, walk
from workbench.errors import BadInput
from workbench.facts.failure import Place

_OPAQUE = ("ERROR", "lambda_expression")
_SCOPES = ("class_specifier", "struct_specifier")


class Source:
    """A C or C++ file. `Module` is the same for the other languages."""

    def __init__(self, file: str, data: bytes) -> None:
        self.file = file
        self.data = data
        self.cpp = is_cpp(file, data)
        self.dialect: Grammar = C(self.cpp)

    @cached_property
    def root(self) -> Node:
        return self.dialect.parse(self.data)

    @cached_property
    def functions(self) -> list["Function"]:
        found, waiting = [], [(self.root, "")]
        while waiting:
            node, scope = waiting.pop()
            if node.type == "function_definition" and (header := _header(node)) and (body := part(node, "body")):
                name = re.sub(r"<[^<>]*>|\s|^\w+\((?=\w)|(?<=\w)\)$", "", text(part(header, "declarator")))
                found.append(Function(self, scope + name, node, header, body))
                continue
            inner = f"{scope}{text(part(node, 'name'))}::" if node.type in _SCOPES else scope
            waiting += ((child, inner) for child in reversed(node.named_children))
        return found

    def function_at(self, line: int) -> "Function | None":
        return next((one for one in self.functions if line_of(one.node) <= line <= one.node.end_point[0] + 1), None)

    def has_check(self, line: int) -> bool:
        """Whether the line holds part of the condition of an if, a loop, a ternary or an assertion."""
        return line in self._checking_lines

    @cached_property
    def _checking_lines(self) -> set[int]:
        return {line for check in checks_in(self.root) for line in syntax.lines_of(check)}

    def spelled(self, node: Node) -> str:
        """A node's text exactly as the file has it."""
        return self.data[node.start_byte : node.end_byte].decode("latin-1")

    def line(self, number: int) -> str:
        lines = self.data.split(b"\n", number)
        return lines[number - 1].decode(errors="replace").strip() if 0 < number <= len(lines) else ""


@dataclass(eq=False)
class Function:
    source: Source
    name: str
    node: Node
    header: Node  # the name and the parameters
    body: Node

    @property
    def short_name(self) -> str:
        return short_name(self.name)

    @cached_property
    def parameters(self) -> list[str]:
        declared = (declared_name(part(one, "declarator")) or one for one in children(part(self.header, "parameters")))
        return [name for one in declared if (name := text(one)) != "void"]

    @cached_property
    def locals(self) -> set[str]:
        return {*self.parameters, *(name for name, _ in self._declarations)}

    @cached_property
    def statements(self) -> list[Node]:
        """Those that parsed well enough to put something in front of."""
        self.check_depth()
        found, waiting = [], [self.body]
        while waiting:  # from the top, since tree-sitter finds a parent only by searching from the root
            if (node := waiting.pop()).type in STATEMENTS and _sound(node):
                found.append(node)
            waiting += (child for child in reversed(node.named_children) if child.type not in _OPAQUE)
        return found

    @cached_property
    def calls(self) -> list[Node]:
        return list(walk(self.body, "call_expression"))

    def statement_at(self, line: int) -> Node | None:
        """The innermost statement that itself evaluates something on the line, or else the next one."""
        for statement in self.statements:
            if any(line_of(own) <= line <= own.end_point[0] + 1 for own in own_parts(statement)):
                return statement
        return next((statement for statement in self.statements if line_of(statement) >= line), None)

    def statement_from(self, line: int) -> Node | None:
        """The statement that a check "before this line" goes in front of."""
        return next((one for one in self.statements if line_of(one) == line), None) or self.statement_at(line)

    def hides(self, node: Node, code: str) -> bool:
        """Whether the code names a local variable that is not in scope at the node."""
        wanted = set(re.findall(r"(?<![\w.>])[A-Za-z_]\w*", re.sub(r'"[^"]*"|>(?<!->)', " ", code))) & self.locals
        blocks = set(syntax.ancestors(node))
        visible = {name for name, one in self._declarations if one.parent in blocks and one.end_byte <= node.start_byte}
        if node.type == "for_statement":
            visible |= {name for name, one in self._declarations if one.parent == node}
        return bool(wanted - visible - set(self.parameters))

    @cached_property
    def _declarations(self) -> list[tuple[str, Node]]:
        found = walk(self.body, "declaration")
        return [(text(declared_name(name)), one) for one in found for name in one.children_by_field_name("declarator")]

    def check_depth(self) -> None:
        if syntax.is_too_deep(self.body):
            raise BadInput(f"{self.name} in {self.source.file} has code more than {syntax.NESTING} levels deep.")

    def leads_back(self, name: str) -> bool:
        """Whether a call of `name` can come back here, within a few calls in this file."""
        own, names = {one.short_name: one for one in self.source.functions}, {name}
        for _ in range(3):
            names |= {syntax.callee(call) for one in names & own.keys() for call in own[one].calls}
        return self.short_name in names

    def place(self, node: Node) -> Place:
        return Place(self.source.file, line_of(node), self.name)


def short_name(function: str) -> str:
    return function.rpartition("::")[2].rpartition(".")[2]


def _header(definition: Node) -> Node | None:
    return next(walk(part(definition, "declarator"), "function_declarator"), None)


def _sound(node: Node) -> bool:
    parent = node.parent
    if parent is None or any(own.has_error for own in own_parts(node)):
        return False
    if node == part(parent, "initializer") or parent.type in ("condition_clause", "init_statement"):
        return False
    before = node.prev_named_sibling
    after_macro = before is not None and before.type == "expression_statement" and before.has_error
    return (node.end_byte - node.start_byte > 1 or text(node) != ";") and not after_macro
