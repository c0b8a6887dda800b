"""The experiments take plain values, and need no session."""

from contextlib import closing

import pytest

from tests.engine.driving import job_for
from workbench.errors import BadInput
from workbench.experiment.candidate import in_order
from workbench.experiment.check import check
from workbench.experiment.lab import Lab
from workbench.experiment.places import Lead, Wanted
from workbench.experiment.probe import probe
from workbench.experiment.read import contents, functions_named, numbered, search
from workbench.experiment.run import run, variants
from workbench.experiment.screen import screen
from workbench.experiment.survival import Inputs
from workbench.experiment.values import probed_build
from workbench.facts.contrast import Contrast
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.repair import Counts
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.propose.edits import edits_for
from workbench.runtime.snapshot import Snapshot

SOURCE = b"""#include <stdio.h>
static int share(int total, int heads)
{
    if (total < 0)
        return -1;
    return total / heads;
}
int main(void)
{
    int total, heads;
    if (scanf("%3d %3d", &total, &heads) != 2)
        return 1;
    printf("%d\\n", share(total, heads));
}
"""
DIVISION = Place("p.c", 6, "share")
FAILING = [b"30 0", b"8 0"]
PASSING = [b"30 1", b"30 2", b"8 4", b"9 -3"]


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    job = job_for(tree, SOURCE, FAILING[0])
    failure = Failure(kind="division-by-zero", frames=(Frame(function="share", file="p.c", line=6, in_tree=True),))
    reproduction = Reproduction(toolchain=Toolchain("gcc", "address"), failure=failure, input=FAILING[0])
    with closing(Lab(job, Snapshot.take(tree, tmp_path_factory.mktemp("kept") / "tree", ()))) as lab:
        yield lab.subject(reproduction)


@pytest.fixture(scope="module")
def contrast(subject):
    labelled = variants(subject, [*FAILING, *PASSING], "engineer", DIVISION)
    return Contrast(variants=tuple(labelled), crashing=0, twin=len(FAILING))


def test_run_gives_each_outcome_with_and_without_a_patch(subject):
    failing, passing = run(subject, [b"30 0", b"30 2"])
    assert (failing.failure.kind, passing.failure) == ("division-by-zero", None)
    patch = subject.sources.diff_of({"p.c": SOURCE.replace(b"total < 0", b"total < 0 || !heads")})
    mended, same = run(subject, [b"30 0", b"30 2"], patch)
    assert (mended.failure, same.result) == (None, passing.result)


def test_probe_gives_the_value_on_each_side(subject, contrast):
    assert tuple(probe(subject, DIVISION, "total + heads", contrast).last(0)) == ("30", "31")
    with pytest.raises(BadInput, match="does not compile"):
        probe(subject, DIVISION, "tails", contrast)


@pytest.mark.parametrize(
    ("condition", "counts", "against"),
    [
        ("heads != 0", Counts(2, 2, 0, 4), []),
        ("heads > 0", Counts(2, 2, 1, 4), [b"9 -3"]),
        ("heads != 0 || total == 8", Counts(1, 2, 0, 4), [b"8 0"]),
    ],
)
def test_check_counts_a_condition_and_names_its_counterexamples(subject, contrast, condition, counts, against):
    spec = check(subject, DIVISION, condition, contrast)
    assert spec.counts == counts
    assert [contrast.variants[at].data for at in spec.counterexamples] == against


def test_screen_keeps_only_the_edits_that_cure_every_variant(subject, contrast):
    specs = [check(subject, DIVISION, condition, contrast) for condition in ("total != 30", "heads != 0")]
    probed = probed_build(subject, Wanted((Lead(DIVISION, ("total", "heads"), 1),), ()))
    candidates = in_order(edits_for(subject, DIVISION, specs, probed).from_specs())
    assert {one.spec.condition for one in candidates} == {"total != 30", "heads != 0"}
    found = screen(subject, candidates, Inputs(contrast.variants, through=PASSING))
    assert {one.candidate.spec.condition for one in found.survivors} == {"heads != 0"}


def test_read_and_search_keep_to_the_tree(subject):
    assert numbered(contents(subject.sources, "p.c"), range(6, 7)).split() == ["6", "return", "total", "/", "heads;"]
    assert [function.name for function in functions_named(subject.code, "share")] == ["share"]
    assert [place.line for place, _ in search(subject.sources, "total / heads", "")] == [6]
    with pytest.raises(BadInput, match="outside the tree"):
        contents(subject.sources, "../p.c")
