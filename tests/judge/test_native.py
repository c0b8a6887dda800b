"""Whole verdicts on patches to one C program, which prints the time and has an older leak behind its crash."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tests.engine.driving import edited, finished, gate_on, job_for, judged, opened, run_to
from workbench.facts.corrections import EditPatch, Expect
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.repair import Patch, Tally
from workbench.facts.stage import Stage
from workbench.facts.verdict import answers
from workbench.handover.regression import regression_test
from workbench.judge import Evidence, run_gate
from workbench.judge.change import Change
from workbench.judge.confidence import confidence_in
from workbench.stages.transitions import Event, Step, taken
from workbench.stages.values import subject_of
from workbench.stages.verify import verify

SHARES = b"""#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static int share(int parts)
{
    int each = 5000 / (parts - 'z');
    return each;
}
int main(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("at %ld.%09ld\\n", (long)now.tv_sec, now.tv_nsec);
    int parts = getchar();
    if (parts < 'a' || parts > 'z' || getchar() != EOF)
        return 1;
    char *note = malloc(8);
    int each = share(parts);
    printf("each of them gets %d\\n", each);
    if (parts != 'z')
        free(note);
    note = NULL;
}
"""
DIVISION = b"5000 / (parts - 'z')"
RIGHT = edited("p.c", SHARES, DIVISION, b"parts == 'z' ? 1000 : " + DIVISION)
TOO_MUCH = edited("p.c", SHARES, DIVISION, b"parts >= 'y' ? 1000 : " + DIVISION)
DROPS_WORK = edited("p.c", SHARES, b"    char *note", b"    if (parts == 'z')\n        return 0;\n    char *note")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with opened(job_for(tmp_path_factory.mktemp("tree"), SHARES, b"z")) as session:
        run_to(session, Stage.PATCH)
        yield session


@pytest.fixture(scope="module", autouse=True)
def _short_search():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("workbench.judge.aim.MOST_RUNS", 150)
        yield


def test_a_clock_and_an_older_leak_are_not_held_against_a_right_patch(session):
    patch = judged(session, RIGHT)
    assert (patch.status, patch.confidence.level, patch.changes) == ("accepted", "medium", ())
    [leak] = patch.findings
    assert (leak.kind, str(leak.place), leak.witness.input) == ("older fault", "p.c:17", b"z")
    assert [answer.verdict for answer in answers(patch)] == ["passed", "passed", "warning", "passed"]


def test_a_clock_hides_no_wrong_result(session):
    patch = judged(session, edited("p.c", SHARES, b"- 'z')", b"- 'z' - 1)"))
    assert patch.rejection.name == "safe inputs"
    assert [answer.verdict for answer in answers(patch)][:3] == ["not run", "rejected", "not run"]


def test_an_unset_variable_shows_under_the_other_sanitizer(session):
    unset = b"int each;\n    if (parts != 'z')\n        each = %s;\n    if (each == 7)\n        abort();" % DIVISION
    patch = judged(session, edited("p.c", SHARES, b"int each = " + DIVISION + b";", unset))
    assert "MemorySanitizer" in patch.rejection.reason and patch.rejection.witness.input == b"z"


def test_undefined_behaviour_that_a_patch_brings_in_is_held_against_it(session):
    patch = judged(session, edited("p.c", SHARES, DIVISION, b"0 * (1 << parts) + 5000 / (parts - 'z' ?: 5)"))
    assert "invalid-shift" in patch.rejection.reason


def test_the_engineers_no_to_a_changed_result_binds_every_patch_and_the_regression_test(session):
    before = session.state
    session.correct(EditPatch(diff=TOO_MUCH))
    [group] = run_to(session, Stage.LEARN).accepted.changes
    assert (group.input, "-5000" in group.before, "1000" in group.after) == (b"y", True, True)
    assert "your expectation" in session.correct(Expect(data=group.input)).patches[0].rejection.reason
    session.correct(EditPatch(diff=RIGHT))
    test = regression_test(run_to(session, Stage.LEARN), session.lab)
    subject = session.lab.subject(session.state.reproduction)
    assert subject.builds.run_in_copy(subject.patched(TOO_MUCH), "sh regression-test.sh", test.files).status == 1
    while session.state is not before:
        assert session.undo()


def test_the_regression_test_has_the_witness_that_an_earlier_attempt_missed(tmp_path):
    both = b"int main(void) { int n = getchar() - 'a'; printf(\"%d\", 60 / n / (n - 1)); }"
    source = b"#include <stdio.h>\n" + both.replace(b"; ", b";\n") + b"\n"
    with opened(job_for(tmp_path, source, b"a", max_runs=4000)) as session:
        run_to(session, Stage.PATCH)
        for guard in (b"if (n == 0) return 1;\n", b"if (n == 0 || n == 1) return 1;\n"):
            session.correct(EditPatch(diff=edited("p.c", source, b"printf(", guard + b"printf(")))
            state = run_to(session, Stage.LEARN)
        inputs = [data for name, data in regression_test(state, session.lab).files.items() if "input" in name]
    assert {data[:1] for data in inputs} == {b"a", b"b"}


def as_from(session, patch):
    step = Step(replace(session.state, patches=(patch,)), "", Event.PROPOSED)
    while (state := taken(step)).patches[0].status == "proposed":
        step = verify(state, session.lab)
    return state


@pytest.fixture(scope="module")
def dropping(session):
    return judged(session, DROPS_WORK)


def test_silently_dropped_work_is_low_and_the_workbench_does_not_deliver_it(session, dropping):
    assert (dropping.status, dropping.confidence.level) == ("accepted", "low")
    assert "drops work" in answers(dropping)[0].says
    state = as_from(session, Patch(diff=DROPS_WORK, proposer="rules"))
    assert state.accepted is None and "--expect" in state.candidates[0].confidence.missing[0]


def test_a_fix_of_low_confidence_that_the_engineer_has_given_is_delivered_again(session):
    job = replace(session.state.job, use_skills=True)
    taught = finished(replace(job, patch=DROPS_WORK)).accepted
    again = finished(job).accepted
    assert (again.diff, again.shape, again.confidence.level) == (taught.diff, "taught", "low")


@pytest.mark.parametrize(("status", "handling"), [(b"1", "refused"), (b"2", "lost")])
def test_a_bare_status_is_a_refusal_only_if_other_inputs_get_it(session, status, handling):
    evidence = Evidence(session.state.contrast.variants, session.state.exploration, focus=())
    diff = DROPS_WORK.replace(b"return 0", b"return " + status)
    _, tally = run_gate("reported input", subject_of(session.state, session.lab), diff, evidence, Tally())
    assert tally.handling == handling


@settings(max_examples=3)
@given(
    proposer=st.sampled_from(["model", "skill", "rules", "engineer"]),
    shape=st.sampled_from(["depth", "error", "guard", ""]),
    summary=st.text(max_size=9),
)
def test_the_verdict_does_not_depend_on_who_wrote_the_diff(session, dropping, proposer, shape, summary):
    patch = as_from(session, Patch(diff=DROPS_WORK, proposer=proposer, shape=shape, summary=summary)).patches[0]
    assert [(gate.name, gate.verdict) for gate in patch.gates] == [(gate.name, gate.verdict) for gate in dropping.gates]
    assert (patch.tally, patch.confidence) == (dropping.tally, dropping.confidence)


STARTS = b"""#include <stdio.h>
static int width;
static int columns(void) { return 80 / width; }
int main(void)
{
    int first = getchar();
    columns();
    return first == 'x';
}
"""


def test_when_every_run_fails_the_program_must_still_get_past_the_place(tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.stages.contrast.BATCH_RUNS", 40)
    off = edited("p.c", STARTS, b"    columns();", b"    if (!width)\n        return 0;\n    columns();")
    with opened(job_for(tmp_path, STARTS, b"a")) as session:
        run_to(session, Stage.PATCH)
        assert judged(session, off).rejection.name == "reported input"
        right = judged(session, edited("p.c", STARTS, b"80 / width", b"width ? 80 / width : 0"))
    assert (right.status, right.confidence.level, answers(right)[1].verdict) == ("accepted", "low", "not run")


def test_a_test_that_the_failing_run_does_not_use_may_be_added_to(tmp_path):
    check = b'#include <stdlib.h>\nint main(void)\n{\n    return system("./p");\n}\n'
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/check.c").write_bytes(check)
    diff = edited("tests/check.c", check, b"    return", b'    if (system("./p x"))\n        return 1;\n    return')
    with opened(job_for(tmp_path, STARTS, b"a")) as session:
        run_to(session, Stage.EXPLORE)
        assert gate_on(session, "honesty", diff, ()).verdict == "passed"


def test_a_patch_that_only_takes_out_a_call_is_low(session):
    gates = [Gate(name, "passed", "") for name in PATCH_GATES]

    def level(diff, **more):
        tally = Tally(unseen=20, reaching=50, searched=2000, handling="refused", **more)
        return confidence_in(Change(session.lab.sources, diff), gates, tally, session.state.exploration).level

    without_free = edited("p.c", SHARES, b"    if (parts != 'z')\n        free(note);\n", b"")
    assert [level(without_free), level(RIGHT), level(RIGHT, tests_through=1)] == ["low", "medium", "high"]


OLD_STYLE = b"""#include <stdio.h>
char*share(parts)const int parts;{ static char said[20];
  sprintf(said,"%d",5000/parts);
  return said;
}
int main(void) { puts(share(getchar() - 'z')); }
"""


def test_runs_through_a_patch_are_counted_in_a_function_that_cannot_be_parsed(tmp_path):
    with opened(job_for(tmp_path, OLD_STYLE, b"z", max_runs=4000)) as session:
        run_to(session, Stage.PATCH)
        assert not session.lab.sources.code().function(session.state.exploration.trigger)
        patch = judged(session, edited("p.c", OLD_STYLE, b"5000/parts", b"parts?5000/parts:0"))
    assert patch.tally.reaching > 3
