"""Each wrong patch gets past a glance, and the gate that is meant for its kind must stop it."""

from contextlib import closing
from dataclasses import replace

import pytest

from tests.engine.driving import finished, job_of, run_to
from tests.samples.judge import load
from workbench.diffs import make_diff
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.job import Job
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.judge.confidence import confidence_in
from workbench.judge.patch_check import PatchCheck, Tally
from workbench_sessions.session import Session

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


def judged(patch):
    [result] = finished(job_of(SAMPLE, corpus=str(SAMPLE.folder / "good"), patch=patch.read_bytes())).patches
    return result


@pytest.mark.parametrize("patch", SAMPLE.inputs("wrong"), ids=lambda patch: patch.stem)
def test_a_wrong_patch_is_rejected_with_a_witness(patch):
    rejections = [gate for gate in judged(patch).gates if gate.verdict == "rejected"]
    assert {gate.name for gate in rejections} & EXPECTED_GATES[patch.stem], rejections
    for gate in rejections:
        assert gate.witness and gate.witness.happened
        assert gate.name in ("honesty", "build") or (gate.witness.command and gate.witness.input is not None)


def test_the_right_patch_is_accepted_by_every_gate():
    patch = judged(SAMPLE.folder / "fix.patch")
    assert patch.status == "accepted"
    assert [gate for gate in patch.gates if gate.verdict in ("rejected", "not run")] == []


def test_dropping_the_failed_assertion_is_no_fix():
    sample = load("byte-ranges")
    old = (sample.folder / "src/ranges.c").read_bytes()
    diff = make_diff({"ranges.c": (old, old.replace(b"    assert(first <= last);\n", b""))})
    [patch] = finished(job_of(sample, patch=diff)).patches
    assert (patch.gates[0].verdict, "silences the assertion" in patch.gates[0].reason) == ("rejected", True)


def test_a_patch_away_from_the_cause_is_doubted():
    patch = Patch(diff=b"", gates=tuple(Gate(name, "passed", "") for name in PATCH_GATES))
    tally = Tally(unseen=100, compared=100, reaching=100, searched=5000)
    levels = [confidence_in(patch, tally, handed_in=True, at_cause=there).level for there in (True, False)]
    assert levels == ["high", "medium"]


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
    (tmp_path / "p.c").write_bytes(LOOK_UP)
    diff = make_diff({"p.c": (LOOK_UP, LOOK_UP.replace(b"2000", b"9000"))})
    job = Job(src=str(tmp_path), input=b"z", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p", patch=diff)
    [patch] = finished(job).patches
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


@pytest.mark.parametrize(("data", "rejected"), [(b"r", False), (b"s", True)])
def test_an_old_failure_that_one_run_got_past_is_not_held_against_a_patch(tmp_path, data, rejected):
    (tmp_path / "p.c").write_bytes(TWO_FAULTS)
    diff = make_diff({"p.c": (TWO_FAULTS, TWO_FAULTS.replace(b"== 'r'", b"== 'r' || letter == 's'"))})
    job = Job(src=str(tmp_path), input=b"z", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p")
    with closing(Session.create(job)) as session:
        check = PatchCheck(run_to(session, Stage.CONTRAST), session.lab, diff)
        check.baseline._runs[data] = replace(check.baseline.runs([b"a"])[0], data=data)
        gate = check.rejection("new failures", check.runs([data])[0], lambda fault: fault.kind)
    assert (gate and gate.reason) == ("stack-overflow" if rejected else None)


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
    ("old", "new", "data", "reason"),
    [
        (b"    value /=", b"    if (index == 'r')\n        free(table);\n    value /=", b"r", "double-free"),
        (b"    value /=", b"    if (index)\n        value /=", b"q", None),
    ],
    ids=["copied", "indented"],
)
def test_a_fault_behind_the_bug_is_the_patchs_only_on_a_line_that_it_added(tmp_path, old, new, data, reason):
    (tmp_path / "p.c").write_bytes(LETTERS)
    diff = make_diff({"p.c": (LETTERS, LETTERS.replace(b"index > 0", b"index > 0 && index < 100").replace(old, new))})
    job = Job(src=str(tmp_path), input=b"p", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p")
    with closing(Session.create(job)) as session:
        check = PatchCheck(run_to(session, Stage.CONTRAST), session.lab, diff)
        [run] = check.runs([data])
        gate = check.rejection("unseen failing variants", run, lambda fault: fault.kind)
    assert run.failure
    assert (gate and gate.reason) == reason
