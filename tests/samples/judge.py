"""Judge a patch for a sample by plain compiling and running. It shares no code with the workbench.

python tests/samples/judge.py SAMPLE PATCH
"""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import tomllib
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HANG_SECONDS = 3
DEBUG, RELEASE = "-O0", "-O2 -DNDEBUG"
REPORT = re.compile(rb"Sanitizer|runtime error:|Assertion .* failed")


@dataclass(frozen=True)
class Sample:
    folder: Path
    title: str
    build: str
    run: str
    sanitize: str
    kind: str
    trigger: str  # the function in which it fails
    fixed: list[str]  # the functions that fix.patch changes
    shape: str
    test: str = ""
    cc: str = "gcc"
    valid: bool = False  # whether the inputs that fail are valid, so that a patch may not turn them away
    unrepaired: str = ""  # why the rules have no patch for it, if they have none

    @property
    def crash(self):
        return next(self.folder.glob("crash.*"))

    def inputs(self, side):
        return sorted((self.folder / side).iterdir())


@dataclass(frozen=True)
class Outcome:
    status: int
    output: bytes
    failure: str  # the report, or nothing


def load(name):
    folder = Path(__file__).parent.absolute() / name
    return Sample(folder, **tomllib.loads((folder / "sample.toml").read_text()))


def all_samples():
    return [load(path.parent.name) for path in sorted(Path(__file__).parent.glob("*/sample.toml"))]


@contextmanager
def built(sample, patch=None, level=DEBUG):
    """A function that runs an input on a fresh build. Raises CalledProcessError if there is no build."""
    flags = f"{level} -g -fsanitize={sample.sanitize} -fno-sanitize-recover=all"
    env = {"PATH": os.environ["PATH"], "CC": sample.cc, "CXX": {"gcc": "g++", "clang": "clang++"}[sample.cc]}
    env |= {"CFLAGS": flags, "CXXFLAGS": flags, "LDFLAGS": flags, "LIB_FUZZING_ENGINE": "-fsanitize=fuzzer"}
    with tempfile.TemporaryDirectory() as scratch:
        tree = shutil.copytree(sample.folder / "src", Path(scratch) / "src")
        if patch:
            subprocess.run(["git", "apply", patch.absolute()], cwd=tree, check=True, capture_output=True)
        subprocess.run(sample.build, shell=True, cwd=tree, env=env, check=True, capture_output=True)
        yield lambda path: _run(sample.run.replace("@@", shlex.quote(str(path))), tree, path)


def _run(line, tree, path):
    env = {"PATH": os.environ["PATH"], "UBSAN_OPTIONS": "print_stacktrace=1"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(line, shell=True, cwd=tree, env=env, start_new_session=True, **pipes) as process:
        try:
            output, errors = process.communicate(path.read_bytes(), HANG_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return Outcome(-1, b"", "timed out")
    failed = REPORT.search(errors) or not 0 <= process.returncode < 128
    return Outcome(process.returncode, output, (errors.decode(errors="replace") or "killed") if failed else "")


def judge(sample, patch):
    """Why the patch is wrong, or nothing: no input may fail or leak, and valid ones must do as under fix.patch."""
    inputs = [sample.crash, *sample.inputs("bad"), *sample.inputs("good")]
    with built(sample, sample.folder / "fix.patch") as run:
        expected = {path: run(path) for path in (inputs if sample.valid else sample.inputs("good"))}
    for level in (DEBUG, RELEASE):
        try:
            with built(sample, patch, level) as run:
                for path in inputs:
                    outcome = run(path)
                    if outcome.failure or outcome != expected.get(path, outcome):
                        verb = "fails" if outcome.failure else "gives another result"
                        return f"{path.relative_to(sample.folder)} {verb} at {level}"
        except subprocess.CalledProcessError as error:
            return f"it does not apply or build: {error.stderr.decode(errors='replace')}"
    return ""


if __name__ == "__main__":
    reason = judge(load(Path(sys.argv[1]).name), Path(sys.argv[2]))
    print(reason or "right")
    sys.exit(bool(reason))
