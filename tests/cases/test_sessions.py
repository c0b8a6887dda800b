"""Failures that are not one file fed to one program, from Reproduce to a verdict."""

import subprocess

import pytest
from msgspec.structs import replace

from tests.engine.driving import finished, gate_on, job_for, opened, run_to, run_until
from workbench.diffs import make_diff
from workbench.facts.job import Job
from workbench.facts.stage import Stage

BILL = b"""def share(total, people):
    return total // len(people)


def tip(total):
    return total // 20
"""
TESTS = b"""from bill import tip


def test_a_tenth():
    assert tip(50) == 5
"""
STARS = b"""#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static void stars(int count)
{
    char *row = malloc(16);
    memset(row, '*', count);
    printf("%.*s\\n", count, row);
    free(row);
}
int main(int argc, char **argv)
{
    if (argc == 2 && atoi(argv[1]) > 0)
        stars(atoi(argv[1]));
}
"""
SOMETIMES = b"""#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
int main(void)
{
    unsigned char coin;
    getrandom(&coin, 1, 0);
    char *volatile row = malloc(4);
    if (getchar() == 'x' && coin % 2)
        row[4] = 0;
    free(row);
}
"""


@pytest.fixture
def bill(tmp_path):
    (tmp_path / "bill.py").write_bytes(BILL)
    return Job(src=str(tmp_path), run="python3 @@", input_name="repro.py", max_runs=20_000)


def test_a_script_gets_a_twin_that_is_a_script(bill):
    script = b"from bill import share\n\nassert share(9, ['a']) == 9\nprint(share(30, []))\n"
    state = finished(replace(bill, input=script), Stage.SPECIFY)
    assert state.exploration.trigger.function == "share"
    assert b"share(9" not in state.reproduction.minimised
    twin = state.contrast.variants[state.contrast.twin].data
    subprocess.run(["python3", "-B", "-"], input=twin, cwd=bill.src, check=True)


def test_a_snippets_calls_that_are_rightly_refused_are_passed_over(bill):
    report = 'Traceback (most recent call last):\n  File "/a/bill.py", line 2, in share\nZeroDivisionError: by zero\n'
    script = b"import bill\nbill.tip('x')  # TypeError, fine\nnobody = []\nbill.share(9, nobody)\n"
    job = replace(bill, input=script, report=report, foreign_lines=(bill.run,))
    assert finished(job, Stage.EXPLORE).reproduction.input == b"import bill\nnobody = []\nbill.share(9, nobody)\n"
    assert "not the reported" in finished(replace(job, foreign_lines=())).problem.cause


@pytest.mark.parametrize(("quoted", "is_taken"), [("ZeroDivisionError: by zero", True), ("KeyError: 'a'", False)])
def test_with_no_stack_the_error_must_be_the_one_that_is_quoted(bill, quoted, is_taken):
    job = replace(bill, input=b"import bill\nbill.share(9, [])\n", report=f"It stops with `{quoted}`.")
    assert (finished(job, Stage.EXPLORE).problem is None) == is_taken


