"""Sessions on the sample programs, driven as the app drives them."""

from contextlib import closing

from workbench.facts.job import Job
from workbench.facts.stage import Stage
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


def run_to(session, stage=Stage.DONE):
    while not session.state.finished and session.state.stage.position < stage.position:
        session.step()
    return session.state


def finished(job, stage=Stage.DONE):
    with closing(Session.create(job)) as session:
        return run_to(session, stage)
