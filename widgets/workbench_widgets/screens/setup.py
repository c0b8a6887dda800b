"""From a report to a job: the proposed tree, input and commands, for the engineer to confirm."""

import asyncio
from pathlib import Path

from msgspec.structs import replace

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.project import configured_job, propose_job, save_config
from workbench.project.config import read_config
from workbench.project.named_files import read_file
from workbench.reports import read_report
from workbench.reports.paste import REPORT_BYTES, decode_report
from workbench_widgets.base import BaseApp
from workbench_widgets.correction_dialogs import command_fields, read_input
from workbench_widgets.dialogs.form import Field, Form, paths, typed_path
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.text import counted


async def from_text(report: str, near: Path) -> Job:
    job = await asyncio.to_thread(propose_job, report, near)
    failure = await asyncio.to_thread(read_report, report)
    if not (failure or job.foreign_lines):
        advice = "Give a sanitizer's report, a stack trace, or an issue with a command or a snippet."
        raise BadInput("That is not a crash report.", advice)
    return job


async def from_file(app: BaseApp) -> Job | None:
    jobs: list[Job] = []

    async def take(values: list[str]) -> None:
        path = typed_path(values[0])
        jobs.append(await from_text(decode_report(read_file(path, "report", REPORT_BYTES)), path.parent))

    field = Field("Report", complete=paths)
    await app.push_screen_wait(
        Form("Open a report", "A file with a sanitizer's output or a stack trace in it.", [field], take)
    )
    return next(iter(jobs), None)


async def confirm(app: BaseApp, proposal: Job) -> Job | None:
    found = f"{proposal.input_name} ({counted(len(proposal.input), 'byte')})" if proposal.input is not None else ""
    jobs: list[Job] = []

    async def take(values: list[str]) -> None:
        tree, file, build, run, test, expect = (value.strip() for value in values)
        src = configured_job(proposal.report, Path.cwd(), src=str(typed_path(tree))).src
        job = replace(proposal, src=src, build=build, run=run, test=test, expect=expect)
        if run != proposal.run:
            job = replace(job, other_runs=())
        if file != found:
            job = replace(job, input=read_input(file) if file else None, input_name=Path(file).name or "input")
        jobs.append(job)

    values = proposal.build, proposal.run, proposal.test, proposal.expect
    fields = [
        Field("Tree", proposal.src, "The root of the source. It is copied, and never changed unasked.", paths),
        Field("Input", found, "The file that makes the program fail.", paths),
        *command_fields(proposal, values),
    ]
    await app.push_screen_wait(Form("Set up", _about(proposal), fields, take))
    if jobs:
        await _offer_to_save(app, jobs[0])
    return next(iter(jobs), None)


def _about(job: Job) -> str:
    failure = read_report(job.report)
    frame = next((frame for frame in failure.frames if frame.function and frame.line), None) if failure else None
    seen = f"The report shows {failure.kind}{f' in {frame.function}' if frame else ''}. " if failure else ""
    if not job.run:
        return f"{seen}Without a run command you can read the chain and the source, but nothing is run."
    if job.input is None:
        return f"{seen}No input was found. Left empty, the command is tried alone, then one is searched for."
    return f"{seen}Check these guesses, then press enter. The commands run in a sandbox."


async def _offer_to_save(app: BaseApp, job: Job) -> None:
    """Never what a report gave: it fits only that report, and the config's commands count as the engineer's own."""
    saved = read_config(Path(job.src))
    if not job.run or job.foreign_lines or job.form != "bytes":
        return
    if all(saved.get(name, "") == getattr(job, name) for name in ("build", "run", "test")):
        return
    choices = [Choice(False, "Start without saving"), Choice(True, "Save them in workbench.toml, and start")]
    about = f"With the commands in {job.src}/workbench.toml, the next report needs no set-up."
    if await app.push_screen_wait(Menu("Save the commands?", choices, about=about)):
        try:
            save_config(job)
        except BadInput as error:
            app.complain(error)
