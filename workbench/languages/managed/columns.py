"""From the values that a site reads to what is compared: numbers, lengths, and tests on strings, keys and classes."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import permutations

from tree_sitter import Node

from workbench.code import flow
from workbench.code.syntax import CALLS, ELEMENTS, MEMBERS, arguments, callee, holder, index_of, own_parts, part, walk
from workbench.code.values import Value
from workbench.facts.failure import Failure
from workbench.languages.managed.notes import Sample
from workbench.languages.managed.probes import Column, ManagedSite
from workbench.languages.sites import Demand
from workbench.runtime.debugger.scope import Type
from workbench.runtime.wire import VALUES

# What means something to a path, to markup, to a query, to a header or to a shell.
SPECIAL = ("..", '"', "'", "<", "\r", "\n", "\0", ";", "|", "`", "$(", "\\", "%")
DANGEROUS_KEYS = ("__proto__", "constructor", "prototype")
FOLDER_NAME = re.compile(r"(?i)root|base|dir|folder|prefix|dest|target|home|parent")
_STRINGS = ("string", "bytes")
_SIZED = (*_STRINGS, "sized")
_NUMBER = Type("int", "int", 8, signed=True)


def columns(
    site: ManagedSite, failure: Failure, sample: Sample | None, weights: Mapping[str, float], asked: Mapping[str, bool]
) -> tuple[Column, ...]:
    """`asked` has the engineer's expressions, and whether each is a condition."""
    rows = [row for row in sample.rows if len(row) == len(site.reads)] if sample else []
    seen = {read: [value for row in rows if (value := row[at])] for at, read in enumerate(site.reads)}
    found = [_test(read, 1, (at,), _truth) for at, read in enumerate(site.reads) if asked.get(read)]
    found += _demands(site, failure, seen, weights)
    for at, (read, values) in enumerate(seen.items()):
        if values:
            found += _of_one(site, at, values[-1], weights[read])
        elif read in asked:
            found.append(Column(read, "text", _NUMBER, 1, operands=(at,)))
    found += _on_strings(site, failure, seen, weights)
    unique: dict[str, Column] = {}
    for column in found:
        unique.setdefault(column.expression, column)
    return tuple(unique.values())[:VALUES]


def elements(statement: Node) -> Iterator[tuple[str, str]]:
    """Each collection that the statement takes an element of, with the index."""
    for node in (found for own in own_parts(statement) for found in walk(own, *ELEMENTS, *CALLS)):
        if node.type in ELEMENTS:
            index = index_of(node)
        else:
            index = arguments(node)[0] if callee(node) in ("charAt", "get") and len(arguments(node)) == 1 else None
        if index and index.type != "slice" and (whole := flow.path(holder(node))) and (spelled := flow.pure(index)):
            yield whole, spelled
    yield from _slices(statement)


def _slices(statement: Node) -> Iterator[tuple[str, str]]:
    for node in (found for own in own_parts(statement) for found in walk(own, "slice_expression")):
        if (whole := flow.path(holder(node))) and (spelled := flow.pure(part(node, "end") or part(node, "start"))):
            yield whole, spelled


def _of_one(site: ManagedSite, at: int, value: Value, weight: float) -> Iterator[Column]:
    read, dialect = site.reads[at], site.function.source.dialect
    if value.kind == "int":
        if not re.fullmatch(r"-?\d+", read):
            yield Column(
                read, "number", _NUMBER, weight, None, (at,), lambda one: one.number if one.kind == "int" else None
            )
        return
    if value.kind == "bool":
        yield _test(read, weight, (at,), _truth)
        return
    yield Column(read, "text", Type(value.kind, "other", 8, signed=True), weight, operands=(at,))
    if value.kind in _SIZED:
        yield Column(dialect.length(read, value), "number", _NUMBER, 0.9 * weight, None, (at,), _length)
    if value.kind == "null":
        yield _test(dialect.is_set(read), 0.9 * weight, (at,), _is_set)
    if value.kind in _STRINGS and not value.number:
        yield _test(dialect.differs(read, dialect.literal("", value)), weight, (at,), lambda one: _length(one) != 0)


