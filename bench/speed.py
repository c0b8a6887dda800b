"""How long an engineer waits, beside the released version and beside the project's own builds.

    python bench/speed.py [CASE ...]

A case is a folder with `fix.patch`, a right patch, and `args`, the arguments of `workbench repair` as a shell takes
them. With none it uses three of the samples. Commit 5c50efd is installed beside this one, from the git history.
Every call has a new home and an empty cache, and no model. It fails unless, in the median:

- `verify` takes a third of the released version's time and `repair` half, and no right patch is newly rejected;
- the first crashing and passing values come within a clean build plus 2 s of the command's start;
- an added probe answers within the rebuild plus 1 s;
- a second verdict in a session takes at most 3 times the rebuild plus the project's tests.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from workbench.cli.arguments import parse
from workbench.cli.jobs import jobs_from
from workbench.facts.corrections import AddProbe, EditPatch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.judge.suite import run_suite
from workbench.stages.values import subject_of
from workbench_sessions.session import Session

RELEASE = "5c50efd"
VERIFY_RATIO, REPAIR_RATIO, FIRST_SECONDS, PROBE_SECONDS, SECOND_FACTOR = 1 / 3, 1 / 2, 2, 1, 3
ROOT = Path(__file__).parents[1]
OURS = Path(sys.executable).with_name("workbench")
SAMPLES = ("csv-quote", "ini-keys", "url-parts")


class Case(NamedTuple):
    name: str
    arguments: list[str]
    patch: Path


class Waits(NamedTuple):
    """In seconds."""

    build: float
    first_values: float
    rebuild: float
    probe: float
    tests: float
    second_verdict: float


def cases(folders: list[str]) -> Iterator[Case]:
    for folder in map(Path, folders):
        yield Case(folder.name, shlex.split((folder / "args").read_text()), folder / "fix.patch")
    for name in () if folders else SAMPLES:
        folder = ROOT / "tests/samples" / name
        sample = tomllib.loads((folder / "sample.toml").read_text())
        flags = [f"--{key}={sample[key]}" for key in ("build", "run", "test", "cc", "sanitize") if key in sample]
        flags += [f"--src={folder}/src", f"--input={next(folder.glob('crash.*'))}"]
        yield Case(name, flags, folder / "fix.patch")


def released() -> Path:
    folder = Path(sys.prefix, "released")
    if not (folder / "bin/workbench").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = ["install", "--quiet", "-c", ROOT / "constraints.txt", f"git+file://{ROOT}@{RELEASE}"]
        subprocess.run([folder / "bin/pip", *install], check=True)
    return folder / "bin/workbench"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def call(workbench: Path, words: list[str]) -> tuple[float, bool]:
    """The seconds that a command takes, and whether it ends with an accepted patch."""
    with tempfile.TemporaryDirectory() as folder:
        line = [workbench, *words, "--no-model", "--out", f"{folder}/out"]
        started = time.perf_counter()
        status = subprocess.run(line, env=os.environ | {"WORKBENCH_HOME": f"{folder}/home"}, capture_output=True)
        return time.perf_counter() - started, status.returncode == 0


def beside_the_release(case: Case, old: Path) -> tuple[float, float, bool]:
    """The ratios for `verify` and `repair`, and whether the right patch is newly rejected."""
    ratios, verdicts = [], []
    for words in (["verify", *case.arguments, f"--patch={case.patch}"], ["repair", *case.arguments]):
        (before, was_accepted), (after, is_accepted) = call(old, words), call(OURS, words)
        print(f"{case.name}: {words[0]} {after:.1f} s for {before:.1f} s; accepted: {is_accepted}, was {was_accepted}")
        ratios.append(after / before)
        verdicts.append(was_accepted and not is_accepted)
    return ratios[0], ratios[1], verdicts[0]


def start_up() -> float:
    return timed(lambda: subprocess.run([sys.executable, "-c", "import workbench.cli.jobs, workbench.stages.step"]))


def step_until(session: Session, condition: Callable[[State], object]) -> None:
    while not condition(session.state) and not session.state.finished:
        session.step()


def with_blank_lines(session: Session, diff: bytes, count: int) -> dict[str, bytes | None]:
    """The same patch as new contents, so that no build or run of it is at hand."""
    return {file: data and data + b"\n" * count for file, data in session.lab.sources.changes(diff).items()}


def waits(case: Case) -> Waits:
    started = time.perf_counter()
    job = jobs_from(parse([*case.arguments, f"--patch={case.patch}", "--no-model"]))[1]
    assert job.patch
    with closing(Session.create(job)) as session:
        step_until(session, lambda state: state.first_values or state.contrast.sites)
        first_values = time.perf_counter() - started
        step_until(session, lambda state: state.stage is Stage.LEARN)
        subject = subject_of(session.state, session.lab)
        builds = subject.builds
        rebuild = timed(lambda: builds.built(with_blank_lines(session, job.patch or b"", 1)))
        tests = timed(lambda: run_suite(builds, subject.program, ())) if job.test or job.guessed_test else 0
        contrast = session.state.contrast
        site = contrast.site_at(session.state.exploration.trigger) or contrast.sites[0]
        probe = timed(lambda: session.correct(AddProbe(place=site.place, expression=f"({site.expressions[0]})")))
        second = EditPatch(diff=session.lab.sources.diff_of(with_blank_lines(session, job.patch, 2)))
        verdict = timed(lambda: session.correct(second))
        verdict += timed(lambda: step_until(session, lambda state: state.stage is Stage.LEARN))
        workspace = builds.bench.workspace
        clean = workspace.own_copy(workspace.snapshot.root)
        build = timed(lambda: builds.builder.shell(job.build, clean)) if job.build else 0
    return Waits(build, first_values + start_up(), rebuild, probe, tests, verdict)


def holds(name: str, values: list[float], most: float) -> bool:
    median = statistics.median(values)
    print(f"{name}: {median:.2f} in the median, from {min(values):.2f} to {max(values):.2f}; the aim is {most:.2f}")
    return median <= most


def main(chosen: list[Case]) -> int:
    old = released()
    verify, repair, worse = zip(*(beside_the_release(case, old) for case in chosen), strict=True)
    found = []
    for case in chosen:
        with tempfile.TemporaryDirectory() as home:
            os.environ["WORKBENCH_HOME"] = home
            found.append(waits(case))
        print(f"{case.name}: {json.dumps({name: round(one, 2) for name, one in found[-1]._asdict().items()})}")
    results = [
        holds("verify, to the released version", list(verify), VERIFY_RATIO),
        holds("repair, likewise", list(repair), REPAIR_RATIO),
        holds("first values, seconds past a clean build", [w.first_values - w.build for w in found], FIRST_SECONDS),
        holds("an added probe, seconds past the rebuild", [w.probe - w.rebuild for w in found], PROBE_SECONDS),
        holds(
            "a second verdict, to the rebuild plus the tests",
            [w.second_verdict / (w.rebuild + w.tests) for w in found],
            SECOND_FACTOR,
        ),
    ]
    return 0 if all(results) and not any(worse) else 1


if __name__ == "__main__":
    os.environ.pop("WORKBENCH_CACHE", None)
    sys.exit(main(list(cases(sys.argv[1:]))))
