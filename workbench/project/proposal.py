"""What the engineer gave comes first, then the project's config, then what can be guessed."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.home import holds_home
from workbench.languages import language_name
from workbench.project.config import read_config
from workbench.project.issue import expected_output
from workbench.project.suites import guessed_test
from workbench.project.tree import find_tree
from workbench.reports import read_report
from workbench.reports.paste import plain


def configured_job(report: str, near: Path, **given: Any) -> Job:
    """The job with no guess but the tree. `near` is the report's folder; `given` are fields of Job."""
    root = Path(given.pop("src", "") or find_tree(read_report(report), near)).resolve()
    if not root.is_dir():
        raise BadInput(f"The tree {root} is not a folder.", "Give --src the root of the project's source.")
    if holds_home(root):
        raise BadInput(f"{root} holds your whole home folder, which the build would see.", "Name the tree with --src.")
    return Job(src=str(root), report=report, **read_config(root) | given)


def propose_job(report: str, near: Path, **given: Any) -> Job:
    """The job with a guess for the input and for each command that is missing."""
    job = configured_job(report, near, **given)
    try:
        job = _completed(job, near)
        return job if "test" in given else _with_tests(job)
    except OSError as error:
        raise BadInput(f"{error.filename} cannot be read: {error.strerror}.", "Check its permissions.") from error


def _with_tests(job: Job) -> Job:
    """Outside a sandbox, only what the engineer asks for is run."""
    if job.test or not job.run or job.sandbox == "none":
        return job
    root = Path(job.src)
    return replace(job, guessed_test=guessed_test(language_name(job, root), root, job.build))


def _completed(job: Job, near: Path) -> Job:
    if job.run and job.build and job.input is not None:
        return replace(job, expect=job.expect or expected_output(plain(job.report)))
    from workbench.project.completion import completed  # slow to load, and the app has yet to open

    return completed(job, near)
