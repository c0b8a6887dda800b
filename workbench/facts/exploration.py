"""What Explore knows: the frontier, the trigger and the chain."""

from typing import Literal

from msgspec import Struct

from workbench.facts.failure import Place
from workbench.facts.gates import Gate

Relation = Literal["crash", "caller", "callee", "allocation", "free", "writer", "engineer", "model", "fix", "reader"]
Concern = Literal["bound", "width", "null", "lifetime", "leak", "depth"]  # what a fix fears of its variables
DEPTH_COST = 10  # of the score, for each call away from the crash


class Node(Struct, frozen=True, kw_only=True):
    place: Place  # the line that led here
    relation: Relation
    parent: str = ""  # the function it was reached from
    depth: int = 0  # calls away from the crash; callers are negative
    belief: float = 0.5
    reason: str = ""
    variables: tuple[str, ...] = ()  # the critical variables, as this function names them
    critical: tuple[tuple[str, str], ...] = ()  # the few that are shown, each with its reason
    status: Literal["waiting", "visited", "pruned"] = "waiting"
    gates: tuple[Gate, ...] = ()
    proposer: str = "rules"
    weakness: str = ""  # of a sink: path, markup, query, command, header or key
    harmful: str = ""  # the characters that break out of their place in it
    concern: Concern = "bound"  # these three are of a trace
    sink: Place | None = None  # its statement that best fits the concern
    fit: float = 0

    @property
    def score(self) -> float:
        return 100 * self.belief - DEPTH_COST * abs(self.depth)


class Exploration(Struct, frozen=True, kw_only=True):
    nodes: tuple[Node, ...] = ()  # one for each function
    trigger: Place | None = None
    statement: str = ""  # the trigger's text
    variables: tuple[str, ...] = ()
    gates: tuple[Gate, ...] = ()  # on the trigger
    chain: tuple[Place, ...] = ()  # the functions that matter, most believed first

    @property
    def frontier(self) -> list[Node]:
        """The waiting nodes; the first is visited next."""
        return sorted((node for node in self.nodes if node.status == "waiting"), key=lambda node: -node.score)

    @property
    def visited(self) -> list[Node]:
        return [node for node in self.nodes if node.status == "visited"]

    def is_tainted(self, data: bytes) -> bool:
        """Such an input may pass only because the harness looks for one harm. A fix is meant to change its result."""
        return any(letter.encode() in data for node in self.nodes[:1] for letter in node.harmful)
