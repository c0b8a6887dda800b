"""The shape of the answer to each task. The server is given it as a JSON Schema, and it is checked again here."""

import msgspec

from workbench.facts.repair import Scope


class Answer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """No field has a default, since strict schemas must require them all."""


class Lead(Answer, frozen=True):
    function: str
    variables: list[str]
    belief: float
    reason: str


class Leads(Answer, frozen=True):
    reflection: str
    leads: list[Lead]
    show_functions: list[str]


class Probe(Answer, frozen=True):
    file: str
    line: int
    expression: str


class Inputs(Answer, frozen=True):
    inputs: list[str]
    generator: str
    probes: list[Probe]


class Spec(Answer, frozen=True):
    file: str
    line: int
    condition: str
    scope: Scope
    show_functions: list[str]


class Replacement(Answer, frozen=True):
    file: str
    find: str
    replace: str


class Fix(Answer, frozen=True):
    summary: str
    edits: list[Replacement]
    show_functions: list[str]


class Explanation(Answer, frozen=True):
    answer: str
    show_functions: list[str]


class Marks(Answer, frozen=True):
    actionability: float
    generalisability: float
