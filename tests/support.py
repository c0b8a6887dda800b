"""Helpers for the tests of patches, the sandbox, the hand-over and the commands."""

import contextlib
import subprocess
import time
from pathlib import Path

PATIENCE = 120  # seconds; only a test that is failing waits so long
UNREACHED_BUDGET = 3600  # seconds; so that runs end every search, however busy the machine is


def git(root, *arguments):
    return subprocess.run(["git", "-C", root, *arguments], check=True, capture_output=True).stdout


def commit_all(root):
    git(root, "init", "-q")
    git(root, "config", "user.name", "Test")
    git(root, "config", "user.email", "test@example.invalid")
    git(root, "add", "-A")
    git(root, "commit", "-q", "--no-gpg-sign", "-m", "Change")
    return git(root, "rev-parse", "HEAD").decode().strip()


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def processes_with(text):
    """The command lines of the running processes that hold the text."""
    lines = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(path.read_bytes().replace(b"\0", b" ").decode(errors="replace").strip())
    return [line for line in lines if text in line]


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()
