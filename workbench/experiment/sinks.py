"""Where the input's data does its harm, when a check in the harness is all that a failure shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import unquote

from tree_sitter import Node

from workbench.code import flow
from workbench.code.dialect import Dialect
from workbench.code.modules import Routine
from workbench.code.syntax import CALLS, ELEMENTS, arguments, callee, children, holder, line_of, part, text
from workbench.code.templates import Template, templates
from workbench.code.values import Value
from workbench.experiment.baseline import baseline_of
from workbench.experiment.lab import Lab
from workbench.facts.state import State
from workbench.languages.managed.probes import ManagedSite, failing_samples
from workbench.languages.managed.sites import can_read

Weakness = Literal["path", "markup", "query", "command", "header", "key"]
SINKS = 400
DOES = {
    "path": "opens a path that the input chose",
    "markup": "writes the input into markup",
    "query": "writes the input into a query",
    "command": "writes the input into a command",
    "header": "writes the input into a header",
    "key": "writes to an object that the whole program shares",
}
_OPENS = re.compile(
    r"(?i)open(File)?(Sync)?|(read|write|append|copy|serve|send)_?(File|text|bytes|String|AllBytes|AllLines)(Sync)?|Create"
    r"|create(Read|Write)Stream|File(In|Out)putStream|File(Reader|Writer)|RandomAccessFile|new(In|Out)putStream"
)
_TOUCHES = re.compile(
    r"(?i)(mkdirs?|makedirs|MkdirAll|unlink|rmtree|RemoveAll|symlink|listdir|readdir|copy2|rename)(Sync)?"
)
_QUERY = re.compile(r"(?is)\b(select\b.*\bfrom|insert\s+into|update\b.*\bset|delete\s+from|where\s|order\s+by)\b")
_MARKUP = re.compile(r"""</?[a-zA-Z]|[\w-]=\\?["']\0""")
_RUNS = re.compile(r"""\b(system|popen|getoutput|exec|execSync)\(|shell\s*[=:]\s*[Tt]rue|["']-c["']""")
_SETS_HEADER = re.compile(r"(?i)(set|add|put|send)_?(request)?header|setRequestProperty")
_SETS_KEY = re.compile(r"(?:Reflect|Object)\.(?:set|assign|defineProperty)\(")
_HARMFUL = {"query": "'", "command": ";|&$`>\n", "header": "\r\n"}


@dataclass(frozen=True)
class Sink:
    weakness: Weakness
    routine: Routine
    statement: Node
    operand: Node
    harmful: str = ""  # the characters that break out of their place here
    template: Template | None = None
    score: float = 0  # how sure the failing run's values make it


def reached(state: State, lab: Lab) -> dict[Routine, set[int]]:
    """The functions outside the harness that the failing run entered, in order, with the lines of their blocks."""
    baseline, code, found = baseline_of(state, lab), lab.code(state), dict[Routine, set[int]]()
    for place in baseline.program.places(baseline.crash.reply.edges.tolist()).values():
        routine = code.function(place) if not code.is_harness(place.file) else None
        if isinstance(routine, Routine):
            found.setdefault(routine, set()).add(place.line)
    return found


def was_run(statement: Node, lines: set[int]) -> bool:
    """Whether its block was entered."""
    return any(line_of(one) in lines for one in children(statement.parent))


def statement_around(routine: Routine, node: Node) -> Node | None:
    statements, around = set(routine.statements), node.parent
    while around and around not in statements:
        around = around.parent
    return around


def sightings(state: State, lab: Lab, dialect: Dialect) -> list[Sink]:
    """The likeliest first."""
    return lab.memo(("sightings", baseline_of(state, lab)), lambda: _sightings(state, lab, dialect))


