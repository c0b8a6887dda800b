"""The check of C++'s dynamic types is made only where it is asked for."""

from tests.engine.driving import finished
from workbench.facts.job import Job
from workbench.facts.stage import Stage

UNLINKED_CLASS = """#include <cstdio>
struct Shape { virtual int area(); int sides; };
int sides_of(Shape *shape) { return shape->sides; }
int main() { return 6 / (getchar() - '0'); }
"""


def test_a_class_that_the_build_never_links_does_not_stop_it(tmp_path):
    (tmp_path / "p.cpp").write_text(UNLINKED_CLASS)
    job = Job(src=str(tmp_path), input=b"0", build="$CXX $CXXFLAGS -o p p.cpp", run="./p", sanitize="undefined")
    assert finished(job, Stage.EXPLORE).failure.kind == "division-by-zero"
