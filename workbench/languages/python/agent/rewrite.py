"""Add coverage and probes to the tree's modules as they are imported."""

from __future__ import annotations

import ast
import contextlib
import json
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import source_hash
from pathlib import Path
from types import CodeType

ROOT = os.environ.get("WB_ROOT", "")
LINE_BITS = 16
Sites = dict[tuple[int, int], list[int]]  # by line and column
_COMPOUND = (ast.If, ast.For, ast.While, ast.Try, ast.With, ast.AsyncFor, ast.AsyncWith)


class Rewriter:
    def __init__(self) -> None:
        files = json.loads(Path(os.environ["WB_FILES"]).read_bytes())
        self._numbers = {f"{ROOT}/{file}": number for number, file in enumerate(files, 1)}
        plan = Path(ROOT, ".workbench-probes.json")
        self._sites: dict[str, Sites] = {}
        self.expressions: dict[int, list[str]] = {}
        for site, file, line, column, expressions in json.loads(plan.read_bytes()) if plan.exists() else ():
            self._sites.setdefault(f"{ROOT}/{file}", {}).setdefault((line, column), []).append(site)
            self.expressions[site] = expressions
        self._compiled: dict[str, CodeType] = {}

    def install(self) -> None:
        plain = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            path = os.path.normpath(loader.path)
            return self.code(path) if path in self._numbers else plain(loader, fullname)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]

    def code(self, path: str) -> CodeType:
        """Rewriting takes ten times as long as an import, so all builds of a session share the results."""
        if path not in self._compiled:
            source, number, sites = Path(path).read_bytes(), self._numbers.get(path, 0), self._sites.get(path, {})
            if not number:  # a script that is not the tree's has neither coverage nor probes
                return compile(source, path, "exec", dont_inherit=True)
            key = source_hash(source + repr((path, sites, sys.version)).encode()).hex()
            cached = Path(os.environ["WB_CACHE"], key)
            if cached.exists():
                self._compiled[path] = marshal.loads(cached.read_bytes())
            else:
                tree = ast.parse(source, path)
                _instrument(tree, number, sites)
                self._compiled[path] = compile(tree, path, "exec", dont_inherit=True)
                with contextlib.suppress(OSError):
                    partial = cached.with_suffix("." + os.urandom(4).hex())
                    partial.write_bytes(marshal.dumps(self._compiled[path]))
                    partial.replace(cached)
        return self._compiled[path]


def _instrument(node: ast.AST, number: int, sites: Sites) -> None:
    for name in ("body", "orelse", "finalbody", "handlers", "cases"):
        block = getattr(node, name, [])
        for child in block:
            _instrument(child, number, sites)
        if block and isinstance(block[0], ast.stmt) and not isinstance(node, ast.ClassDef):
            setattr(node, name, _block(block, number, sites))


def _block(statements: list[ast.stmt], number: int, sites: Sites) -> list[ast.stmt]:
    result, starts = [], True
    for statement in statements:
        is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not is_text and getattr(statement, "module", "") != "__future__":  # those two must stay first
            if starts and statement.lineno < 1 << LINE_BITS:
                result.append(_at(statement, f"_wb_edges[{number << LINE_BITS | statement.lineno}] += 1"))
            own = sites.get((statement.lineno, statement.col_offset), ())
            result += [_at(statement, f"_wb_probe({site})") for site in own]
            starts = isinstance(statement, _COMPOUND)
        result.append(statement)
    return result


def _at(statement: ast.stmt, source: str) -> ast.stmt:
    new = ast.parse(source).body[0]
    for node in ast.walk(new):
        vars(node).update(lineno=statement.lineno, end_lineno=statement.lineno, col_offset=0, end_col_offset=0)
    return new
