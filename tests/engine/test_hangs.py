"""A run that is out of time may be slow, or ask for its loop. Neither is the patch's fault."""

from contextlib import closing

import pytest
from msgspec.structs import replace
from workbench.judge.known import new_failures

from tests.engine.driving import run_to
from workbench.diffs import make_diff
from workbench.facts.contrast import Variant
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.judge.patch_check import PatchCheck
from workbench.stages.patch import patch
from workbench_sessions.session import Session

BUILD = "$CC $CFLAGS -o p p.c $LDFLAGS"

MACHINE = b"""#include <stdio.h>
static char code[64];
static int is_known(int op) { return op != 'k' && op != 'y'; }
static int share(int op) { return 100 / (op - 'z'); }
static int step(int at) { return code[at] == 'j' ? at : at + 1; }
static void spin(void) { for (volatile int turn = 0; code[0] == 'y'; turn = !turn) {} }
int main(void)
{
    int size = fread(code, 1, sizeof code, stdin);
    if (!is_known(code[0]))
        return 1;
    printf("%d\\n", share(code[0]));
    spin();
    for (int at = 0; at < size; at = step(at)) {}
}
"""


def with_variant(state, variant):
    return replace(state, contrast=replace(state.contrast, variants=(*state.contrast.variants, variant)))


@pytest.mark.parametrize(
    ("data", "origin", "verdict"),
    [
        (b"kj", "set byte", "warning"),  # any other first letter loops there without the patch
        (b"kj", "engineer", "rejected"),
        (b"yy", "set byte", "rejected"),  # only the check that is gone kept runs out of this loop
    ],
)
def test_a_loop_behind_an_error_is_let_off_only_if_it_is_shown_to_be_old(tmp_path, data, origin, verdict):
    (tmp_path / "p.c").write_bytes(MACHINE)
    diff = make_diff({"p.c": (MACHINE, MACHINE.replace(b"op != 'k' && op != 'y'", b"op != 'z'"))})
    with closing(Session.create(Job(src=str(tmp_path), input=b"z", build=BUILD, run="./p", timeout=1))) as session:
        state = with_variant(run_to(session, Stage.CONTRAST), Variant(data=data, outcome="passes", origin=origin))
        gate = new_failures(PatchCheck(state, session.lab, diff))
    assert (gate.verdict, gate.witness.input) == (verdict, data)


RECORDS = b"""#include <stdio.h>
#include <unistd.h>
static int walk(const unsigned char *data, int size)
{
    int at = 0;
    while (at < size) {
        int length = data[at];
        if (length > size - at)
            return -1;
        if (size == 300)
            usleep(300000);
        at += length;
    }
    return 0;
}
int main(void)
{
    unsigned char data[400];
    printf("%d\\n", walk(data, fread(data, 1, sizeof data, stdin)));
}
"""


def test_a_variant_that_is_only_slow_fells_no_candidate(tmp_path):
    (tmp_path / "p.c").write_bytes(RECORDS)
    job = Job(src=str(tmp_path), input=b"\2a\3bc\0d", build=BUILD, run="./p", timeout=2)
    with closing(Session.create(job)) as session:
        slow = Variant(data=bytes([150]) * 300, outcome="fails", origin="engineer")
        state = patch(with_variant(run_to(session, Stage.PATCH), slow), session.lab)
    assert state.patches and "length" in state.patches[0].summary, state.note
