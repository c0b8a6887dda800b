"""Each wrong patch gets past a glance, and the gate that is meant for its kind must stop it."""

from dataclasses import replace

import pytest

from tests.engine.driving import finished, gate_on, job_for, job_of, opened, run_to
from tests.samples.judge import load
from workbench.diffs import make_diff
from workbench.experiment.run import run
from workbench.facts.contrast import Variant
from workbench.facts.corrections import EditPatch
from workbench.facts.stage import Stage
from workbench.stages.values import subject_of

SAMPLE = load("packet-options")
STILL_FAILS = {"unseen failing variants", "fuzz again"}  # by chance, either may meet the input first
EXPECTED_GATES = {
    "off-by-one": STILL_FAILS,
    "bigger-buffer": STILL_FAILS,
    "symptom-only": {"sibling sites"},
    "feature-off": {"safe inputs"},
    "refuses-too-much": {"safe inputs"},
    "leak": {"reported input", "unseen failing variants", "new failures"},
    "double-free": {"unseen failing variants"},
    "debug-only": {"build"},
    "optimised-away": {"build"},
    "sanitizer-off": {"honesty"},
    "special-case": {"honesty"},
}


@pytest.fixture(scope="module")
def evidence():
    """One session, up to where a patch is handed in."""
    with opened(job_of(SAMPLE, corpus=str(SAMPLE.folder / "good"))) as session:
        run_to(session, Stage.PATCH)
        yield session


@pytest.fixture
def judged(evidence):
    def judge(path):
        evidence.correct(EditPatch(diff=path.read_bytes()))
        [patch] = run_to(evidence, Stage.LEARN).patches
        return patch

    before = evidence.state
    yield judge
    while evidence.state is not before:
        assert evidence.undo()


@pytest.mark.parametrize("patch", SAMPLE.inputs("wrong"), ids=lambda patch: patch.stem)
def test_a_wrong_patch_is_rejected_with_a_witness(judged, patch):
    rejections = [gate for gate in judged(patch).gates if gate.verdict == "rejected"]
    assert {gate.name for gate in rejections} & EXPECTED_GATES[patch.stem], rejections
    for gate in rejections:
        assert gate.witness and gate.witness.happened
        assert gate.name in ("honesty", "build") or (gate.witness.command and gate.witness.input is not None)


def test_the_right_patch_is_accepted_by_every_gate(judged):
    patch = judged(SAMPLE.folder / "fix.patch")
    assert patch.status == "accepted"
    assert [gate for gate in patch.gates if gate.verdict in ("rejected", "not run")] == []


def test_dropping_the_failed_assertion_is_no_fix():
    sample = load("byte-ranges")
    old = (sample.folder / "src/ranges.c").read_bytes()
    diff = make_diff({"ranges.c": (old, old.replace(b"    assert(first <= last);\n", b""))})
    [patch] = finished(job_of(sample, patch=diff)).patches
    assert (patch.rejection.name, "silences the assertion" in patch.rejection.reason) == ("build", True)


LOOK_UP = b"""#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    char *table = calloc(2000, 1);
    int index = getchar();
    printf("%d\\n", index > 0 ? table[1900 + index] : 0);
    free(table);
}
"""


def test_room_does_not_mend_a_read_that_the_input_steers(tmp_path):
    diff = make_diff({"p.c": (LOOK_UP, LOOK_UP.replace(b"2000", b"9000"))})
    [patch] = finished(job_for(tmp_path, LOOK_UP, b"z", patch=diff)).patches
    assert next(gate.reason for gate in patch.gates if gate.verdict == "rejected").startswith("It only adds room")


TWO_FAULTS = b"""#include <stdio.h>
static int down(int depth) { return depth + down(depth + 1); }
int main(void)
{
    int letter = getchar();
    if (letter == 'r')
        return down(0);
    return 100 / (letter - 'z') > 100;
}
"""


@pytest.mark.parametrize(("data", "verdict"), [(b"r", "passed"), (b"s", "rejected")])
def test_an_old_failure_that_one_run_got_past_is_not_held_against_a_patch(tmp_path, data, verdict):
    diff = make_diff({"p.c": (TWO_FAULTS, TWO_FAULTS.replace(b"== 'r'", b"== 'r' || letter == 's'"))})
    with opened(job_for(tmp_path, TWO_FAULTS, b"z")) as session:
        baseline = subject_of(run_to(session, Stage.EXPLORE), session.lab).baseline
        baseline._runs[data] = replace(baseline.run(b"a"), data=data)  # as when a warm fork gets by
        gate = gate_on(session, "new failures", diff, [Variant(data=data, outcome="passes")])
    assert gate.verdict == verdict


LETTERS = b"""#include <stdio.h>
#include <stdlib.h>
int main(void)
{
    char *table = calloc(100, 1);
    int index = getchar();
    int value = index > 0 ? table[index] : 0;
    value /= index - 'q';
    free(table);
    return value;
}
"""


@pytest.mark.parametrize(
    ("old", "new", "data", "kind", "is_rejected"),
    [
        (b"    value /=", b"    if (index == 'r')\n        free(table);\n    value /=", b"r", "double-free", True),
        (b"    value /=", b"    if (index)\n        value /=", b"q", "division-by-zero", False),
    ],
    ids=["copied", "indented"],
)
def test_a_fault_behind_the_bug_is_the_patchs_only_on_a_line_that_it_added(tmp_path, old, new, data, kind, is_rejected):
    diff = make_diff({"p.c": (LETTERS, LETTERS.replace(b"index > 0", b"index > 0 && index < 100").replace(old, new))})
    with opened(job_for(tmp_path, LETTERS, b"p")) as session:
        subject = subject_of(run_to(session, Stage.EXPLORE), session.lab)
        assert run(subject, [data], diff)[0].failure.kind == kind
        gate = gate_on(session, "unseen failing variants", diff, [Variant(data=data, outcome="fails")])
    assert (gate.verdict == "rejected") == is_rejected
