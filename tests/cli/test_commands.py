import json
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.cli.conftest import run

ROOT = Path(__file__).parents[2]


def test_inspect_matches_frames_to_the_tree(desk):
    read = json.loads(run(desk, "inspect", "report.txt", "--src", "query", "--json").stdout)
    assert (read["kind"], read["freed_at"]) == ("heap-buffer-overflow", [])
    assert [(one["function"], one["file"]) for one in read["frames"][:2]] == [
        ("hex_byte", "query.c"),
        ("read_word", "query.c"),
    ]
    assert "load" in [frame["function"] for frame in read["allocated_at"]]


def test_inspect_reads_a_pipe_and_names_the_other_failures(desk):
    report = (desk / "report.txt").read_text().replace("hex_byte", "hex\x07byte")
    printed = run(desk, "inspect", stdin=f"a.c:1:1: runtime error: division by zero\n{report}").stdout
    assert "read of 1 at offset 18 of an object (18 bytes)" in printed
    assert r"hex\x07byte" in printed
    assert "also holds: division-by-zero" in printed


def test_doctor_names_what_is_missing(tmp_path, monkeypatch):
    assert run(tmp_path, "doctor").returncode == 0
    monkeypatch.setenv("PATH", str(tmp_path))
    done = run(tmp_path, "doctor")
    assert (done.returncode, "apt-get install bubblewrap gcc" in done.stdout) == (1, True)


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    line = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(line, check=True, capture_output=True)
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    for package in (ROOT / "workbench", *ROOT.glob("*/workbench_*")):
        files = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        assert {str(path.relative_to(package.parent)) for path in files} <= packed


def test_warming_learns_from_past_crashes_and_passes_over_the_rest(desk):
    (desk / "past").mkdir()
    (desk / "past/old").write_text("a=%2")
    (desk / "past/mended").write_text("a=b")
    options = ("--src", "query", "--build", "make", "--run", "./query @@", "--cc", "gcc", "--sanitize", "address")
    done = run(desk, "skills", "warm", "past", *options)
    assert "mended: The input does not crash" in done.stdout and "old: Accepted" in done.stdout
    assert "experiences" in run(desk, "skills").stdout


def test_bash_completes_commands_and_options(tmp_path):
    script = run(tmp_path, "completion", "bash").stdout

    def offered(*words):
        asked = f"COMP_WORDS=(workbench {' '.join(words)}); COMP_CWORD={len(words)}; _shtab_workbench"
        return subprocess.check_output(
            ["bash"], input=f'{script}\n{asked}\necho "${{COMPREPLY[@]}}"', text=True
        ).split()

    assert (offered("tr"), offered("repair", "--sandb")) == (["triage", "trace"], ["--sandbox"])
