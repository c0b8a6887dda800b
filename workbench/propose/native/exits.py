"""The ways in which a function gives up, so that a new check can fail as its neighbours do."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from tree_sitter import Node

from workbench.code import flow
from workbench.code.edits import neutral
from workbench.code.source import Function
from workbench.code.syntax import ancestors, arguments, body_of, callee, children, condition, line_of, part, text, walk
from workbench.languages.c.hazards import ALLOCATES, FREES
from workbench.languages.c.probes import NativeSite
from workbench.propose.native.context import lone_call, operand
from workbench.propose.reasons import Exit, Fit, best_first, onward_exits

MOST = 5  # ways out of the function, each of which multiplies the guards
_ERROR = re.compile(
    r"(?i:err|fail|inval|bad|corrupt|eof|abort|malform|trunc|short|null|false)|(^|return\W+)-|\b[A-Z]*_?E[A-Z]{3,}"
)
# The first pattern that a way out matches gives its fit. One that matches none throws, or calls a function that does.
_FITS = {
    r"return\b.*((?i:succe|true)|OK\b)": Fit.DOUBTFUL,
    r"(?i)no_?mem|memory|alloc|\boom": Fit.POSSIBLE,  # it reports another kind of failure
    r"(?m)^(_?exit|abort)\b": Fit.POSSIBLE,  # it ends the whole program
    _ERROR.pattern: Fit.USUAL,
    r"return\s*;": Fit.USUAL,
    r"(?i)goto \w*(out|clean|done|exit|end)": Fit.POSSIBLE,
    r"\b(goto|return)\b": Fit.DOUBTFUL,
}
_NO_RETURN = re.compile(r"(?i)_?exit|abort|\w*(fatal|die|panic|throw|longjmp|error|err_?exit|bail|raise)\w*")
_REPORTS = re.compile(r"(?i)err|warn|print|puts|log|report|msg|fail")
_STRING = re.compile(r'"(?:\\.|[^"\\])*"')
_SETS_A_CONSTANT = re.compile(rf"[\w.>*()\[\]-]+ *= *-?([A-Z_][A-Z\d_]+|\d\w*|true|false|nullptr|{_STRING.pattern});")
_CODE_AND_MESSAGE = re.compile(r'[(,] *(?!NULL\b|LOG_)[A-Z][A-Z\d]*_[A-Z\d_]+ *, *"')
_LEAVING = ("return_statement", "goto_statement", "throw_statement")
_BY_RETURN_TYPE = {
    r"\*": "return NULL;",
    r"^$|\bvoid\b": "return;",
    r"(?i)bool": "return false;",
}


def exits(site: NativeSite, subject: str) -> list[Exit]:
    """The likeliest first. `subject` is what a borrowed message will call invalid."""
    cleanup = _owed(site)
    found = []
    for way in (*_borrowed(site, subject), *_invented(site.function)):
        found += [way, _with_cleanup(way, cleanup)]
    return best_first([*best_first(found)[:MOST], *_onward(site.statement)])


def return_type(function: Function) -> str:
    head = function.source.data[function.node.start_byte : function.header.start_byte].decode("latin-1")
    return " ".join(re.sub(r"\b(static|inline|extern|virtual)\b|/\*.*?\*/", " ", head).split())


def _borrowed(site: NativeSite, subject: str) -> Iterator[Exit]:
    """The function's own ways out whose names are in scope at the site, nearest first."""
    for body in sorted(_ways_out(site.function), key=lambda one: abs(line_of(one[-1]) - site.place.line)):
        kept = [_carried_over(site.function, statement, subject) for statement in body[:-1]]
        lines = [*filter(None, kept), _reworded(body[-1], subject)]
        copied = [statement for statement in body if text(statement) in lines]
        if not all(map(site.scope.sees, flow.variables(copied))) or _hands_on_a_status(site.function, body, copied):
            continue
        code = "\n".join(lines)
        fit = _fit(site.function, code, body[-1])
        yield Exit(code, fit, is_silent=fit is Fit.DOUBTFUL)


def _hands_on_a_status(function: Function, body: list[Node], copied: list[Node]) -> bool:
    """`if (status != OK) return status;` fails only behind its own test. Anywhere else it would report success."""
    last = body[-1]
    leaving = function.statements_of("return_statement")[-1:] if last.type == "goto_statement" else [last]
    returned = {text(operand(one)) for one in leaving if one.type == "return_statement"} & function.locals
    tested = condition(next(ancestors(last, "if_statement"), last))
    given = {text(name) for name in walk(tested, "identifier")} | {write.target for write in flow.writes(body)}
    return bool(returned & given - {write.target for write in flow.writes(copied)})


