"""Small trees as engineers have them, and sessions on them that stop early."""

import os
import subprocess
from contextlib import closing

from tests.support import UNREACHED_BUDGET
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench_sessions.session import Session

CRASH = b"0123456789\n"
COPY = """#include <stdlib.h>
#include <string.h>
int copy_name(const char *name)
{
    char *kept = (char *)malloc(8);
    int at = 0;
    for (; name[at]; at++)
        kept[at] = name[at];
    free(kept);
    return at;
}
"""
MAIN = """#include <stdio.h>
int copy_name(const char *name);
int main(void)
{
    char line[64] = "";
    fgets(line, sizeof line, stdin);
    printf("%d\\n", copy_name(line));
}
"""
PROGRAM = {"name.c": COPY, "main.c": MAIN}


def lay(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)
    return root


def shell(root, line):
    return subprocess.run(line, shell=True, cwd=root, check=True, capture_output=True, text=True).stdout


def put_first_on_path(monkeypatch, folder):
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


def opened(root, **given):
    usual = {"build": "make", "run": "./m", "input": CRASH, "use_model": False, "use_skills": False}
    return closing(Session.create(Job(src=str(root), budget=UNREACHED_BUDGET, **usual | given)))


def first_run(root, **given):
    """The state once the failure has been seen, or has been given up on."""
    with opened(root, **given) as session:
        while not session.state.finished and not session.state.reproduction:
            session.step()
        return session.state


def fires_in(root, **given):
    state = first_run(root, **given)
    assert state.reproduction, state.problem
    frame = state.reproduction.failure.own_frames[0]
    return frame.file, frame.function


def probed_files(root, **given):
    """Those in which a probe was hit in the failing run."""
    with opened(root, **given) as session:
        while not session.state.finished and session.state.stage.position <= Stage.CONTRAST.position:
            session.step()
        return {site.place.file for site in session.state.contrast.sites if site.crashing}
