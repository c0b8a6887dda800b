"""What a script or a test expects of the call that fails: an error of some class, or an empty result."""

import re
from collections.abc import Iterator

from workbench.code.modules import Routine
from workbench.code.syntax import children
from workbench.propose.managed.errors import is_general
from workbench.propose.reasons import Exit, Fit

_ERROR = re.compile(
    r"(?:\braises\(|\bassertRaises\w*\(|\bexcept \(?|\btoThrow\w*\(|\binstanceof |\bthrows\(.*, )"
    r"(?:\w+\.)*(\w+(?:Error|Exception))\b"
)
_ANY_ERROR = re.compile(r"\b(raises|assertRaises\w*|except|catch|toThrow\w*|throws|rejects)\b")
# Any other value would be the answer to this one case, written into the code.
_NOTHING = r"""(None|null|undefined|False|false|0|''|""|\[\]|\{\}|\(\))"""
_RESULT = re.compile(
    rf"(?m)(?:\bassert\b.*(?:==|\bis) |(?:[eE]qual|\.is)\(.*, |\.to(?:Be|\w*Equal)\(){_NOTHING}(?:\)|,|;|$)"
)
_EMPTIES = {
    **dict.fromkeys(("list", "list_comprehension", "array"), "[]"),
    **dict.fromkeys(("dictionary", "dictionary_comprehension", "object"), "{}"),
    **dict.fromkeys(("string", "template_string"), "''"),
}


def forbids_errors(script: str) -> bool:
    """Whether a new error could only make it fail in another way."""
    return bool(script) and not _ANY_ERROR.search(script)


def expected_exits(script: str, routine: Routine, literal: str) -> Iterator[Exit]:
    dialect = routine.source.dialect
    for error in _ERROR.findall(script):
        if is_general(error) or error.encode() in routine.source.data:
            yield Exit(re.sub(r"\w+(?=\()", error, dialect.raising, count=1).format(literal), Fit.USUAL)
    for value in _empty_results(script, routine):
        yield Exit(f"return {value}{dialect.end}", Fit.USUAL)


def _empty_results(script: str, routine: Routine) -> list[str]:
    """The script's value is for the function that it calls. One further in returns its own kind of nothing."""
    expected = _RESULT.findall(script)
    returned = [value for leaving in routine.own("return_statement") for value in children(leaving)]
    if not (expected and returned):
        return []
    if re.search(rf"\b{re.escape(routine.short_name)}\(", script):
        return expected
    empties = {_EMPTIES.get(value.type, "") for value in returned}
    return list(filter(None, empties)) if len(empties) == 1 else []
