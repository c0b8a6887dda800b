"""Turn spans into what Textual draws, in a theme's colours. All text passes here, and is made visible."""

from collections.abc import Iterable
from dataclasses import replace

from rich.segment import Segment
from rich.style import Style
from textual.content import Content
from textual.strip import Strip
from textual.style import Style as ContentStyle
from textual.theme import BUILTIN_THEMES, Theme

from workbench_themes import Palette
from workbench_widgets.text import Span, visible

_WITHOUT_COLOUR = {"on cursor": "reverse", "on cursor_idle": "underline", "dim": "dim"}


class Painter:
    def __init__(self, name: str, palette: Palette, *, colour: bool = True) -> None:
        self.name, self.palette, self.colour = name, palette, colour
        self._styles: dict[tuple[str, str], Style] = {}

    def strip(self, line: Iterable[Span], tint: str = "background") -> Strip:
        return Strip([Segment(visible(span.text), self._span_style(span, tint)) for span in line])

    def content(self, line: Iterable[Span]) -> Content:
        parts = [(visible(span.text), self._span_style(span, "background")) for span in line]
        return Content.assemble(*((text, ContentStyle.from_rich_style(style)) for text, style in parts))

    def style(self, words: str, tint: str = "background") -> Style:
        if (words, tint) not in self._styles:
            self._styles[words, tint] = self._parse(words, tint)
        return self._styles[words, tint]

    def theme(self) -> Theme:
        """The same colours for Textual's own widgets."""
        colours = self.palette.colours
        if not self.colour:
            terminal = BUILTIN_THEMES["ansi-dark"]
            variables = terminal.variables | {"frame": "ansi_default", "muted": "ansi_default"}
            return replace(terminal, name=f"workbench-{self.name}", variables=variables)
        return Theme(
            name=f"workbench-{self.name}",
            dark=self.palette.dark,
            primary=colours["accent"],
            accent=colours["cause"],
            foreground=colours["text"],
            background=colours["background"],
            surface=colours["surface"],
            panel=colours["surface"],
            success=colours["passing"],
            warning=colours["warning"],
            error=colours["crashing"],
            variables={
                "frame": colours["border"],
                "muted": colours["dim"],
                "block-cursor-background": colours["cursor"],
                "block-cursor-blurred-background": colours["cursor"],
                "block-cursor-foreground": colours["text"],
            },
        )

    def _span_style(self, span: Span, tint: str) -> Style:
        style = self.style(span.style, tint)
        return style + Style(meta={"@click": span.action}) if span.action else style

    def _parse(self, words: str, tint: str) -> Style:
        colours = self.palette.colours
        if self.colour:
            return Style.parse(" ".join(colours.get(word, word) for word in f"text on {tint} {words}".split()))
        kept = [word for word in words.split() if word != "on" and word not in colours]
        kept += [_WITHOUT_COLOUR[key] for key in (f"on {tint}", words) if key in _WITHOUT_COLOUR]
        return Style.parse(" ".join(kept) or "none")
