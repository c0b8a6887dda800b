"""Frames in an installed, compiled or older copy of the tree."""

import json

import pytest

from workbench.code.index import Code
from workbench.facts.failure import Failure, Frame
from workbench.reports.paths import TreeIndex

FILES = {
    "rows.py": "def cell(): pass",
    "src/shelf/books.py": "def cell(): pass",
    "package.json": '{"name": "@shop/rows"}',
    "index.js": "function cell() {}",
    "go.mod": "module example.test/Rows\n",
    "rows.go": "func cell() {}",
    "server.go": "func cell() {}",
    "src/cells.js": "\n\nfunction cell() {}",
    "dist/all.js.map": json.dumps({"sources": ["../src/cells.js"], "mappings": "AAAA;AACA,gBACE,IACA"}),
    "rows.c": "int first(void) {\n  return 1;\n}\nint cell(int *row) {\n  return *row;\n}\n"
    "int main(void) {\n  first();\n  return cell(0);\n}\n",
}


@pytest.fixture
def root(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ("/env/lib/python3.11/site-packages/rows.py", "rows.py"),
        ("/usr/lib/python3/dist-packages/shelf/books.py", "src/shelf/books.py"),
        ("/usr/lib/python3/dist-packages/other/books.py", None),
        ("<HOME>/work/rows.py", "rows.py"),
        ("/app/node_modules/@shop/rows/index.js", "index.js"),
        ("/app/node_modules/other/index.js", None),
        ("/root/go/pkg/mod/example.test/!rows@v1.2.0/rows.go", "rows.go"),
        ("/root/go/pkg/mod/example.test/other@v1.2.0/rows.go", None),
        ("/go/src/app/rows.go", "rows.go"),
        ("/usr/local/go/src/net/http/server.go", None),
        ("net/http/server.go", None),
    ],
)
def test_only_a_copy_of_this_package_matches(root, reported, expected):
    failure = TreeIndex(root).match(Failure(kind="abort", frames=(Frame(function="cell", file=reported, line=1),)))
    assert next((frame.file for frame in failure.own_frames), None) == expected


def test_a_source_map_leads_from_a_bundle_to_the_source(root):
    frame = Frame(function="cell", file="/app/dist/all.js", line=2, column=18)
    [own] = TreeIndex(root).in_sources(Failure(kind="abort", frames=(frame,))).own_frames
    assert (own.file, own.line, own.column) == ("src/cells.js", 3, 3)


@pytest.mark.parametrize(
    ("file", "lines", "note"),
    [("rows.c", (5, 9), ""), ("rows.c", (2, 5), "another version"), ("", (0, 0), "no line")],
)
def test_frames_go_by_their_names_where_their_lines_do_not_fit(root, file, lines, note):
    frames = (Frame(function="cell", file=file, line=lines[0]), Frame(function="main", file=file, line=lines[1]))
    code = Code(root, lambda name: (root / name).read_bytes())
    failure = code.named(TreeIndex(root).match(Failure(kind="abort", frames=frames)))
    assert [str(frame.place) for frame in failure.own_frames] == ["rows.c:5", "rows.c:9"]
    assert note in failure.note
    assert bool(failure.note) == bool(note)
