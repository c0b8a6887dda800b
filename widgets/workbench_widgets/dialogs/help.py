"""Help: what the pane in hand shows, then the keys."""

from collections.abc import Iterator, Sequence

from workbench_widgets.dialogs.dialog import Page
from workbench_widgets.keys import GROUPS, Keymap
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Span, packed

KEY_COLUMN = 15


def help_page(title: str, text: str, keys: Keymap, groups: Sequence[str]) -> Page:
    def rows(width: int) -> Iterator[Row]:
        for line in text.splitlines():
            if "   " in line:  # a legend, whose entries are kept whole
                marks = (entry.partition(" ") for entry in line.split("   "))
                yield from map(
                    Row,
                    packed(([Span(mark, "bold cause"), Span(f" {words} ", "dim")] for mark, _, words in marks), width),
                )
            else:
                yield from paragraph([Span(line)], width)
        for group in groups:
            yield from (Row(), Row([Span(group, "bold")]))
            for key in GROUPS[group]:
                label = Span(" ".join(keys.labels(key.name)).ljust(KEY_COLUMN), "bold accent")
                yield from paragraph([label, Span(key.meaning)], width, KEY_COLUMN)

    return Page(f"Help: {title}", lambda width: list(rows(width)))
