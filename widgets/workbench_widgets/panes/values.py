"""Crashing and passing, side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from textual.message import Message

from workbench.facts.contrast import Hit, Site
from workbench.facts.stage import Stage
from workbench.handover.excerpts import around_difference, describe_access, input_pair, script_diff
from workbench_widgets.base import app_of
from workbench_widgets.panes.drawings import draw_access, relation_plot, strip_plot
from workbench_widgets.panes.inputs import DIVIDER, SHOWN_BYTES, InputPair, excerpt
from workbench_widgets.panes.pane import Pane, aside
from workbench_widgets.panes.readings import Reading, readings
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Line, Span, counted, fit, visible, width_of
from workbench_widgets.view_state import spec_in_force

COLUMN = 16  # holds an address
LABEL = 10
UPCOMING = 3  # of the frontier, which a small Call chain pane has out of sight


class ValuesPane(Pane):
    TITLE = "Values"
    HELP = (
        "What the crashing input and its passing twin hold at the probe site nearest to the selected line. The twin "
        "is the passing input most like the crashing one. Differences come first. The other views show the two "
        "inputs as text and as hex, or two scripts as a diff, and once there is a patch, the crashing input's values "
        "before and after it. An address is shown as its offset in its object, such as +4 of 16 bytes."
        "\n≠ the two runs differ   – that run never came here   () from an earlier hit, since the twin has no such hit"
        "\nA value, or a pair of them, is plotted over all variants if it parts them: ✖ crashing, ● passing, and │ "
        "the boundary."
    )
    view = "values"

    @dataclass
    class Patched(Message):
        wanted: bool

    def basis(self) -> object:
        view_state, state = self.view_state, self.view_state.state
        site = view_state.site_on_show
        function = (view_state.place.function, state.exploration) if view_state.place and not site else None
        waiting = view_state.patched and (view_state.moment.busy, view_state.moment.patched_sites is None)
        return (
            state.contrast,
            state.failure,
            state.reproduction,
            state.job,
            site,
            view_state.hit,
            spec_in_force(state),
            function,
            waiting,
            view_state.moment.notes,
        )

    def hints(self) -> Line:
        app, keys = app_of(self), app_of(self).keys
        if not self.view_state.sites:
            return app.hints(("view", "view"))
        sites = [Span(f" {keys['previous_site']} {keys['next_site']}", "bold accent"), Span(" site ", "dim")]
        hits = [Span(f" {keys['previous_hit']} {keys['next_hit']}", "bold accent"), Span(" hit ", "dim")]
        return [*app.hints(("view", "view")), *sites, *hits, *app.hints(("edit", "add a probe"))]

    def action_view(self) -> None:
        pair = self._pair()
        views = ["values"]
        if pair and self.view_state.state.job.form != "bytes":
            views += ["diff", "text"]
        elif pair:
            views += ["text", "hex"] if pair.is_text else ["hex", "text"]
        views += ["patched"] * bool(self.view_state.state.patches)
        if len(views) == 1:
            app_of(self).tell("The other views need a passing twin, which Contrast finds.")
        current = "patched" if self.view_state.patched else self.view
        chosen = views[(views.index(current) + 1) % len(views)] if current in views else "values"
        self.view = "values" if chosen == "patched" else chosen
        self.post_message(self.Patched(chosen == "patched"))
        self.invalidate()
        self.place_cursor(0)

    def build(self, width: int) -> Sequence[Row]:
        pair = self._pair()
        if pair and self.view == "diff":
            return list(_as_diff(pair))
        if pair and self.view != "values":
            return list(self._inputs(pair, width))
        site = self.view_state.site_on_show
        if not site:
            return [*self._without_site(pair, width), *self._findings(width)]
        rows = list(self._table(site, pair, width))
        alike = next(
            (i for i, row in enumerate(rows) if isinstance(row.subject, Reading) and not row.subject.telling), len(rows)
        )
        return [
            *rows[:alike],
            Row(),
            *self._relation(site, width),
            *self._findings(width),
            *[Row()] * (alike < len(rows)),
            *rows[alike:],
        ]

    def _pair(self) -> InputPair | None:
        inputs = input_pair(self.view_state.state)
        return InputPair(*inputs) if inputs else None

    def _relation(self, site: Site, width: int) -> Iterator[Row]:
        if site.relation and not self.view_state.patched:
            yield from _labelled("fails if", [Span(str(site.relation), "bold cause")], width)
            yield from (Row([Span(" " * LABEL), *line]) for line in relation_plot(site.relation, width - LABEL))

    def _table(self, site: Site, pair: InputPair | None, width: int) -> Iterator[Row]:
        found, patched = readings(site, self.view_state), self.view_state.patched
        where = f"{site.when if site.when == 'before' else 'on ' + site.when} {site.place.file.rpartition('/')[2]}"
        where += f":{site.place.line}"
        longest = max([len(where) - 2, *(len(visible(reading.expression)) for reading in found)])
        column = COLUMN if width < 100 else COLUMN + 6
        names = min(longest + 2, max(width - 2 * column - 22, 22))
        if not (is_plotted := any(reading.spread for reading in found)):  # then long values get the plots' room
            widest = max(
                (len(text) + 3 for reading in found for text in (reading.crashing, reading.passing)), default=0
            )
            column = max(column, min(widest, (width - names - 2) // 2))
        plot = width - names - 2 * column - 2
        titles = ("before patch", "after patch") if patched else ("crashing", "passing twin")
        variants = f"over {counted(len(self.view_state.state.contrast.variants), 'variant')}" if is_plotted else ""
        heads = [Span(fit(titles[0], column), "bold crashing"), Span(fit(titles[1], column), "bold passing")]
        yield Row([Span(fit(where, names + 1) + " ", "bold"), *heads, Span(variants, "dim")], place=site.place)
        if pair and not patched:
            left, right = pair.glance(0, column - 1), pair.glance(1, column - 1)
            yield Row([Span(fit("  input", names + 2), "dim"), *left, Span(" "), *right], key="input")
        if len(site.crashing) != 1 or len(site.passing) != 1:
            hits = site.hits_numbered(self.view_state.hit_at(site))
            counts = [
                Span(fit(_hit(*side), column), "dim") for side in zip(hits, (site.crashing, site.passing), strict=True)
            ]
            yield Row([Span(fit("  hit", names + 2), "dim"), *counts], key="hit")
        for reading in found:
            styles = (
                ("", "bold crashing", "bold passing") if reading.differs else ("" if reading.telling else "dim",) * 3
            )
            ours, theirs = _fitting(reading, column - 1)
            spans = [
                Span("≠ " if reading.differs else "  ", "bold cause"),
                Span(fit(reading.expression, names - 1) + " ", styles[0]),
                Span(fit(ours, column - 1) + " ", styles[1]),
                Span(fit(theirs, column - 1) + " ", styles[2]),
                *(strip_plot(reading.spread, min(plot, 48)) if reading.spread else ()),
            ]
            copy = f"{reading.expression}: {reading.crashing} {titles[0]}, {reading.passing} {titles[1]}"
            yield Row(spans, key=reading.expression, subject=reading, copy=copy)
            for note in self.view_state.moment.notes_at(site.place, reading.expression):
                yield from paragraph([Span(f"    ✉ {note}", "accent")], width, 6)

    def _without_site(self, pair: InputPair | None, width: int) -> Iterator[Row]:
        view_state, state = self.view_state, self.view_state.state
        function = view_state.place.function if view_state.place else ""
        if view_state.patched and view_state.moment.patched_sites is None:
            yield from aside("Running the input before and after the patch…" if view_state.moment.busy else "", width)
        elif view_state.sites:
            keys = app_of(self).keys
            advice = f"{keys['next_site']} goes to the next site, and {keys['edit']} adds a probe."
            yield from aside(f"No probe site {f'in {function}' if function else 'here'}. {advice}", width)
        if node := next((node for node in state.exploration.nodes if node.place.function == function), None):
            why = [Span(function, "bold"), Span(f"  score {node.score:.0f}, {node.status}: ", "dim"), Span(node.reason)]
            yield from _labelled("function", why, width)
            if node.variables:
                yield from _labelled("critical", [Span(", ".join(node.variables), "type")], width)
        for rank, node in enumerate(state.exploration.frontier[:UPCOMING] if state.stage is Stage.EXPLORE else ()):
            line = [
                Span(fit("" if rank else "next", LABEL), "dim"),
                Span(node.place.function),
                Span(f"  {node.reason}", "dim"),
            ]
            yield Row(line, [Span(f"{node.score:.0f}", "number")], place=node.place, subject=node)
        if pair:
            yield from _labelled("crashing", pair.glance(0, width - LABEL), width + 1)
            yield from _labelled("twin", pair.glance(1, width - LABEL), width + 1)
        elif state.job.input is not None or state.reproduction:
            found = state.reproduction
            yield from _labelled("input", [Span(excerpt(found.input if found else state.job.input or b""))], width)
            if found and found.minimised is not None and found.minimised != found.input:
                yield from _labelled("minimised", [Span(excerpt(found.minimised))], width)
        if variants := state.contrast.variants:
            outcomes = [variant.outcome for variant in variants]
            tally = [Span(f"✖ {outcomes.count('fails')} crash  ", "crashing")]
            tally.append(Span(f"● {outcomes.count('passes')} pass", "passing"))
            yield from _labelled("variants", tally, width)

    def _findings(self, width: int) -> Iterator[Row]:
        state = self.view_state.state
        if (parting := state.contrast.parting) and not self.view_state.patched:
            line = [Span(f"{parting} {parting.function}", "accent"), Span("  the two runs' paths part here", "dim")]
            yield from _labelled("parting", line, width, place=parting)
        if (failure := state.failure) and failure.access:
            yield from _labelled("access", [Span(describe_access(failure.access))], width)
            yield from (Row([Span(" " * LABEL), *line]) for line in draw_access(failure.access, width - LABEL))
        elif failure:
            yield from _labelled("failure", [Span(failure.message or failure.kind)], width)
        for detail in state.contrast.other_failures:
            yield from _labelled("also seen", [Span(detail, "warning")], width)

    def _inputs(self, pair: InputPair, width: int) -> Iterator[Row]:
        lines = list(pair.as_text(width) if self.view == "text" else pair.as_hex(width))
        crashing, passing = (counted(len(data), "byte") for data in pair.inputs)
        middle = width_of(takewhile(lambda span: span is not DIVIDER, lines[0])) if lines else 0
        heads = [Span(fit(f"crashing, {crashing}", max(middle, 20)), "bold crashing"), DIVIDER]
        yield Row([*heads, Span(f"passing twin, {passing}", "bold passing")])
        yield from map(Row, lines)
        if max(map(len, pair.inputs)) > pair.start + SHOWN_BYTES or pair.start:
            yield from aside(f"Up to {SHOWN_BYTES:,} bytes are shown, from byte {pair.start:,}.", width)


def _fitting(reading: Reading, width: int) -> tuple[str, str]:
    """Long values are shown where they differ."""
    ours, theirs = reading.crashing, reading.passing
    if max(len(ours), len(theirs)) > width:
        ours, theirs = around_difference(ours, theirs, width - 2)
    return ours, f"({theirs})" if reading.is_other_hit else theirs


def _as_diff(pair: InputPair) -> Iterator[Row]:
    yield Row([Span("- crashing  ", "bold crashing"), Span("+ passing twin", "bold passing")])
    for line in script_diff(*pair.inputs):
        yield Row([Span(line.expandtabs(4), {"-": "crashing", "+": "passing"}.get(line[:1], "dim"))])


def _labelled(label: str, line: Line, width: int, **fields: object) -> list[Row]:
    return paragraph([Span(label.ljust(LABEL), "dim"), *line], width, LABEL, **fields)


def _hit(hit: Hit | None, hits: tuple[Hit, ...]) -> str:
    return f"{hit.number} of {hits[-1].number}" if hit else "not reached"
