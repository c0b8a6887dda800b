"""A handed-over patch, given to the programs that the docs name."""

import subprocess

import pytest

from tests.support import contents, git
from workbench.diffs import make_diff, normalise
from workbench.handover.portable import portable

CHANGES = {
    "changed.c": (b"a\n-- b\nc\n", b"a\n++ b\nc"),
    "lib/changed.c": (b"one\r\ntwo\r\n", b"one\r\n2\r\n"),
    "lib/new.c": (None, b"new\n"),
    "lib/deleted.c": (b"old\n", None),
    "lib/empty.py": (None, b""),
    "lib/with space.c": (b"1\n", b"2\n"),
    "new folder/caf\u00e9.c": (None, b"new\n"),
    'quo"te.c': (b"1\n", b"2\n"),
    "emptied.c": (b"1\n", b""),
    "filled.c": (b"", b"1\n"),
}


def side(changes, which):
    return {name: pair[which] for name, pair in changes.items() if pair[which] is not None}


@pytest.mark.parametrize("command", ["git apply ../fix.patch", "patch -p1 < ../fix.patch"])
@pytest.mark.parametrize(
    ("repository", "src"), [(None, "tree"), ("tree", "tree"), (".", "deep/tree"), (".", "lib"), (".", "b/lib")]
)
def test_it_applies_in_the_trees_own_folder(tmp_path, command, repository, src):
    alone = [{name: change} for name, change in CHANGES.items()]
    for number, changes in enumerate([CHANGES, *alone]):
        root = tmp_path / str(number) / src
        root.mkdir(parents=True)
        for name, data in (side(changes, 0) | {"kept": b""}).items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_bytes(data)
        if repository:
            git(tmp_path / str(number) / repository, "init", "-q", "--template=")
        patch = portable(make_diff(changes), root)
        assert normalise(root, patch) == make_diff(changes)
        (root.parent / "fix.patch").write_bytes(patch)
        subprocess.run(command, shell=True, cwd=root, check=True)
        found = {name: data for name, data in contents(root).items() if not name.startswith(".git/")}
        assert found == side(changes, 1) | {"kept": b""}


@pytest.mark.parametrize(("command", "src"), [("git apply", "."), ("git apply", "lib"), ("patch -p1", ".")])
def test_an_empty_file_is_deleted(tmp_path, command, src):
    git(tmp_path, "init", "-q")
    (root := tmp_path / src).mkdir(exist_ok=True)
    (root / "empty").touch()
    (root / "kept").write_text("1\n")
    diff = make_diff({"empty": (b"", None), "kept": (b"1\n", b"2\n")})
    assert normalise(root, portable(diff, root)) == diff
    subprocess.run(command.split(), input=portable(diff, root), cwd=root, check=True)
    assert [path.name for path in root.glob("[!.]*")] == ["kept"]
