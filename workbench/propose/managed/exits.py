"""The ways to give up at a statement, as the code around it does."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tree_sitter import Node

from workbench.code import flow
from workbench.code.modules import Module, Routine
from workbench.code.syntax import (
    CALLS,
    LOOPS,
    RAISES,
    ancestors,
    arguments,
    body_of,
    callee,
    children,
    line_of,
    part,
    text,
    walk,
)
from workbench.facts.repair import Scope
from workbench.propose.managed.context import EditContext

EXITS = 5
_FAILING_VALUE = re.compile(r"""None|False|null|undefined|false|-1|nil|''|""|\[\]|\{\}""")
_GENERAL = re.compile(
    r"(Value|Type|Key|Index|Runtime|Assertion|NotImplemented|Attribute|Import|OS|IO|Range|Syntax|)Error|StopIteration"
    r"|(IllegalArgument|IllegalState|UnsupportedOperation|NullPointer|IndexOutOfBounds|Runtime|)Exception"
)
_STRINGS = ("string", "string_literal", "template_string")


@dataclass(frozen=True)
class Exit:
    code: str
    prior: float
    scope: Scope = "function"
    imports: tuple[str, ...] = ()

    @property
    def raises(self) -> bool:
        return self.code.startswith(("raise ", "throw "))


def exits(context: EditContext, routine: Routine, statement: Node, message: str) -> list[Exit]:
    """The best first."""
    literal = context.dialect.literal(message)
    found = [
        *_returns(routine, statement, literal),
        *_raises(context, routine, statement, literal),
        *_onward(routine, statement),
    ]
    if context.dialect.raising:
        found.append(Exit(context.dialect.raising.format(literal), 0.45))
    best: dict[str, Exit] = {}
    for one in sorted(found, key=lambda one: -one.prior):
        best.setdefault(one.code, one)
    return list(best.values())[:EXITS]


def complaining_first(ways: list[Exit]) -> list[Exit]:
    """For a limit: a way out that says nothing passes a cut-off result off as a whole one."""
    weighed = (one if one.raises or "errors.New(" in one.code else replace(one, prior=0.6 * one.prior) for one in ways)
    return sorted(weighed, key=lambda one: -one.prior)


def _returns(routine: Routine, statement: Node, literal: str) -> Iterator[Exit]:
    dialect, own = routine.source.dialect, [one for one in routine.statements if one.type == "return_statement"]
    result = routine.node.children_by_field_name("result")
    results = [text(part(one, "type") or one) for whole in result for one in children(whole) or result]
    if results[-1:] == ["error"]:
        yield Exit(f"return {', '.join([*_zeros(routine), f'errors.New({literal.lower()})'])}", 1)
        return
    for one in sorted(own, key=lambda one: abs(line_of(one) - line_of(statement))):
        values = re.sub(r"^return\s*|;$", "", text(one))
        if all(_FAILING_VALUE.fullmatch(value.strip()) for value in values.split(",")) or not values:
            yield Exit(f"return {values}".strip() + dialect.end, 0.95)
        elif _is_refusal(routine, one):
            yield Exit(text(one), 0.85)
    if not any(children(one) for one in own):
        yield Exit(f"return{dialect.end}", 0.6)
    elif not dialect.compiled:
        yield Exit(f"return {dialect.null}{dialect.end}", 0.4)


def _is_refusal(routine: Routine, leaving: Node) -> bool:
    """A check at the function's top level that returns a constant, such as an error's text or code."""
    check = next(ancestors(leaving, "if_statement"), None)
    names = {flow.root(name) for name in flow.variables(children(leaving))}
    at_top = check is not None and check in body_of(routine.body) and flow.leaves(check)
    return at_top and not names & routine.visible(leaving) and not any(walk(leaving, *CALLS))


def _zeros(routine: Routine) -> list[str]:
    """For the results of a Go function, other than its error."""
    declared = children(part(routine.node, "result"))
    kinds = [text(part(one, "type")) for one in declared for _ in one.children_by_field_name("name") or [one]]

    def zero(kind: str) -> str:
        if re.match(r"\*|\[\]|map\[|func|chan|any$|interface", kind):
            return "nil"
        return (
            "0"
            if re.fullmatch(r"(u?int|float)\d*|byte|rune", kind)
            else {"string": '""', "bool": "false"}.get(kind, f"*new({kind})")
        )

    return [zero(kind) for kind in kinds[:-1]]


def _raises(context: EditContext, routine: Routine, statement: Node, literal: str) -> Iterator[Exit]:
    """The function's own errors, then the file's, then the package's."""
    module = routine.source
    near = sorted(_raised(routine), key=lambda call: abs(line_of(call) - line_of(statement)))
    in_file = [call for other in module.routines for call in _raised(other)]
    usual = Counter(map(callee, in_file))
    for prior, calls in ((1.0, near), (0.75, sorted(in_file, key=lambda call: -usual[callee(call)]))):
        for rank, name in enumerate(list(dict.fromkeys(map(callee, calls)))[:3]):
            spelled = (_respelled(call, routine, statement, literal) for call in calls if callee(call) == name)
            if code := next(filter(None, spelled), ""):
                yield Exit(code, prior * 0.93**rank * (0.65 if _GENERAL.fullmatch(name) else 1))
    if all(map(_GENERAL.fullmatch, usual)):
        yield from _of_the_package(context, module, literal)


