from contextlib import closing

from tests.engine.driving import run_to
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.stages.patch import _candidates
from workbench_sessions.session import Session

WEIGHTS = b"""#include <stdio.h>
static int weights[4];
static int weight(int letter)
{
    int slot = 0;
    slot = letter - 'a';
    if (slot < 0)
        return 0;
    return weights[slot];
}
int main(void)
{
    printf("%d\\n", weight(getchar()));
}
"""


def test_an_assignment_is_not_moved_under_the_test_of_its_result(tmp_path):
    (tmp_path / "p.c").write_bytes(WEIGHTS)
    job = Job(src=str(tmp_path), input=b"e", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p")
    with closing(Session.create(job)) as session:
        candidates = _candidates(run_to(session, Stage.PATCH), session.lab, set())
        orders = {one.spec.condition for one in candidates if one.shape == "order"}
    assert "slot = letter - 'a' comes after line 7" in orders
    assert "slot = letter - 'a' comes before line 8" not in orders
