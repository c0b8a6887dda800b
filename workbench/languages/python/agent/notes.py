"""Keep a run's coverage and probed values, and write them in the form that managed/notes.py reads."""

from __future__ import annotations

import builtins
import json
import os
import sys
from collections import defaultdict
from pathlib import Path, PurePath
from types import CodeType

FIRST_HITS, KEPT_HITS, TEXT = 4, 16, 240
Value = tuple[str, int, str]


class Notes:
    def __init__(self, expressions: dict[int, list[str]]) -> None:
        self.probing = False
        self._codes = {site: [_compiled(one) for one in own] for site, own in expressions.items()}
        self._edges: dict[int, int] = defaultdict(int)
        self._counts: dict[int, int] = defaultdict(int)
        self._hits: dict[int, list[tuple[int, list[object]]]] = defaultdict(list)
        self._clock = 0
        vars(builtins).update(_wb_edges=self._edges, _wb_probe=self._probe)

    def start(self, probing: bool) -> None:
        self._edges.clear()
        self.probing = probing

    def write(self) -> None:
        lines = ["E " + " ".join([f"{edge} {count}" for edge, count in self._edges.items()])]
        lines += [f"V {json.dumps(hit)}" for _, hit in sorted(one for own in self._hits.values() for one in own)]
        with Path(os.environ["WB_FOLDER"], "notes").open("a") as file:
            file.write("\n".join(lines) + "\n")

    def _probe(self, site: int) -> None:
        if not self.probing:
            return
        self.probing, frame = False, sys._getframe(1)  # a property that is read may pass a site itself
        try:
            self._counts[site] += 1
            self._clock += 1
            hits = self._hits[site]
            scope = frame.f_globals, frame.f_locals  # the second is made anew each time that it is asked for
            hits.append((self._clock, [site, self._counts[site], *[_read(code, *scope) for code in self._codes[site]]]))
            del hits[FIRST_HITS : FIRST_HITS + (len(hits) > KEPT_HITS)]
        finally:
            self.probing = True


def _compiled(expression: str) -> CodeType | None:
    try:
        return compile(expression, "<probe>", "eval")
    except (SyntaxError, ValueError):
        return None


def _read(code: CodeType | None, outer: dict[str, object], inner: dict[str, object]) -> Value | None:
    try:
        return _value(eval(code, outer, inner)) if code else None
    except Exception:
        return None


def _value(value: object) -> Value:
    """Only built-in types are asked for more than their class, since any other answer would run the project's code."""
    if value is None:
        return "null", 0, "None"
    if isinstance(value, int):
        kind = "bool" if isinstance(value, bool) else "int"
        return kind, max(-(2**63) + 1, min(int(value), 2**63 - 1)), repr(value) * (kind == "bool")
    if isinstance(value, str):
        return "string", len(value), str.__getitem__(value, slice(TEXT))
    if isinstance(value, (bytes, bytearray)):
        return "bytes", len(value), value[:TEXT].decode("latin-1")
    if type(value) in (list, tuple, dict, set, frozenset):
        return "sized", len(value), type(value).__name__  # type: ignore[arg-type]
    return "object", 0, repr(value)[:TEXT] if isinstance(value, (float, PurePath)) else f"<{type(value).__name__}>"