def _sightings(state: State, lab: Lab, dialect: Dialect) -> list[Sink]:
    assert state.reproduction
    sinks = [
        one
        for routine, lines in reached(state, lab).items()
        for one in _sinks(routine)
        if was_run(one.statement, lines)
    ]
    watches = []
    for number, sink in enumerate(sinks[-SINKS:]):
        reads = tuple(name for name in flow.variables([sink.operand]) if can_read(sink.routine, sink.statement, name))
        watches.append(ManagedSite(number, sink.routine, sink.statement, "before", (), 1, reads[:4]))
    seen = failing_samples(state, lab, dialect, watches) if watches else {}
    data = state.reproduction.input.decode(errors="replace")
    unescaped = re.sub(r"\\(.)", lambda found: {"n": "\n", "r": "\r"}.get(found[1], found[1]), data)
    spellings, message = f"{data} {unescaped} {unquote(data)}".lower(), state.reproduction.failure.message
    scored = [
        replace(
            sink,
            score=max(
                (_score(sink, value, spellings, message) for row in seen[at].rows for value in row if value), default=0
            ),
        )
        for at, sink in enumerate(sinks[-SINKS:])
        if at in seen
    ]
    return sorted((one for one in scored if one.score), key=lambda one: -one.score)


def _score(sink: Sink, value: Value, spellings: str, message: str) -> float:
    if sink.weakness == "key":
        return 1 if value.kind == "shared" else 0.1
    if sink.weakness == "path":
        name = value.text.rstrip("')").rpartition("/")[2]
        if not name or name.startswith("workbench-input") or ("/" not in value.text and name.lower() not in spellings):
            return 0
        return 0.4 + 0.2 * (not sink.harmful) + 0.2 * (".." in value.text or name in message)
    if value.kind not in ("string", "bytes"):
        return 0
    harmful = (at for at, letter in enumerate(value.text) if letter in sink.harmful)
    sides = (side for at in harmful for side in (value.text[max(0, at - 2) : at + 1], value.text[at : at + 3]))
    around = (side.lower() for side in sides if len(side) == min(3, len(value.text)))
    # What a call returns was not read, and may have been escaped.
    return (0.75 if sink.operand.type in CALLS else 0.9) * any(piece in spellings for piece in around)


def _sinks(routine: Routine) -> Iterator[Sink]:
    def at(
        weakness: Weakness, node: Node | None, harmful: str = "", template: Template | None = None
    ) -> Iterator[Sink]:
        if node and (statement := statement_around(routine, node)):
            yield Sink(weakness, routine, statement, node, harmful, template)

    for call in routine.calls:
        name, given = callee(call), arguments(call)
        if _OPENS.fullmatch(name) or _TOUCHES.fullmatch(name):
            on_a_path = re.search("_(text|bytes)$", name) or not given
            yield from at("path", holder(call) if on_a_path else given[0], "" if _OPENS.fullmatch(name) else "/")
        elif _SETS_KEY.match(text(call)) and given:
            yield from at("key", given[0])
        elif _SETS_HEADER.fullmatch(name) and given:
            yield from at("header", given[-1], _HARMFUL["header"])
    for node in routine.own("assignment_expression", "assignment", "assignment_statement"):
        if (left := part(node, "left")) and left.type in ELEMENTS:
            if re.search("(?i)header", text(holder(left))):
                yield from at("header", part(node, "right"), _HARMFUL["header"])
            elif routine.source.dialect.name == "javascript":
                yield from at("key", holder(left))
    for template in templates(routine):
        for hole, before in template.holes():
            if found := _context(routine, template, hole, before):
                yield from at(found[0], hole, found[1], template)


def _context(routine: Routine, template: Template, hole: Node, before: str) -> tuple[Weakness, str] | None:
    skeleton = template.skeleton
    if _MARKUP.search(skeleton):
        if quote := re.search(r"""=(?:(")[^"]*|(')[^']*)$""", before):
            return "markup", quote[1] or quote[2]
        return None if re.search("(?i)escap", text(hole)) else ("markup", "<")
    if _QUERY.search(skeleton):
        return "query", "'" if before.count("'") % 2 else "' ;"
    if _RUNS.search(text(routine.body)):
        return "command", _HARMFUL["command"]
    if re.search(r"\\r\\n|^[\w-]+: |\0: ", skeleton) and not re.search(
        "raise|throw|Error", text(statement_around(routine, hole))
    ):
        return "header", _HARMFUL["header"]
    return None
