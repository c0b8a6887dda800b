"""From the values that a site reads to what is compared: numbers, lengths, and tests on strings, keys and classes."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import permutations

from workbench.code import flow
from workbench.code.syntax import CALLS, callee
from workbench.code.values import Value
from workbench.facts.failure import Failure
from workbench.languages.managed.notes import Sample
from workbench.languages.managed.operations import elements, holders, slices
from workbench.languages.managed.probes import Column, ManagedSite
from workbench.languages.sites import Demand
from workbench.runtime.debugger.scope import Type
from workbench.runtime.wire import VALUES

# What means something to a path, to markup, to a query, to a header or to a shell.
SPECIAL = ("..", '"', "'", "<", "\r", "\n", "\0", ";", "|", "`", "$(", "\\", "%")
DANGEROUS_KEYS = ("__proto__", "constructor", "prototype")
FOLDER_NAME = re.compile(r"(?i)root|base|dir|folder|prefix|dest|target|home|parent")

DERIVED = 0.9  # the share of a value's weight that its length, or its being set, keeps
GUESSED = 0.6  # the same for a test that only the look of the value suggests
NEAR = 0.5  # a string of less weight is too far from the failure for its characters to matter
SPECIALS_PER_STRING = 2

_STRINGS = ("string", "bytes")
_SIZED = (*_STRINGS, "sized")
_NUMBER = Type("int", "int", 8, signed=True)
Compute = Callable[..., int | None]


def columns(
    site: ManagedSite, failure: Failure, sample: Sample | None, weights: Mapping[str, float], asked: Mapping[str, bool]
) -> tuple[Column, ...]:
    """`asked` has the engineer's expressions, and whether each is a condition."""
    unique: dict[str, Column] = {}
    for column in _Columns(site, failure, _seen(site, sample), weights).all(asked):
        unique.setdefault(column.expression, column)
    return tuple(unique.values())[:VALUES]


def _seen(site: ManagedSite, sample: Sample | None) -> dict[str, list[Value]]:
    """The values of each read that has any."""
    if not sample:
        return {}
    seen = {}
    rows = [row for row in sample.rows if len(row) == len(site.reads)]
    for read, column in zip(site.reads, zip(*rows, strict=True), strict=False):
        if values := list(filter(None, column)):
            seen[read] = values
    return seen


