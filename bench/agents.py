"""What one probed Python or JavaScript run costs, against starting the program anew.

    python bench/agents.py [REPORT --src DIR --input FILE --run CMD]

With no arguments it uses the demos. Each side runs the passing twin. It fails above a fifth of the CPU of a new start.
"""

import os
import re
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from runs import probed_cpu

from workbench.cli.arguments import parse
from workbench.cli.jobs import jobs_from
from workbench.demos import list_demos
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.stages.values import subject_of
from workbench_sessions.session import Session

RATIO = 0.2
STARTS = 40


def is_cheap(job: Job) -> bool:
    with closing(Session.create(job)) as session:
        while session.state.stage is not Stage.SPECIFY:
            if problem := session.step().problem:
                sys.exit(problem.cause)
        state, lab = session.state, session.lab
        twin = state.contrast.variants[state.contrast.twin or 0].data
        probed = probed_cpu(state, lab, twin, runs=2000)
        line = f"for _ in $(seq {STARTS}); do {job.run.replace('@@', 'twin')} < twin > /dev/null 2>&1; done; times"
        subject = subject_of(state, lab)
        printed = subject.builds.run_in_copy(subject.program, line, {"twin": twin}).text
    fresh = sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(r"(\d+)m([\d.]+)s", printed)) / STARTS
    print(f"{job.run}: {probed * 1e3:.2f} ms of CPU, {probed / fresh:.3f} times a new start ({fresh * 1e3:.0f} ms)")
    return probed <= RATIO * fresh


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = str(Path(home))
        demos = (one.job() for one in list_demos() if one.run.startswith(("python", "node")))
        verdicts = [is_cheap(job) for job in ([jobs_from(parse(sys.argv[1:]))[1]] if sys.argv[1:] else demos)]
    sys.exit(0 if all(verdicts) else 1)
