"""A few one-line fields with completion. It stays open, with all that was typed, until its answer is taken."""

import os
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Label, Static

from workbench.errors import Cancelled, WorkbenchError
from workbench.text import text_of
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Dialog, fixed_hint
from workbench_widgets.dialogs.entry import Entry
from workbench_widgets.editor import edit
from workbench_widgets.keys import bindings
from workbench_widgets.keys.working import FORMS
from workbench_widgets.text import Span, visible

OFFERED = 12  # completions in sight
LISTED = 4  # choices in sight
LONGEST_ECHO = 300  # characters of a value that is too long for its field, shown below the fields
NEWLINE = "␊"  # stands for a line break in a one-line field
Completer = Callable[
    [str], tuple[str, Sequence[str]]
]  # text before the cursor -> its last word, and the words to offer


@dataclass(frozen=True)
class Field:
    name: str
    value: str = ""
    advice: str = ""
    complete: Completer | None = None
    is_secret: bool = False
    choices: Mapping[str, str] | None = None  # whole values, each with what it means; tab goes through them


def names(known: Callable[[], Sequence[str]]) -> Completer:
    """Complete a variable, with its members. `known` may learn more while the form is open."""

    def complete(text: str) -> tuple[str, Sequence[str]]:
        word = re.search(r"(?:[A-Za-z_](?:\w|\.|->|-$)*)?$", text)
        stem = word[0] if word else ""
        return stem, [name for name in known() if name.startswith(stem)]

    return complete


def typed_path(text: str) -> Path:
    """A path as it is typed, pasted or dropped on a terminal, which puts quotes around it."""
    return Path(os.path.expanduser(text.strip().strip("'\""))).absolute()  # noqa: PTH111  Path's own raises on ~nobody


def paths(text: str) -> tuple[str, Sequence[str]]:
    folder, _, stem = text.rpartition("/")
    try:
        entries = sorted(Path(f"{folder}/" if "/" in text else ".").expanduser().iterdir()) if text else []
        return stem, [entry.name + "/" * entry.is_dir() for entry in entries if entry.name.startswith(stem)]
    except (OSError, RuntimeError, ValueError):
        return stem, []


