"""A project's installed packages, and the generated files that its own code loads."""

import json
import sys

import pytest

from tests.support import commit_all
from tests.toolchains.trees import fires_in, lay, put_first_on_path, shell

PYTHON = {"build": "", "run": "python3 main.py"}
NODE = {"build": "", "run": "node main.js"}
PARSE_PY = "def parse(text):\n    return text[99]\n"
PARSE_JS = "exports.parse = function parse(text) {\n  return text.none.length;\n};\n"


def environment_with(folder, files):
    shell("/", f"{sys.executable} -m venv --without-pip {folder}")
    lay(next(folder.glob("lib/python*/site-packages")), files)


@pytest.mark.parametrize("name", ["project/env311", ".venv"])
def test_the_projects_environment_is_used(tmp_path, name):
    tree = lay(tmp_path / "project", {"main.py": f"import helper\n{PARSE_PY}parse(input())\n"})
    commit_all(tmp_path)
    environment_with(tmp_path / name, {"helper.py": ""})
    assert fires_in(tree, **PYTHON) == ("main.py", "parse")


def test_an_editable_install_runs_the_copy(tmp_path):
    lay(tmp_path, {"lib/own.py": PARSE_PY, "main.py": "import own\nown.parse(input())\n"})
    environment_with(tmp_path / ".venv", {"own.pth": f"{tmp_path}/lib\n"})
    assert fires_in(tmp_path, **PYTHON) == ("lib/own.py", "parse")


@pytest.mark.parametrize("src", [".", "packages/app"])
def test_node_modules_here_and_above(tmp_path, src):
    main = "require('near'); require('@scope/far'); require('own').parse('');\n"
    files = {"packages/app/main.js": main, "packages/app/own/index.js": PARSE_JS}
    lay(tmp_path, files | {"node_modules/@scope/far/index.js": "", f"{src}/node_modules/near/index.js": ""})
    (tmp_path / "node_modules/own").symlink_to("../packages/app/own")
    inside = "packages/app/" if src == "." else ""
    assert fires_in(tmp_path / src, build="", run=f"node {inside}main.js") == (f"{inside}own/index.js", "parse")


def test_node_behind_a_shim(tmp_path, monkeypatch):
    node = shell("/", "node -p process.execPath").strip()
    lay(
        tmp_path,
        {"manager/version": node, "manager/shims/node": f'#!/bin/sh\nexec $(cat {tmp_path}/manager/version) "$@"'},
    )
    put_first_on_path(monkeypatch, tmp_path / "manager/shims")
    tree = lay(tmp_path / "tree", {"main.js": PARSE_JS + "exports.parse('');\n"})
    assert fires_in(tree, **NODE) == ("main.js", "parse")


def test_a_reports_command_gets_what_a_python_package_loads_and_no_more(tmp_path):
    package = f"from own._version import VERSION\nopen('.env').read()\n{PARSE_PY}"
    main = """import own, os
sizes = {name: os.path.getsize(name) > 0 for name in ('own/_fast.so', '.env', 'notes.txt')}
assert sizes == {'own/_fast.so': True, '.env': False, 'notes.txt': False}
own.parse(input())
"""
    ignored = {"own/_version.py": "VERSION = 1\n", "own/_fast.so": "code", ".env": "TOKEN=1", "notes.txt": "mine"}
    commit_all(lay(tmp_path, {"own/__init__.py": package, "main.py": main, ".gitignore": "\n".join(ignored)} | ignored))
    assert fires_in(tmp_path, foreign_lines=(PYTHON["run"],), **PYTHON) == ("own/__init__.py", "parse")


def test_a_reports_command_gets_the_folder_that_package_json_names(tmp_path):
    manifest = json.dumps({"name": "own", "exports": {".": {"require": "./dist/index.js"}}})
    main = f"require('own'); if (!require('fs').statSync('notes.txt').size) {{\n{PARSE_JS}exports.parse('');\n}}\n"
    ignored = {"dist/index.js": "", "notes.txt": "mine"}
    commit_all(lay(tmp_path, {"package.json": manifest, "main.js": main, ".gitignore": "dist\nnotes.txt\n"} | ignored))
    assert fires_in(tmp_path, foreign_lines=(NODE["run"],), **NODE) == ("main.js", "parse")
