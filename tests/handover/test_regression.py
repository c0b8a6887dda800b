"""The regression test is run for real, before and after the patch."""

from contextlib import closing

import pytest
from msgspec.structs import replace

from workbench.diffs import make_diff
from workbench.facts.gates import PATCH_GATES, Gate
from workbench.facts.job import Job
from workbench.facts.repair import Patch
from workbench.handover.regression import regression_test
from workbench_sessions.session import Session

PROGRAM = """\
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
char *volatile block;
int main(void)
{
    volatile int n = getchar();
    %s
    return 0;
}
"""
OVERFLOW = "block = malloc(1); n = block[n % 8];"


def offered(tree, faulty, patched, **job):
    old, new = (PROGRAM % faulty).encode(), (PROGRAM % patched).encode()
    (tree / "a.c").write_bytes(old)
    job = {"build": "$CC $CFLAGS -o a a.c $LDFLAGS", "run": "./a", **job}
    with closing(Session.create(Job(src=str(tree), input=b"A", **job))) as session:
        state = session.step()
        assert state.reproduction, state.problem
        gates = tuple(Gate(name, "passed", "") for name in PATCH_GATES)
        patch = Patch(diff=make_diff({"a.c": (old, new)}), gates=gates)
        return regression_test(replace(state, patches=(patch,)), session.lab)


@pytest.mark.parametrize(
    ("faulty", "patched", "job"),
    [
        (OVERFLOW, "malloc(1); return 1;", {"run": "./a < @@ 2>/dev/null || echo 'refused'"}),
        ("block = malloc(9); block = malloc(9); block = 0;", "", {}),
        ("n = 1 << n;", "", {"sanitize": "undefined"}),
        ("n = 1 << n;", "", {"sanitize": "address,undefined", "cc": "clang"}),
        ("assert(n != 'A');", "", {}),
        ("while (n) {}", "", {"timeout": 1}),
    ],
    ids=["hidden status and an old leak", "leak", "shift", "shift with clang", "assertion", "hang"],
)
def test_each_kind_of_failure_gets_a_test(tmp_path, faulty, patched, job):
    test = offered(tmp_path, faulty, patched, **job)
    assert test.files.get("regression-input") == b"A", test.outcome


def test_one_that_still_fails_is_not_offered(tmp_path):
    test = offered(tmp_path, OVERFLOW, "abort();")
    assert (test.files, "did not pass after the patch" in test.outcome) == ({}, True)
