"""Parsing C and C++ with tree-sitter, and small questions about the nodes of any language's tree.

Text is Latin-1 throughout, which maps each byte to itself: no edit can change a byte that it did not mean to.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

# The grammars give no name two meanings that matter here, so one list serves them all.
LOOPS = (
    "while_statement",
    "for_statement",
    "do_statement",
    "for_range_loop",
    "for_in_statement",
    "enhanced_for_statement",
)
BRACES = ("compound_statement", "block", "statement_block", "constructor_body")
BLOCKS = (
    *BRACES,
    "case_statement",
    "statement_list",
    "switch_case",
    "switch_default",
    "switch_block_statement_group",
    "module",
    "program",
)
RAISES = ("throw_statement", "raise_statement")
JUMPS = ("return_statement", "goto_statement", "break_statement", "continue_statement", *RAISES)
DECLARATIONS = (
    "lexical_declaration",
    "variable_declaration",
    "local_variable_declaration",
    "short_var_declaration",
    "var_declaration",
)
SIMPLE = (
    "expression_statement",
    "declaration",
    "assignment_statement",
    "inc_statement",
    "dec_statement",
    "assert_statement",
    "delete_statement",
    *DECLARATIONS,
    *JUMPS,
)
STATEMENTS = (
    *SIMPLE,
    *LOOPS,
    "if_statement",
    "switch_statement",
    "switch_expression",
    "expression_switch_statement",
    "with_statement",
    "try_with_resources_statement",
)
CALLS = ("call_expression", "call", "method_invocation", "object_creation_expression")
MEMBERS = ("attribute", "member_expression", "selector_expression", "field_access")
ELEMENTS = ("subscript", "subscript_expression", "index_expression", "array_access")
FUNCTIONS = (
    "function_definition",
    "function_declaration",
    "function_expression",
    "arrow_function",
    "method_definition",
    "generator_function",
    "generator_function_declaration",
    "method_declaration",
    "constructor_declaration",
    "func_literal",
)
NESTING = 250  # clang stops at 256 brackets
_CHAINED = ("if_statement", "else_clause", "binary_expression", "binary_operator", "case_statement")
COMPARISONS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}  # each with its opposite
_DIRECTIVE = re.compile(rb"(?m)^[ \t]*#[ \t]*(\w*)((?:\\\r?\n|/\*(?s:.*?)\*/|.)*)")
_COMMENT_OR_LITERAL = re.compile(rb"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'""", re.DOTALL)
# A macro that stands for a cast or an attribute, such as `AS_BYTES "name"`.
_PREFIX_MACRO = re.compile(rb"""(?<=[(,=])(\s*)([A-Z][A-Z0-9_]{3,})(?=\s+(?:"|[a-z_]\w*\s*(?:->|[,);.(\[])))""")
_ATTRIBUTE_MACRO = re.compile(rb"\b[A-Z][A-Z0-9_]{3,}\(\d[\d, ]*\)(?=\s*\w+\s*\()")


@cache
def _language(cpp: bool) -> Language:
    return Language(tree_sitter_cpp.language() if cpp else tree_sitter_c.language())


def parse(data: bytes, cpp: bool) -> Node:
    """Offsets are those of `data`, but directives are blanked, since they may cut through any statement."""
    blanked = _PREFIX_MACRO.sub(lambda found: found[1] + b" " * len(found[2]), _without_directives(data))
    return Parser(_language(cpp)).parse(_ATTRIBUTE_MACRO.sub(_blank, blanked)).root_node


@lru_cache(maxsize=8192)
def expression(source: str) -> Node | None:
    """The tree of one expression, or None if it is not one."""
    for cpp in (False, True):
        root = Parser(_language(cpp)).parse(f"void f() {{ return {source}; }}".encode("latin-1", "replace")).root_node
        body = part(root.children[0], "body") if root.child_count == 1 and not root.has_error else None
        if body and len(children(body)) == 1 and (inside := children(children(body)[0])):
            return inside[0]
    return None


def text(node: Node | None) -> str:
    """On one line, without comments. For matching and display; edits take their text from the Source."""
    return one_line(node.text) if node and node.text else ""


def one_line(code: bytes) -> str:
    if b"\n" not in code and b"/" not in code:
        return code.decode("latin-1")
    bare = _COMMENT_OR_LITERAL.sub(lambda found: b" " if found[0].startswith(b"/") else found[0], code)
    return re.sub(r"\s*\n\s*", " ", bare.decode("latin-1"))


