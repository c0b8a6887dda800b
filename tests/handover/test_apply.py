import pytest
from msgspec.structs import replace

from tests.handover.conftest import NEW, OLD
from tests.support import commit_all, git
from workbench.diffs.git import commit_diff
from workbench.errors import BadInput
from workbench.handover.apply import apply_to_tree, commit_to_branch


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
    commit_to_branch(state, "fix/walk")
    assert git(repository, "show", "fix/walk:tree/src/a.c") == NEW
    assert git(repository, "diff", "--summary", "--name-only", head, "fix/walk") == b"tree/src/a.c\n"
    assert git(repository, "ls-tree", "-r", "fix/walk").startswith(b"100755")
    assert git(repository, "log", "-1", "--format=%B", "fix/walk").startswith(b"Check plain\n\nThe cause is plain.")
    assert git(repository, "status", "--short") == b"A  staged\n"


def test_a_branch_is_refused_with_the_cause(state, source):
    with pytest.raises(BadInput, match="not in a git repository"):
        commit_to_branch(state, "fix")
    source.write_bytes(b"older\n")
    commit_all(source.parents[2])
    git(source.parent, "branch", "taken")
    source.write_bytes(OLD)
    for name, cause in {"taken": "exists already", "-f": "not a valid name", "fix": "differs from the last"}.items():
        with pytest.raises(BadInput, match=cause):
            commit_to_branch(state, name)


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
    assert commit_diff(source.parents[1], commit_to_branch(state, "fix")) == state.accepted.diff
    assert not canary.exists()
    git(repository, "status")
    assert canary.exists()  # so the traps were live
