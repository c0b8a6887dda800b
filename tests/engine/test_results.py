"""How many changed results a patch may cause depends on what else speaks for it."""

from contextlib import closing

import pytest
from msgspec.structs import replace
from workbench.judge.known import safe_inputs

from tests.engine.driving import run_to
from workbench.diffs import make_diff
from workbench.facts.contrast import Variant
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.stage import Stage
from workbench.judge.patch_check import PatchCheck
from workbench_sessions.session import Session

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


@pytest.mark.parametrize(
    ("refused_from", "shape", "score", "verdict"),
    [
        ("h", "guard", 0.9, "warning"),
        ("h", "guard", 0.2, "rejected"),
        ("j", "guard", 0.2, "warning"),
        ("b", "guard", 0.9, "rejected"),
        ("b", "limit", 0.9, "warning"),
        ("a", "limit", 0.9, "rejected"),
    ],
)
def test_changed_results_are_weighed_against_the_patchs_grounds(tmp_path, refused_from, shape, score, verdict):
    (tmp_path / "p.c").write_bytes(SHARES)
    check = f"    if (parts >= '{refused_from}')\n        return 0;\n    return 5000".encode()
    diff = make_diff({"p.c": (SHARES, SHARES.replace(b"    return 5000", check))})
    spec = RepairSpec(place=Place("p.c", 4, "share"), condition=f"parts < '{refused_from}'", score=score)
    job = Job(src=str(tmp_path), input=b"z", build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p")
    with closing(Session.create(job)) as session:
        state = run_to(session, Stage.CONTRAST)
        contrast = replace(state.contrast, variants=tuple(PASSING))
        state = replace(state, contrast=contrast, patches=(Patch(diff=diff, shape=shape, spec=spec),))
        assert safe_inputs(PatchCheck(state, session.lab, diff)).verdict == verdict
