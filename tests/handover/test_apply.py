import contextlib
import os
import resource
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.handover.conftest import NEW, OLD
from tests.support import commit_all, contents, git
from workbench.diffs import make_diff
from workbench.diffs.git import commit_diff
from workbench.errors import BadInput
from workbench.facts.history import Commit
from workbench.handover.apply import apply_to_tree, changes_in, commit_to_branch, obstacle
from workbench.handover.message import commit_message
from workbench.handover.portable import handed_patch


@pytest.fixture
def source(tmp_path):
    """In a tree that is one folder of a repository."""
    path = tmp_path / "repository/tree/src/a.c"
    path.parent.mkdir(parents=True)
    path.write_bytes(OLD)
    path.chmod(0o750)
    return path


@pytest.fixture
def state(finished, source):
    return finished(source.parents[1])


def commit(state, branch):
    root = Path(state.job.src)
    return commit_to_branch(root, branch, changes_in(root, state), "Check it\n\nAnd why.  \n\n")


def test_applying_keeps_every_other_byte_and_the_mode(state, source):
    assert apply_to_tree(state) == ["src/a.c"]
    assert (source.read_bytes(), source.stat().st_mode & 0o777) == (NEW, 0o750)
    assert [path.name for path in source.parents[1].iterdir()] == ["src"]
    with pytest.raises(BadInput, match="already applied"):
        apply_to_tree(state)


def test_a_file_changed_far_from_the_patch_is_refused(state, source):
    source.write_bytes(OLD + b"more();\n")
    with pytest.raises(BadInput, match="has changed since"):
        apply_to_tree(state)
    assert source.read_bytes() == OLD + b"more();\n"


def test_only_an_accepted_patch_is_applied(state):
    with pytest.raises(BadInput, match="No patch has been accepted"):
        apply_to_tree(replace(state, patches=state.patches[:1]))


def test_a_branch_leaves_the_work_tree_and_the_index_alone(state, source):
    repository = source.parents[2]
    head = commit_all(repository)
    (repository / "staged").write_text("mine")
    git(repository, "add", "staged")
    commit(state, "fix/walk")
    assert git(repository, "show", "fix/walk:tree/src/a.c") == NEW
    assert git(repository, "diff", "--summary", "--name-only", head, "fix/walk") == b"tree/src/a.c\n"
    assert git(repository, "ls-tree", "-r", "fix/walk").startswith(b"100755")
    assert git(repository, "log", "-1", "--format=%B", "fix/walk") == b"Check it\n\nAnd why.\n\n"
    assert git(repository, "status", "--short") == b"A  staged\n"


def test_a_branch_is_refused_with_the_cause(state, source):
    with pytest.raises(BadInput, match="not in a git repository"):
        commit(state, "fix")
    source.write_bytes(b"older\n")
    commit_all(source.parents[2])
    git(source.parent, "branch", "taken")
    source.write_bytes(OLD)
    for name, cause in {"taken": "exists already", "-f": "not a valid name", "fix": "differs from the last"}.items():
        with pytest.raises(BadInput, match=cause):
            commit(state, name)


def test_what_would_stop_a_commit_is_known_before_there_is_a_patch(state, source, monkeypatch):
    repository, tree = source.parents[2], source.parents[1]
    report = "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\n    #0 0x1 in walk /x/src/a.c:4\n"
    job = replace(state.job, report=report)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    commit_all(repository)
    assert obstacle(job, tree) == ""
    source.write_bytes(OLD + b"mine();\n")
    assert "src/a.c differs from the last commit" in obstacle(job, tree)
    commit_all(source.parent)
    assert "is in the submodule src" in obstacle(job, tree)
    git(repository, "config", "user.name", "")
    assert "does not know who you are" in obstacle(job, tree)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "another user owns it" in obstacle(job, tree)
    with pytest.raises(BadInput, match="another user owns it"):
        commit_diff(tree, "HEAD")


def test_a_shallow_clone_is_named_as_the_reason_that_a_commit_has_no_diff(source, tmp_path):
    commit_all(source.parent)
    source.write_bytes(NEW)
    commit_all(source.parent)
    git(tmp_path, "clone", "-q", "--depth=1", f"file://{source.parent}", "shallow")
    with pytest.raises(BadInput, match="shallow clone"):
        commit_diff(tmp_path / "shallow", "HEAD")


