"""The tools that a model may call. Their docstrings and descriptions are what it reads."""

import inspect
from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from workbench.errors import BadInput
from workbench.facts.model import Call
from workbench.facts.repair import Scope

Json = dict[str, Any]
Share = Annotated[float, Meta(ge=0, le=1)]
Line = Annotated[int, Meta(ge=1)]
Texts = Annotated[list[str], Meta(description="Each is a whole input, exactly as written, with no escapes.")]
Generator = Annotated[
    str,
    Meta(description="Python 3 for binary, long or many inputs. It has `reported` (bytes), and calls `emit(data)`."),
]


class Tool(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    why: str = ""

    @classmethod
    def called(cls) -> str:
        return cls.__name__.lower()


class Edit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    find: Annotated[str, Meta(description="Text that occurs once in the unpatched file, without line numbers.")]
    replace: str


class Condition(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: str
    line: Line
    condition: str
    scope: Annotated[Scope, Meta(description="What to give up when it is false.")] = "function"


class Read(Tool, frozen=True, kw_only=True):
    """Read lines of any file, or the definition of a function, Class.method, type, macro or constant by name."""

    file: str = ""
    first: int = 1
    last: int = 0
    name: str = ""


class Search(Tool, frozen=True, kw_only=True):
    """Find the lines that hold a literal text, in the files under a path. With no text, list those files."""

    text: str = ""
    path: str = ""
    skip: int = 0


class Run(Tool, frozen=True, kw_only=True):
    """Run inputs in place of the reported one. With edits, run them (or the reported one) under those too."""

    inputs: Texts = []
    generator: Generator = ""
    edits: list[Edit] = []


class Probe(Tool, frozen=True, kw_only=True):
    """An expression's values just before a line, in the failing run, its passing twin and all variants."""

    file: str
    line: Line
    expression: str


class Check(Tool, frozen=True, kw_only=True):
    """Test a RepairSpec: a condition that is true before a line in safe runs, and false in failing ones."""

    file: str
    line: Line
    condition: str
    scope: Scope = "function"


class Follow(Tool, frozen=True, kw_only=True):
    """Name the next function for the search for the cause. Its variables are then probed in every variant."""

    function: str
    variables: list[str] = []


class Ask(Tool, frozen=True, kw_only=True):
    """Ask the engineer what the program ought to do, if the tree does not say. There may be nobody to answer."""

    question: str


class Submit(Tool, frozen=True, kw_only=True):
    """Hand a whole patch to the gates. If they reject it, you get the witness."""

    summary: Annotated[str, Meta(description="An imperative line, for a commit's subject.")]
    cause: Annotated[str, Meta(description="One sentence: where the bad value or state comes from.")] = ""
    edits: list[Edit]
    spec: Annotated[Condition | None, Meta(description="The RepairSpec, as for check, in the unpatched code.")] = None
    generality: Annotated[Share | None, Meta(description="How much this repair teaches about other programs.")] = None


class Stop(Tool, frozen=True, kw_only=True):
    """Give up, and say why."""


class Attack(Tool, frozen=True, kw_only=True):
    """Run inputs without and with the patch. You are shown those that it leaves failing, breaks or changes."""

    inputs: Texts = []
    generator: Generator = ""


class Conclude(Tool, frozen=True, kw_only=True):
    """End the challenge. Name the runs that show a fault of the patch, if any do."""

    runs: list[int] = []


class Commands(Tool, frozen=True, kw_only=True):
    """Propose other commands. They run only if the engineer approves."""

    build: str
    run: str


class Answer(Tool, frozen=True, kw_only=True):
    """Answer the engineer."""

    text: str


class Mark(Tool, frozen=True, kw_only=True):
    """Mark the record."""

    actionability: Share
    generalisability: Share


Tools = Sequence[type[Tool]]


def parsed(call: Call, tools: Tools) -> Tool:
    """Raises BadInput with a reason that the model can act on."""
    named = {tool.called(): tool for tool in tools}
    if call.tool not in named:
        raise BadInput(f"There is no tool named {call.tool[:40]!r}.", f"There are: {', '.join(named)}.")
    try:
        return msgspec.json.decode(call.arguments or "{}", type=named[call.tool], strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"The arguments of {call.tool} are malformed: {error}.") from error


def declared(tool: type[Tool]) -> Json:
    """As the API wants a function. References are written out, since not every server follows them."""
    schema = msgspec.json.schema(tool)
    parameters = _written_out(schema, schema.pop("$defs"))
    del parameters["description"]
    parameters["properties"] = {"why": {"type": "string"}} | parameters["properties"]
    parameters["required"] = ["why", *parameters["required"]]
    return {"name": tool.called(), "description": inspect.getdoc(tool), "parameters": parameters}


def schema_of_calls(tools: Tools) -> Json:
    """For a server with no tool calls: one object that lists them."""
    calls = [
        _object({"tool": {"type": "string", "enum": [one["name"]]}, "arguments": _all_required(one["parameters"])})
        for one in map(declared, tools)
    ]
    return _object({"calls": {"type": "array", "items": {"anyOf": calls}}})


def _object(properties: Json) -> Json:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _written_out(node: Any, definitions: Json) -> Any:
    if isinstance(node, list):
        return [_written_out(one, definitions) for one in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _written_out(definitions[node["$ref"].rpartition("/")[2]], definitions)
    kept = {key: _written_out(value, definitions) for key, value in node.items() if key not in ("title", "default")}
    return kept | {"type": "string"} if "enum" in kept else kept


def _all_required(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_all_required, node))
    if not isinstance(node, dict):
        return node
    inner = {key: _all_required(value) for key, value in node.items()}
    return inner | _object(inner["properties"]) if "properties" in inner else inner
