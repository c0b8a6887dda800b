"""Parsing C and C++ with tree-sitter, and small questions about the nodes of any language's tree.

Text is Latin-1 throughout, which maps each byte to itself: no edit can change a byte that it did not mean to.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import repeat

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from workbench.code.blanking import COMMENT_OR_LITERAL, parsable
from workbench.code.blanking import without_literals as without_literals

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
_CHAIN_LINK = 0.02  # of a level: a chain of else-ifs or of operators is long, not deep
_BRACKETS = ("parenthesized_expression", "condition_clause")
_LOOSE = ("binary_expression", "conditional_expression", "assignment_expression", "comma_expression")
_JOINERS = {"&&": "||", "||": "&&"}  # each with its opposite


@cache
def _language(cpp: bool) -> Language:
    return Language(tree_sitter_cpp.language() if cpp else tree_sitter_c.language())


def parse(data: bytes, cpp: bool) -> Node:
    """Offsets are those of `data`, but directives are blanked, since they may cut through any statement."""
    return Parser(_language(cpp)).parse(parsable(data)).root_node


@lru_cache(maxsize=8192)
def expression(source: str) -> Node | None:
    """The tree of one expression of C or C++, or None if it is not one."""
    return _expression_in(source, cpp=False) or _expression_in(source, cpp=True)


def _expression_in(source: str, *, cpp: bool) -> Node | None:
    wrapped = f"void f() {{ return {source}; }}".encode("latin-1", "replace")
    root = Parser(_language(cpp)).parse(wrapped).root_node
    if root.child_count != 1 or root.has_error:
        return None
    statements = children(part(root.children[0], "body"))
    return first_child(statements[0]) if len(statements) == 1 else None


def text(node: Node | None) -> str:
    """On one line, without comments. For matching and display; edits take their text from the Source."""
    return one_line(node.text) if node and node.text else ""


def one_line(code: bytes) -> str:
    """Without comments and line ends."""
    if b"\n" not in code and b"/" not in code:
        return code.decode("latin-1")
    bare = COMMENT_OR_LITERAL.sub(lambda found: b" " if found[0].startswith(b"/") else found[0], code)
    return re.sub(r"\s*\n\s*", " ", bare.decode("latin-1"))


def part(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def parts(node: Node | None, *names: str) -> list[Node]:
    """Those of the named parts that the node has. The grammars call the same thing by different names."""
    return list(filter(None, (part(node, name) for name in names)))


def first_part(node: Node | None, *names: str) -> Node | None:
    return next(iter(parts(node, *names)), None)


def children(node: Node | None) -> list[Node]:
    """The named ones, without comments."""
    if node is None:
        return []
    return [child for child in node.named_children if child.type != "comment"]


def first_child(node: Node | None) -> Node | None:
    return next(iter(children(node)), None)


def last_child(node: Node | None) -> Node | None:
    return next(reversed(children(node)), None)


def kind(node: Node | None) -> str:
    """The node's type; nothing for no node."""
    return node.type if node else ""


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


def walk_all(nodes: Iterable[Node | None], *types: str) -> Iterator[Node]:
    """`walk` each of the nodes in turn."""
    for node in nodes:
        yield from walk(node, *types)


def is_too_deep(node: Node) -> bool:
    waiting = [(node, 0.0)]
    while waiting:
        found, depth = waiting.pop()
        if depth + found.descendant_count <= NESTING:  # too small to get there
            continue
        depth += _CHAIN_LINK if found.type in _CHAINED else 1
        if depth > NESTING:
            return True
        waiting += zip(found.named_children, repeat(depth))
    return False


def ancestors(node: Node, *types: str) -> Iterator[Node]:
    """Nearest first, within the node's function; only those of `types`, if any are given."""
    parent = node.parent
    while parent and parent.type not in FUNCTIONS:
        if not types or parent.type in types:
            yield parent
        parent = parent.parent


def contains(outer: Node | None, inner: Node) -> bool:
    return outer is not None and outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def bare(node: Node | None) -> Node | None:
    """Without brackets or casts around it."""
    while kind(node) in (*_BRACKETS, "cast_expression") and children(node):
        node = last_child(node)
    return node


