"""The types of expressions, from the names in scope that gdb reads."""

import re

from tree_sitter import Node

from workbench.code import flow
from workbench.code.index import Code
from workbench.code.source import Function
from workbench.code.syntax import (
    COMPARISONS,
    callee,
    children,
    declared_name,
    expression,
    line_of,
    operator,
    part,
    text,
)
from workbench.languages.c.spelling import Speller, speller
from workbench.runtime.debugger.scope import ScopeReader, Type, Variable

INT = Type("int", "int", 4, signed=True)
SIZE = Type("size_t", "int", 8)
DIFFERENCE = Type("ptrdiff_t", "int", 8, signed=True)
POINTER_BYTES = 8
INTEGERS = ("int", "enum", "bool")
POINTERS = ("pointer", "array")
_OPAQUE = re.compile(r"FILE$|^(const )?std::")  # their members are the library's own business


class Scope:
    """What can be named just before a statement."""

    def __init__(self, reader: ScopeReader, code: Code, function: Function, statement: Node) -> None:
        self.function = function
        self._reader = reader
        self._code = code
        self._file = function.source.file
        self._statement = statement
        self._known: dict[str, Type | None] = {}
        in_block = reader.variables(self._file, line_of(statement))
        self.variables = {variable.name: variable for variable in in_block if _is_declared(variable, statement)}

    def type(self, source: str) -> Type | None:
        if source not in self._known:
            self._known[source] = self._type(expression(source))
        return self._known[source]

    def kind(self, source: str) -> str:
        found = self.type(source)
        return found.kind if found else ""

    def target(self, pointer: Type | None) -> Type | None:
        return self._reader.type(pointer.target) if pointer and pointer.target else None

    def fields(self, source: str) -> list[str]:
        """The members of a struct, or of what a pointer points to."""
        found = self.type(source)
        symbol = "."
        if self.kind(source) == "pointer":
            found = self.target(found)
            symbol = "->"
        if not found or found.kind != "struct" or _OPAQUE.search(found.name):
            return []
        base = f"({source})" if source.startswith("*") else source
        return [f"{base}{symbol}{name}" for name, _ in found.fields]

    def speller(self, source: str, found: Type) -> Speller | None:
        return speller(self._code, self.function.source, source, found)

    def signature(self, name: str) -> tuple[Type | None, list[Type]]:
        """A function's return type and its parameters' types."""
        variable = self._reader.function(name, self._file)
        if not variable:
            return None, []
        found = self._reader.type(variable.type)
        return self.target(found), [self._reader.type(key) for _, key in found.fields]

    def sees(self, source: str) -> bool:
        """Whether every variable in an expression is in scope."""
        roots = set(map(flow.root, flow.variables_in(source)))
        if roots.intersection(self.function.locals).difference(self.variables):
            return False
        return not self.function.hides(self._statement, source)

    def _type(self, node: Node | None) -> Type | None:
        if node is None:
            return None
        match node.type:
            case "identifier" | "this" | "qualified_identifier":
                return self._named(text(node))
            case "number_literal" | "char_literal" | "unary_expression":
                return INT
            case "sizeof_expression":
                return SIZE
            case "parenthesized_expression" | "cast_expression":
                return self._type(children(node)[-1])
            case "conditional_expression":
                return self._type(part(node, "alternative"))
            case "field_expression":
                return self._member(node)
            case "subscript_expression" | "pointer_expression" if operator(node) != "&":
                return self.target(self._type(part(node, "argument")))
            case "binary_expression":
                return self._arithmetic(node)
            case "call_expression":
                return self._returned(node)
        return None

    def _named(self, name: str) -> Type | None:
        if name in self.variables:
            return self._reader.type(self.variables[name].type)
        if name in self.function.locals:  # it is not in scope yet, and hides any global
            return None
        if variable := self._reader.lookup(name, self._file):
            return self._reader.type(variable.type)
        return INT if flow.is_constant(name) else None

    def _member(self, node: Node) -> Type | None:
        holder = self._type(part(node, "argument"))
        if operator(node) == "->":
            holder = self.target(holder)
        if not holder:
            return None
        key = dict(holder.fields).get(text(part(node, "field")))
        return self._reader.type(key) if key else None

    def _returned(self, call: Node) -> Type | None:
        if callee(call) == "strlen":
            return SIZE
        written_out = self._code.expanded(text(call), self._file)
        if written_out != text(call):
            return self.type(written_out)
        returned, _ = self.signature(callee(call))
        return returned

    def _arithmetic(self, node: Node) -> Type | None:
        if operator(node) in (*COMPARISONS, "&&", "||"):
            return INT
        left = self._type(part(node, "left"))
        right = self._type(part(node, "right"))
        if not (left and right):
            return None
        pointers = [one for one in (left, right) if one.kind in POINTERS]
        if len(pointers) == 2:
            return DIFFERENCE
        if pointers:
            return Type(pointers[0].name, "pointer", POINTER_BYTES, target=pointers[0].target)
        if operator(node) in ("<<", ">>"):
            return _promoted(left)
        return _promoted(left, right)


def _promoted(*operands: Type) -> Type:
    """The type in which C calculates with these."""
    return max(INT, *operands, key=lambda one: (one.kind == "float", one.size, not one.signed))


def _is_declared(variable: Variable, statement: Node) -> bool:
    """Whether it has been by the time the statement starts. gdb gives all of a block's variables."""
    if variable.role != "local":
        return True
    if variable.line > line_of(statement):
        return False
    if statement.type != "declaration":
        return True
    declarators = statement.children_by_field_name("declarator")
    return variable.name not in map(text, map(declared_name, declarators))