@pytest.mark.parametrize(
    ("log", "subject"),
    [
        (["Add a parser", "Tidy up"], "Check at in walk"),
        (["added a parser.", "tidied up."], "check at in walk."),
        (["feat: add a parser", "fix: tidy up"], "fix: check at in walk"),
        (["feat(core): add a parser", "fix(docs): tidy up"], "fix(core): check at in walk"),
        (["walker: Add a parser", "docs: Tidy up"], "walker: Check at in walk"),
    ],
)
def test_the_message_is_in_the_style_of_the_log(state, source, log, subject):
    repository = source.parents[2]
    commit_all(repository)
    git(repository, "commit", "-q", "--amend", "-s", "-m", log[0])
    git(repository, "commit", "-q", "--allow-empty", "-s", "-m", log[1])
    message = commit_message(state, "Check at in walk", "src/a.c", "", Commit("0123456789abcdef", "Add", "", ""))
    assert message == (
        f"{subject}\n\nThe cause is plain.\n\nThe input `abcd` ended in heap-buffer-overflow in plain.\n\n"
        'Fixes: 0123456789ab ("Add")\nSigned-off-by: Test <test@example.invalid>\n'
    )


def test_no_program_named_by_the_repository_is_run(state, source, tmp_path):
    repository, canary = source.parents[2], tmp_path / "canary"
    commit_all(repository)
    script = f"#!/bin/sh\ntouch {canary}\n"
    for hook in ("trap", "pre-commit", "reference-transaction", "post-index-change"):
        (repository / ".git/hooks" / hook).write_text(script)
        (repository / ".git/hooks" / hook).chmod(0o755)
    (repository / ".git/info/attributes").write_text("* filter=trap diff=trap\n")
    for key in ("core.fsmonitor", "filter.trap.clean", "diff.trap.textconv", "diff.external", "gpg.program"):
        git(repository, "config", key, str(repository / ".git/hooks/trap"))
    git(repository, "config", "commit.gpgSign", "true")
    assert commit_diff(source.parents[1], commit(state, "fix")) == state.accepted.diff
    assert not canary.exists()
    git(repository, "status")
    assert canary.exists()  # so the traps were live


def with_diff(state, diff):
    return replace(state, patches=(replace(state.accepted, diff=diff),))


def test_each_file_is_held_against_its_own_contents(state, source):
    twin = OLD + b"more();\n"
    source.with_name("b.c").write_bytes(twin)
    both = with_diff(state, make_diff({"src/a.c": (OLD, NEW), "src/b.c": (twin, b"first();\n" + twin)}))
    source.write_bytes(twin)
    with pytest.raises(BadInput, match=r"a\.c has changed since"):
        apply_to_tree(both)


def test_an_apply_that_was_killed_between_two_files_is_finished_by_the_next(state, source):
    both = with_diff(state, make_diff({"src/a.c": (OLD, NEW), "src/b.c": (None, b"new();\n")}))
    source.write_bytes(NEW)
    assert apply_to_tree(both) == ["src/b.c"]
    assert contents(source.parent) == {"a.c": NEW, "b.c": b"new();\n"}


def test_a_diff_that_does_not_say_what_it_was_made_from_is_refused(state):
    with pytest.raises(BadInput, match="has changed since"):
        apply_to_tree(with_diff(state, handed_patch(state)))


@pytest.mark.parametrize("linked", [False, True])
def test_the_owner_attributes_and_hard_links_are_kept(state, source, tmp_path, linked):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(source, *owner)
    os.utime(source, (1000, 1000))
    with contextlib.suppress(OSError):  # not every file system has them
        os.setxattr(source, "user.note", b"mine")
    attributes = os.listxattr(source)
    if linked:
        (tmp_path / "link").hardlink_to(source)
    apply_to_tree(state)
    after = source.stat()
    assert (after.st_uid, after.st_gid, after.st_nlink, os.listxattr(source)) == (*owner, 1 + linked, attributes)
    assert (contents(source.parent), after.st_mtime > 1000) == ({"a.c": NEW}, True)


@pytest.mark.parametrize("name", ["src", "src/a.c"])
def test_no_link_is_followed_out_of_the_tree(state, source, tmp_path, name):
    inside = source.parents[1] / name
    inside.symlink_to(inside.rename(tmp_path / "outside"))
    with pytest.raises(BadInput):
        apply_to_tree(state)
    assert source.read_bytes() == OLD


def test_a_file_that_does_not_fit_changes_nothing(state, source, tmp_path):
    (tmp_path / "link").hardlink_to(source)
    source.with_name("b.c").write_bytes(b"old\n")
    changes = {"src/a.c": (OLD, NEW), "src/b.c": (b"old\n", None), "src/new/c.c": (None, b"line\n" * 10_000)}
    before = sorted(tmp_path.rglob("*")), contents(tmp_path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(BadInput, match="Nothing was changed"):
            apply_to_tree(with_diff(state, make_diff(changes)))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (sorted(tmp_path.rglob("*")), contents(tmp_path)) == before