def unbracketed(node: Node | None) -> Node | None:
    while kind(node) == "parenthesized_expression":
        node = first_child(node)
    return node


def condition(statement: Node) -> Node | None:
    """What a statement tests, without the brackets that its syntax demands."""
    found = part(statement, "condition")
    if statement.type == "for_statement":
        return found or _go_condition(statement)
    return last_child(found) if kind(found) in _BRACKETS else found


def own_parts(statement: Node) -> list[Node]:
    """What a statement evaluates itself, leaving out the statements inside it."""
    if statement.type in SIMPLE:
        return [statement]
    if statement.type == "for_statement" and (head := _go_head(statement)):
        return [head]
    found = parts(statement, "initializer", "init", "condition", "update", "increment", "resources")
    if not part(statement, "condition") and statement.type != "for_range_loop":
        found += parts(statement, "left", "right", "value")
    for clause in children(statement):
        if clause.type == "elif_clause":
            found += parts(clause, "condition")
        elif clause.type == "with_clause":
            found.append(clause)
    return found


def calls_in(statement: Node | None) -> list[Node]:
    """The calls that a statement makes itself, the outermost first."""
    if statement is None:
        return []
    return list(walk_all(own_parts(statement), *CALLS))


def _go_head(loop: Node) -> Node | None:
    """Go's grammar leaves a loop's head without a name."""
    head = loop.child(1)
    if head in children(loop) and not loop.field_name_for_child(1):
        return head
    return None


def _go_condition(loop: Node) -> Node | None:
    head = _go_head(loop)
    return part(head, "condition") if kind(head).endswith("clause") else head


def body_of(statement: Node | None) -> list[Node]:
    """The statements in the body of a branch or a loop, with or without braces."""
    if kind(statement) == "else_clause":
        statement = first_child(statement)
    if statement is None:
        return []
    if statement.type not in (*BRACES, "statement_list"):
        return [statement]
    inside = first_child(statement)
    return children(inside) if kind(inside) == "statement_list" else children(statement)


def callee(call: Node) -> str:
    """The last part of the name that is called."""
    called = text(first_part(call, "function", "name", "type", "constructor"))
    return re.split(r"->|::|\.", re.sub(r"<.*>$", "", called))[-1]


def holder(node: Node | None) -> Node | None:
    """What a member, an element or a called method belongs to."""
    if kind(node) in CALLS and not part(node, "object"):
        node = part(node, "function")
    return first_part(node, "argument", "object", "operand", "value", "array")


def arguments(call: Node) -> list[Node]:
    return children(part(call, "arguments"))


def index_of(subscript: Node) -> Node | None:
    return first_part(subscript, "index", "subscript") or first_child(part(subscript, "indices"))


def declared_name(declarator: Node | None) -> Node | None:
    while kind(declarator).endswith("declarator"):
        declarator = first_part(declarator, "declarator", "name") or last_child(declarator)
    return declarator


def bracketed(source: str, loosest: str = "") -> str:
    """Safe as an operand. `loosest` is a pattern for the binary operators that need no brackets there."""
    node = expression(source)
    if kind(node) == "binary_expression" and re.fullmatch(loosest, operator(node)):
        return source
    if node is None or node.type in _LOOSE:
        return f"({source})"
    return source


def negated(source: str) -> str:
    """The opposite of a condition of C or C++."""
    node = unbracketed(expression(source))
    symbol = operator(node)
    left = text(part(node, "left"))
    right = text(part(node, "right"))
    if symbol in COMPARISONS:
        return f"{left} {COMPARISONS[symbol]} {right}"
    if symbol in _JOINERS:
        return joined(negated(left), _JOINERS[symbol], negated(right))
    if symbol == "!":
        return text(unbracketed(part(node, "argument")))
    return f"!{bracketed(text(node) or source)}"


def joined(left: str, symbol: str, right: str) -> str:
    """Two conditions of C or C++, joined by `&&` or `||`."""
    loosest = rf"[-+*/%]|[<>]=?|[!=]=|<<|>>|{re.escape(symbol)}"
    return f"{bracketed(left, loosest)} {symbol} {bracketed(right, loosest)}"
