"""Every skill that a repair can draw on: the engineer's own, the team's and the starter bank."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType

from workbench.errors import WorkbenchError
from workbench.skills.record import Skill, parse
from workbench.skills.store import Listing, list_skills, remove_skill, skill_path, write_skill
from workbench.text import text_of
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Dialog
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.editor import edit
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import REPAIR
from workbench_widgets.panes.skills import skill_rows
from workbench_widgets.rows import Row, RowView, paragraph
from workbench_widgets.text import Span


class Library(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(tuple(key for key in REPAIR if key.name in ("edit", "drop")))

    def __init__(self, tree: Path) -> None:
        super().__init__()
        self._tree, self._shelves = tree, _Shelves(classes="box tall")

    def compose(self) -> ComposeResult:
        pairs = ("open", "unfold"), ("search", "search"), ("edit", "edit"), ("drop", "remove")
        self.label(self._shelves, "All skills", app_of(self).hints(*pairs))
        yield self._shelves

    def on_mount(self) -> None:
        self._read()

    @work(exclusive=True, group="read")
    async def _read(self) -> None:
        self._shelves.listing = await asyncio.to_thread(list_skills, self._tree, starter=True)
        self._shelves.invalidate()

    def action_edit(self) -> None:
        if isinstance(skill := self._shelves.row.subject, Skill):
            try:
                path = skill_path(f"{skill.name}.md", self._tree)
                text = text_of(edit(app_of(self), skill.text.encode(), path.name), "replace")
                write_skill(
                    path.parent.parent, skill.store, skill.name, text
                )  # even if broken, so that no edit is lost
                parse(skill.name, skill.store, text)
            except WorkbenchError as error:
                app_of(self).complain(error)
            self._read()

    @work
    async def action_drop(self) -> None:
        if isinstance(skill := self._shelves.row.subject, Skill):
            choices = [Choice(False, "Keep it"), Choice(True, "Delete its file")]
            try:
                skill_path(f"{skill.name}.md", self._tree)
                if await self.app.push_screen_wait(Menu("Remove the skill", choices, about=skill.header.title)):
                    remove_skill(f"{skill.name}.md", self._tree)
            except WorkbenchError as error:
                app_of(self).complain(error)
            self._read()


class _Shelves(RowView):
    listing: Listing | None = None

    def build(self, width: int) -> Sequence[Row]:
        if self.listing is None:
            return [Row([Span("Reading…", "dim")])]
        rows = [row for sentence in self.listing.broken for row in paragraph([Span(sentence, "warning")], width)]
        for skill in self.listing.skills:
            remark = f"{skill.shelf} {skill.store.removesuffix('s')}"
            rows += skill_rows(skill, skill, remark, width, is_open=self.is_open(skill.name))
        return rows or [Row([Span("Nothing has been learned yet.", "dim")])]
