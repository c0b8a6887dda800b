"""The work tree: read any file, find one's way, and edit. The verdict on the last save is below."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType

from workbench.diffs import changed_lines
from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.facts.repair import Patch
from workbench.handover.apply import obstacle
from workbench.runtime.files import is_inside, put, read_inside
from workbench_sessions.browsing import Browser, Found
from workbench_sessions.controller import Controller
from workbench_sessions.edited_tree import EditedTree
from workbench_widgets import editor
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Sheet
from workbench_widgets.dialogs.form import Field, Form
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.dialogs.text_editor import TextEditor, editable
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import CODE
from workbench_widgets.listing import Listing
from workbench_widgets.panes.patch import standing
from workbench_widgets.panes.source import LazyRows, can_debug, code
from workbench_widgets.panes.verdict import Behind, errors_of, outcome_rows
from workbench_widgets.rows import Row, RowView, paragraph
from workbench_widgets.screens.runs import RunsScreen
from workbench_widgets.screens.tool import TICK_SECONDS, ToolScreen
from workbench_widgets.text import Line, Span, cut

T = TypeVar("T")


class Onward(NamedTuple):
    """A key of the session's screen that was pressed here."""

    action: str
    place: Place


class CodeScreen(ToolScreen[Onward]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(CODE)
    help = (
        "Code",
        "The session's work tree: a copy of your tree, with its history, in which you can change or add any file. "
        "Your own tree stays as it is until you apply or commit. Each save is judged at once, whoever made it: this "
        "screen, $EDITOR or a shell. A save during a verdict cancels that one."
        "\n+ a line that you have changed   ✖ the compiler's error",
        ("Code", "Moving"),
    )

    def __init__(self, controller: Controller, tree: EditedTree, place: Place) -> None:
        super().__init__(controller)
        self._controller, self._tree, self._start = controller, tree, place
        self.file = place.file
        self._listing = Listing(self.file, b"")
        self._changed: set[int] = set()
        self._earlier: list[Place] = []
        self._browser: Browser | None = None
        self._shown: tuple[bytes | None, object] = (None, None)  # the tree's diff, and the verdict
        self._obstacle = ""
        self.source = Sheet(self._rows, id="code", classes="framed")
        self._verdict = Sheet(lambda width: list(self._verdict_rows(width)), id="verdict", classes="framed")

    def compose(self) -> ComposeResult:
        yield from (self.header, self.source, self._verdict, self.footer)

    def on_mount(self) -> None:
        self._catch_up()
        self.call_after_refresh(self._show, self._start)
        self.set_interval(TICK_SECONDS, self._catch_up)

    def caption(self) -> str:
        return str(self._tree.root)

    def hints(self) -> list[tuple[str, str]]:
        patch = self._patch
        judged = [("code_commit", "commit")] if patch and patch.status == "accepted" else []
        judged += [("code_try", "try"), ("next_part", "verdict")] if patch and self.focused is self.source else []
        if self.focused is self._verdict:
            return [("open", "open"), *judged, ("code_try", "try"), ("next_part", "code")]
        debug = [("code_debug", "debug")] if can_debug(self.steering.moment.state) else []
        finding = [("code_file", "file"), ("code_search", "grep"), ("open", "definition"), ("code_callers", "callers")]
        back = [("code_back", "go back")] if self._earlier else []
        rest = [("code_editor", "$EDITOR"), ("code_shell", "shell"), *debug, ("code_attempts", "attempts")]
        return [("code_edit", "edit"), *judged, *back, *finding, *rest]

    @property
    def place(self) -> Place:
        return Place(self.file, self.source.cursor + 1)

    @property
    def _patch(self) -> Patch | None:
        return next((one for one in self._controller.patches if one.diff == self._tree.diff), None)

    # Finding one's way

    def on_row_view_opened(self, event: RowView.Opened) -> None:
        if self.focused is self.source:
            self.attempt(self._to_definition)
        elif isinstance(event.row.subject, Behind):
            self.app.push_screen(RunsScreen(self._controller, event.row.subject))
        elif event.row.place:
            self._go(event.row.place)

    def action_code_callers(self) -> None:
        async def flow() -> None:
            name, found = await self._browse(lambda browser: browser.callers(self.place))
            if not found:
                raise BadInput(f"Nothing in the tree calls {name}." if name else "This line is in no function.")
            self._offer(f"Callers of {name}", [(one.place.function, one) for one in found])

        self.attempt(flow)

    def action_code_search(self) -> None:
        async def take(values: list[str]) -> None:
            found = await self._browse(lambda browser: browser.search(values[0])) if values[0] else []
            if not found:
                raise BadInput("No file has that text.")
            self.source.needle = values[0]
            self.call_later(self._offer, f"Lines with {values[0]}", [("", one) for one in found])

        self.app.push_screen(Form("Search the tree", "Every text file, for exactly this text.", [Field("Text")], take))

    def action_code_file(self) -> None:
        """The form opens at once, so that no key that is typed ahead is taken for a command."""
        files: list[str] = []

        async def list_files() -> None:
            files[:] = await self._browse(Browser.files)

        def complete(text: str) -> tuple[str, list[str]]:
            starting = [file for file in files if file.startswith(text)]
            return (text, starting) if starting else ("", [file for file in files if text in file])

        async def take(values: list[str]) -> None:
            await list_files()
            self.call_later(self._open_named, _typed_place(values[0]), files)

        about = "A path from the root or any part of one, perhaps with :LINE. One that is not there begins a new file."
        self.app.push_screen(Form("Open a file", about, [Field("File", complete=complete)], take))
        self.attempt(list_files)

    def action_code_back(self) -> None:
        if self._earlier:
            self._show(self._earlier.pop())

    def _open_named(self, typed: Place, files: Sequence[str]) -> None:
        """A part that only one file has opens it, unless it looks like the whole name of a new one."""
        name = typed.file
        alike = [file for file in files if name in file]
        if is_inside(self._tree.root, name) or not alike:
            self._go(typed)
        elif not alike[1:] and (typed.line > 1 or "." not in name):
            self._go(Place(alike[0], typed.line))
        else:
            choices = [*(Choice(file, file) for file in alike), Choice(name, name, "a new file")]
            menu = Menu("Open a file", choices)
            self.app.push_screen(menu, lambda file: self._go(Place(file, typed.line)) if file else None)

    async def _to_definition(self) -> None:
        found = await self._browse(lambda browser: browser.definitions(self.place))
        if not found:
            app_of(self).tell("This line names nothing that the tree defines elsewhere.")
        elif found[1:]:
            self._offer("Go to the definition", found)
        else:
            self._go(found[0][1].place)

    async def _browse(self, ask: Callable[[Browser], T]) -> T:
        self._browser = self._browser or Browser(self._tree.root, self._controller.session.lab.language.name)
        return await asyncio.to_thread(ask, self._browser)

    def _offer(self, heading: str, found: Sequence[tuple[str, Found]]) -> None:
        choices = [Choice(one.place, f"{name}: {one.text}".removeprefix(": "), str(one.place)) for name, one in found]
        self.app.push_screen(Menu(heading, choices), lambda place: self._go(place) if place else None)

    def _go(self, place: Place) -> None:
        self._earlier.append(self.place)
        self._show(place)
        self.source.focus()

    # Editing

    def action_code_edit(self) -> None:
        file, root = self.file, self._tree.root

        def save(data: bytes) -> None:
            put(root, file, data)
            self._tree.look()

        try:
            dialog = TextEditor(file, editable(self._data()), self.place.line, save, self._news)
        except BadInput as error:
            app_of(self).complain(error)
            return
        self.app.push_screen(dialog, lambda line: self._show(Place(file, line or 1)))

    def action_code_editor(self) -> None:
        self._outside(lambda: editor.edit_in(self.app, self._tree.root, self.place))

    def action_code_shell(self) -> None:
        self._outside(lambda: editor.shell_in(self.app, self._tree.root))

    def _outside(self, run: Callable[[], object]) -> None:
        async def flow() -> None:
            run()
            await asyncio.to_thread(self._tree.look)

        self.attempt(flow)

    def action_code_try(self) -> None:
        self.leave(Onward("try_input", self.place))

    def action_code_debug(self) -> None:
        self.leave(Onward("live_look", self.place))

    def action_code_attempts(self) -> None:
        self.leave(Onward("attempts", self.place))

    def action_code_commit(self) -> None:
        self.leave(Onward("apply", self.place))

    # Showing

    def _data(self) -> bytes:
        return read_inside(self._tree.root, self.file) if is_inside(self._tree.root, self.file) else b""

    def _show(self, place: Place) -> None:
        self.file = place.file
        self._read()
        if self.source.rows:
            self.source.place_cursor(place.line - 1, above=(self.source.size.height - 1) // 2)
        self.footer.update()

    def _read(self) -> None:
        data, original = self._data(), self._controller.session.lab.sources.original(self.file)
        self._listing = Listing(self.file, data)
        self._changed = changed_lines(original or b"", data)[1]
        title = [Span(self.file, "bold"), Span("  a new file" if original is None else "", "dim")]
        self.source.border_title = app_of(self).painter.content(title)
        self.source.invalidate()

    def _catch_up(self) -> None:
        moment, patch, diff = self.steering.moment, self._patch, self._tree.diff
        (old_diff, old_verdict), verdict = self._shown, (patch, moment.busy, moment.trouble, self.steering.progress)
        self._shown = diff, verdict
        if diff != old_diff:
            self._browser = None
            self._read()
            self.run_worker(self._find_obstacle(diff))
        if verdict != old_verdict:
            self._redraw()

    def _redraw(self) -> None:
        self._verdict.invalidate()
        self._verdict.refresh(layout=True)
        self.source.invalidate()
        self.footer.update()

    async def _find_obstacle(self, diff: bytes) -> None:
        session = self._controller.session
        files = list(session.lab.sources.changes(diff))
        self._obstacle = await asyncio.to_thread(obstacle, session.state.job, session.snapshot.root, files)
        self._redraw()

    def _news(self) -> Line:
        """One line on the last save."""
        moment, patch = self.steering.moment, self._patch
        if moment.trouble:
            return [Span(f"✖ {moment.trouble.splitlines()[0]}", "bold crashing")]
        if not self._tree.diff:
            return [Span("Nothing is changed yet. Each save is judged at once.", "dim")]
        if moment.busy and (not patch or patch.status == "proposed"):
            step = f"gate {len(patch.gates) + 1} of 9" if patch else moment.state.stage.title()
            return [Span(f"» Judging: {step} ", "bold accent"), Span(self.steering.progress, "dim")]
        if not patch:
            return [Span("The last save is not judged.", "dim")]
        errors = [Span(f"  {place}: {words}", "crashing") for place, words in errors_of(patch)[:1]]
        return [*standing(patch), *(errors or [Span(f"  {patch.summary}")])]

    def _verdict_rows(self, width: int) -> Iterator[Row]:
        patch = self._patch
        first_error = next((place for place, _ in errors_of(patch)), None) if patch else None
        yield from paragraph(self._news(), width, 2, place=first_error)
        if patch and patch.confidence and patch.confidence.missing:
            missing = " ".join(patch.confidence.missing)
            yield from paragraph([Span(f"  For more confidence: {missing}", "dim")], width, 2)
        if patch and patch.status != "proposed":
            yield from outcome_rows(patch, width)
        if self._tree.left_out:
            yield Row([Span(f"Binary files are left out: {', '.join(self._tree.left_out)}", "warning")])
        if self._obstacle:
            yield from paragraph([Span(f"! A commit would be refused: {self._obstacle}", "warning")], width, 2)

    def _rows(self, width: int) -> Sequence[Row]:
        listing, patch = self._listing, self._patch
        errors = {place.line: words for place, words in (errors_of(patch) if patch else ()) if place.file == self.file}

        def row(index: int) -> Row:
            number = index + 1
            mark = (
                Span("✖", "bold crashing")
                if number in errors
                else Span("+" * (number in self._changed) or " ", "added")
            )
            spans = [Span(f"{number:{len(str(len(listing.lines)))}} ", "dim"), mark, *code(listing, index, width)]
            right = [Span(cut(errors[number], width // 2), "crashing")] if number in errors else []
            return Row(spans, right, copy=listing.lines[index])

        return LazyRows(len(listing.lines), row)


def _typed_place(typed: str) -> Place:
    found = re.fullmatch(r"(.+?):(\d{1,9})(?::\d+)?", typed.strip())
    return Place(_relative(found[1]), max(int(found[2]), 1)) if found else Place(_relative(typed), 1)


def _relative(typed: str) -> str:
    parts = [part for part in typed.strip().split("/") if part not in ("", ".")]
    if not parts or typed.strip().startswith("/") or {"..", ".git"}.intersection(parts) or "\0" in typed:
        raise BadInput("Give a path inside the tree, from its root.")
    return "/".join(parts)
