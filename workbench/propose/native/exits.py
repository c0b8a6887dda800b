"""The ways in which a function gives up, so that a new check can fail as its neighbours do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import neutral
from workbench.code.source import Function
from workbench.code.syntax import (
    JUMPS,
    LOOPS,
    ancestors,
    arguments,
    bare,
    body_of,
    callee,
    children,
    line_of,
    part,
    text,
    walk,
)
from workbench.facts.repair import Scope
from workbench.languages.c.hazards import ALLOCATES, FREES
from workbench.languages.c.probes import NativeSite

_ERROR = re.compile(r"(?i:err|fail|inval|bad|corrupt|eof|abort|malform|trunc|short|null|false)|^-|\b[A-Z]*_?E[A-Z]{3,}")
_SUCCESS = re.compile(r"(?i:succe|true)|OK\b")
_NO_RETURN = re.compile(r"(?i)^(_?exit|abort|\w*(fatal|die|panic|throw|longjmp|error|err_?exit|bail|raise)\w*)$")
MOST = 5


@dataclass(frozen=True)
class Exit:
    statements: tuple[str, ...]
    prior: float
    scope: Scope = "function"


def exits(site: NativeSite, subject: str) -> list[Exit]:
    """The likeliest first. `subject` is what a borrowed message will call invalid."""
    found = [*_borrowed(site, subject), *_plain(site)]
    if cleanup := _owed(site):
        returns = [one for one in found if one.statements[-1].startswith("return")]
        found += [_with_cleanup(one, cleanup) for one in returns]
    best: dict[tuple[str, ...], Exit] = {}
    for one in sorted(found, key=lambda one: -one.prior):
        best.setdefault(tuple(re.sub(r"[\s()]", "", line) for line in one.statements), one)
    leaving = [one for one in best.values() if one.scope == "function"][:MOST]
    if loop := next(ancestors(site.statement, *LOOPS, "switch_statement"), None):
        leaving.append(Exit(("break;",), 0.5, "loop"))
        if loop.type in LOOPS or any(ancestors(loop, *LOOPS)):
            leaving.append(Exit(("continue;",), 0.4, "loop"))
    return leaving


def return_type(function: Function) -> str:
    head = function.source.data[function.node.start_byte : function.header.start_byte].decode("latin-1")
    return " ".join(re.sub(r"\b(static|inline|extern|virtual)\b|/\*.*?\*/", " ", head).split())


def _borrowed(site: NativeSite, subject: str) -> Iterator[Exit]:
    for body in _ways_out(site.function):
        last = body[-1]
        kept = [line for one in body[:-1] if (line := _carried_over(site, one, subject))]
        final = text(last) if last.type in JUMPS else _reworded(last, subject)
        names = (name for one in body if text(one) in (*kept, final) for name in flow.variables([one]))
        if not final or not all(map(site.scope.sees, names)):
            continue
        if last.type == "throw_statement":
            final = re.sub(r'"(?:\\.|[^"\\])*"', lambda _: f'"invalid {subject}"', final, count=1)
        distance = abs(line_of(last) - site.place.line) * (1 if last.start_byte < site.statement.start_byte else 1.5)
        prior = _error_likeness(site.function, last, kept) * (0.8 + 0.2 / (1 + distance / 20))
        out_of_memory = re.search(r"(?i)no_?mem|memory|alloc|\boom", " ".join([*kept, final]))
        yield Exit((*kept, final), prior * (0.6 if out_of_memory else 1))


@lru_cache(maxsize=64)
def _ways_out(function: Function) -> list[list[Node]]:
    branches = (
        part(check, name) for check in walk(function.body, "if_statement") for name in ("consequence", "alternative")
    )
    defaults = (children(case) for case in walk(function.body, "case_statement") if not part(case, "value"))
    bodies = [body for body in (*map(body_of, branches), *defaults) if body]
    return [body for body in bodies if _gives_up(body[-1])]


def _gives_up(statement: Node) -> bool:
    call = _call(statement)
    return statement.type in ("return_statement", "goto_statement", "throw_statement") or bool(
        call and _NO_RETURN.match(callee(call))
    )


def _call(statement: Node) -> Node | None:
    inner = bare(children(statement)[0]) if statement.type == "expression_statement" and children(statement) else None
    return inner if inner and inner.type == "call_expression" else None


def _carried_over(site: NativeSite, statement: Node, subject: str) -> str:
    """Clean-up and error state belong to any failure here; the rest belonged to that check alone."""
    if re.search(FREES, text(statement)) and not any(walk(statement, "string_literal")):
        return neutral(site.function, statement)
    if (call := _call(statement)) and re.search(r"(?i)err|warn|print|log|report|msg|fail", callee(call)):
        return _reworded(statement, subject)
    written = list(flow.writes([statement])) if statement.type == "expression_statement" else []
    constant = len(written) == 1 and written[0].plain and not flow.variables([written[0].value])
    return re.sub(r'"(?:\\.|[^"\\])*"', lambda _: f'"invalid {subject}"', text(statement)) if constant else ""


def _reworded(statement: Node, subject: str) -> str:
    call = _call(statement)
    given = arguments(call) if call else []
    at = next((at for at, one in enumerate(given) if any(walk(one, "string_literal"))), None)
    if call is None or at is None:
        return text(statement)
    old = text(given[at])
    message = f'"invalid {subject}' + "\\n" * ('\\n"' in old) + '"'
    kept = [
        *map(text, given[:at]),
        message,
        *(text(one) for one in given[at + 1 :] if "%" not in old or text(one) == "NULL"),
    ]
    return f"{text(part(call, 'function'))}({', '.join(kept)});"


def _error_likeness(function: Function, last: Node, before: list[str]) -> float:
    value = text(bare(next(iter(children(last)), None)))
    if last.type == "goto_statement":
        marked = any(_ERROR.search(line) for line in before)
        return (
            1 if _ERROR.search(value) or marked else 0.75 if re.search(r"(?i)out|clean|done|exit|end", value) else 0.3
        )
    if last.type != "return_statement":
        return 0.7 if re.match(r"_?exit|abort", value) else 0.95
    if not value or _ERROR.search(value) or _SUCCESS.search(value):
        return 0.8 if not value else 0.15 if _SUCCESS.search(value) else 1
    returned = [text(bare(next(iter(children(one)), None))) for one in walk(function.body, "return_statement")]
    if value.isdigit():
        others_fail = any(_ERROR.search(one) for one in returned)
        return 0.2 if value == returned[-1] else 0.35 if others_fail else 0.85
    return 0.9 if any(map(_ERROR.search, before)) else 0.4


def _plain(site: NativeSite) -> Iterator[Exit]:
    """For a function that has never failed before."""
    returned = return_type(site.function)
    if "*" in returned:
        yield Exit(("return NULL;",), 0.7)
    elif not returned or re.search(r"\bvoid\b", returned):
        yield Exit(("return;",), 0.6)
    elif re.search(r"(?i)bool", returned):
        yield Exit(("return false;",), 0.6)
    else:
        yield from (Exit(("return -1;",), 0.42), Exit(("return 0;",), 0.38))
    last = site.function.statements[-1]
    if last.type == "return_statement" and _ERROR.search(text(bare(next(iter(children(last)), None)))):
        yield Exit((text(last),), 0.75)


def _owed(site: NativeSite) -> list[str]:
    """The function's own frees of what it has acquired by this point."""
    function, at = site.function, site.statement.start_byte
    acquiring = (
        write for write in flow.writes_in(function) if re.search(f"{ALLOCATES}|open|create", text(write.value))
    )
    held = {write.target for write in acquiring if write.node.end_byte <= at}
    owed: dict[str, str] = {}
    for statement in function.statements:
        call = _call(statement)
        if (
            call
            and re.search(FREES, callee(call))
            and (name := next((one for one in flow.variables([call]) if one in held), ""))
        ):
            owed.setdefault(name, text(statement))
    return [line for name, line in owed.items() if site.scope.sees(name)]


def _with_cleanup(way: Exit, cleanup: list[str]) -> Exit:
    missing = [line for line in cleanup if line not in way.statements]
    return Exit((*way.statements[:-1], *missing, way.statements[-1]), way.prior * 0.97)
