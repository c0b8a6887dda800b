"""From the command line to a Job."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.cli.arguments import COMMANDS
from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project import configured_job, propose_job
from workbench.project.named_files import INPUT_BYTES, read_file
from workbench.reports import read_report
from workbench.reports.paste import REPORT_BYTES, decode_report
from workbench.reports.traces import unsupported_language
from workbench.runtime.debugger import postmortem
from workbench.settings import read_settings
from workbench.visible import visible

_COPIED = (
    "build",
    "run",
    "test",
    "fails_when",
    "expect",
    "cc",
    "sanitize",
    "timeout",
    "budget",
    "max_runs",
    "seed",
    "use_skills",
)
_OF_THE_SANDBOX = ("sandbox", "image")
_OF_THE_MODEL = ("use_model", "model_first", "max_tokens", "max_cost")
KNOWN_REPORTS = "It reads the sanitizers, libFuzzer, Valgrind and gdb, and stack traces of Python, Node, Go and Java."


def jobs_from(arguments: Namespace) -> tuple[Job, Job]:
    """The job as it was given and configured, and the same with a guess for what that leaves out."""
    stated, guess = job_and_guess(arguments)
    return stated, guess()


def job_and_guess(arguments: Namespace) -> tuple[Job, Callable[[], Job]]:
    """The same, with the guessing left for later if the report is one that it knows."""
    if arguments.report == arguments.patch == "-":
        raise BadInput("The report and the patch cannot both come from the pipe.", "Save one of them to a file.")
    report = report_text(arguments) if arguments.report else ""
    near = Path(arguments.report or "-").absolute().parent
    given = given_in(arguments)
    if not read_settings().model.name and arguments.model_first:
        raise BadInput("--model-first needs a model.", "Set WORKBENCH_MODEL.")
    is_unread = bool(arguments.report) and not read_report(report)
    if is_unread and unsupported_language(report):
        raise no_report(arguments.report, report)
    stated = configured_job(report, near, **given)
    proposed = cache(lambda: propose_job(report, near, **given | {"src": stated.src}))
    if is_unread and not (given.keys() & {"run", "input"} or proposed().foreign_lines):
        raise no_report(arguments.report, report, "Or give --input and --run, and the failure is found by running.")
    patch = None if arguments.patch is None else patch_from(arguments.patch, Path(stated.src))
    return replace(stated, patch=patch), lambda: replace(proposed(), patch=patch)


def report_text(arguments: Namespace) -> str:
    name = arguments.report
    binary = arguments.binary
    sandbox = getattr(arguments, "sandbox", None) or "bubblewrap", getattr(arguments, "image", None) or ""
    if postmortem.is_core(Path(name)):
        if not binary:
            raise BadInput(f"{name} is a core file.", "Give the program that dumped it with --binary.")
        return postmortem.backtrace_of(Path(name), binary, sandbox)
    return postmortem.symbolized(_text(name), binary, sandbox) if binary else _text(name)


def _text(name: str) -> str:
    if name == "-":
        return decode_report(_piped("report", REPORT_BYTES))
    if not os.path.lexists(name) and (meant := get_close_matches(name, COMMANDS, 1, 0.8)):
        raise BadInput(f"There is no report or command named {name}.", f"Did you mean `workbench {meant[0]}`?")
    return decode_report(read_file(Path(name), "report", REPORT_BYTES))


def no_report(name: str, text: str, advice: str = "") -> BadInput:
    where = "The text given" if name == "-" else name
    if language := unsupported_language(text):
        return BadInput(f"{where} holds a report from {language}, which is not supported.", KNOWN_REPORTS)
    return BadInput(f"{where} holds no crash report that the workbench knows.", f"{KNOWN_REPORTS} {advice}".strip())


def given_in(arguments: Namespace) -> dict[str, Any]:
    given = {
        name: value
        for name in (*_COPIED, *_OF_THE_SANDBOX, *_OF_THE_MODEL)
        if (value := getattr(arguments, name)) is not None
    }
    if (arguments.sandbox == "docker") != bool(arguments.image):
        raise BadInput("--sandbox docker and --image go together.", "Give both, or neither.")
    for name in ("src", "corpus"):
        if folder := getattr(arguments, name):
            if not folder.is_dir():
                raise BadInput(f"--{name} {folder} is not a folder.", "Check the path.")
            given[name] = str(folder.resolve())
    if arguments.input:
        given |= {
            "input": read_file(arguments.input, "input", INPUT_BYTES),
            "input_name": visible(arguments.input.name),
        }
    for name, value in given.items():
        if isinstance(value, str) and value.encode(errors="replace").decode() != value:
            raise BadInput(f"--{name} holds bytes that are not UTF-8.", "Rename the file or folder.")
    return given


def patch_from(name: str, root: Path) -> bytes:
    from workbench.diffs import normalise
    from workbench.diffs.git import commit_diff
    from workbench.diffs.parse import PATCH_BYTES

    if name == "-":
        return normalise(root, _piped("patch", PATCH_BYTES))
    if os.path.lexists(name):
        return normalise(root, read_file(Path(name), "patch", PATCH_BYTES))
    return commit_diff(root, name)


def _piped(what: str, limit: int) -> bytes:
    if sys.stdin.isatty():
        say(f"Paste the {what}, then press Enter and Ctrl-D.", sys.stderr)
    return sys.stdin.buffer.read(limit + 1)
