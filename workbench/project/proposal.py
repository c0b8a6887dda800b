"""What the engineer gave comes first, then the project's config, then what can be guessed."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.failure import Failure
from workbench.facts.job import Job
from workbench.home import holds_home
from workbench.languages import language_name
from workbench.project.commands import propose_build, propose_run
from workbench.project.config import read_config
from workbench.project.inputs import find_input, shell_lines
from workbench.project.scripts import propose_lines
from workbench.project.tree import find_tree
from workbench.reports import read_report
from workbench.reports.paths import TreeIndex, is_system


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
    root, failure = Path(job.src), read_report(report)
    if not job.run and failure and _belongs_elsewhere(failure, root):
        return job  # Reproduce then names the missing file, where a guessed build would fail for no clear reason
    if job.input is None and (found := find_input(report, [near, Path.cwd(), root])):
        job = replace(job, input_name=found[0], input=found[1])
    if language_name(job, root) == "c":
        build, run = propose_build(root, failure), propose_run(root, failure, report, job.input_name)
    else:  # a guessed build would not make what the engineer's own run line needs
        build, run = propose_lines(root, failure) if failure and not job.run else ("", "")
    if not job.run and any(shell_lines(report)):  # the guess may have words of a command that the report quotes
        job = replace(job, foreign_lines=(run,))
    return replace(job, build=job.build or build, run=job.run or run)


def _belongs_elsewhere(failure: Failure, root: Path) -> bool:
    names_source = any(frame.file and not is_system(frame) for frame in failure.frames)
    return names_source and not TreeIndex(root).match(failure).own_frames