def _demands(
    site: ManagedSite, failure: Failure, seen: Mapping[str, list[Value]], weights: Mapping[str, float]
) -> Iterator[Column]:
    """What the statement's own operations need."""
    dialect, name = site.function.source.dialect, site.function.name

    def demanded(condition: str, cause: str, compute: Callable[..., int | None], *reads: str) -> Column:
        operands, weight = tuple(map(site.reads.index, reads)), max(map(weights.__getitem__, reads))
        return _test(condition, weight, operands, compute, Demand(condition, f"{name} {cause}."))

    for whole, index in elements(site.statement):
        key = dialect.has_key.format(index, whole)
        if failure.error == "KeyError" and seen.get(key):
            yield demanded(key, f"looks up {index} in {whole}, which may lack it", _truth, key)
        elif seen.get(whole) and seen.get(index) and seen[index][-1].kind == "int" and seen[whole][-1].kind in _SIZED:
            length, position = dialect.length(whole, seen[whole][-1]), seen[index][-1].number
            cause = f"takes element {index} of {whole}, which may be shorter"
            if position >= 0 and (whole, index) in _slices(site.statement):
                cause = f"cuts {whole} at {index}, which may be past its end"
                yield demanded(f"{index} <= {length}", cause, lambda a, b: a.number <= b.number, index, whole)
            elif position >= 0:
                yield demanded(f"{index} < {length}", cause, lambda a, b: a.number < b.number, index, whole)
            elif dialect.compiled:
                yield demanded(
                    f"{index} >= 0",
                    f"takes element {index} of {whole}, which may be negative",
                    lambda a: a.number >= 0,
                    index,
                )
            else:
                yield demanded(f"{length} >= {-position}", cause, lambda a, least=-position: a.number >= least, whole)
    used = (
        flow.path(holder(node)) for own in own_parts(site.statement) for node in walk(own, *MEMBERS, *ELEMENTS, *CALLS)
    )
    reads = [read for read in dict.fromkeys(used) if seen.get(read)]
    origins = {
        one.target: callee(one.value) for one in flow.writes_in(site.function) if one.value and one.value.type in CALLS
    }
    for read in (one for one in reads if seen[one][-1].kind == "null"):
        # What came from the same look-up can be missing in the same way.
        alike = [one for one in reads if one == read or origins.get(one) == origins.get(read, "")]
        condition = f" {dialect.and_} ".join(map(dialect.is_set, alike))
        cause = f"uses {' and '.join(alike)}, which may be {dialect.null}"
        yield demanded(condition, cause, lambda *values: all(map(_is_set, values)), *alike)


def _on_strings(
    site: ManagedSite, failure: Failure, seen: Mapping[str, list[Value]], weights: Mapping[str, float]
) -> Iterator[Column]:
    dialect, strings = site.function.source.dialect, {}
    for at, (read, values) in enumerate(seen.items()):
        weight = weights[read]
        if values and re.search("Type|Attribute", failure.error) and (other := dialect.is_no(read, values[-1])):
            yield _test(other, 0.6 * weight, (at,), lambda one, kind=values[-1].kind: one.kind != kind)
        if not values or values[-1].kind not in _STRINGS:
            continue
        strings[at], texts = read, [one.text for one in values]
        for key in (one for one in DANGEROUS_KEYS if one in texts):
            yield _test(
                dialect.differs(read, dialect.literal(key)), weight, (at,), lambda one, key=key: one.text != key
            )
        for piece in [one for one in SPECIAL if any(one in text for text in texts)][:2] if weight >= 0.5 else ():
            lacking = dialect.lacks(read, dialect.literal(piece, values[-1]))
            yield _test(lacking, 0.6 * weight, (at,), lambda one, piece=piece: piece not in one.text)
    for (at, path), (other_at, folder) in permutations(strings.items(), 2):
        if FOLDER_NAME.search(folder) and seen[path][-1].text.startswith("/") and seen[folder][-1].text.startswith("/"):
            inside = dialect.starts_with(path, f"{folder} + {dialect.literal('/')}")
            yield _test(
                inside,
                max(weights[path], weights[folder]),
                (at, other_at),
                lambda a, b: a.text.startswith(f"{b.text}/"),
            )


def _test(
    condition: str,
    weight: float,
    operands: tuple[int, ...],
    compute: Callable[..., int | None],
    demand: Demand | None = None,
) -> Column:
    return Column(condition, "condition", _NUMBER, weight, demand, operands, compute)


def _truth(value: Value) -> bool:
    return bool(value.number) or value.kind in ("object", "shared")


def _is_set(value: Value) -> bool:
    return value.kind != "null"


def _length(value: Value) -> int | None:
    return value.number if value.kind in _SIZED else None
