"""Try an input on the original program and on each patch."""

from collections.abc import Iterator
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType

from workbench.errors import BadInput
from workbench.facts.corrections import Expect
from workbench.facts.debugging import Open
from workbench.facts.repair import Patch
from workbench.facts.state import State
from workbench.facts.trial import Result, Try
from workbench.mutate.escapes import escaped, unescaped
from workbench.project.named_files import INPUT_BYTES, read_file
from workbench_sessions.inquiries import ask
from workbench_sessions.steering import Steering
from workbench_widgets.bars import Bar, brief
from workbench_widgets.dialogs.dialog import Sheet
from workbench_widgets.dialogs.form import Field, Form, paths, typed_path
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import TRIAL
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.panes.outputs import are_alike, beside, output_rows
from workbench_widgets.panes.patch import STATUS
from workbench_widgets.panes.source import can_debug
from workbench_widgets.rows import Row
from workbench_widgets.screens.live import LiveScreen
from workbench_widgets.screens.tool import ToolScreen
from workbench_widgets.text import Line, Span, counted, cut
from workbench_widgets.view_state import place_of_interest

COLUMN = 38  # the least width of one
TYPED_BYTES = 4096  # a longer input is given as a file
LISTED_VARIANTS = 200


class TrialScreen(ToolScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = bindings(TRIAL)
    help = (
        "Try an input",
        "One input, run in the sandbox on the original program and on each patch. Type another, pick a known one, or "
        "just paste. Pinning says that the selected column's result is the right one: every patch is then held to "
        "its exit status and output, and it goes into the regression test."
        " Where the original fails, the patches are compared with the selected one."
        "\n- only the one compared with prints this   + only this patch does   » the selected column",
        ("Try an input", "Moving"),
    )

    def __init__(self, steering: Steering, data: bytes, diff: bytes = b"") -> None:
        super().__init__(steering)
        self.data = data
        self._patches: list[Patch | None] = [None, *filter(_builds, steering.patches)]
        wanted = (at for at, one in enumerate(self._patches) if one and diff in (one.diff, b""))
        self._selected = next(wanted, 0)
        self._results: dict[Try, Result | None] = {}  # None while it runs
        self._pinned = ""
        self.sheet = Sheet(lambda width: list(self._rows(width)), classes="framed")
        self._status = Bar(lambda width: brief([Span(self._pinned, "cause")], width, 2), id="status", tint="background")

    def compose(self) -> ComposeResult:
        yield from (self.header, self.sheet, self._status, self.footer)

    def on_resize(self) -> None:
        self._show()

    def caption(self) -> str:
        return excerpt(self.data)

    def hints(self) -> list[tuple[str, str]]:
        others = [("trial_next", "column")] if self._patches[1:] else []
        debug = [("trial_debug", "debug")] if can_debug(self.steering.moment.state) else []
        return [("trial_type", "type"), ("trial_pick", "pick"), *others, ("trial_pin", "pin as right"), *debug]

    def on_paste(self, event: events.Paste) -> None:
        self._take(event.text.replace("\r\n", "\n").replace("\r", "\n").encode(errors="surrogateescape"))

    def action_trial_next(self, way: int = 1) -> None:
        self._selected = (self._selected + way) % len(self._patches)
        self._show()

    def action_trial_previous(self) -> None:
        self.action_trial_next(-1)

    def action_trial_type(self) -> None:
        async def take(values: list[str]) -> None:
            text, file = values
            self._take(read_file(typed_path(file), "input", INPUT_BYTES) if file.strip() else unescaped(text))

        text = escaped(self.data) if len(self.data) <= TYPED_BYTES else ""
        fields = [
            Field("Text", text, r"ctrl+u clears it. Write \n, \t, \\ and \xNN for the bytes that you cannot type."),
            Field("or a file", advice="A file is used in place of the text.", complete=paths),
        ]
        self.app.push_screen(Form("Try an input", "It is only run; the session stays as it is.", fields, take))

    def action_trial_pick(self) -> None:
        tried = {one.data: "tried" for one in self._results}
        known = _known_inputs(self.steering.moment.state, self.steering.patches)
        choices = [Choice(data, excerpt(data), label) for data, label in (tried | known).items()]
        self.app.push_screen(Menu("Pick an input", choices), lambda data: None if data is None else self._take(data))

    def action_trial_pin(self) -> None:
        wanted = self._try(self._selected)
        result = self._results.get(wanted)

        async def pin(words: str) -> None:
            await self.steering.correct(Expect(data=wanted.data, words=words.strip(), under=wanted.diff or b""))
            self._pinned = f"Pinned. {self.steering.moment.remark}"
            self._status.update()

        if result and not result.has_failed:
            self.attempt(lambda: pin(""))
            return
        field = Field("Expect", advice="valid, exit N, or text that it should print.")
        about = "This column has no result to pin. Select another, or say it in words."
        self.app.push_screen(Form("Say what the right result is", about, [field], lambda values: pin(values[0])))

    def action_trial_debug(self) -> None:
        async def debug() -> None:
            moment = self.steering.moment
            original = self._results.get(self._try(0))
            place = original.frames[0].place if original and original.frames else place_of_interest(moment)
            if not place:
                raise BadInput("No line of your tree is known to stop at.")
            wanted = self._try(self._selected)
            self.app.push_screen(LiveScreen(self.steering, Open(place=place, diff=wanted.diff, data=wanted.data)))

        self.attempt(debug)

    def _take(self, data: bytes) -> None:
        self.data, self._pinned = data, ""
        self._status.update()
        self._show()

    def _try(self, column: int) -> Try:
        patch = self._patches[column]
        return Try(self.data, patch.diff if patch else None)

    @property
    def _in_sight(self) -> list[int]:
        """The original, and as many patches as fit around the selected one."""
        original = self._results.get(self._try(0))
        room = max(self.app.size.width // COLUMN - 1, 2 if original and original.has_failed else 1)
        first = max(self._selected - room + 1, 1)
        return [0, *range(first, min(first + room, len(self._patches)))]

    def _show(self) -> None:
        """Each patch needs a build, so only those in sight are run."""
        for wanted in map(self._try, self._in_sight):
            if wanted not in self._results:
                self._results[wanted] = None
                self.attempt(lambda wanted=wanted: self._run(wanted))  # type: ignore[misc]
        self.sheet.invalidate()

    async def _run(self, wanted: Try) -> None:
        try:
            self._results[wanted] = await ask(self.steering, wanted, Result)
        except BaseException:
            del self._results[wanted]
            raise
        self._show()

    def _rows(self, width: int) -> Iterator[Row]:
        columns = self._in_sight
        results = [self._results.get(self._try(column)) for column in columns]
        room = width // len(columns) - 5
        titles = [self._title(column, results[0], results[at], room) for at, column in enumerate(columns)]
        yield from beside(titles, width)
        yield from output_rows(results, columns.index(self._selected), width)

    def _title(self, column: int, original: Result | None, result: Result | None, room: int) -> list[Line]:
        patch = self._patches[column]
        is_selected = column == self._selected
        name = cut(patch.summary if patch else "The original", room)
        title = [
            Span("» " if is_selected else "  ", "bold accent"),
            Span(name, "bold accent" if is_selected else "bold"),
        ]
        if not patch:
            return [title, [Span(f"  beside {counted(len(self._patches) - 1, 'attempt')}", "dim")]]
        about = [Span("  "), STATUS[patch.status]]
        if original and result:
            about.append(Span(" · the same", "dim") if are_alike(original, result) else Span(" · ≠ differs", "cause"))
        return [title, about]


def _builds(patch: Patch) -> bool:
    return not (patch.rejection and patch.rejection.name == "build")


def _known_inputs(state: State, patches: list[Patch]) -> dict[bytes, str]:
    """Each with what it is, the most telling first."""
    found: list[tuple[bytes | None, str]] = []
    if state.reproduction:
        found += [(state.reproduction.input, "reported"), (state.reproduction.smallest, "minimised")]
    variants = state.contrast.variants
    if state.contrast.twin is not None:
        found.append((variants[state.contrast.twin].data, "twin"))
    found += [(one.data, "pinned") for one in variants if one.expectation]
    for patch in patches:
        found += [(gate.witness.input, f"witness: {gate.name}") for gate in patch.gates if gate.witness]
        found += [(group.input, group.how) for group in patch.changes]
        found += [(one.witness.input, one.kind) for one in patch.findings if one.witness]
    found += [(one.data, one.origin) for one in variants if one.is_valid or one.is_told]
    found += [(one.data, one.detail or one.outcome) for one in variants[:LISTED_VARIANTS]]
    known: dict[bytes, str] = {}
    for data, label in found:
        if data is not None:
            known.setdefault(data, label)
    return known