class _Columns:
    """Those of one site, chosen by the values that the failing run had there."""

    def __init__(
        self, site: ManagedSite, failure: Failure, seen: Mapping[str, list[Value]], weights: Mapping[str, float]
    ) -> None:
        self._site = site
        self._failure = failure
        self._seen = seen
        self._weights = weights
        self._dialect = site.function.source.dialect
        self._last = {read: values[-1] for read, values in seen.items()}

    def all(self, asked: Mapping[str, bool]) -> Iterator[Column]:
        """Those that matter most come first."""
        for read in filter(asked.get, self._site.reads):
            yield Column(read, "condition", _NUMBER, 1, operands=self._positions(read), compute=_truth)
        for whole, index in elements(self._site.statement):
            yield from self._of_element(whole, index)
        yield from self._of_holders()
        for read in self._site.reads:
            if read in self._last:
                yield from self._of_value(read)
            elif read in asked:
                yield Column(read, "text", _NUMBER, 1, operands=self._positions(read))
        for read in self._last:
            yield from self._of_class(read)
            yield from self._of_characters(read)
        yield from self._of_paths()

    def _of_value(self, read: str) -> Iterator[Column]:
        value = self._last[read]
        weight = self._weights[read]
        operands = self._positions(read)
        if value.kind == "int":
            if not re.fullmatch(r"-?\d+", read):
                yield Column(read, "number", _NUMBER, weight, None, operands, _integer)
            return
        if value.kind == "bool":
            yield self._test(read, _truth, read)
            return
        yield Column(read, "text", Type(value.kind, "other", 8, signed=True), weight, operands=operands)
        if value.kind in _SIZED:
            length = self._dialect.length(read, value)
            yield Column(length, "number", _NUMBER, DERIVED * weight, None, operands, _length)
        if value.kind == "null":
            yield self._test(self._dialect.is_set(read), _are_set, read, share=DERIVED)
        if value.kind in _STRINGS and not value.number:
            not_empty = self._dialect.differs(read, self._dialect.literal("", value))
            yield self._test(not_empty, lambda one: _length(one) != 0, read)

    def _of_element(self, whole: str, index: str) -> Iterator[Column]:
        has_key = self._dialect.has_key.format(index, whole)
        if self._failure.error == "KeyError" and has_key in self._last:
            yield self._demand(has_key, f"looks up {index} in {whole}, which may lack it", _truth, has_key)
        elif self._kind(index) == "int" and self._kind(whole) in _SIZED:
            yield self._in_bounds(whole, index)

    def _in_bounds(self, whole: str, index: str) -> Column:
        length = self._dialect.length(whole, self._last[whole])
        position = self._last[index].number
        takes = f"takes element {index} of {whole}, which may be"
        if position < 0 and self._dialect.compiled:
            return self._demand(f"{index} >= 0", f"{takes} negative", lambda at: at.number >= 0, index)
        if position < 0:  # it counts from the end
            least = -position
            return self._demand(f"{length} >= {least}", f"{takes} shorter", lambda one: one.number >= least, whole)
        if (whole, index) in slices(self._site.statement):
            cause = f"cuts {whole} at {index}, which may be past its end"
            return self._demand(f"{index} <= {length}", cause, lambda a, b: a.number <= b.number, index, whole)
        return self._demand(f"{index} < {length}", f"{takes} shorter", lambda a, b: a.number < b.number, index, whole)

    def _of_holders(self) -> Iterator[Column]:
        """That what the statement uses is set. What came from the same look-up can be missing in the same way."""
        reads = list(filter(self._kind, holders(self._site.statement)))
        origins = self._origins()
        for read in reads:
            if self._kind(read) != "null":
                continue
            alike = [one for one in reads if one == read or origins.get(one) == origins.get(read, "")]
            condition = f" {self._dialect.and_} ".join(map(self._dialect.is_set, alike))
            cause = f"uses {' and '.join(alike)}, which may be {self._dialect.null}"
            yield self._demand(condition, cause, _are_set, *alike)

    def _origins(self) -> dict[str, str]:
        """The function whose result each variable was given."""
        writes = flow.writes_in(self._site.function)
        return {one.target: callee(one.value) for one in writes if one.value and one.value.type in CALLS}

    def _of_class(self, read: str) -> Iterator[Column]:
        value = self._last[read]
        if re.search("Type|Attribute", self._failure.error) and (is_other := self._dialect.is_no(read, value)):
            yield self._test(is_other, lambda one: one.kind != value.kind, read, share=GUESSED)

    def _of_characters(self, read: str) -> Iterator[Column]:
        if self._kind(read) not in _STRINGS:
            return
        texts = [value.text for value in self._seen[read]]
        for key in DANGEROUS_KEYS:
            if key in texts:
                yield self._is_not(read, key)
        if self._weights[read] < NEAR:
            return
        present = [piece for piece in SPECIAL if any(piece in text for text in texts)]
        for piece in present[:SPECIALS_PER_STRING]:
            yield self._lacks(read, piece)

    def _is_not(self, read: str, key: str) -> Column:
        condition = self._dialect.differs(read, self._dialect.literal(key))
        return self._test(condition, lambda one: one.text != key, read)

    def _lacks(self, read: str, piece: str) -> Column:
        condition = self._dialect.lacks(read, self._dialect.literal(piece, self._last[read]))
        return self._test(condition, lambda one: piece not in one.text, read, share=GUESSED)

    def _of_paths(self) -> Iterator[Column]:
        """That a path stays inside a folder."""
        paths = [read for read, value in self._last.items() if value.kind in _STRINGS and value.text.startswith("/")]
        for path, folder in permutations(paths, 2):
            if FOLDER_NAME.search(folder):
                inside = self._dialect.starts_with(path, f"{folder} + {self._dialect.literal('/')}")
                yield self._test(inside, lambda a, b: a.text.startswith(f"{b.text}/"), path, folder)

    def _test(self, condition: str, compute: Compute, *reads: str, share: float = 1) -> Column:
        weight = share * max(self._weights[read] for read in reads)
        return Column(condition, "condition", _NUMBER, weight, None, self._positions(*reads), compute)

    def _demand(self, condition: str, cause: str, compute: Compute, *reads: str) -> Column:
        demand = Demand(condition, f"{self._site.function.name} {cause}.")
        return replace(self._test(condition, compute, *reads), demand=demand)

    def _positions(self, *reads: str) -> tuple[int, ...]:
        return tuple(map(self._site.reads.index, reads))

    def _kind(self, read: str) -> str:
        """Of its last value; nothing if it had none."""
        return self._last[read].kind if read in self._last else ""


def _truth(value: Value) -> bool:
    return bool(value.number) or value.kind in ("object", "shared")


def _are_set(*values: Value) -> bool:
    return all(value.kind != "null" for value in values)


def _integer(value: Value) -> int | None:
    return value.number if value.kind == "int" else None


def _length(value: Value) -> int | None:
    return value.number if value.kind in _SIZED else None
