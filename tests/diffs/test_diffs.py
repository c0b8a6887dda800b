"""Git is the judge: what is made must apply with it, and what it makes must be read."""

import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import commit_all, git
from workbench.diffs import changed_lines, make_diff, normalise, patched_files, written_lines
from workbench.diffs.git import commit_diff
from workbench.errors import BadInput

OLD = b"".join(b"\tline %d; /* caf\xe9 */\n\n" % number for number in range(20))
NEW = OLD.replace(b"\tline 3;", b"\tguard();\n\tline 3;").replace(b"line 18;", b"line 81;")
DIFF = make_diff({"src/a.c": (OLD, NEW)})

lines = st.sampled_from([b"a\n", b"b\r\n", b"\n", b"\t}\n", b"\xe9\n", b"-- x\n", b"++ y\n", b"@@\n", b"\rz", b"\\"])
contents = st.none() | st.lists(lines, max_size=30).map(b"".join)


@pytest.fixture
def tree(tmp_path):
    (tmp_path / "tree/src").mkdir(parents=True)
    (tmp_path / "tree/src/a.c").write_bytes(OLD)
    return tmp_path / "tree"


@given(old=contents, new=contents, name=st.sampled_from(["a.c", "a/b.c", "my file.c", "é.c", 'q"\t.c']))
def test_a_made_diff_gives_the_new_bytes_here_and_in_git(old, new, name):
    diff = make_diff({name: (old, new)})
    if old == new:
        assert diff == b""
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        if old is not None:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(old)
        assert patched_files(Path(folder), diff) == {name: new}
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=diff, cwd=folder, check=True)
        assert (path.read_bytes() if path.exists() else None) == new


@pytest.mark.parametrize(
    "command",
    [
        "git diff HEAD^",
        "git diff HEAD^ --no-prefix",
        "git diff HEAD^ --color=always",
        "git diff HEAD^ -U0",
        "git format-patch -1 --stdout",
        "git show",
        "cp ../old src/a.c.orig; diff -u src/a.c.orig src/a.c",
        'cp ../old src/a.c.orig; diff -u "$PWD/src/a.c.orig" "$PWD/src/a.c"',
        "cd ..; mkdir -p v1/src; cp old v1/src/a.c; diff -ruN -x .git v1 tree",
    ],
)
def test_each_tools_output(tree, command):
    commit_all(tree)
    (tree.parent / "old").write_bytes(OLD)
    (tree / "src/a.c").write_bytes(NEW)
    commit_all(tree)
    diff = subprocess.run(command, shell=True, cwd=tree, capture_output=True).stdout
    (tree / "src/a.c").write_bytes(OLD)
    assert normalise(tree, diff) == DIFF


SAVED = {
    "crlf": lambda diff: diff.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"),
    "lf": lambda diff: diff.replace(b"\r\n", b"\n"),
    "bom": lambda diff: b"\xef\xbb\xbf" + diff,
    "fenced": lambda diff: b"Try this:\n\n```diff\n" + diff + b"```\n- it works for me\n",
    "quoted": lambda diff: b"".join(b"> " + line for line in diff.splitlines(keepends=True)),
    "indented": lambda diff: b"".join(b"    " + line for line in diff.splitlines(keepends=True)),
    "trimmed": lambda diff: b"\n".join(line.rstrip() for line in diff.splitlines()).rstrip(),
    "coloured": lambda diff: diff.replace(b"\n+ ", b"\n\x1b[32m+ ").replace(b"\n@@", b"\n\x1b[36m@@"),
    "offset": lambda diff: diff.replace(b"@@ -4,", b"@@ -14,"),
}


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize("how", SAVED)
def test_a_patch_as_people_save_it(tree, how, line_end):
    old, new = OLD.replace(b"\n", line_end), NEW.replace(b"\n", line_end)
    (tree / "src/a.c").write_bytes(old)
    assert patched_files(tree, SAVED[how](make_diff({"src/a.c": (old, new)}))) == {"src/a.c": new}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("saved_end", ["\n", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_patch_saved_as_utf16_is_the_same_patch(tree, encoding, saved_end, line_end):
    old = "// naïve\nint a;\nint b;".replace("\n", line_end).encode()
    new = "// naïve\nint a; // café\nint c;".replace("\n", line_end).encode()
    (tree / "src/a.c").write_bytes(old)
    diff = make_diff({"src/a.c": (old, new), "src/new.h": (None, b"int d;\n")})
    saved = "\ufeff" + saved_end.join(diff.decode().splitlines()) + saved_end
    assert normalise(tree, saved.encode(encoding)) == diff


@pytest.mark.parametrize("encoding", ["latin-1", "shift_jis"])
def test_any_other_patch_keeps_its_bytes(tree, encoding):
    new = OLD + "// ±§\n".encode(encoding)
    assert patched_files(tree, make_diff({"src/a.c": (OLD, new)})) == {"src/a.c": new}


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        (b"max_n = 0;\n", b"n = 0;\n", {1}),
        (b"if (p) use(p);\n", b"use(p);\n", {1}),
        (b"use(p);\n", b"if (p)\n\tuse(p);\n\n", {1}),
        (b"a();\nb();\nc();\n", b"b();\nc();\na();\n", set()),
        (b"a();\nb();\n", b"a();\nb();\na();\n", {3}),
        (b"a();\n", b" a();\n a();\n", {2}),
    ],
)
def test_a_line_is_written_unless_the_same_whole_line_was_removed(old, new, written):
    assert written_lines(old, new) == written


