"""The two ways that work leaves the workbench: a patch applied, and the hand-over written."""

import asyncio
from pathlib import Path

from workbench.errors import BadInput
from workbench.home import home
from workbench_sessions.controller import Controller
from workbench_widgets.base import BaseApp
from workbench_widgets.dialogs.dialog import Page
from workbench_widgets.dialogs.form import Field, Form, paths, typed_path
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.panes.diff import hunks
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Span, counted


async def apply(app: BaseApp, controller: Controller) -> bool:
    """Says whether it was done."""
    from workbench.handover.apply import apply_to_tree, obstacle

    if controller.moment.busy:
        await controller.call(lambda _state, _lab: None)  # the verdict in hand comes first
    state = controller.moment.state
    if not (patch := state.accepted):
        raise BadInput("No patch has passed the gates, so there is nothing to apply.")
    lines = [line for hunk in hunks(patch.diff) for line in hunk]
    files = ", ".join(dict.fromkeys(line.place.file for line in lines))
    added, removed = (sum(line.sign == sign for line in lines) for sign in "+-")
    level = f" Confidence is {patch.confidence.level}." if patch.confidence else ""
    if patch.confidence and patch.confidence.missing:
        level += f" It lacks: {' '.join(patch.confidence.missing)}"
    about = f"{patch.summary}\nIt adds {counted(added, 'line')} and removes {removed} in {files}.{level}"
    about += f"\nYour tree is {state.job.src}"
    changed = list(controller.session.lab.sources.changes(patch.diff))
    refusal = await asyncio.to_thread(obstacle, state.job, controller.session.snapshot.root, changed)
    choices = [Choice("", "Leave my tree as it is"), Choice("tree", "Change the files in my tree")]
    if refusal:
        about += f"\nIt cannot be committed. {refusal}"
    else:
        choices.append(Choice("branch", "Commit it to a new branch, with a regression test"))
    answer = await app.push_screen_wait(Menu("Apply the patch?", choices, about=about))
    if answer == "tree":
        await controller.call(lambda _state, _lab: apply_to_tree(state))
        controller.remark(f"✓ Applied to {files} in {state.job.src}.")
    return await _commit(app, controller) if answer == "branch" else bool(answer)


async def _commit(app: BaseApp, controller: Controller) -> bool:
    from workbench.handover.apply import commit_to_branch
    from workbench.handover.commit import draft_commit
    from workbench_widgets.dialogs.commit import CommitDialog

    draft = await controller.call(draft_commit)
    root = Path(controller.moment.state.job.src)

    async def commit(branch: str, message: str) -> None:
        made = await asyncio.to_thread(commit_to_branch, root, branch, draft.changes, message)
        controller.remark(f"✓ Committed {made[:12]} to the branch {branch}. `git merge {branch}` takes it in.")

    return bool(await app.push_screen_wait(CommitDialog(draft, commit)))


async def hand_over(app: BaseApp, controller: Controller) -> None:
    from workbench.handover.files import write_handover

    written: list[Path] = []

    async def write(values: list[str]) -> None:
        if not values[0].strip():
            raise BadInput("Name a folder.")
        folder = typed_path(values[0])
        written.extend(await controller.call(lambda state, lab: write_handover(state, lab, folder)))
        controller.remark(f"✓ Wrote {counted(len(written), 'file')} to {folder}.")

    about = "The patch if it is accepted, a regression test, and the report as Markdown, HTML and JSON."
    outside_the_tree = home() / "handovers" / controller.session.name
    field = Field("Folder", str(outside_the_tree), "It is made if it is not there.", paths)
    if await app.push_screen_wait(Form("Write the hand-over", about, [field], write)):

        def rows(width: int) -> list[Row]:
            return [row for path in written for row in paragraph([Span(str(path))], width, 2)]

        app.push_screen(Page("Written", rows))
