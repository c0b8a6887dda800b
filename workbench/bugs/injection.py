"""Input that breaks out of its place: in a path, markup, a query, a command, a header or a key.

Such a run shows only a failed check in the harness. The trigger is the sink whose operand carries the input's data.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

from tree_sitter import Node

from workbench.bugs.bug import Bug, Evasion
from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, ELEMENTS, arguments, callee, children, holder, line_of, part, text
from workbench.code.templates import Template, templates
from workbench.code.values import Value
from workbench.mutate import ways

Weakness = Literal["path", "markup", "query", "command", "header", "key"]
DOES = {
    "path": "opens a path that the input chose",
    "markup": "writes the input into markup",
    "query": "writes the input into a query",
    "command": "writes the input into a command",
    "header": "writes the input into a header",
    "key": "writes to an object that the whole program shares",
}
# How sure the values at a sink make it.
CERTAIN, SEEN, SEEN_IN_CALL, POSSIBLE = 1.0, 0.9, 0.75, 0.1  # what a call returns was not read, and may be escaped
ANY_PATH, EACH_SIGN = 0.4, 0.2
CONTEXT_CHARACTERS = 3  # that a harmful character must share with the input, itself included

_OPENS = re.compile(
    r"(?i)open(File)?(Sync)?|(read|write|append|copy|serve|send)_?(File|text|bytes|String|AllBytes|AllLines)(Sync)?|Create"
    r"|create(Read|Write)Stream|File(In|Out)putStream|File(Reader|Writer)|RandomAccessFile|new(In|Out)putStream"
)
_TOUCHES = re.compile(
    r"(?i)(mkdirs?|makedirs|MkdirAll|unlink|rmtree|RemoveAll|symlink|listdir|readdir|copy2|rename)(Sync)?"
)
_QUERY = re.compile(r"(?is)\b(select\b.*\bfrom|insert\s+into|update\b.*\bset|delete\s+from|where\s|order\s+by)\b")
_MARKUP = re.compile(r"""</?[a-zA-Z]|[\w-]=\\?["']\0""")
_HEADER = re.compile(r"\\r\\n|^[\w-]+: |\0: ")
_RUNS = re.compile(r"""\b(system|popen|getoutput|exec|execSync)\(|shell\s*[=:]\s*[Tt]rue|["']-c["']""")
_SETS_HEADER = re.compile(r"(?i)(set|add|put|send)_?(request)?header|setRequestProperty")
_SETS_KEY = re.compile(r"(?:Reflect|Object)\.(?:set|assign|defineProperty)\(")
_ENDS_COMMAND, _ENDS_HEADER = ";|&$`>\n", "\r\n"


class FailedCheck(Bug):
    neighbours_are_as_bad = True  # the harness looks for one harm, and a right fix often validates far more

    def evasions(self, sizes: Collection[int]) -> list[Evasion]:
        return [ways.other_escapes, ways.other_paths, ways.other_marks]


@dataclass(frozen=True)
class Sink:
    weakness: Weakness
    routine: Routine
    statement: Node
    operand: Node
    harmful: str = ""  # the characters that break out of their place here; of a path, "/" if it is not opened
    template: Template | None = None
    score: float = 0  # how sure the failing run's values make it


_Use = tuple[Weakness, Node | None, str]  # with the operand, and the harmful characters


def sinks_in(routine: Routine) -> Iterator[Sink]:
    for weakness, operand, harmful in filter(None, _uses(routine)):
        if operand and (statement := statement_around(routine, operand)):
            yield Sink(weakness, routine, statement, operand, harmful)
    for template in templates(routine):
        for hole, before in template.holes():
            statement = statement_around(routine, hole)
            if statement and (use := _use_in_text(routine, statement, template, hole, before)):
                yield Sink(use[0], routine, statement, hole, use[2], template)


def was_run(statement: Node, lines: set[int]) -> bool:
    """Whether its block was entered."""
    return any(line_of(one) in lines for one in children(statement.parent))