def part(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


def operator(node: Node | None) -> str:
    return text(part(node, "operator"))


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def lines_of(node: Node) -> range:
    return range(line_of(node), node.end_point[0] + 2)


def walk(node: Node | None, *types: str) -> Iterator[Node]:
    """The node and all below it, in source order; only those of `types`, if any are given."""
    waiting = [node] if node else []
    while waiting:
        found = waiting.pop()
        if not types or found.type in types:
            yield found
        waiting += reversed(found.named_children)


def is_too_deep(node: Node) -> bool:
    """A chain of else-ifs or of operators is long, not deep: a link counts a fiftieth."""
    waiting = [(node, 0.0)] if node.descendant_count > NESTING else []
    while waiting:
        found, depth = waiting.pop()
        if (depth := depth + (0.02 if found.type in _CHAINED else 1)) > NESTING:
            return True
        waiting += ((child, depth) for child in found.named_children if depth + child.descendant_count > NESTING)
    return False


def ancestors(node: Node, *types: str) -> Iterator[Node]:
    parent = node.parent
    while parent and parent.type not in FUNCTIONS:
        if not types or parent.type in types:
            yield parent
        parent = parent.parent


def contains(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def bare(node: Node | None) -> Node | None:
    """Without brackets or casts around it."""
    while node and node.type in ("parenthesized_expression", "condition_clause", "cast_expression") and children(node):
        node = children(node)[-1]
    return node


def condition(statement: Node) -> Node | None:
    found = part(statement, "condition")
    if found is None and statement.type == "for_statement" and (clause := _go_clause(statement)):
        return part(clause, "condition") if clause.type.endswith("clause") else clause
    if found and found.type in ("parenthesized_expression", "condition_clause") and statement.type != "for_statement":
        return next(reversed(children(found)), None)
    return found


def own_parts(statement: Node) -> list[Node]:
    """What a statement evaluates itself, leaving out the statements inside it."""
    if statement.type in SIMPLE:
        return [statement]
    found = [part(statement, name) for name in ("initializer", "init", "condition", "update", "increment", "resources")]
    if statement.type == "for_statement" and (clause := _go_clause(statement)):
        return [clause]
    if not part(statement, "condition") and statement.type != "for_range_loop":
        found += [part(statement, name) for name in ("left", "right", "value")]
    found += [part(one, "condition") for one in children(statement) if one.type == "elif_clause"]
    return [one for one in found if one] + [one for one in children(statement) if one.type == "with_clause"]


def _go_clause(loop: Node) -> Node | None:
    """Go's grammar leaves a loop's head without a name."""
    head = loop.child(1)
    return head if head and head.is_named and not loop.field_name_for_child(1) and head.type != "comment" else None


def body_of(statement: Node | None) -> list[Node]:
    if statement and statement.type == "else_clause":
        statement = children(statement)[0]
    inside = children(statement) if statement and statement.type in BRACES else [*filter(None, [statement])]
    return children(inside[0]) if inside and inside[0].type == "statement_list" else inside


def callee(call: Node) -> str:
    """The last part of the name that is called."""
    called = part(call, "function") or part(call, "name") or part(call, "type") or part(call, "constructor")
    return re.split(r"->|::|\.", re.sub(r"<.*>$", "", text(called)))[-1]


def holder(node: Node | None) -> Node | None:
    """What a member, an element or a called method belongs to."""
    if node and node.type in CALLS and not part(node, "object"):
        node = part(node, "function")
    return next(filter(None, (part(node, name) for name in ("argument", "object", "operand", "value", "array"))), None)


def arguments(call: Node) -> list[Node]:
    return children(part(call, "arguments"))


def index_of(subscript: Node) -> Node | None:
    return (
        part(subscript, "index")
        or part(subscript, "subscript")
        or next(iter(children(part(subscript, "indices"))), None)
    )


def declared_name(declarator: Node | None) -> Node | None:
    while declarator and declarator.type.endswith("declarator"):
        declarator = (
            part(declarator, "declarator") or part(declarator, "name") or next(reversed(children(declarator)), None)
        )
    return declarator


def bracketed(source: str, loosest: str = "") -> str:
    """Safe as an operand. `loosest` is a pattern for the binary operators that need no brackets there."""
    node = expression(source)
    if node and node.type == "binary_expression" and loosest and re.fullmatch(loosest, operator(node)):
        return source
    loose = ("binary_expression", "conditional_expression", "assignment_expression", "comma_expression")
    return f"({source})" if node is None or node.type in loose else source


def negated(source: str) -> str:
    node = expression(source)
    while node and node.type == "parenthesized_expression":
        node = children(node)[0]
    left, right, symbol = text(part(node, "left")), text(part(node, "right")), operator(node)
    if node and node.type == "binary_expression" and symbol in COMPARISONS:
        return f"{left} {COMPARISONS[symbol]} {right}"
    if node and node.type == "binary_expression" and symbol in ("&&", "||"):
        return joined(negated(left), "||" if symbol == "&&" else "&&", negated(right))
    if node and node.type == "unary_expression" and symbol == "!":
        inner = part(node, "argument")
        return text(children(inner)[0] if inner and inner.type == "parenthesized_expression" else inner)
    return f"!{bracketed(text(node) or source)}"


def joined(left: str, symbol: str, right: str) -> str:
    loosest = rf"[-+*/%]|[<>]=?|[!=]=|<<|>>|{re.escape(symbol)}"
    return f"{bracketed(left, loosest)} {symbol} {bracketed(right, loosest)}"


def without_literals(data: bytes) -> bytes:
    return _COMMENT_OR_LITERAL.sub(_blank, data)


def _blank(found: re.Match[bytes]) -> bytes:
    return re.sub(rb"[^\n]", b" ", found[0])


def _without_directives(data: bytes) -> bytes:
    """Both arms of an #if stay, unless it is `#if 0` or its first arm leaves a bracket open."""
    masked, blanks = without_literals(data), []
    arms: list[tuple[int, bool, bool]] = []  # where the arm starts, whether it is dropped, whether later ones are
    for found in _DIRECTIVE.finditer(masked):
        blanks.append(found.span())
        if found[1].startswith(b"if"):
            arms.append((found.end(), found[1] == b"if" and found[2].strip() == b"0", False))
        elif found[1] in (b"else", b"elif", b"endif") and arms:
            start, dropped, drop_rest = arms.pop()
            arm = masked[start : found.start()]
            if dropped:
                blanks.append((start, found.start()))
            elif arm.count(b"{") != arm.count(b"}") or arm.count(b"(") != arm.count(b")"):
                drop_rest = True
            if found[1] != b"endif":
                arms.append((found.end(), drop_rest, drop_rest))
    result = bytearray(data)
    for start, end in blanks:
        result[start:end] = re.sub(rb"[^\n]", b" ", data[start:end])
    return bytes(result)
