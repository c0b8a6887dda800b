"""A run that is out of time may hang, or may only be slow."""

from msgspec.structs import replace

from tests.engine.driving import gate_on, job_for, opened, run_to
from workbench.diffs import make_diff
from workbench.facts.contrast import Variant
from workbench.facts.stage import Stage
from workbench.stages.patch import patch

SPINNER = b"""#include <stdio.h>
static int is_known(int op) { return op != 'y'; }
int main(void)
{
    int op = getchar();
    if (!is_known(op))
        return 1;
    printf("%d\\n", 100 / (op - 'z'));
    for (volatile int turn = 0; op == 'y'; turn = !turn) {}
}
"""


def with_variant(state, variant):
    return replace(state, contrast=replace(state.contrast, variants=(*state.contrast.variants, variant)))


def test_a_loop_that_a_patch_lets_an_input_into_is_held_against_it(tmp_path):
    diff = make_diff({"p.c": (SPINNER, SPINNER.replace(b"op != 'y'", b"op != 'z'"))})
    with opened(job_for(tmp_path, SPINNER, b"z", timeout=1)) as session:
        run_to(session, Stage.EXPLORE)
        gate = gate_on(session, "new failures", diff, [Variant(data=b"y", outcome="passes")])
    assert (gate.verdict, gate.witness.input) == ("rejected", b"y")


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
    job = job_for(tmp_path, RECORDS, b"\2a\3bc\0d", timeout=2)
    with opened(job) as session:
        slow = Variant(data=bytes([150]) * 300, outcome="fails", origin="engineer")
        state, note, _ = patch(with_variant(run_to(session, Stage.PATCH), slow), session.lab)
    assert state.patches and "length" in state.patches[0].summary, note