class Form(Dialog[bool]):
    AUTO_FOCUS = "Input"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", show=False, priority=True),
        Binding("down", "app.focus_next", show=False, priority=True),
        Binding("up", "app.focus_previous", show=False, priority=True),
        *bindings(FORMS),
    ]

    def __init__(
        self,
        heading: str,
        about: str,
        fields: Sequence[Field],
        take: Callable[[list[str]], Awaitable[object]],
        foresee: Callable[[list[str]], str] = lambda _: "",
    ) -> None:
        """`take` gets the values, and raises WorkbenchError to refuse them. `foresee` says what it would do."""
        super().__init__()
        self._heading, self._about, self._fields, self._take = heading, about, fields, take
        self._inputs = [Entry(_shown(field.value), select_on_focus=False, password=field.is_secret) for field in fields]
        self._advice = Static(classes="advice")
        self._foresee, self._taking = foresee, False

    def compose(self) -> ComposeResult:
        app = app_of(self)
        with VerticalScroll(classes="box", can_focus=False) as box:
            hints = [*fixed_hint("enter", "done", "screen.submit"), *fixed_hint("tab", "complete")]
            self.label(box, self._heading, [*hints, *fixed_hint("↑↓", "field"), *app.hints(("editor", "$EDITOR"))])
            yield Static(app.painter.content([Span(self._about)]))
            for field, entry in zip(self._fields, self._inputs, strict=True):
                yield Horizontal(Label(field.name, markup=False), entry, classes="field")
            yield self._advice

    def on_mount(self) -> None:
        self.call_after_refresh(self.advise)  # advice from before the first layout does not make the box grow

    def on_descendant_focus(self) -> None:
        self.advise()

    def on_input_changed(self) -> None:
        self.advise()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def advise(self) -> None:
        if (index := self._current()) is not None and not self._taking:
            stem, words = self._completions(index)
            words = [word for word in words if word.removesuffix("/") != stem]
            offered = "  ".join(words[:OFFERED]) + "  …" * (len(words) > OFFERED)
            entry = self._inputs[index]
            is_too_long = len(entry.value) > entry.size.width > 0
            whole = entry.value[:LONGEST_ECHO] if is_too_long and not entry.password else ""
            foreseen = self._foresee([one.value for one in self._inputs])
            self._say(
                Span(self._fields[index].advice, "dim"),
                Span(offered, "type") if offered else Span(whole),
                *_listed(self._fields[index].choices or {}, entry.value),
                Span(f"→ {foreseen}" if foreseen else "", "cause"),
            )

    def action_complete(self) -> None:
        """Type what the candidates share, or else the first of them; with nothing to add, go to the next field."""
        if (index := self._current()) is None:
            return
        entry = self._inputs[index]
        if choice := _next_choice(list(self._fields[index].choices or ()), entry.value):
            entry.value = _shown(choice)
            entry.cursor_position = len(entry.value)
            return
        stem, words = self._completions(index)
        shared = os.path.commonprefix(list(words))  # noqa: RUF071  of words, not paths
        if stem and shared != stem and words:
            self._inputs[index].insert_text_at_cursor(_shown(shared[len(stem) :]))
        elif stem and words and stem not in words and not stem.endswith("/"):
            self._inputs[index].insert_text_at_cursor(_shown(words[0][len(stem) :]))
        else:
            self.focus_next()

    def action_editor(self) -> None:
        if (index := self._current()) is not None:
            try:
                saved = edit(self.app, self._value(index).encode(errors="surrogateescape") + b"\n", "field.txt")
                text = text_of(saved, "surrogateescape")
            except (WorkbenchError, UnicodeDecodeError) as error:
                self._say(Span(f"✖ {error}", "bold crashing"))
                return
            entry = self._inputs[index]
            entry.value = _shown(text.replace("\r\n", "\n").removesuffix("\n"))
            entry.cursor_position = len(entry.value)

    def action_close(self) -> None:
        if self._taking:
            app_of(self).cancel_work()
        else:
            self.dismiss(None)

    @work
    async def action_submit(self) -> None:
        if self._taking:
            return
        self._taking = True
        self._say(Span("Checking…", "accent"), Span("esc cancels.", "dim"))
        try:
            await self._take([self._value(index) for index in range(len(self._fields))])
        except WorkbenchError as error:
            self._say(
                Span(f"✖ {error}", "bold crashing"), *(Span(line, "dim") for line in error.detail.splitlines()[-4:])
            )
        except Cancelled:
            self._say(Span("Cancelled.", "dim"))
        else:
            self.dismiss(True)
        finally:
            self._taking = False

    def _current(self) -> int | None:
        return next((index for index, entry in enumerate(self._inputs) if entry is self.focused), None)

    def _value(self, index: int) -> str:
        text, original = self._inputs[index].value, self._fields[index].value
        return original if text == _shown(original) else text.replace(NEWLINE, "\n")

    def _completions(self, index: int) -> tuple[str, Sequence[str]]:
        complete, entry = self._fields[index].complete, self._inputs[index]
        return complete(entry.value[: entry.cursor_position]) if complete else ("", ())

    def _say(self, *lines: Span) -> None:
        painter = app_of(self).painter
        first, *rest = [painter.content([line]) for line in lines if line.text] or [painter.content(())]
        for line in rest:
            first += "\n"
            first += line
        self._advice.update(first)


def _listed(choices: Mapping[str, str], value: str) -> list[Span]:
    width = max(map(len, choices), default=0)
    return [
        Span(
            f"{'●' if choice == value else '○'} {choice:{width}}  {meaning}", "bold type" if choice == value else "type"
        )
        for choice, meaning in list(choices.items())[:LISTED]
    ]


def _next_choice(choices: list[str], value: str) -> str:
    """The one after this, or the first that starts with it. Nothing for a value of the engineer's own."""
    if value in choices:
        return choices[(choices.index(value) + 1) % len(choices)]
    return next((choice for choice in choices if choice.startswith(value)), "")


def _shown(value: str) -> str:
    return visible(value.replace("\n", NEWLINE))
