"""`doctor`: try each thing that the workbench needs, and say how to get what is missing."""

import contextlib
import shutil
import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.facts.model import Message
from workbench.home import home
from workbench.model.answers import Marks
from workbench.model.client import complete
from workbench.model.prompts import BUNDLED
from workbench.runtime.sandbox import open_sandbox
from workbench.settings import read_settings

SECONDS = 60
LEAST_NODE = 18
_OVERFLOW = "#include <stdlib.h>\nint main(void) { char *volatile p = (char *)malloc(1); return p[1]; }\n"
_NAMESPACES = "It needs user namespaces: in a container, allow them; on Ubuntu, let AppArmor grant them to bwrap."


class Check(NamedTuple):
    program: str
    purpose: str
    packages: str  # Debian's
    needed: bool = False
    trial: Callable[[str], str] = lambda _: ""  # what is wrong with it, once it is installed


def doctor(_: Namespace) -> int:
    faults = {
        check: check.trial(check.program) if shutil.which(check.program) else "not installed" for check in _CHECKS
    }
    for check, fault in faults.items():
        mark = "ok" if not fault else "MISSING" if check.needed else "missing"
        say(f"{mark:9}{check.program:17}{check.purpose}{f': {fault}' if fault else ''}")
    unwritable = _home_fault()
    say(f"{'MISSING' if unwritable else 'ok':9}{'home':17}sessions and skills, in {home()}{unwritable}")
    answers = _try_model()
    if packages := " ".join(dict.fromkeys(check.packages for check, fault in faults.items() if fault)):
        say(f"\nOn Debian or Ubuntu: sudo apt-get install {packages}")
    broken = bool(unwritable) or any(fault and check.needed for check, fault in faults.items())
    if not broken and not answers:
        say("\nRepairs will run, but without the model.")
        return 1
    say("\nA repair cannot run until what is in capitals is mended." if broken else "\nReady. Try `workbench demo`.")
    return int(broken)


def _try_model() -> bool:
    """With a request that holds nothing of the user's."""
    model = read_settings().model
    if not model.name:
        say(f"{'none':9}{'model':17}optional; WORKBENCH_MODEL names one")
        return True
    messages = [Message("user", "Answer in JSON: give 1 for actionability and 1 for generalisability.")]
    reply = complete(model, messages, Marks, tokens=1000, seconds=min(model.timeout, SECONDS))
    try:
        msgspec.json.decode(reply.text, type=Marks)
    except (msgspec.DecodeError, RecursionError):
        reply.reason = reply.reason or "Its answer does not follow the JSON Schema."
    say(f"{'FAILED' if reply.reason else 'ok':9}{'model':17}{model.name}: {reply.reason or 'it streams valid JSON'}")
    say(f"{'':26}Its prompts are in {BUNDLED}; copies in {home() / 'prompts'} replace them.")
    return not reply.reason


def _sandbox_fault(_: str) -> str:
    try:
        open_sandbox("bubblewrap").close()
    except BadInput as error:
        return f"it does not start ({error.detail.strip()}). {_NAMESPACES}"
    return ""


def _sanitizer_fault(compiler: str) -> str:
    """A compiler can be installed without its sanitizer runtime, so a real overflow is built and run."""
    language = "c++" if "++" in compiler else "c"
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(OSError, subprocess.TimeoutExpired):
        line = [compiler, "-fsanitize=address", "-x", language, "-", "-o", f"{folder}/trial"]
        if subprocess.run(line, input=_OVERFLOW.encode(), capture_output=True, timeout=SECONDS).returncode:
            return "it cannot build with -fsanitize=address"
        if b"heap-buffer-overflow" in subprocess.run([line[-1]], env={}, capture_output=True, timeout=SECONDS).stderr:
            return ""
    return "its AddressSanitizer does not report an overflow here"


def _node_fault(program: str) -> str:
    version = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=SECONDS).stdout
    major = version.strip("v\n").partition(".")[0]
    return "" if major.isdigit() and int(major) >= LEAST_NODE else f"it is older than version {LEAST_NODE}"


def _home_fault() -> str:
    try:
        home().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home()).close()
    except OSError as error:
        return f": {error.strerror}. Set WORKBENCH_HOME to a folder that you can write."
    return ""


_CHECKS = (
    Check("bwrap", "the sandbox", "bubblewrap", True, _sandbox_fault),
    Check("gcc", "C with sanitizers", "gcc libc6-dev", True, _sanitizer_fault),
    Check("gdb", "names in scope, and the live look", "gdb", True),
    Check("addr2line", "source lines of a crash", "binutils", True),
    Check("make", "the demos, and most builds", "make", True),
    Check("g++", "C++ with sanitizers", "g++", False, _sanitizer_fault),
    Check("clang", "failures that only clang shows", "clang libclang-rt-dev", False, _sanitizer_fault),
    Check("llvm-symbolizer", "source lines in clang's reports", "llvm"),
    Check("python3", "failures in Python", "python3"),
    Check("node", "failures in JavaScript", "nodejs", False, _node_fault),
    Check("go", "failures in Go", "golang-go"),
    Check("javac", "failures in Java", "default-jdk-headless junit4"),
    Check("git", "commits as patches, and branches", "git"),
)
