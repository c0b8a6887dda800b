"""Machines unlike this one: an older bubblewrap or gdb, no ptrace. And what `doctor` makes of them."""

import ast
import re
import shutil
import subprocess
import sys
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest

from tests.toolchains.trees import first_run, lay, put_first_on_path, shell
from workbench.runtime.sandbox import open_sandbox

WORKBENCH = Path(sys.executable).with_name("workbench")
BUILD = "$CC -o m m.c"
NO_PTRACE = """#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules});
    execvp(words[1], words + 1);
}
"""
LEAKING = "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 9; i++) { void *volatile p = malloc(9); } }\n"
LEAK_REPORT = """==1==ERROR: LeakSanitizer: detected memory leaks

Direct leak of 9 byte(s) in 1 object(s) allocated from:
    #0 0x1 in malloc
    #1 0x2 in main m.c:2
"""


def doctor(*before):
    done = subprocess.run([*before, WORKBENCH, "doctor"], capture_output=True, text=True)
    return done.returncode, {line[9:26].strip(): line for line in done.stdout.splitlines()}


@pytest.mark.parametrize("name", ["bubblewrap", "none"])
def test_every_command_has_the_same_addresses_each_time(name):
    with closing(open_sandbox(name)) as sandbox:
        stacks = {sandbox.run("grep stack /proc/self/maps", (), "/", seconds=60).text for _ in range(3)}
    assert len(stacks) == 1


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_use_after_return(tmp_path, cc):
    source = "int *kept;\nvoid keep(void) { int own = 1; kept = &own; }\nint main(void) { keep(); return *kept; }\n"
    state = first_run(lay(tmp_path, {"m.c": source}), build=BUILD, cc=cc)
    assert "use-after-return" in state.reproduction.failure.kind


def test_a_leak_check_that_dies_is_said_and_is_not_the_programs_exit(tmp_path):
    lay(tmp_path, {"m.c": LEAKING, "deny.c": NO_PTRACE})
    given = {"build": f"{BUILD} && $WB_CC -o deny deny.c", "run": "./deny ./m", "cc": "gcc", "sanitize": "address"}
    state = first_run(tmp_path, **given)
    assert "exit 0" in state.note
    assert "Leaks are not looked for" in state.note
    assert "needs ptrace" in first_run(tmp_path, report=LEAK_REPORT, **given).problem.cause


def test_doctor_without_ptrace(tmp_path):
    shell(lay(tmp_path, {"deny.c": NO_PTRACE}), "gcc -o deny deny.c")
    status, rows = doctor(tmp_path / "deny")
    assert status == 0
    assert re.match("missing.*ptrace", rows["leaks"])
    assert rows["gcc"].startswith("ok")


def test_a_bubblewrap_without_size(tmp_path, monkeypatch):
    real = shutil.which("bwrap")
    older = f"""#!/bin/sh
        case " $* " in
            *" --size "*) echo 'bwrap: Unknown option --size' >&2; exit 1 ;;
            " --help ") {real} --help | /bin/grep -ve --size; exit ;;
        esac
        exec {real} "$@"
    """
    put_first_on_path(monkeypatch, lay(tmp_path, {"bwrap": older}))
    status, rows = doctor()
    assert status == 0
    assert "bubblewrap 0.7" in rows["/tmp"]


def test_doctor_tries_the_programs_in_the_sandbox(tmp_path, monkeypatch):
    needs_a_file = f'#!/bin/sh\n. {tmp_path}/settings\nexec {shutil.which("make")} "$@"\n'
    lay(tmp_path, {"settings": "", "wrappers/make": needs_a_file, "wrappers/gdb": "#!/bin/sh\necho Python 3 6\n"})
    put_first_on_path(monkeypatch, tmp_path / "wrappers")
    status, rows = doctor()
    assert status == 1
    assert re.match("MISSING.*older than 3.8", rows["gdb"])
    assert "does not start in the sandbox" in rows["make"]


@pytest.mark.parametrize("script", ["scope.py", "live.py"])
def test_the_scripts_in_gdb_keep_to_python_3_8(script):
    source = (files("workbench.runtime.debugger.inside") / script).read_text()
    tree = ast.parse(source, feature_version=(3, 8))
    assert "from __future__ import annotations" in source
    assert not re.search(r"removeprefix|removesuffix|pairwise|strict=|import cache", source)
    hints = [getattr(node, field, None) for node in ast.walk(tree) for field in ("annotation", "returns")]
    never_run = {node for hint in filter(None, hints) for node in ast.walk(hint)}
    unions = {node for node in ast.walk(tree) if isinstance(getattr(node, "op", None), ast.BitOr)}
    assert unions <= never_run