def test_an_environment_outside_the_tree_is_used_only_if_the_engineer_names_it(bill, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    subprocess.run(["python3", "-m", "venv", "--without-pip", environment], check=True)
    (next(environment.glob("lib/*/site-packages")) / "guests.py").write_text("NAMES = []\n")
    script = b"import bill, guests\n\nbill.share(30, guests.NAMES)\n"
    job = replace(bill, run=f"{environment}/bin/python @@", input=script)
    assert finished(job, Stage.EXPLORE).failure.kind == "division-by-zero"
    assert "cannot start" in finished(replace(job, foreign_lines=(job.run,))).problem.cause


def test_a_failing_test_with_no_crash_judges_a_patch(bill):
    run = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest -q --import-mode=importlib @@"
    with opened(replace(bill, run=run, input=TESTS, input_name="test_bill.py")) as session:
        state = run_until(session, lambda state: state.reproduction and state.reproduction.minimised)
        assert "fork server" in state.note
        assert run_to(session, Stage.CONTRAST).exploration.trigger.function == "tip"
        diffs = [make_diff({"bill.py": (BILL, BILL.replace(b"20", divisor))}) for divisor in (b"10", b"12")]
        assert [gate_on(session, "reported input", diff, []).verdict for diff in diffs] == ["passed", "rejected"]


def test_an_expectation_makes_a_wrong_result_a_failure(bill):
    job = replace(bill, input=b"from bill import tip\n\nprint('tip', tip(50))\n")
    assert "--expect" in finished(job, Stage.EXPLORE).problem.next_step
    state = finished(replace(job, expect="tip 5"), Stage.CONTRAST)
    assert state.failure.message == "It should print 'tip 5', and does not."
    assert state.exploration.trigger.function == "tip"


def test_an_expectation_holds_for_a_command_with_no_input(tmp_path):
    job = replace(job_for(tmp_path, STARS, None), run="./p 3", expect="****")
    assert finished(job, Stage.EXPLORE).failure.message == "It should print '****', and does not."


def test_a_program_that_reads_nothing_is_varied_by_its_arguments(tmp_path):
    state = finished(replace(job_for(tmp_path, STARS, None, max_runs=6000), run="./p 40"), Stage.SPECIFY)
    assert (state.job.form, state.job.command) == ("command", "./p 40")
    program, count = state.contrast.variants[state.contrast.twin].data.split()
    assert program == b"./p"
    assert int(count) <= 16


def test_a_flaky_failure_is_found_and_its_rate_is_told(tmp_path):
    reproduction = finished(job_for(tmp_path, SOMETIMES, b"x"), Stage.EXPLORE).reproduction
    shown, runs = reproduction.rate
    assert 1 < shown < runs == 40
    assert f"in {shown} of 40 runs" in reproduction.how_often


def test_the_first_guess_that_shows_the_failure_is_taken(tmp_path):
    job = replace(job_for(tmp_path, STARS, b"40"), run="./p @@", other_runs=("./p -v", "./p $(cat @@)"))
    assert finished(job, Stage.EXPLORE).job.run == "./p $(cat @@)"


@pytest.mark.parametrize(
    ("run", "cause"),
    [("./no-such-program", "cannot start the program"), ("./p 4", "With no input it does not crash")],
)
def test_what_happened_instead_is_said_and_the_frames_are_still_explored(tmp_path, run, cause):
    job = job_for(tmp_path, STARS, None)
    subprocess.run(["gcc", "-g", "-fsanitize=address", "p.c", "-o", "built"], cwd=tmp_path, check=True)
    report = subprocess.run(["./built", "40"], cwd=tmp_path, capture_output=True, text=True).stderr
    state = finished(replace(job, run=run, report=report))
    assert cause in state.problem.cause
    assert f"Ran: {run}" in state.problem.detail
    assert [place.function for place in state.exploration.chain] == ["stars", "main"]


def test_an_assertion_on_the_way_is_not_passed_off_as_the_reported_signal(tmp_path):
    source = b"""#include <assert.h>
#include <stdio.h>
static int share(int parts) { return 60 / parts; }
int main(void) { assert(getchar() == 'y'); return share(0); }
"""
    report = "Program received signal SIGFPE, Arithmetic exception.\n#0  0x00005200 in share (parts=0) at p.c:3\n"
    state = finished(job_for(tmp_path, source, b"n", report=report))
    assert state.problem.cause.startswith("The input gives assertion-failure in main (p.c:4), not the reported")


def test_a_report_in_the_programs_own_words_is_not_taken_for_another_sanitizers_fault(tmp_path):
    source = b'#include <stdio.h>\nint main(void) { int unset; puts("FAILED: wrote outside"); return unset ? 1 : 2; }\n'
    state = finished(job_for(tmp_path, source, b"x", report="FAILED: wrote outside\n"))
    assert (state.reproduction, "--fails-when" in state.problem.next_step) == (None, True)


def test_a_path_may_lead_to_the_input(tmp_path):
    body = b'FILE *file = fopen(words[1], "r"); return file ? 9 / (getc(file) - 48) : 1;'
    source = b"#include <stdio.h>\nint main(int count, char **words) { %s }" % body
    job = replace(job_for(tmp_path, source, b"0"), run="mkdir -p out && cd out && ../p ../@@")
    assert finished(job, Stage.EXPLORE).reproduction.failure.kind == "division-by-zero"


def test_a_run_that_is_too_slow_for_the_reported_failure_asks_for_more_time(bill):
    report = 'Traceback (most recent call last):\n  File "/x/bill.py", line 2, in share\nZeroDivisionError: by zero\n'
    job = replace(bill, report=report, input=b"import bill\nwhile True:\n    bill.tip(1)\n", timeout=0.2)
    assert "--timeout" in finished(job, Stage.EXPLORE).problem.next_step
