import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def crash(tmp_path_factory):
    """The real report of one fault in faults.c, built in a folder with a space and an accent in its name."""
    folder = tmp_path_factory.mktemp("reports") / "mon café"
    folder.mkdir()
    source = shutil.copy(Path(__file__).with_name("faults.c"), folder)

    @cache
    def build(compiler, sanitize):
        program = folder / f"{compiler}-{sanitize}"
        subprocess.run([compiler, "-g", "-w", f"-fsanitize={sanitize}", source, "-o", program], check=True)
        return program

    @cache
    def run(fault, compiler="gcc", sanitize="address", options="handle_abort=1"):
        env = {"PATH": os.environ["PATH"], "ASAN_OPTIONS": options}
        return subprocess.run([build(compiler, sanitize), fault], env=env, capture_output=True, text=True).stderr

    return run
