"""How a whole repair's time and the workbench's own memory grow with the input.

    python bench/growth.py [REPORT --src DIR --input FILE --build CMD --run CMD]

With no arguments it repairs the first demo with an input of 4 kB, and of ten times that. It fails if time or memory
grows faster than the input. With a job it measures that alone. It always fails above 500 MB.
"""

import os
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

from msgspec.structs import replace

from workbench.cli.arguments import parse
from workbench.cli.jobs import jobs_from
from workbench.demos import list_demos
from workbench.facts.job import Job
from workbench_sessions.session import Session

MOST_MEGABYTES = 500
PAIRS, FACTOR = 200, 10


def repair(job: Job) -> tuple[float, float]:
    """Seconds, and this process's peak in megabytes; compilers and the program are not counted."""
    with closing(Session.create(job)) as session:
        while not session.state.finished:
            session.step()
    state, peak = session.state, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    outcome = "repaired" if state.accepted else "not repaired"
    print(f"an input of {len(job.input or b''):,} bytes: {outcome} in {state.seconds:.1f} s, with {peak:.0f} MB")
    return state.seconds, peak


def in_new_process(job: Job) -> tuple[float, float]:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(repair, job).result()


def padded_demo(pairs: int) -> Job:
    demo = list_demos()[0]
    return replace(demo.job(), input=b"".join(b"key%04d=some%%20text&" % at for at in range(pairs)) + demo.input)


def main(arguments: list[str]) -> int:
    if arguments:
        return int(in_new_process(jobs_from(parse(arguments))[1])[1] > MOST_MEGABYTES)
    small, large = (in_new_process(padded_demo(pairs)) for pairs in (PAIRS, PAIRS * FACTOR))
    time, memory = (big / little for big, little in zip(large, small, strict=True))
    print(f"at {FACTOR} times the input: {time:.1f} times the time, {memory:.1f} times the memory")
    return int(max(time, memory) > FACTOR or large[1] > MOST_MEGABYTES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["WORKBENCH_HOME"] = home
        sys.exit(main(sys.argv[1:]))
