import json
import subprocess
from pathlib import Path

import pytest

from tests.cli.conftest import run
from tests.toolchains.trees import lay
from workbench.errors import BadInput
from workbench_sessions.triage import crash_files

MENU = Path(__file__).with_name("menu")
JOB = ("--src", MENU, "--build", "$CC $CFLAGS menu.c fuzz.c $LIB_FUZZING_ENGINE -o fuzz", "--run", "./fuzz @@")


def test_a_real_fuzzers_crashes_come_down_to_their_three_bugs(tmp_path):
    subprocess.run(["clang", "-g", "-fsanitize=address,fuzzer", *MENU.glob("*.c"), "-o", tmp_path / "fuzz"], check=True)
    (tmp_path / "found").mkdir()
    for seed in range(1, 41):  # each run stops at its first crash
        line = ["../fuzz", f"-seed={seed}", "-max_len=8", "-runs=100000"]
        subprocess.run(line, cwd=tmp_path / "found", env={"ASAN_OPTIONS": "symbolize=0"}, capture_output=True)
    (tmp_path / "found/crash-mended").write_bytes(b"")
    done = run(tmp_path, "triage", "found", *JOB, "--json", "--no-skills")
    read = json.loads(done.stdout)
    places = sorted(sorted(one["place"]["function"] for one in group["signatures"]) for group in read["groups"])
    assert places == [["price", "tip"], ["seat"], ["split"]], done.stderr
    assert read["passing"] == ["found/crash-mended"]


def test_only_afls_crashes_and_hangs_are_taken(tmp_path):
    for name in ("fuzzer_stats", "queue/id:000000", "crashes/README.txt"):
        (tmp_path / "default" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "default" / name).write_text("x")
    with pytest.raises(BadInput, match="holds 0 crash files"):
        crash_files(tmp_path / "default")
    (crash := tmp_path / "default/crashes/id:000000,sig:06,src:000000").write_text("x")
    assert crash_files(tmp_path) == crash_files(tmp_path / "default") == crash_files(crash.parent) == [crash]
    (earlier := tmp_path / "default/crashes.2024-05-01-10:00:00").mkdir()
    (earlier / crash.name).write_text("xx")
    assert crash_files(tmp_path) == [crash, earlier / crash.name]


def test_only_honggfuzzs_crashes_are_taken(tmp_path):
    lay(tmp_path, dict.fromkeys(["HONGGFUZZ.REPORT.TXT", "HF.sanitizer.log.7", "0a1b.00000004.honggfuzz.cov"], "x"))
    with pytest.raises(BadInput, match="holds 0 crash files"):
        crash_files(tmp_path)
    crash = "SIGSEGV.PC.55d1.STACK.1c2f.CODE.1.ADDR.0.INSTR.mov____(%rax),%edx.fuzz"
    assert crash_files(lay(tmp_path, {crash: "x", "seed": "x"})) == [tmp_path / crash]
