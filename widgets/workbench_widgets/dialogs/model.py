"""Every request to the model: what was sent, word for word, what came back, and what the evidence made of it."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult

from workbench.facts.model import Exchange, spending
from workbench_widgets.base import app_of
from workbench_widgets.dialogs.dialog import Dialog
from workbench_widgets.rows import Row, RowView, arrow, paragraph
from workbench_widgets.text import Span

MARKS = {"answered": Span("✓ ", "passing"), "retried": Span("· ", "dim"), "waiting": Span("… ", "dim")}


class ModelDialog(Dialog[None]):
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        super().__init__()
        self._exchanges = exchanges

    def compose(self) -> ComposeResult:
        view = _Exchanges(self._exchanges)
        hints = app_of(self).hints(("open", "unfold"), ("search", "search"), ("copy", "copy"))
        self.label(view, f"{self._exchanges[-1].model}: {spending(self._exchanges)}", hints)
        yield view


class _Exchanges(RowView):
    def __init__(self, exchanges: Sequence[Exchange]) -> None:
        super().__init__(classes="box tall")
        self._exchanges = exchanges

    def build(self, width: int) -> Sequence[Row]:
        rows = []
        for number, exchange in reversed(list(enumerate(self._exchanges, 1))):
            title = [MARKS.get(exchange.status, Span("✖ ", "crashing")), Span(f"{number}. {exchange.task}", "bold")]
            rows.append(Row(title, [Span(f"{spending([exchange])}, {exchange.seconds:.0f} s", "dim")]))
            if exchange.outcome:
                rows += paragraph([Span("  "), Span(exchange.outcome)], width, 2)
            for call in exchange.calls:
                rows += paragraph([Span("  "), Span(call.outcome or f"▹ {call.gist}")], width, 2)
            sent = "\n\n".join(f"[{message.role}]\n{message.content}" for message in exchange.sent)
            made = [f"{call.tool} {call.arguments}" for call in exchange.calls]
            results = [f"[{call.tool}]\n{call.result}" for call in exchange.calls if call.result]
            texts = {"sent": sent, "answer": "\n".join([exchange.answer, *made]), "results": "\n\n".join(results)}
            for name, text in texts.items():
                if text.strip():
                    rows += self._folded((number, name), text.strip(), width)
        return rows

    def _folded(self, key: tuple[int, str], text: str, width: int) -> Iterator[Row]:
        is_open = self.is_open(key)
        spans = [Span("  "), arrow(is_open), Span(key[1], "accent")]
        yield Row(spans, key=key, folds=True, hidden="" if is_open else text, copy=text)
        for line in text.splitlines() if is_open else ():
            yield from paragraph([Span("    "), Span(line.expandtabs(4))], width, 4, copy=text)
