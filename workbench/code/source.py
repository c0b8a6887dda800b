"""A parsed file and the functions in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

from tree_sitter import Node

from workbench.code import syntax
from workbench.code.checks import checks_in
from workbench.code.dialects.c import C, is_cpp
from workbench.code.grammar import Grammar
from workbench.code.syntax import STATEMENTS, children, declared_name, line_of, lines_of, own_parts, part, text, walk
from workbench.errors import BadInput
from workbench.facts.failure import Place

_OPAQUE = ("ERROR", "lambda_expression")
_SCOPES = ("class_specifier", "struct_specifier")
_NOT_THE_NAME = re.compile(r"<[^<>]*>|\s|^\w+\((?=\w)|(?<=\w)\)$")  # template arguments, and a macro around it
_NOT_A_VARIABLE = re.compile(r'"[^"]*"|>(?<!->)')
_VARIABLE = re.compile(r"(?<![\w.>])[A-Za-z_]\w*")
RECURSION_CALLS = 3  # the longest way back to a function that is looked for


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
        found = []
        waiting = [(self.root, "")]
        while waiting:
            node, scope = waiting.pop()
            if function := self._defined(node, scope):
                found.append(function)
                continue
            if node.type in _SCOPES:
                scope += text(part(node, "name")) + "::"
            waiting += zip(reversed(node.named_children), repeat(scope))
        return found

    def _defined(self, node: Node, scope: str) -> "Function | None":
        if node.type != "function_definition":
            return None
        header = next(walk(part(node, "declarator"), "function_declarator"), None)
        body = part(node, "body")
        if header is None or body is None:
            return None
        name = _NOT_THE_NAME.sub("", text(part(header, "declarator")))
        return Function(self, scope + name, node, header, body)

    def function_at(self, line: int) -> "Function | None":
        return next((one for one in self.functions if line in lines_of(one.node)), None)

    def functions_named(self, name: str) -> list["Function"]:
        """`name` is without its class or namespace."""
        return [one for one in self.functions if one.short_name == name]

    def has_check(self, line: int) -> bool:
        """Whether the line holds part of the condition of an if, a loop, a ternary or an assertion."""
        return line in self._checking_lines

    @cached_property
    def _checking_lines(self) -> set[int]:
        return {line for check in checks_in(self.root) for line in lines_of(check)}

    def spelled(self, node: Node) -> str:
        """A node's text exactly as the file has it."""
        return self.data[node.start_byte : node.end_byte].decode("latin-1")

    def line(self, number: int) -> str:
        lines = self.data.split(b"\n", number)
        return lines[number - 1].decode(errors="replace").strip() if 0 < number <= len(lines) else ""


@dataclass(eq=False)
class Function:
    """A function of any language. `Routine` adds what only those with closures need."""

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
        names = map(_parameter_name, children(part(self.header, "parameters")))
        return [name for name in names if name != "void"]

    @cached_property
    def locals(self) -> set[str]:
        return {*self.parameters, *dict(self._declarations)}

    @cached_property
    def statements(self) -> list[Node]:
        """Those that parsed well enough to put something in front of."""
        self.check_depth()
        found = []
        waiting = [self.body]
        while waiting:  # from the top, since tree-sitter finds a parent only by searching from the root
            node = waiting.pop()
            if node.type in STATEMENTS:
                found.append(node)
            if node.type not in _OPAQUE:
                waiting += reversed(node.named_children)
        return list(filter(_is_sound, found))

    @cached_property
    def calls(self) -> list[Node]:
        return list(walk(self.body, "call_expression"))

    def statements_of(self, *types: str) -> list[Node]:
        return [one for one in self.statements if one.type in types]

    def statement_at(self, line: int) -> Node | None:
        """The innermost statement that itself evaluates something on the line, or else the next one."""
        for statement in self.statements:
            if any(line in lines_of(own) for own in own_parts(statement)):
                return statement
        return next((statement for statement in self.statements if line_of(statement) >= line), None)

    def statement_from(self, line: int) -> Node | None:
        """The statement that a check "before this line" goes in front of."""
        return next((one for one in self.statements if line_of(one) == line), None) or self.statement_at(line)

    def hides(self, node: Node, code: str) -> bool:
        """Whether the code names a local variable that is not in scope at the node."""
        wanted = set(_VARIABLE.findall(_NOT_A_VARIABLE.sub(" ", code))) & self.locals
        return not wanted <= self._in_scope(node)

    def _in_scope(self, node: Node) -> set[str]:
        blocks = set(syntax.ancestors(node))
        names = set(self.parameters)
        for name, declaration in self._declarations:
            is_earlier = declaration.parent in blocks and declaration.end_byte <= node.start_byte
            is_its_counter = node.type == "for_statement" and declaration.parent == node
            if is_earlier or is_its_counter:
                names.add(name)
        return names

    @cached_property
    def _declarations(self) -> list[tuple[str, Node]]:
        """Each local variable's name, with what declares it."""
        return [
            (text(declared_name(declarator)), declaration)
            for declaration in walk(self.body, "declaration")
            for declarator in declaration.children_by_field_name("declarator")
        ]

    def check_depth(self) -> None:
        if syntax.is_too_deep(self.body):
            raise BadInput(f"{self.name} in {self.source.file} has code more than {syntax.NESTING} levels deep.")

    def leads_back(self, name: str) -> bool:
        """Whether a call of `name` can come back here, within a few calls in this file."""
        defined = {one.short_name: one for one in self.source.functions}
        names = {name}
        for _ in range(RECURSION_CALLS):
            for reached in names & defined.keys():
                names.update(map(syntax.callee, defined[reached].calls))
        return self.short_name in names

    def place(self, node: Node) -> Place:
        return Place(self.source.file, line_of(node), self.name)


def short_name(function: str) -> str:
    return function.rpartition("::")[2].rpartition(".")[2]


def _parameter_name(parameter: Node) -> str:
    return text(declared_name(part(parameter, "declarator")) or parameter)


def _is_sound(statement: Node) -> bool:
    """Whether it parsed, does something, and stands on its own and not in the head of another statement."""
    if _is_empty(statement) or any(own.has_error for own in own_parts(statement)):
        return False
    parent = statement.parent
    if statement == part(parent, "initializer") or syntax.kind(parent) in ("condition_clause", "init_statement"):
        return False
    return not _is_macro_use(statement.prev_named_sibling)


def _is_macro_use(node: Node | None) -> bool:
    """One with no semicolon, such as `FOR_EACH(item)`: what follows may be its body."""
    return node is not None and node.type == "expression_statement" and node.has_error


def _is_empty(statement: Node) -> bool:
    return statement.end_byte - statement.start_byte == len(";")


def short_names(places: Iterable[Place]) -> set[str]:
    return {short_name(place.function) for place in places}
