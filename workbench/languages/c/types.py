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
from workbench.runtime.debugger.scope import ScopeReader, Type, Variable

INT = Type("int", "int", 4, signed=True)
SIZE = Type("size_t", "int", 8)
INTEGERS = ("int", "enum", "bool")
POINTERS = ("pointer", "array")


class Scope:
    """What can be named just before a statement."""

    def __init__(self, reader: ScopeReader, code: Code, function: Function, statement: Node) -> None:
        self._reader, self._code, self.function = reader, code, function
        self._file, line = function.source.file, line_of(statement)
        declared = statement.children_by_field_name("declarator") if statement.type == "declaration" else []
        later = {text(declared_name(one)) for one in declared}
        self.variables: dict[str, Variable] = {
            variable.name: variable
            for variable in reader.variables(self._file, line)
            if variable.role != "local" or (variable.line <= line and variable.name not in later)
        }
        self._statement = statement
        self._known: dict[str, Type | None] = {}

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
        found, symbol = self.type(source), "."
        if found and found.kind == "pointer":
            found, symbol = self.target(found), "->"
        base = f"({source})" if source.startswith("*") else source
        opaque = not found or found.kind != "struct" or re.search(r"FILE$|^(const )?std::", found.name)
        return [f"{base}{symbol}{name}" for name, _ in found.fields] if found and not opaque else []

    def signature(self, name: str) -> tuple[Type | None, list[Type]]:
        """A function's return type and its parameters' types."""
        variable = self._reader.function(name, self._file)
        found = self._reader.type(variable.type) if variable else None
        return self.target(found), [self._reader.type(key) for _, key in found.fields] if found else []

    def sees(self, source: str) -> bool:
        """Whether every variable in an expression is in scope."""
        roots = {flow.root(name) for name in flow.variables_in(source)}
        known = all(name in self.variables or name not in self.function.locals for name in roots)
        return known and not self.function.hides(self._statement, source)

    def _type(self, node: Node | None) -> Type | None:
        match node.type if node else "":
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
                holder = self._type(part(node, "argument"))
                holder = self.target(holder) if operator(node) == "->" else holder
                key = dict(holder.fields).get(text(part(node, "field"))) if holder else None
                return self._reader.type(key) if key else None
            case "subscript_expression" | "pointer_expression" if operator(node) != "&":
                return self.target(self._type(part(node, "argument")))
            case "binary_expression":
                return self._arithmetic(node)
            case "call_expression" if node:
                return SIZE if callee(node) == "strlen" else self._returned(node)
        return None

    def _named(self, name: str) -> Type | None:
        variable = self.variables.get(name)
        if not variable and name not in self.function.locals:
            variable = self._reader.lookup(name, self._file)
        if variable:
            return self._reader.type(variable.type)
        return INT if flow.is_constant(name) and name not in self.function.locals else None

    def _returned(self, call: Node) -> Type | None:
        written_out = self._code.expanded(text(call), self._file)
        return self.type(written_out) if written_out != text(call) else self.signature(callee(call))[0]

    def _arithmetic(self, node: Node | None) -> Type | None:
        if operator(node) in (*COMPARISONS, "&&", "||"):
            return INT
        left, right = self._type(part(node, "left")), self._type(part(node, "right"))
        if not (left and right):
            return None
        if left.kind in POINTERS and right.kind in POINTERS:
            return Type("ptrdiff_t", "int", 8, signed=True)
        if pointer := next((one for one in (left, right) if one.kind in POINTERS), None):
            return Type(pointer.name, "pointer", 8, target=pointer.target)
        operands = (INT, left) if operator(node) in ("<<", ">>") else (INT, left, right)
        return max(operands, key=lambda one: (one.kind == "float", one.size, not one.signed))
