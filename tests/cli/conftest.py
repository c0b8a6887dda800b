import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import workbench.demos
from tests.support import UNREACHED_BUDGET

COMMAND = Path(sys.executable).with_name("workbench")
QUERY = Path(workbench.demos.__file__).with_name("query")
STUCK_SECONDS = 900  # only a command that will never end takes so long
UNHURRIED = ("--budget", str(UNREACHED_BUDGET))
JOB = ("--src", "query", "--input", "crash.txt", "--build", "make", "--run", "./query @@", *UNHURRIED)


def run(folder, *arguments, stdin="", command=COMMAND):
    """The installed command, as a script would run it. Whatever happens, no traceback may show."""
    line = [command, *arguments]
    done = subprocess.run(line, cwd=folder, input=stdin, capture_output=True, text=True, timeout=STUCK_SECONDS)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def build_and_run(tree, scratch, *arguments):
    shutil.copytree(tree, scratch, dirs_exist_ok=True)
    subprocess.run(["make", "-s", "CC=gcc", "CFLAGS=-g -fsanitize=address"], cwd=scratch, check=True)
    env = {"PATH": os.environ["PATH"]}
    return subprocess.run(["./query", *arguments], cwd=scratch, env=env, capture_output=True, text=True)


@pytest.fixture(scope="session")
def new_desk(tmp_path_factory):
    """Makes a folder with a buggy tree, its input, and a real report from a build in another place."""
    first = tmp_path_factory.mktemp("desk")
    shutil.copytree(QUERY, first / "query")
    (first / "crash.txt").write_text("user=ada&note=50%2")
    crash = build_and_run(QUERY, tmp_path_factory.mktemp("elsewhere"), first / "crash.txt")
    (first / "report.txt").write_text(crash.stderr)
    return lambda: shutil.copytree(first, tmp_path_factory.mktemp("desk"), dirs_exist_ok=True)


@pytest.fixture
def desk(new_desk):
    return new_desk()
