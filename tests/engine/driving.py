"""Sessions on the sample programs, driven as the app drives them."""

from contextlib import closing

from msgspec.structs import replace

from tests.support import UNREACHED_BUDGET
from workbench.diffs import make_diff
from workbench.facts.job import Job
from workbench.facts.repair import Tally
from workbench.facts.stage import Stage
from workbench.judge import Evidence, run_gate
from workbench.stages.step import step
from workbench.stages.values import subject_of
from workbench_sessions.session import Session


def job_of(sample, **changes):
    given = {
        "src": str(sample.folder / "src"),
        "input": sample.crash.read_bytes(),
        "input_name": sample.crash.name,
        "build": sample.build,
        "run": sample.run,
        "test": sample.test,
        "cc": sample.cc,
        "sanitize": sample.sanitize,
    }
    return Job(**given | changes)


def job_for(folder, source, data, **changes):
    """For a C program in one file, p.c, that reads its standard input."""
    (folder / "p.c").write_bytes(source)
    return Job(src=str(folder), input=data, build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p", **changes)


def unhurried(job):
    return replace(job, budget=UNREACHED_BUDGET)


def opened(job):
    return closing(Session.create(unhurried(job)))


def run_until(session, condition):
    while not condition(session.state):
        assert not session.state.finished, session.state.note
        session.step()
    return session.state


def run_to(session, stage=Stage.DONE):
    while not session.state.finished and session.state.stage.position < stage.position:
        session.step()
    return session.state


def finished(job, stage=Stage.DONE):
    with opened(job) as session:
        return run_to(session, stage)


def judged(session, diff):
    """A patch with its whole verdict. The session has come to Patch, and stays there."""
    state = replace(session.state, job=replace(session.state.job, patch=diff))
    while not state.finished and state.stage is not Stage.LEARN:
        state = step(state, session.lab)
    return state.patches[0]


def edited(file, source, old, new):
    assert old in source
    return make_diff({file: (source, source.replace(old, new))})


def gate_on(session, name, diff, variants):
    """One gate's verdict, with just these variants as the evidence."""
    evidence = Evidence(variants, session.state.exploration, focus=())
    gate, _ = run_gate(name, subject_of(session.state, session.lab), diff, evidence, Tally())
    return gate