def test_a_series_with_a_rename_and_a_new_file(tree):
    commit_all(tree)
    (tree / "src/a.c").write_bytes(NEW)
    commit_all(tree)
    git(tree, "mv", "src/a.c", "src/b.c")
    (tree / "c.h").write_text("int c;\n")
    commit_all(tree)
    series = git(tree, "format-patch", "-2", "--stdout")
    git(tree, "checkout", "-q", "HEAD~2")
    assert patched_files(tree, series) == {"src/a.c": None, "src/b.c": NEW, "c.h": b"int c;\n"}


@pytest.mark.parametrize(
    ("diff", "cause"),
    [
        (b" \n", "is empty"),
        (b"--- a/src/a.c\n+++ b/src/a.c\n", "is empty"),
        (b"please add a guard", "no unified diff"),
        (DIFF.decode("latin-1").encode("utf-16")[:-1], "cut short or damaged"),
        (DIFF.replace(b"line 2;", b"other;"), "does not apply: src/a.c .* near line 4"),
        (DIFF.replace(b"+\tguard();\n", b"+\tguard();\n+\tmore();\n"), "number of lines"),
        (DIFF[: DIFF.index(b"+\tline 81")], "number of lines"),
        (make_diff({"src/a.c": (NEW, OLD)}), "already applied"),
        (make_diff({"src/gone.c": (OLD, NEW)}), "src/gone.c, which is not in the tree"),
        (make_diff({"../outside.c": (OLD, NEW)}), "outside the tree"),
        (make_diff({"../src/a.c": (OLD, NEW)}), "outside the tree"),
        (make_diff({"link/outside.c": (OLD, NEW)}), "outside the tree"),
        (make_diff({"link/new.c": (None, NEW)}), "outside the tree"),
        (make_diff({".git/hooks/pre-commit": (None, NEW)}), "outside the tree"),
        (b"--- /dev/null\n+++ /elsewhere/new.c\n@@ -0,0 +1 @@\n+x\n", "outside the tree"),
        (make_diff({"l": (None, b"/")}).replace(b"100644", b"120000"), "a link"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_patch_names_its_cause(tree, diff, cause):
    (tree.parent / "outside.c").write_bytes(OLD)
    (tree / "link").symlink_to(tree.parent)
    with pytest.raises(BadInput, match=cause):
        patched_files(tree, diff)


@given(edits=st.lists(st.tuples(st.integers(0, len(DIFF)), st.integers(0, 9), st.binary(max_size=6)), max_size=4))
def test_a_damaged_patch_is_refused_or_stays_in_the_tree(tmp_path_factory, edits):
    root = tmp_path_factory.getbasetemp() / "damaged"
    (root / "src").mkdir(parents=True, exist_ok=True)
    (root / "src/a.c").write_bytes(OLD)
    diff = DIFF
    for start, length, replacement in edits:
        diff = diff[:start] + replacement + diff[start + length :]
    try:
        assert all((root / path).resolve().is_relative_to(root) for path in patched_files(root, diff))
    except BadInput as error:
        assert error.cause.startswith("The ")


def test_a_commit_needs_the_tree_from_before_it(tree):
    commit_all(tree)
    (tree / "src/a.c").write_bytes(NEW)
    commit = commit_all(tree)
    with pytest.raises(BadInput, match="git worktree add"):
        commit_diff(tree, "HEAD")
    with pytest.raises(BadInput, match="neither a file nor a commit"):
        commit_diff(tree, "--output=x")
    git(tree, "checkout", "-q", "HEAD^")
    assert commit_diff(tree, commit) == DIFF
    assert commit_diff(tree / "src", commit) == make_diff({"a.c": (OLD, NEW)})


def test_changed_lines():
    assert changed_lines(b"a\nb\nc\n", b"a\nB\nc\n") == ({2}, {2})
    assert changed_lines(b"a\nb\n", b"a\nx\ny\nb\n") == ({2}, {2, 3})
    assert changed_lines(b"a\nb\n", b"a\n") == ({2}, {1})
    assert changed_lines(b"", b"a\n") == (set(), {1})