def _raised(routine: Routine) -> list[Node]:
    raised = (children(one)[0] for one in routine.statements if one.type in RAISES and children(one))
    return [one for one in raised if one.type in (*CALLS, "new_expression")]


def _respelled(call: Node, routine: Routine, statement: Node, literal: str) -> str:
    """With our message for its own. Nothing, if it names a variable that is not here."""
    given, module = arguments(call), routine.source
    message = next((one for one in given if any(walk(one, *_STRINGS))), None)
    names = {flow.root(name) for name in flow.variables(one for one in given if one != message)}
    origin = module.routine_of(call)
    caught = {
        text(one)
        for clause in ancestors(call, "catch_clause", "except_clause")
        for one in walk(children(clause)[0], "identifier")
    }
    if names & (origin.locals | caught) - routine.visible(statement):
        return ""
    head = text(call)[: -len(text(part(call, "arguments")))]
    keyword = "raise" if module.dialect.name == "python" else "throw"
    return (
        f"{keyword} {head}({', '.join(literal if one == message else text(one) for one in given)}){module.dialect.end}"
    )


def _of_the_package(context: EditContext, module: Module, literal: str) -> Iterator[Exit]:
    """The error classes that it defines, nearest first."""
    name, own = context.dialect.name, PurePosixPath(module.file)
    pattern = r"\bclass\s+(\w+(?:Error|Exception))\b"
    found = [
        (re.findall(pattern, source.line(line)), PurePosixPath(source.file))
        for source, line in context.tree.matching("class", pattern)
        if not context.tree.is_harness(source.file)
    ]
    found.sort(key=lambda pair: (pair[1] != own, -len(set(pair[1].parents) & set(own.parents))))
    for rank, (error, file) in enumerate([(names[0], file) for names, file in found if names][:3]):
        imports: tuple[str, ...] = ()
        if file != own and name == "python":
            dotted = ".".join(one for one in file.with_suffix("").parts if one not in ("src", "__init__"))
            imports = (f"from {dotted} import {error}",)
        elif file != own and name == "java":
            package = re.search(rb"(?m)^package\s+([\w.]+)", context.tree.source(str(file)).data)
            imports = (f"{package[1].decode()}.{error}",) if package else ()
        elif file != own and error.encode() not in module.data:
            continue
        code = re.sub(r"\w+(?=\()", error, context.dialect.raising, count=1).format(literal)
        yield Exit(code, 0.7 * 0.93**rank, imports=imports)


def _onward(routine: Routine, statement: Node) -> Iterator[Exit]:
    if any(ancestors(statement, *LOOPS)):
        end = routine.source.dialect.end
        yield from (Exit(f"break{end}", 0.7, "loop"), Exit(f"continue{end}", 0.62, "statement"))
