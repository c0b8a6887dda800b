"""Each mistake gets its cause and a next step, and changes nothing."""

import json

import pytest

from tests.cli.conftest import JOB, run
from tests.support import contents
from workbench import owned

FILES = {
    "notes.txt": "It crashes when I open the file.\n",
    "safe.txt": "a=1",
    "other-tree/Makefile": "",
    "other-report.txt": "==1==ERROR: AddressSanitizer: FPE on unknown address 0x1\n #0 0x1 in main /x/main.c:35\n",
    "empty.patch": "",
    "stale.patch": "--- a/query.c\n+++ b/query.c\n@@ -1 +1 @@\n-int gone;\n+int back;\n",
    "outside.patch": "--- a/../safe.txt\n+++ b/../safe.txt\n@@ -1 +1 @@\n-a=1\n+a=2\n",
}
EARLIER = b"from an earlier run"
CASES = {
    "no report": (["repair", "notes.txt", "--src", "query"], 2, ["holds no crash report", "--input and --run"]),
    "nothing": (["repair"], 2, ["no crash report", "--input"]),
    "no such report": (["repair", "gone.txt"], 2, ["gone.txt cannot be read"]),
    "no such input": (["repair", *JOB, "--input", "gone"], 2, ["input gone cannot be read"]),
    "endless input": (["repair", *JOB, "--input", "/dev/zero"], 2, ["larger than 16 MiB"]),
    "no such tree": (["repair", *JOB, "--src", "gone"], 2, ["--src gone is not a folder"]),
    "missing source": (["repair", "report.txt", "--src", "other-tree"], 2, ["query.c, which is not in", "--src"]),
    "zero budget": (["repair", *JOB, "--budget", "0"], 2, ["seconds above zero"]),
    "no repository": (["repair", *JOB, "--branch", "fix"], 2, ["not in a git repository"]),
    "failing build": (["repair", *JOB, "--build", r"printf 'oh\033[2J'; false"], 3, ["build failed", r"oh\x1b[2J"]),
    "no crash": (["repair", "report.txt", *JOB, "--input", "safe.txt"], 3, ["does not crash", "still has the bug"]),
    "other crash": (["repair", "other-report.txt", *JOB], 3, ["heap-buffer-overflow", "not the reported division"]),
    "empty patch": (["verify", *JOB, "--patch", "empty.patch"], 2, ["patch is empty"]),
    "stale patch": (["verify", *JOB, "--patch", "stale.patch"], 2, ["does not apply: query.c"]),
    "outside patch": (["verify", *JOB, "--patch", "outside.patch"], 2, ["outside the tree"]),
    "no such patch": (["verify", *JOB, "--patch", "gone"], 2, ["neither a file nor a commit"]),
}


@pytest.fixture
def cluttered(desk):
    for name, text in FILES.items():
        (desk / name).parent.mkdir(exist_ok=True)
        (desk / name).write_text(text)
    owned.write(desk / "out", {"fix.patch": EARLIER})
    return desk


def outside_out(folder):
    return {name: data for name, data in contents(folder).items() if not name.startswith("out/")}


@pytest.mark.parametrize("case", CASES)
def test_a_mistake(cluttered, case):
    arguments, status, phrases = CASES[case]
    before = outside_out(cluttered)
    done = run(cluttered, *arguments, "--out", "out")
    assert (done.returncode, [phrase for phrase in phrases if phrase not in done.stderr]) == (status, []), done.stderr
    assert outside_out(cluttered) == before
    assert EARLIER in contents(cluttered / "out").values()
    assert (cluttered / "out/fix.patch").exists() != (cluttered / "out/result.json").exists()
    if status == 3:
        assert json.loads((cluttered / "out/result.json").read_text())["status"] == "not-reproduced"


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["report.txt", *JOB], "needs a terminal"),
        (["demo"], "Add --out"),
        (["demo", "gone"], "no demo named gone"),
        (["reapir"], "Did you mean `workbench repair`?"),
        (["resume", "--out", "out"], "no session to resume"),
        (["skills", "show", "gone"], "gone"),
        (["inspect", "crash.txt"], "holds no crash report"),
        (["repair", *JOB, "--out", "crash.txt"], "cannot be written to crash.txt"),
    ],
)
def test_a_mistake_in_another_command(desk, arguments, phrase):
    done = run(desk, *arguments)
    assert (done.returncode, phrase in done.stderr) == (2, True), done.stderr
