"""What one run leaves in the tree or in /tmp does not change the next."""

from contextlib import closing, contextmanager

import pytest

from tests.support import contents
from workbench.facts.job import Job
from workbench.facts.reproduction import Toolchain
from workbench.runtime.wire import RunRequest
from workbench_sessions.session import Session

# It prints all that it can see of earlier runs, and then leaves what its input says.
SCRIPT = """\
import os, sys, tempfile
places = ['.', 'data', tempfile.gettempdir()]
print([sorted(name for name in os.listdir(one) if not name.startswith('.')) for one in places if os.path.isdir(one)])
print(open('data/count').read(), oct(os.stat('data/count').st_mode), oct(os.stat('data').st_mode))
exec(open(sys.argv[1]).read())
"""
LEAVINGS = {
    "a new file": "open('lock', 'x')",
    "a temporary file": "open(tempfile.gettempdir() + '/lock', 'x')",
    "a locked folder": "os.makedirs('out/in'); open('out/in/f', 'x'); os.chmod('out/in', 0); os.chmod('out', 0)",
    "more in a file": "open('data/count', 'a').write('1')",
    "the same size": "open('data/count', 'w').write('9')",
    "a file replaced": "open('new', 'w').write('7'); os.replace('new', 'data/count')",
    "a file gone": "os.remove('data/count')",
    "another mode": "os.chmod('data/count', 0o400); os.chmod('data', 0o500)",
    "a folder moved": "os.rename('data', 'elsewhere')",
    "a link for the input": "os.remove(sys.argv[1]); os.symlink('data/count', sys.argv[1])",
}
COUNTER = """\
#include <stdio.h>
int main(int count, char **words) {
    FILE *file = fopen("out/log", "a");
    if (!file) return 3;
    fputc('x', file);
    printf("%ld\\n", ftell(file));
    return 0;
}
"""


@contextmanager
def built(job, compiler):
    with closing(Session.create(job)) as session:
        yield session.lab.builds(Toolchain(compiler, "address" if compiler == "gcc" else ""))


@pytest.fixture(scope="module", params=["bubblewrap", "none"])
def script(request, tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    (tree / "data").mkdir()
    (tree / "data/count").write_text("0")
    (tree / "show.py").write_text(SCRIPT)
    before = contents(tree)
    with built(Job(src=str(tree), run="python3 show.py @@", sandbox=request.param), "python3") as builds:
        yield builds
    assert contents(tree) == before


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("leaving", LEAVINGS)
def test_every_run_sees_the_same_files(script, leaving, whole):
    clean = script.unchanged.run(RunRequest(b"pass", whole=whole))
    runs = script.unchanged.run_all([RunRequest(LEAVINGS[leaving].encode(), whole=whole)] * 5)
    assert b"['count']" in clean.reply.stdout
    assert {(run.reply.status, run.reply.stdout) for run in runs} == {(0, clean.reply.stdout)}


def test_a_run_cannot_change_a_later_build(script):
    script.unchanged.run(RunRequest(b"open('show.py', 'a').write('print(\"left behind\")')"))
    later = script.program({"other.py": b""}).run(RunRequest(b"pass"))
    assert (later.reply.status, b"left behind" in later.reply.stdout) == (0, False)


@pytest.mark.parametrize("start", ["mkdir out &&", "mkdir out && : > out/log &&"])
def test_what_the_command_makes_before_the_program_is_there_in_every_run(tmp_path, start):
    (tmp_path / "count.c").write_text(COUNTER)
    job = Job(src=str(tmp_path), build="$CC $CFLAGS -o count count.c", run=f"{start} ./count @@")
    with built(job, "gcc") as builds:
        runs = builds.unchanged.run_all(RunRequest(b"", whole=number % 3 == 2) for number in range(9))
    assert {(run.reply.status, run.reply.stdout) for run in runs} == {(0, b"1\n")}
    assert runs[0].reply.served


def test_a_program_that_writes_nothing_keeps_its_runners(script):
    marker = b"print(os.getppid(), os.stat('.').st_ino, os.stat('show.py').st_ino)"
    first, later = (script.unchanged.run(RunRequest(marker)).reply.stdout for _ in range(2))
    assert first == later
