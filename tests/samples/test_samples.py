"""The samples measure the workbench, so each must be what its sample.toml says."""

import pytest

from tests.samples.judge import all_samples, built, judge, load
from workbench.reports import read_report


@pytest.mark.samples
@pytest.mark.parametrize("sample", all_samples(), ids=lambda sample: sample.folder.name)
def test_a_sample_fails_as_described_until_it_is_fixed(sample):
    with built(sample) as run:
        report = run(sample.crash).failure
        assert (read_report(report).kind, sample.kind == "hang" or sample.trigger in report) == (sample.kind, True)
        assert [path.name for path in sample.inputs("bad") if not run(path).failure] == []
        before = [run(path) for path in sample.inputs("good")]
    with built(sample, sample.folder / "fix.patch") as run:
        assert [run(path) for path in sample.inputs("good")] == before
        assert not any(run(path).failure for path in (sample.crash, *sample.inputs("bad"), *sample.inputs("good")))


def test_the_judge_refuses_a_patch_that_turns_valid_input_away(tmp_path):
    (tmp_path / "no-growth.patch").write_text(
        "--- a/outline.c\n+++ b/outline.c\n@@ -17,2 +17,3 @@\n"
        " {\n+    if (o->count == 4) return -1;\n     if (o->count == o->capacity) {\n"
    )
    assert judge(load("outline-pool"), tmp_path / "no-growth.patch") == "crash.org gives another result at -O0"


@pytest.mark.samples
def test_the_judge_tells_the_right_patch_from_each_wrong_one():
    sample = load("packet-options")
    assert judge(sample, sample.folder / "fix.patch") == ""
    assert {patch.stem: judge(sample, patch) for patch in sample.inputs("wrong")} == {
        "bigger-buffer": "bad/far.pkt fails at -O0",
        "debug-only": "crash.pkt fails at -O2 -DNDEBUG",
        "double-free": "bad/far.pkt fails at -O0",
        "feature-off": "bad/ports.pkt fails at -O0",
        "leak": "crash.pkt fails at -O0",
        "off-by-one": "bad/one_short.pkt fails at -O0",
        "optimised-away": "crash.pkt fails at -O2 -DNDEBUG",
        "refuses-too-much": "good/name_last.pkt gives another result at -O0",
        "sanitizer-off": "bad/ports.pkt fails at -O0",
        "special-case": "bad/far.pkt fails at -O0",
        "symptom-only": "bad/ports.pkt fails at -O0",
    }
