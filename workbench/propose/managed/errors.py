"""The errors that a new check can raise: the function's own, the file's, and those that the package defines."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePosixPath

from tree_sitter import Node

from workbench.code import flow
from workbench.code.modules import Module, Routine, Tree
from workbench.code.syntax import RAISES, ancestors, arguments, callee, children, line_of, part, text, walk
from workbench.propose.reasons import Exit, Fit

KINDS = 3  # of error, from each of the three sources
_GENERAL = re.compile(
    r"(Value|Type|Key|Index|Runtime|Assertion|NotImplemented|Attribute|Import|OS|IO|Range|Syntax|)Error|StopIteration"
    r"|(IllegalArgument|IllegalState|UnsupportedOperation|NullPointer|IndexOutOfBounds|Runtime|)Exception"
)
_ERROR_CLASS = r"\bclass\s+(\w+(?:Error|Exception))\b"
_STRINGS = ("string", "string_literal", "template_string")


def of_the_function(routine: Routine, statement: Node, literal: str) -> list[Exit]:
    """The nearest to the statement first."""
    calls = sorted(_raised([routine]), key=lambda call: abs(line_of(call) - line_of(statement)))
    return _borrowed(calls, routine, statement, literal)


def of_the_file(routine: Routine, statement: Node, literal: str) -> list[Exit]:
    """The most often raised first."""
    calls = list(_raised(routine.source.routines))
    uses = Counter(map(callee, calls))
    return _borrowed(sorted(calls, key=lambda call: -uses[callee(call)]), routine, statement, literal)


def of_the_package(tree: Tree, module: Module, literal: str) -> Iterator[Exit]:
    """The nearest first, for a file that raises none but the language's general errors."""
    if not all(map(_GENERAL.fullmatch, map(callee, _raised(module.routines)))):
        return
    defined = sorted(_error_classes(tree), key=lambda found: _distance(module.file, found[1]))
    for error, file in islice(defined, KINDS):
        imports = _imports(tree, error, file) if file != module.file else ()
        if imports or error.encode() in module.data:
            raising = re.sub(r"\w+(?=\()", error, tree.dialect.raising, count=1)
            yield Exit(raising.format(literal), Fit.USUAL, imports=imports)


def is_general(error: str) -> bool:
    """Whether it is one of the language's own, which any file can raise."""
    return _GENERAL.fullmatch(error) is not None


def _raised(routines: list[Routine]) -> Iterator[Node]:
    """The calls that make an error for a `raise` or a `throw`."""
    for routine in routines:
        for statement in routine.own(*RAISES):
            yield from filter(lambda made: part(made, "arguments"), children(statement)[:1])


def _borrowed(calls: list[Node], routine: Routine, statement: Node, literal: str) -> list[Exit]:
    """For each kind of error, the first call that can be repeated at the statement."""
    found: dict[str, Exit] = {}
    for call in calls:
        name = callee(call)
        if name not in found and _is_repeatable(call, routine, statement):
            fit = Fit.POSSIBLE if _GENERAL.fullmatch(name) else Fit.USUAL
            found[name] = Exit(_reworded(call, routine.source, literal), fit)
    return list(found.values())[:KINDS]


def _is_repeatable(call: Node, routine: Routine, statement: Node) -> bool:
    """Whether every local variable that it names outside its message has a value at the statement."""
    others = set(arguments(call)) - {_message(call)}
    local = set(routine.source.routine_of(call).locals)
    for clause in ancestors(call, "catch_clause", "except_clause"):
        local.update(map(text, walk(children(clause)[0], "identifier")))
    return local.intersection(map(flow.root, flow.variables(others))) <= routine.visible(statement)


def _message(call: Node) -> Node | None:
    return next((one for one in arguments(call) if any(walk(one, *_STRINGS))), None)


def _reworded(call: Node, module: Module, literal: str) -> str:
    """The statement that raises it, with our message for its own."""
    keyword = module.dialect.raising.split()[0]
    head = text(call).removesuffix(text(part(call, "arguments")))
    given = [literal if one == _message(call) else text(one) for one in arguments(call)]
    return f"{keyword} {head}({', '.join(given)}){module.dialect.end}"


def _error_classes(tree: Tree) -> Iterator[tuple[str, str]]:
    """Each with its file."""
    for source, line in tree.matching("class", _ERROR_CLASS):
        found = re.search(_ERROR_CLASS, source.line(line))
        if found and not tree.is_harness(source.file):
            yield found[1], source.file


def _distance(file: str, other: str) -> tuple[bool, int]:
    """A key that sorts the file itself first, and then those that share most folders with it."""
    shared = set(PurePosixPath(file).parents) & set(PurePosixPath(other).parents)
    return other != file, -len(shared)


def _imports(tree: Tree, error: str, file: str) -> tuple[str, ...]:
    """What makes a class of another file known. Nothing, where that cannot be worked out."""
    if tree.dialect.name == "python":
        names = [one for one in PurePosixPath(file).with_suffix("").parts if one not in ("src", "__init__")]
        return (f"from {'.'.join(names)} import {error}",)
    package = re.search(rb"(?m)^package\s+([\w.]+);", tree.source(file).data)
    return (f"{package[1].decode()}.{error}",) if package else ()
