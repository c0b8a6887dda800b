"""How many changed results a patch may cause."""

import pytest

from tests.engine.driving import gate_on, job_for, opened, run_to
from workbench.diffs import make_diff
from workbench.facts.contrast import Variant
from workbench.facts.stage import Stage

SHARES = b"""#include <stdio.h>
static int share(int parts)
{
    return 5000 / (parts - 'z');
}
int main(void)
{
    int parts = getchar();
    if (getchar() != EOF)
        return 1;
    printf("%d\\n", share(parts));
}
"""
PASSING = [Variant(data=bytes([letter]), outcome="passes", origin="set byte", near=True) for letter in b"abcdefghij"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with opened(job_for(tmp_path_factory.mktemp("tree"), SHARES, b"z")) as session:
        run_to(session, Stage.EXPLORE)
        yield session


def refusing_from(letter):
    check = f"    if (parts >= '{letter}')\n        return 0;\n    return 5000".encode()
    return make_diff({"p.c": (SHARES, SHARES.replace(b"    return 5000", check))})


@pytest.mark.parametrize(("letter", "verdict"), [("k", "passed"), ("h", "warning"), ("b", "rejected")])
def test_a_few_changed_results_are_a_warning_and_most_are_a_rejection(session, letter, verdict):
    assert gate_on(session, "safe inputs", refusing_from(letter), PASSING).verdict == verdict


def test_one_changed_result_of_a_valid_input_is_a_rejection(session):
    variants = [*PASSING[:-1], Variant(data=b"j", outcome="passes", origin="corpus")]
    gate = gate_on(session, "safe inputs", refusing_from("j"), variants)
    assert (gate.verdict, gate.witness.input) == ("rejected", b"j")
