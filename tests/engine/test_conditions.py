import re

from tests.engine.driving import finished
from workbench.facts.job import Job
from workbench.facts.stage import Stage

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