def statement_around(routine: Routine, node: Node) -> Node | None:
    statements = set(routine.statements)
    around = node.parent
    while around and around not in statements:
        around = around.parent
    return around


def spellings_of(data: bytes) -> str:
    """The input as the program may have decoded it, in lower case."""
    written = data.decode(errors="replace")
    unescaped = re.sub(r"\\(.)", lambda found: {"n": "\n", "r": "\r"}.get(found[1], found[1]), written)
    return f"{written} {unescaped} {unquote(written)}".lower()


def sureness(sink: Sink, value: Value, spellings: str, message: str) -> float:
    """That this value, seen at the sink, is the input doing its harm. `message` is the failure's."""
    if sink.weakness == "key":
        return CERTAIN if value.kind == "shared" else POSSIBLE
    if sink.weakness == "path":
        return _path_sureness(sink, value.text, spellings, message)
    if value.kind not in ("string", "bytes") or not _breaks_out(value.text, sink.harmful, spellings):
        return 0
    return SEEN_IN_CALL if sink.operand.type in CALLS else SEEN


def _path_sureness(sink: Sink, path: str, spellings: str, message: str) -> float:
    name = path.rstrip("')").rpartition("/")[2]
    if not name or name.startswith("workbench-input"):
        return 0
    if "/" not in path and name.lower() not in spellings:
        return 0
    is_opened = not sink.harmful
    is_suspect = ".." in path or name in message
    return ANY_PATH + EACH_SIGN * sum([is_opened, is_suspect])


def _breaks_out(value: str, harmful: str, spellings: str) -> bool:
    """Whether a harmful character stands among the same neighbours as in the input."""
    size = min(CONTEXT_CHARACTERS, len(value))
    pieces = (value[at : at + size] for at in range(len(value) - size + 1))
    return any(piece.lower() in spellings for piece in pieces if piece and {piece[0], piece[-1]} & set(harmful))


def _uses(routine: Routine) -> Iterator[_Use | None]:
    yield from map(_use_in_call, routine.calls)
    for node in routine.own("assignment_expression", "assignment", "assignment_statement"):
        yield _use_in_assignment(routine, node)


def _use_in_call(call: Node) -> _Use | None:
    name = callee(call)
    given = arguments(call)
    path = holder(call) if re.search("_(text|bytes)$", name) or not given else given[0]
    if _OPENS.fullmatch(name):
        return "path", path, ""
    if _TOUCHES.fullmatch(name):
        return "path", path, "/"
    if given and _SETS_KEY.match(text(call)):
        return "key", given[0], ""
    if given and _SETS_HEADER.fullmatch(name):
        return "header", given[-1], _ENDS_HEADER
    return None


def _use_in_assignment(routine: Routine, node: Node) -> _Use | None:
    left = part(node, "left")
    if not left or left.type not in ELEMENTS:
        return None
    if re.search("(?i)header", text(holder(left))):
        return "header", part(node, "right"), _ENDS_HEADER
    if routine.source.dialect.name == "javascript":
        return "key", holder(left), ""
    return None


def _use_in_text(routine: Routine, statement: Node, template: Template, hole: Node, before: str) -> _Use | None:
    if _MARKUP.search(template.skeleton):
        return _use_in_markup(hole, before)
    if _QUERY.search(template.skeleton):
        is_quoted = before.count("'") % 2
        return "query", hole, "'" if is_quoted else "' ;"
    if _RUNS.search(text(routine.body)):
        return "command", hole, _ENDS_COMMAND
    if _HEADER.search(template.skeleton) and not re.search("raise|throw|Error", text(statement)):
        return "header", hole, _ENDS_HEADER
    return None


def _use_in_markup(hole: Node, before: str) -> _Use | None:
    if quote := re.search(r"""=(?:(")[^"]*|(')[^']*)$""", before):
        return "markup", hole, quote[1] or quote[2]
    if re.search("(?i)escap", text(hole)):
        return None
    return "markup", hole, "<"
