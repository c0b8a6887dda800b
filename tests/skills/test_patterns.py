"""An accepted diff as a pattern: it gives the same fix under other names, and nothing where it does not belong."""

import json
import re
from textwrap import dedent

import pytest

from tests.cli.conftest import run
from workbench.code.dialects import code_in, dialect_of
from workbench.facts.failure import Place
from workbench.skills.effect import Edit, Effect, Hunk
from workbench.skills.learning import edits_of
from workbench.skills.matching import changed_sources, loosened, matches_in
from workbench.skills.record import Header, parse, render
from workbench.skills.store import own_folder, write_skill

# A line that starts with `-` is only in the old file, and one with `+` only in the new one.
FIXES = {
    "row.c": """\
         #include <string.h>
        +#define HEAD 2
         static int take(struct table *row, const char *text, int size)
         {
             int room = row->size - row->used;
             log_call("take: size");
             count_call(TAKE, 1, 0, NULL);
             count_call(ANY, 1, 0, NULL);
             count_call(ALL, 1, 0, NULL);
        -    memcpy(row->cells + row->used, text, size);
        +    /* The head is not counted. */
        +    if (size - HEAD > room)
        +        return -1;
        +    memcpy(row->cells + row->used, text + HEAD, size - HEAD);
             row->used += size;
        -    free(text);
             return 0;
         }
        """,
    "row.cpp": """\
         int Row::take(const std::string &text, int size) {
           int room = cells_.size() - used_;
        +  if (size > room) throw std::length_error("no space for “text”");
           std::copy_n(text.begin(), size, cells_.begin() + used_);
           return used_ += size;
         }
        """,
    "row.py": '''\
        +import io
         import struct
        +import sys


         def take(row, text, size):
             """Read one cell."""
        -    room = struct.unpack(f"{size}s", text)
        -    row.append(room, size=size)
        +    try:
        +        room = struct.unpack(f"{size}s", text)
        +    except struct.error:
        +        return
        +    row.append(room, size=size)
        +    row.sort()
        ''',
    "row.js": """\
         function take(row, text, size) {
           const room = text.slice(0, size).replace(/a$/, `${size}$`);
        +  if (room === '__proto__') throw new Error(`bad $key ${room}`);
           row[room] = { size: size };
         }
        """,
    "row.go": """\
         package row

         func take(row *Row, text []byte, size int) error {
         \troom := len(text) - row.used
        -\tif size > room+1 {
        +\tif size < 0 || size > room {
         \t\treturn errShort
         \t}
         \treturn row.add(text[row.used : row.used+size])
         }
        """,
    "Row.java": """\
         class Row {
             int take(int[] row, String text, int size) {
                 int room = text.length() - size;
        +        check(room);
                 return row[text.charAt(room)];
             }
        +
        +    void check(int count) {
        +        if (count < 0) throw new IllegalArgumentException();
        +    }
         }
        """,
}
OTHER_NAMES = {"row": "line", "text": "given", "size": "length", "room": "left", "take": "pull"}
# Neither a field, a keyword, a key, a package nor a word in a message is the function's own name.
OWN_NAME = re.compile(rf"(?<![.>“])(?<!: )(?<!package )\b({'|'.join(OTHER_NAMES)})\b(?![:=]\s?size)")


def sides(file):
    lines = dedent(FIXES[file]).splitlines(keepends=True)
    return ["".join(line[1:] or line for line in lines if line[0] != other) for other in "+-"]


def renamed(text):
    return OWN_NAME.sub(lambda found: OTHER_NAMES[found[0]], text).replace("size: size", "size: length")


def code_with(folder, file, text):
    folder.mkdir(exist_ok=True)
    (folder / file).write_bytes(text.encode())
    return code_in(dialect_of(file).name, folder, lambda name: (folder / name).read_bytes())


def skill_text(folder, file):
    old, new = sides(file)
    inside = next(number for number, line in enumerate(old.splitlines(), 1) if "room" in line)
    edits = edits_of(code_with(folder / "taught", file, old), {file: new.encode()}, Place(file, inside + 3))
    return render(Header(title="Mind the room", bug_class="overflow", effect=Effect(edits=edits)), "")


