"""Retrieval, the three shelves, and the commands that share skills."""

import pytest

from scripts.starter import acting
from tests.cli.conftest import run
from tests.scripted import fails
from workbench.cache import cache_folder
from workbench.code.index import Code
from workbench.code.patterns import fillings, generalised, matched
from workbench.code.source import Source
from workbench.propose.native.rewrites import rewrite_of
from workbench.skills.bank import open_bank
from workbench.skills.effect import Effect, Rewrite
from workbench.skills.record import Header, render
from workbench.skills.store import STARTER, TEAM, own_folder, read_folder, write_skill


def keep(name, title, *, folder=None, store="corrections", **header):
    write_skill(folder or own_folder(), store, name, render(Header(title=title, **header), ""))


def found(text, tree=None, **where):
    hits = open_bank(tree, remote=False).retrieve(text, ["corrections"], **where)
    return [hit.skill.name for hit in hits if hit.skill.shelf != "starter"]


def test_tiers_come_in_order_and_what_is_unlike_is_left_out():
    keep("words", "marmalade quince overflow")
    keep("class", "another matter", bug_class="odd")
    keep("project", "something else", project="jam")
    keep("unlike", "nothing whatever")
    assert found("marmalade quince overflow", project="jam", bug_class="odd") == ["project", "class", "words"]


def test_quality_reranks_the_nearest():
    keep("nearest", "quince marmalade with toast", quality=0.35)
    keep("better", "quince marmalade with toast and tea", quality=0.9)
    assert found("quince marmalade with toast") == ["better", "nearest"]


def test_duplicates_merge_and_a_skill_that_misleads_sinks():
    for name in ("one", "two"):
        keep(name, f"quince {name}", effect=Effect(place="caller"), bug_class="odd", quality=0.8)
    assert len(found("quince", bug_class="odd")) == 1
    for number in range(4):
        keep(f"e{number}", f"repair {number}", store="experiences", facts={"misled": ["two"], "helped": 7})
    assert found("quince", bug_class="odd") == []


def test_a_teams_folder_is_read_with_its_hand_edits(tmp_path, own_cache, workbench_home):
    keep("ours", "quince", folder=tmp_path / TEAM)
    (tmp_path / TEAM / "corrections/broken.md").write_text("no front matter")
    assert found("quince", tmp_path) == ["ours"]
    assert "broken.md" in open_bank(tmp_path, remote=False).warnings[0]
    (tmp_path / TEAM / "corrections/ours.md").write_bytes(b'\xef\xbb\xbf+++\r\ntitle = "medlar"\r\n+++\r\n')
    assert (found("quince", tmp_path), found("medlar", tmp_path)) == ([], ["ours"])
    for cache in cache_folder().iterdir():
        cache.write_bytes(b"\xc1 damaged")
    assert found("medlar", tmp_path) == ["ours"]


def test_a_failing_endpoint_leaves_the_words_and_no_model_asks_nothing(server, workbench_home):
    keep("ours", "quince")
    (workbench_home / "config.toml").write_text('[embeddings]\nname = "vectors"\n')
    assert found("quince") == ["ours"] and not server.requests
    server.script["embeddings"] = [fails(404)]
    bank = open_bank(None, remote=True)
    assert bank.retrieve("quince")[0].skill.name == "ours" and "by their words" in bank.warnings[0]


def test_the_starter_bank_is_whole_and_read_only_and_every_skill_acts(tmp_path):
    skills, broken = read_folder(STARTER)
    assert skills and not broken
    assert {one.name for one in acting(skills)} == {one.name for one in skills}
    assert "read-only" in run(tmp_path, "skills", "remove", skills[0].name).stderr


def test_the_commands_share_skills(tmp_path, monkeypatch):
    keep("safe", "quince", bug_class="odd", effect=Effect(condition=Rewrite("$1 + $2 <= $3", "$2 <= $3 - $1")))
    assert "Require `$2 <= $3 - $1`" in run(tmp_path, "skills", "export", "--agents").stdout
    assert "Copied 1 of 1" in run(tmp_path, "skills", "export", "out").stdout
    assert "Imported 0 of 1" in run(tmp_path, "skills", "import", "out").stdout
    run(tmp_path, "skills", "remove", "safe")
    assert "Imported 1 of 1" in run(tmp_path, "skills", "import", "out").stdout
    monkeypatch.setenv("VISUAL", "sed -i s/quince/medlar/")
    assert run(tmp_path, "skills", "edit", "safe").returncode == 0
    assert "safe" in run(tmp_path, "skills", "search", "medlar").stdout
    assert run(tmp_path, "skills", "import", "nowhere").returncode == 2


def test_a_condition_carries_over_to_other_names():
    find, write = generalised("p->at + 4 <= size", "size - p->at >= 4 && limit > 0", {"p", "size", "limit"})
    assert matched(find, "i + 2 < n") is None
    assert list(fillings(write, matched(find, "i + 2 <= in.n"), ["i", "cap"])) == ["in.n - i >= 2 && cap > 0"]


@pytest.mark.parametrize(
    ("old", "new", "rewrite"),
    [
        ("free(p);", "free(p);\n  p = NULL;", Rewrite("free($1);", "$1 = NULL;", "after")),
        ("p[n] = 0;", "if (n < 0) return;\n  p[n] = 0;", Rewrite("$1[$2] = 0;", "if ($2 < 0) {\n\t$exit\n}", "before")),
        ("while (p[n]) n++;", "while (n < 9 && p[n]) n++;", Rewrite("$1[$2]", "$2 < 9 && $1[$2]", "expression")),
        ("n++;\n  p++;\n  n--;", "n += 2;\n  p++;\n  n -= 2;", None),
    ],
)
def test_an_edit_becomes_a_pattern(tmp_path, old, new, rewrite):
    before, after = (b"void f(char *p, int n)\n{\n  %s\n}\n" % body.encode() for body in (old, new))
    assert rewrite_of(Code(tmp_path, lambda _: before), Source("f.c", before), Source("f.c", after)) == rewrite