@lru_cache(maxsize=64)
def _ways_out(function: Function) -> list[list[Node]]:
    """The statements of each branch and default case that ends by giving up."""
    bodies = []
    for check in walk(function.body, "if_statement"):
        bodies += [body_of(part(check, "consequence")), body_of(part(check, "alternative"))]
    bodies += [children(case) for case in walk(function.body, "case_statement") if not part(case, "value")]
    return [body for body in filter(None, bodies) if _gives_up(body[-1])]


def _gives_up(statement: Node) -> bool:
    return statement.type in _LEAVING or _NO_RETURN.fullmatch(_called(statement)) is not None


def _called(statement: Node) -> str:
    call = lone_call(statement)
    return callee(call) if call else ""


def _carried_over(function: Function, statement: Node, subject: str) -> str:
    """Clean-up and error state belong to any failure here. Nothing, if it belonged to its own check alone."""
    if re.search(FREES, text(statement)) and not _STRING.search(text(statement)):
        return neutral(function, statement)
    if _CODE_AND_MESSAGE.search(text(statement)):  # the code names that check's own error
        return ""
    if _REPORTS.search(_called(statement)) or _SETS_A_CONSTANT.fullmatch(text(statement)):
        return _reworded(statement, subject)
    return ""


def _reworded(statement: Node, subject: str) -> str:
    """With our message for its own, and without the arguments that only filled the old one in."""
    call = lone_call(statement)
    if call is None:
        return _STRING.sub(lambda _: f'"invalid {subject}"', text(statement), count=1)
    given = list(map(text, arguments(call)))
    for at, old in enumerate(given):
        if _STRING.search(old):
            ending = "\\n" if '\\n"' in old else ""
            rest = [one for one in given[at + 1 :] if "%" not in old or one == "NULL"]
            listed = ", ".join([*given[:at], f'"invalid {subject}{ending}"', *rest])
            return f"{text(part(call, 'function'))}({listed});"
    return text(statement)


def _fit(function: Function, code: str, last: Node) -> Fit:
    """How surely a branch reports a failure. `last` is the statement that it ends with."""
    if _is_error_number(function, text(operand(last))):
        return Fit.USUAL
    for pattern, fit in _FITS.items():
        if re.search(pattern, code):
            return fit
    return Fit.USUAL


def _is_error_number(function: Function, value: str) -> bool:
    """A number means failure if the function does not end with it, and has no plainer way to fail."""
    returned = [text(operand(one)) for one in walk(function.body, "return_statement")]
    return value.isdecimal() and [value] != returned[-1:] and not any(map(_ERROR.search, returned))


def _invented(function: Function) -> Iterator[Exit]:
    """For a function that has no check to learn from."""
    last = function.statements[-1]
    value = text(operand(last)) if last.type == "return_statement" else ""
    if _ERROR.search(value) and value not in function.locals:
        yield Exit(text(last), Fit.POSSIBLE)
    for pattern, code in _BY_RETURN_TYPE.items():
        if re.search(pattern, return_type(function)):
            yield Exit(code, Fit.POSSIBLE, is_silent=code == "return;")
            return
    yield Exit("return -1;", Fit.DOUBTFUL)
    yield Exit("return 0;", Fit.DOUBTFUL, is_silent=True)


def _onward(statement: Node) -> Iterator[Exit]:
    yield from onward_exits(statement, ";")
    if any(ancestors(statement, "switch_statement")):
        yield Exit("break;", Fit.POSSIBLE, "loop", is_silent=True)


def _owed(site: NativeSite) -> list[str]:
    """The function's own frees of what it has acquired by this point."""
    held = set(filter(site.scope.sees, _acquired(site)))
    owed: dict[str, str] = {}
    for statement in site.function.statements:
        freed = sorted(held.intersection(flow.mentioned(statement)))
        if freed and re.search(FREES, _called(statement)):
            owed.setdefault(freed[0], text(statement))
    return list(owed.values())


def _acquired(site: NativeSite) -> Iterator[str]:
    for write in flow.writes_in(site.function):
        is_earlier = write.node.end_byte <= site.statement.start_byte
        if is_earlier and re.search(f"{ALLOCATES}|open|create", text(write.value)):
            yield write.target


def _with_cleanup(way: Exit, cleanup: list[str]) -> Exit:
    """Only a return needs it: a label has its own clean-up."""
    *steps, last = way.code.split("\n")
    if not last.startswith("return"):
        return way
    missing = [line for line in cleanup if line not in steps]
    return replace(way, code="\n".join([*steps, *missing, last]))