def learned(folder, file):
    return parse("room", "corrections", skill_text(folder, file)).header.effect.edits


def mended(folder, file, text, edits):
    code = code_with(folder / "other", file, text)
    return [changed_sources(code, match, edits[1:])[file].decode() for match in matches_in(code, edits[0], [file])]


@pytest.mark.parametrize("file", FIXES)
def test_a_fix_comes_back_under_any_names_and_is_not_made_twice(tmp_path, file):
    old, new = sides(file)
    edits = learned(tmp_path, file)
    assert mended(tmp_path, file, old, edits) == [new]
    assert renamed(old) != old
    assert mended(tmp_path, file, renamed(old), edits) == [renamed(new)]
    assert mended(tmp_path, file, new, edits) == []


def test_it_takes_the_margins_and_line_ends_of_the_code_that_it_mends(tmp_path):
    old, new = (side.replace("  ", "\t").replace("\n", "\r\n") for side in sides("row.js"))
    assert mended(tmp_path, "row.js", old, learned(tmp_path, "row.js")) == [new]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("memcpy", "memcmp"), ("text, size);", "text, text);"), ("+= size", "++")]
)
def test_another_call_or_another_flow_of_values_does_not_fit(tmp_path, ours, theirs):
    old, _ = sides("row.c")
    assert mended(tmp_path, "row.c", old.replace(ours, theirs), learned(tmp_path, "row.c")) == []


def test_another_project_gets_the_helper_that_the_fix_needs(tmp_path):
    other = renamed(sides("Row.java")[0]).replace("    }\n}", "    }\n\n    int last;\n}")
    [new] = mended(tmp_path, "Line.java", other, learned(tmp_path, "Row.java"))
    assert "        check(left);\n" in new and "    void check(int count) {\n" in new


@pytest.mark.parametrize(
    ("file", "is_added"), [("more.go", True), ("../more.go", False), (".git/a.go", False), ("run", False)]
)
def test_a_new_file_is_added_only_as_a_source_inside_the_tree(tmp_path, file, is_added):
    [edit] = learned(tmp_path, "row.go")
    code = code_with(tmp_path / "other", "row.go", sides("row.go")[0])
    [match] = matches_in(code, edit, ["row.go"])
    new = Edit(file=file, hunks=(Hunk(write="package row\n"),), is_new=True)
    assert (file in changed_sources(code, match, [new])) == is_added


def test_without_its_surroundings_it_fits_in_a_function_that_is_otherwise_different(tmp_path):
    other = "package p\n\nfunc f(n int, most int) bool {\n\tif n > most+1 {\n\t\treturn false\n\t}\n\treturn true\n}\n"
    [edit] = learned(tmp_path, "row.go")
    assert mended(tmp_path, "f.go", other, [edit]) == []
    assert mended(tmp_path, "f.go", other, [loosened(edit)]) == [other.replace("n > most+1", "n < 0 || n > most")]


def test_a_scan_lists_the_places_that_are_not_mended_and_writes_them_as_sarif(tmp_path):
    write_skill(own_folder(), "corrections", "room", skill_text(tmp_path, "row.py"))
    old, new = sides("row.py")
    for file, text in {"open.py": renamed(old), "mended.py": new, "test_row.py": old}.items():
        code_with(tmp_path / "tree", file, text)
    done = run(tmp_path, "skills", "scan", "tree", "--sarif", "found.sarif")
    assert [line.partition(" Suspect")[0] for line in done.stdout.splitlines()] == ["tree/open.py:6: warning:"]
    [result] = json.loads((tmp_path / "found.sarif").read_text())["runs"][0]["results"]
    where = result["locations"][0]["physicalLocation"]
    assert (result["ruleId"], where["artifactLocation"]["uri"], where["region"]["startLine"]) == ("room", "open.py", 6)
    assert run(tmp_path, "skills", "scan", "nowhere").returncode == 2
