import re

import numpy as np
import pytest

from tests.engine.driving import finished
from workbench.code.dialects import source_of
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.languages.sites import Probe, ProbeSite
from workbench.propose.conditions import Evidence
from workbench.runtime.debugger.scope import Type
from workbench.runtime.wire import Hits

READER = b"int get(const char *text, int at, int size) { return text[at]; }"
LETTERS = b"""#include <stdio.h>
static int first(const char *context, const char *text, int size)
{
    return context ? *context : size ? size : *text;
}
int main(void)
{
    int letter = getchar();
    printf("%d\\n", first(NULL, letter & 1 ? "text" : NULL, letter & 2));
}
"""


def test_a_pointer_that_is_always_null_is_no_bound(tmp_path):
    (tmp_path / "p.c").write_bytes(LETTERS)
    job = Job(src=str(tmp_path), input=b"x", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p")
    conditions = [spec.condition for spec in finished(job, Stage.PATCH).specs]
    assert conditions
    assert [one for one in conditions if "context" in one and re.search("[<>]", one)] == []


def best_condition(names, failing, passing):
    """From one row of values for each run, before the statement in READER."""
    function = source_of("p.c", READER).functions[0]
    probes = tuple(Probe(name, "number", Type("int", "int", 4, signed=True), 1) for name in names)
    site = ProbeSite(0, function, function.statements[0], probes, 1)
    runs = [Hits(1, 0, np.array([row])) for row in failing + passing]
    evidence = Evidence(
        site, dict(enumerate(runs[: len(failing)])), dict(enumerate(runs[len(failing) :], len(failing))), len(failing)
    )
    return evidence.findings({})[0]


@pytest.mark.parametrize(
    ("failing", "passing", "condition"),
    [
        ([(5, 5), (40, 40), (9, 7)], [(4, 5), (39, 40), (0, 7), (50, 90)], "at < size"),
        ([(3, 5), (38, 40), (6, 7)], [(2, 5), (37, 40), (0, 7), (50, 90)], "at + 3 <= size"),
        ([(-1, 5), (-7, 40), (-2, 7)], [(0, 5), (60, 40), (9, 7), (1, 90)], "at >= 0"),
    ],
)
def test_the_best_condition_parts_the_runs(failing, passing, condition):
    found = best_condition(["at", "size"], failing, passing)
    assert (found.condition, found.wrong_side) == (condition, ())
