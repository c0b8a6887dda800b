"""The explored functions: one node for each, and the chain of those that were visited."""

from collections.abc import Iterable

from msgspec.structs import replace

from workbench.code.source import short_name
from workbench.facts.exploration import Exploration, Node

FOLLOWED_VARIABLES = 12  # in one function; only the first few are shown


def with_leads(exploration: Exploration, leads: Iterable[Node]) -> Exploration:
    """A second lead to a function adds its variables, and may raise the belief in it."""
    known = _by_function(exploration)
    for lead in leads:
        known[_key(lead)] = _merged(known[_key(lead)], lead) if _key(lead) in known else lead
    return _chained(exploration, known.values())


def with_node(exploration: Exploration, node: Node) -> Exploration:
    """It takes the place of the one for its function."""
    return _chained(exploration, (_by_function(exploration) | {_key(node): node}).values())


def node_named(exploration: Exploration, function: str) -> Node | None:
    return next((node for node in exploration.nodes if short_name(node.place.function) == short_name(function)), None)


def _merged(old: Node, lead: Node) -> Node:
    if old.status == "pruned":
        return old
    is_open = old.status == "waiting" and old.proposer == "rules"
    better = lead if is_open and lead.score > old.score else old
    variables = tuple(dict.fromkeys(better.variables + old.variables + lead.variables))
    return replace(better, variables=variables[:FOLLOWED_VARIABLES])


def _chained(exploration: Exploration, nodes: Iterable[Node]) -> Exploration:
    exploration = replace(exploration, nodes=tuple(nodes))
    visited = sorted(exploration.visited, key=lambda node: -node.score)
    return replace(exploration, chain=tuple(node.place for node in visited))


def _by_function(exploration: Exploration) -> dict[tuple[str, str], Node]:
    return {_key(node): node for node in exploration.nodes}


def _key(node: Node) -> tuple[str, str]:
    return node.place.file, short_name(node.place.function)
