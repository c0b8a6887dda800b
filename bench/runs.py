"""What one probed run costs, against a plain exec of the sanitized program and against the same probes under gdb.

    python bench/runs.py [REPORT --src DIR --input FILE --build CMD --run CMD]

With no arguments it uses the first demo. Each side runs the passing twin, with the leak check off. It fails if a
probed run takes more than half the CPU of an exec, or more than a tenth of gdb's.
"""

import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from workbench.cli.arguments import parse
from workbench.cli.jobs import jobs_from
from workbench.demos import list_demos
from workbench.experiment.lab import Lab
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.runtime.sandbox import Mount
from workbench.runtime.wire import RunRequest
from workbench.stages.values import chain_probed, subject_of
from workbench_sessions.session import Session

EXEC_RATIO, GDB_RATIO = 0.5, 0.1
PROBED_RUNS, EXECS, GDB_RUNS = 3000, 400, 10
FLAGS = "-g -O0 -fsanitize=address"
PLAIN = {"CC": "gcc", "CXX": "g++", "CFLAGS": FLAGS, "CXXFLAGS": FLAGS, "LDFLAGS": FLAGS}
# gdb at its best: one process kept alive, with breakpoints that read the values in Python and never stop.
GDB_SCRIPT = """
class Site(gdb.Breakpoint):
    def stop(self):
        for expression in self.expressions:
            try:
                int(gdb.parse_and_eval(expression))
            except gdb.error:
                pass
for place, expressions in {sites!r}:
    Site(place).expressions = expressions
for _ in range({runs}):
    gdb.execute({run!r})
"""


def family_cpu(pid: int) -> float:
    """Seconds used by a process, its living descendants, and those that they have waited for."""
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    children = (
        child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    )
    return ticks / os.sysconf("SC_CLK_TCK") + sum(family_cpu(int(child)) for child in children)


def probed_cpu(state: State, lab: Lab, twin: bytes, runs: int = PROBED_RUNS) -> float:
    """The workbench's own share included."""
    probed = chain_probed(state, lab)
    program, ask = probed.program, RunRequest(twin, probes=True)
    program.run_all([ask] * 10)
    before = family_cpu(os.getpid())
    for run in program.run_all([ask] * runs):
        probed.trace(run)
    return (family_cpu(os.getpid()) - before) / runs


def shell_cpu(lab: Lab, tree: Path, line: str) -> float:
    mount, environment = Mount(tree, "/tree", writable=True), PLAIN | {"ASAN_OPTIONS": "detect_leaks=0"}
    finished = lab.sandbox.run(f"{line}\ntimes", [mount], lab.sandbox.where(mount), environment, seconds=900)
    return sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(r"(\d+)m([\d.]+)s", finished.text)[-4:])


def rival_cpu(state: State, lab: Lab, twin: bytes, tree: Path) -> tuple[float, float]:
    """Of an exec and of a run under gdb, in an ordinary sanitized build. gdb's start is not counted."""
    shutil.copytree(state.job.src, tree, symlinks=True)
    (tree / "twin").write_bytes(twin)
    shell_cpu(lab, tree, f"MAKEFLAGS=-j2; export MAKEFLAGS; {state.job.build}")
    program = subject_of(state, lab).program
    name = program.builder.bench.input_name
    words = [f".{program.modules[0].removeprefix(program.pristine.root)}"]
    words += ["twin" if word.endswith(name) else word for word in program.arguments[1:]]
    if not (tree / words[0]).is_file():
        sys.exit(f"The plain build did not make {words[0]}.")
    execs = shell_cpu(lab, tree, f"for _ in $(seq {EXECS}); do {shlex.join(words)} < twin > /dev/null 2>&1; done")
    sites = [(str(site.place), [one.expression for one in site.probes]) for site in chain_probed(state, lab).sites]
    under_gdb = []
    for runs in (1, 1 + GDB_RUNS):
        (tree / "probes.py").write_text(
            GDB_SCRIPT.format(sites=sites, runs=runs, run=f"run {shlex.join(words[1:])} < twin > /dev/null")
        )
        quiet = "-iex 'set auto-load off' -iex 'set debug-file-directory'"
        line = f"gdb -nx -batch {quiet} -x probes.py {words[0]}"
        under_gdb.append(shell_cpu(lab, tree, line))
    return execs / EXECS, (under_gdb[1] - under_gdb[0]) / GDB_RUNS


def main(arguments: list[str], scratch: Path) -> int:
    job = jobs_from(parse(arguments))[1] if arguments else list_demos()[0].job()
    with closing(Session.create(job)) as session:
        while session.state.stage is not Stage.SPECIFY:
            if problem := session.step().problem:
                sys.exit(problem.cause)
        state, lab = session.state, session.lab
        twin = state.contrast.variants[state.contrast.twin or 0].data
        probes = sum(len(site.probes) for site in chain_probed(state, lab).sites)
        probed = probed_cpu(state, lab, twin)
        plain, gdb = rival_cpu(state, lab, twin, scratch / "plain")
    print(f"a run with {probes} probes: {probed * 1e3:.2f} ms of CPU")
    print(f"{probed / plain:.2f} times a plain exec ({plain * 1e3:.2f} ms)")
    print(f"{probed / gdb:.4f} times the same probes under gdb ({gdb * 1e3:.0f} ms)")
    return 0 if probed <= EXEC_RATIO * plain and probed <= GDB_RATIO * gdb else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        sys.exit(main(sys.argv[1:], Path(home)))
