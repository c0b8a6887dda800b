"""The ways from a session's screen into the engineer's own tools, and back."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from workbench.diffs.make import line_after
from workbench.errors import BadInput, Cancelled, WorkbenchError
from workbench.facts.debugging import Close, Open, Sight
from workbench.facts.failure import Place
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_sessions.edited_tree import EditedTree
from workbench_sessions.inquiries import ask
from workbench_sessions.steering import Steering
from workbench_widgets import editor, export
from workbench_widgets.base import BaseApp
from workbench_widgets.dialogs.dialog import Page
from workbench_widgets.panes.diff import first_change
from workbench_widgets.panes.source import can_debug
from workbench_widgets.panes.verdict import Behind
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.screens.attempts import AttemptsScreen
from workbench_widgets.screens.code import CodeScreen
from workbench_widgets.screens.live import LiveScreen
from workbench_widgets.screens.runs import RunsScreen
from workbench_widgets.screens.trial import TrialScreen
from workbench_widgets.text import Span


class Tools:
    def __init__(self, app: BaseApp, steering: Steering) -> None:
        self._app, self._steering = app, steering

    async def debug(self, place: Place | None, hit: int | None = None, diff: bytes = b"") -> None:
        state = await self._reproduced()
        if not can_debug(state):
            raise BadInput("The debugger is for C, C++ and Python.", "Add a probe to see a value.")
        if not place:
            raise BadInput("The debugger needs a line of your tree to stop at.")
        async with self._sandbox():
            await self._app.push_screen_wait(LiveScreen(self._steering, Open(place=place, hit=hit, diff=diff or None)))

    async def try_input(self, data: bytes | None = None, diff: bytes = b"") -> None:
        found = (await self._reproduced()).reproduction
        assert found
        async with self._sandbox():
            await self._app.push_screen_wait(TrialScreen(self._steering, found.input if data is None else data, diff))

    async def runs(self, behind: Behind) -> None:
        screen = RunsScreen(self._steering.local, behind)
        async with self._sandbox():
            await self._app.push_screen_wait(screen)

    async def attempts(self) -> None:
        controller = self._steering.local
        if not controller.patches:
            raise BadInput("There is no attempt yet.", f"{self._app.keys['open_code']} opens the code.")
        match await self._app.push_screen_wait(AttemptsScreen(controller)):
            case ("use", Patch() as patch):
                await self._tree_with(patch)
                controller.attempt(patch.diff)
            case ("edit", Patch() as patch):
                await self.code(first_change(patch.diff), patch)
            case ("try", Patch() as patch):
                await self.try_input(diff=patch.diff)

    async def code(self, place: Place | None, patch: Patch | None = None, *, is_patched: bool = False) -> None:
        """With a patch, the work tree is made that patch first. A place is in the original, unless `is_patched`."""
        tree = await self._tree_with(patch)
        place = self._in_tree(tree, place, is_patched)
        while onward := await self._app.push_screen_wait(CodeScreen(self._steering.local, tree, place)):
            place = onward.place
            if onward.action == "attempts":
                return await self.attempts()
            try:
                if await self._from_code(onward.action, tree, place):
                    return None
            except WorkbenchError as error:
                self._app.complain(error)
        return None

    async def edit(self, place: Place | None, patch: Patch | None = None) -> None:
        tree = await self._tree_with(patch)
        before = tree.diff
        editor.edit_in(self._app, tree.root, self._in_tree(tree, place, is_patched=False))
        await asyncio.to_thread(tree.look)
        if tree.diff == before:
            self._app.tell("Nothing was changed.")

    async def since(self) -> None:
        from workbench.handover.history import told
        from workbench.stages.since import since

        with contextlib.suppress(BadInput):  # the tree may be one that is already cured
            await self._reproduced()
        found = await self._steering.local.call(lambda state, lab: since(state, lab, state.job.budget))

        def rows(width: int) -> list[Row]:
            return [row for line in told(found) for row in paragraph([Span(line)], width, 2)]

        await self._app.push_screen_wait(Page("Since when", rows))

    async def _reproduced(self) -> State:
        if not self._steering.moment.state.reproduction:
            controller = self._steering.local
            controller.run_until(Stage.EXPLORE)
            await controller.call(lambda _state, _lab: None)
        if not (state := self._steering.moment.state).reproduction:
            raise BadInput("The failure has not been reproduced, so there is no program to run.")
        return state

    async def _from_code(self, action: str, tree: EditedTree, place: Place) -> bool:
        """Says whether the work on the code is over."""
        if action == "apply":
            return await export.apply(self._app, self._steering.local)
        if action == "try_input":
            gates = (one.rejection for one in self._steering.patches if one.diff == tree.diff)
            witness = next((gate.witness for gate in gates if gate), None)
            await self.try_input(witness.input if witness else None, tree.diff)
            return False
        sources = self._steering.local.session.lab.sources
        line = line_after(sources.file(place.file, tree.diff), sources.file(place.file), place.line)
        await self.debug(Place(place.file, line), diff=tree.diff)
        return False

    async def _tree_with(self, patch: Patch | None) -> EditedTree:
        controller = self._steering.local
        tree = await asyncio.to_thread(controller.watch)
        if patch and patch.diff != tree.diff:
            await asyncio.to_thread(tree.look)
            if tree.diff and all(one.diff != tree.diff for one in controller.patches):
                raise BadInput("The work tree has an edit that is not among the attempts yet.", "Wait for its verdict.")
            await asyncio.to_thread(tree.load, patch.diff)
        return tree

    def _in_tree(self, tree: EditedTree, place: Place | None, is_patched: bool) -> Place:
        session = self._steering.local.session
        sources = session.lab.sources
        if not place:
            return Place(next(iter(sources.code().files), "README"), 1)
        if is_patched or sources.original(place.file) is None:
            return place
        versions = sources.file(place.file, session.state.base), sources.file(place.file, tree.diff)
        return Place(place.file, line_after(*versions, place.line))

    @contextlib.asynccontextmanager
    async def _sandbox(self) -> AsyncIterator[None]:
        """A verdict in hand waits meanwhile, and any debugger ends afterwards."""
        steering = self._steering
        was_judging = steering.moment.busy and steering.moment.state.stage is Stage.VERIFY
        await steering.settle()
        yield
        self._app.run_worker(self._tidy_up(was_judging))

    async def _tidy_up(self, was_judging: bool) -> None:
        with contextlib.suppress(WorkbenchError, Cancelled):
            await ask(self._steering, Close(), Sight)
            if was_judging:
                self._steering.drive("run_on")
