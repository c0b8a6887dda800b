"""Reading at ten times a size, a tree of a million lines, and refusals past each limit.

    python bench/limits.py

Each is a new process under a cap of 1 GB. It fails if time or memory grows faster than the job, or a refusal takes 2 s.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

from workbench.code.dialects import dialect_named, source_of
from workbench.code.index import SOURCE_BYTES
from workbench.code.tokens import tokens_of
from workbench.experiment.cases.command import CommandLine
from workbench.experiment.cases.script import Script
from workbench.judge.suite import _junit_results, _plain_results, _tap_results
from workbench.languages.managed.notes import samples
from workbench.model.dialogue import calls_in
from workbench.project import issue
from workbench.project.named_files import INPUT_BYTES
from workbench.project.quoted import commands_in
from workbench.reports import read_report
from workbench.reports.missing import advice
from workbench.reports.paste import REPORT_BYTES
from workbench_sessions.batch.manifest import read_manifest

COMMAND = str(Path(sys.executable).with_name("workbench"))
CAP, REFUSAL_SECONDS, FACTOR = 1 << 30, 2, 10
HEAD = "==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\n"
FRAME = "    #{} 0x1 in get /build/main.c:2\n"
GET = "int get(struct row *r) {{\n{}\n}}\n"
BODY = "return r->cells[r->at];"
EXPLORED, REFUSED = 3, 2  # exit statuses: a report with nothing to run is only explored
TEXT_BYTES = 100_000
NOISE = 2  # with no start-up to hide in, a linear reader takes about ten times as long, and a quadratic one a hundred
CASE = '<testcase classname="rows" name="N"><failure message="no"/></testcase>'


def in_file(read: Callable[[Path], object], frame: str, text: str) -> None:
    """Each N in the text becomes a name of its own."""
    names = count()
    with tempfile.NamedTemporaryFile("w", suffix=".toml") as file:
        file.write(frame.format(re.sub("N", lambda _: f"n{next(names)}", text)))
        file.flush()
        read(Path(file.name))


# Those that one repair calls on a part of its input, each with a piece of text that is repeated.
READERS: dict[str, tuple[Callable[[str], object], str]] = {
    "commands in an issue": (commands_in, "Run this:\n\n```\n$ printf 'a' | ./tool -v @@\n```\n"),
    "prompts on one line": (commands_in, "$ a@b "),
    "open fence": (issue.blocks, "~"),
    "attachments": (issue.attachments, "attached " + "a" * 9000),
    "expected outputs": (issue.expected_output, "expected output\n"),
    "quoted inputs": (issue.quoted_input, "the file\n\n"),
    "escaped log": (read_report, '{"line": "a\\nb &lt;"}\n'),
    "build output": (partial(advice, Path(os.devnull)), "cc -c main.c: warning: not found\n"),
    "notes of an agent": (lambda text: samples(text.encode()), 'V [1, 2, ["number", 3, ""]]\n'),
    "calls in a model's answer": (lambda text: calls_in(f'{{"calls": [{text[:-1]}]}}'), '{"tool":"a","arguments":{}},'),
    "TAP": (lambda text: list(_tap_results(f"1..9\n{text}")), "not ok 1 - reads a row # time=3ms\n"),
    "plain test output": (lambda text: list(_plain_results(text)), "test_row (tests.Rows) ... ok 0.01s\n"),
    "JUnit XML": (partial(in_file, lambda path: list(_junit_results(path)), "<testsuite>{}</testsuite>"), CASE),
    "manifest": (partial(in_file, lambda path: read_manifest(path, Path(), {}), "{}"), "[[crash]]\nname = 'N'\n"),
    "script": (lambda text: Script(dialect_named("python")).of(text.encode()), "tool.add([1, 'a'], b=None)\n"),
    "tokens": (lambda text: tokens_of(source_of("a.c", text.encode())), "int f(int x) { return x->a; } // b\n"),
    "words of a command line": (lambda text: CommandLine().of(text.encode()), "tool --size=12 'a b' "),
}


def measured(folder: Path, status: int, *words: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    started = time.monotonic()
    child = subprocess.Popen(
        [COMMAND, "repair", "report", "--src=tree", "--out=out", "--no-skills", *words],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    _, ended, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(ended)
    assert child.returncode == status, f"{folder.name} ended with {child.returncode}"
    return time.monotonic() - started, usage.ru_maxrss / 1000


def job(root: Path, *, frames: int = 1, chatter: str = "", body: str = BODY, rest: str = "", files: int = 0) -> Path:
    """The sources lie in a subfolder, so that no build is guessed."""
    (tree := (folder := Path(tempfile.mkdtemp(dir=root))) / "tree/build").mkdir(parents=True)
    (folder / "report").write_text(chatter + HEAD + "".join(map(FRAME.format, range(frames))))
    (tree / "main.c").write_text(GET.format(body) + rest)
    for number in range(files):
        (tree / f"part{number}.c").write_text(functions(200))
    return folder


def functions(number: int) -> str:
    """Five lines each."""
    return "".join(f"static int f{at}(int x)\n{{\n    x += {at};\n    return x;\n}}\n" for at in range(number))


def mapped(root: Path, lines: int) -> Path:
    """A report from a compiled script, whose source map has ten segments for each line."""
    folder = job(root)
    (folder / "report").write_text("TypeError: x\n    at get (/build/main.js:1:1)\n")
    (folder / "tree/build/main.ts").write_text("function get(row) { return row.at; }\n")
    (folder / "tree/build/main.js").write_text("function get(row) { return row.at; }\n//# sourceMappingURL=main.js.map")
    table = {"sources": ["main.ts"], "mappings": ("AAAA" + ",CAAA" * 9 + ";") * lines}
    (folder / "tree/build/main.js.map").write_text(json.dumps(table))
    return folder


def reader_seconds(read: Callable[[str], object], text: str) -> float:
    return min(timeit.repeat(partial(read, text), timer=time.process_time, number=1, repeat=3))


def main(root: Path) -> int:
    growing = {
        "frames, from 4,000": lambda times: job(root, frames=4000 * times),
        "log around the report, from 1 MB": lambda times: job(root, chatter="read 12 more records\n" * 50_000 * times),
        "lines in the source, from 20,000": lambda times: job(root, rest=functions(4000 * times)),
        "else-ifs, from 200": lambda times: job(root, body="if (r->at) return 1; else " * 200 * times + BODY),
        "lines in the tree, from 100,000": lambda times: job(root, files=100 * times),
        "segments in a source map, from 50,000": lambda times: mapped(root, 5000 * times),
    }
    worst = 0.0
    for name, make in growing.items():
        small, large = (measured(make(times), EXPLORED) for times in (1, FACTOR))
        seconds, memory = (big / little for big, little in zip(large, small, strict=True))
        print(f"{FACTOR} times the {name}: {seconds:.1f} times the time ({large[0]:.1f} s), {memory:.1f} the memory")
        worst = max(worst, seconds / FACTOR, memory / FACTOR)
    for name, (read, piece) in READERS.items():
        small, large = (reader_seconds(read, piece * (TEXT_BYTES * times // len(piece))) for times in (1, FACTOR))
        print(f"{FACTOR} times the {name}, from 100 kB: {large / small:.1f} times the time ({large:.2f} s)")
        worst = max(worst, large / small / FACTOR / NOISE)
    with (root / "input").open("wb") as file:
        file.truncate(INPUT_BYTES + 1)
    refused = {
        "report": (job(root, chatter="a\n" * (REPORT_BYTES // 2)),),
        "line": (job(root, chatter="a" * (1 << 17) + "\n"),),
        "frames": (job(root, frames=60_000),),
        "input": (job(root), f"--input={root}/input"),
        "source": (job(root, rest="\n" * SOURCE_BYTES),),
        "nesting": (job(root, body="return " + "p[" * 5000 + "0" + "]" * 5000 + ";"),),
    }
    for name, (folder, *words) in refused.items():
        seconds, memory = measured(folder, REFUSED, *words)
        print(f"past the limit on {name}: refused in {seconds:.1f} s, with {memory:.0f} MB")
        worst = max(worst, seconds / REFUSAL_SECONDS)
    return int(worst > 1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = f"{home}/home"
        sys.exit(main(Path(home)))
