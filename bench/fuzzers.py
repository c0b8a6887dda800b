"""Runs a second in the workbench's search, beside a fuzzer on the same program and cores.

    python bench/fuzzers.py [REPORT --src DIR --input FILE --build CMD --run CMD]

With no arguments it uses the first demo in C and the one in Python. For C the rival is AFL++'s fork server with
AddressSanitizer, one for each core, and it fails under half of their runs. For Python it is Atheris, which runs
every input in one process where the workbench forks; that ratio has no aim. Both sides gather coverage, and the rivals
start from the search's passing inputs.
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil

from workbench.cli.arguments import parse
from workbench.cli.jobs import jobs_from
from workbench.demos import list_demos
from workbench.experiment.fuzz import Search, Target
from workbench.experiment.subject import Subject
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.runtime.builder import CORES
from workbench.runtime.sandbox import Mount
from workbench.stages.values import subject_of
from workbench_sessions.session import Session

AFL_RATIO = 0.5
SECONDS, SEEDS = 6, 8
AFL = {"CC": "afl-clang-fast", "CXX": "afl-clang-fast++", "AFL_USE_ASAN": "1", "CFLAGS": "-g -O0", "AFL_QUIET": "1"}
AFL |= dict.fromkeys(("AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES", "AFL_NO_AFFINITY", "AFL_NO_UI"), "1")
# The driver runs anew for each input, as it does in the workbench, and its errors do not end the fuzzing.
ATHERIS = """
import atheris, contextlib, os, sys
driver = compile(open({driver!r}).read(), {driver!r}, "exec")
name = f"/tmp/input-{{os.getpid()}}"
flags, sys.argv = sys.argv, [{driver!r}, name]
def once(data):
    with open(name, "wb") as file:
        file.write(data)
    with contextlib.suppress(BaseException):
        exec(driver, {{"__name__": "__main__"}})
with atheris.instrument_imports():
    once(b"")
atheris.Setup(flags, once)
atheris.Fuzz()
"""


def our_rate(subject: Subject, seeds: list[bytes]) -> float:
    search = Search(subject.program, Target.of(subject.program, []), subject.baseline.quick(subject.input), "bench")
    search.seed(seeds)
    subject.clock.start(SECONDS * 2)
    started, own = time.perf_counter(), time.process_time()
    psutil.cpu_times_percent()
    runs = sum(1 for _ in search.run(10**9, subject.clock.deadline(0.5)))
    machine, seconds = psutil.cpu_times_percent(), time.perf_counter() - started
    print(
        f"the cores' time: {machine.user + machine.nice:.0f}% in programs, {machine.system:.0f}% in the kernel, "
        f"{machine.idle:.0f}% idle; the workbench's own process has {(time.process_time() - own) / seconds / CORES:.0%}"
    )
    return runs / seconds


def rival_rate(subject: Subject, seeds: list[bytes], tree: Path) -> tuple[str, float]:
    job = subject.job
    shutil.copytree(job.src, tree, symlinks=True)
    (tree / "seeds").mkdir()
    for number, data in enumerate(seeds):
        (tree / f"seeds/{number}").write_bytes(data)
    if subject.language.name == "c":
        each = f"afl-fuzz -V {SECONDS} -i seeds -o /tmp/afl -S $core -- {job.run} > /dev/null"
        rates = _output(subject, tree, f"{job.build}\n{_on_each_core(each)}\ncat /tmp/afl/*/fuzzer_stats", AFL)
        return "AFL++", sum(map(float, re.findall(r"execs_per_sec *: ([\d.]+)", rates)))
    (tree / "fuzz.py").write_text(ATHERIS.format(driver=shlex.split(job.run)[1]))
    each = f"{sys.executable} fuzz.py seeds -max_total_time={SECONDS} -print_final_stats=1 2>&1 > /dev/null"
    rates = _output(subject, tree, _on_each_core(each), {})
    return "Atheris", sum(map(float, re.findall(r"average_exec_per_sec: *(\d+)", rates)))


def _on_each_core(line: str) -> str:
    return f"for core in $(seq {CORES}); do {line} & done; wait"


def _output(subject: Subject, tree: Path, line: str, variables: dict[str, str]) -> str:
    mounts = [Mount(tree, "/tree", writable=True), *(Mount(Path(one), one) for one in {sys.prefix, sys.base_prefix})]
    return subject.builds.bench.sandbox.run(line, mounts, "/tree", variables, seconds=600).text


def keeps_up(job: Job, tree: Path) -> bool:
    with closing(Session.create(job)) as session:
        while session.state.stage is not Stage.SPECIFY:
            if problem := session.step().problem:
                sys.exit(problem.cause)
        subject = subject_of(session.state, session.lab)
        seeds = [one.data for one in session.state.contrast.variants if one.outcome == "passes" and one.data][:SEEDS]
        ours = our_rate(subject, seeds)
        rival, theirs = rival_rate(subject, seeds, tree)
    if not theirs:
        sys.exit(f"{rival} did not run. Is it installed?")
    print(f"{job.run}: {ours / theirs:.2f} times the runs of {rival} ({ours:,.0f} and {theirs:,.0f} a second)")
    return rival != "AFL++" or ours >= AFL_RATIO * theirs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        demos = (one.job() for one in list_demos() if one.name in ("query", "guests"))
        jobs = [jobs_from(parse(sys.argv[1:]))[1]] if sys.argv[1:] else demos
        verdicts = [keeps_up(job, Path(home, f"rival-{number}")) for number, job in enumerate(jobs)]
    sys.exit(0 if all(verdicts) else 1)
