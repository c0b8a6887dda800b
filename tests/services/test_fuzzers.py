"""What real fuzzers leave behind, given to the workbench as it is."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.cli.conftest import run
from tests.toolchains.trees import lay
from workbench.reports import read_report
from workbench_sessions.triage import crash_files

pytestmark = pytest.mark.services

SHARE = """#include <stdio.h>
int main(void)
{
    int first = getchar();
    volatile int people = first < 'z';
    return 12 / people == 0;
}
"""
ROWS = """def cell(data):
    while data[:1] == b"h":
        pass
    return [1, 2][data[0] // 128 * 2] if data else 0
"""
HARNESS = """import sys
import atheris
with atheris.instrument_imports():
    import rows
atheris.Setup(sys.argv, rows.cell)
atheris.Fuzz()
"""
AFL = {"AFL_SKIP_CPUFREQ": "1", "AFL_NO_AFFINITY": "1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1", "AFL_NO_UI": "1"}


def test_a_resumed_afl_keeps_its_earlier_crashes(tmp_path):
    lay(tmp_path, {"tree/share.c": SHARE, "seeds/one": "a"})
    subprocess.run(["afl-cc", "-O0", "tree/share.c", "-o", "share"], cwd=tmp_path, check=True)
    for seeds in ("seeds", "-"):
        line = ["afl-fuzz", "-s", "1", "-E", "500", "-t", "60000", "-i", seeds, "-o", "found", "./share"]
        subprocess.run(line, cwd=tmp_path, env=os.environ | AFL, check=True)
    files = crash_files(tmp_path / "found")
    assert any(path.parent.name.startswith("crashes.") for path in files)
    job = ("--src", "tree", "--build", "$CC $CFLAGS share.c -o share", "--run", "./share")
    [group] = json.loads(run(tmp_path, "triage", "found", *job, "--json", "--no-repair").stdout)["groups"]
    assert (group["signatures"][0]["kind"], len(group["files"])) == ("division-by-zero", len(files))


def fuzzed_by_atheris(tree, *arguments):
    lay(tree, {"rows.py": ROWS, "fuzz.py": HARNESS})
    python = Path(os.environ["WORKBENCH_SERVICES"], "atheris/bin/python")
    return subprocess.run(
        [python, "fuzz.py", *arguments], cwd=tree, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout


@pytest.mark.parametrize(("seed", "kind"), [(b"\xff", "index-out-of-bounds"), (b"h", "hang")])
def test_atheris_report_and_file_are_read(tmp_path, seed, kind):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/seed").write_bytes(seed)
    failure = read_report(fuzzed_by_atheris(tmp_path, "corpus", "-timeout=2", "-runs=0"))
    assert (failure.kind, failure.language, failure.frames[0].function) == (kind, "python", "cell")
    assert [path.read_bytes() for path in crash_files(tmp_path)] == [seed]
