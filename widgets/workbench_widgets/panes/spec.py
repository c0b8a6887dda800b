"""The ranked RepairSpecs, each with its counts and the runs that speak against it."""

from collections.abc import Iterator, Sequence

from workbench.facts.repair import Boundary, RepairSpec
from workbench.facts.stage import Stage
from workbench_widgets.base import app_of
from workbench_widgets.panes.inputs import excerpt
from workbench_widgets.panes.pane import Pane, aside
from workbench_widgets.rows import Row, arrow, paragraph
from workbench_widgets.text import Line, Span, counted, width_of
from workbench_widgets.view_state import spec_in_force

COUNTEREXAMPLES = 3
CONDITION_SHOWN = 24  # characters


class SpecPane(Pane):
    TITLE = "RepairSpec"
    HELP = (
        "A RepairSpec is a hypothesis: this condition must hold before this line. A good one is broken in every "
        "crashing run and in no passing run. A counterexample is a run that it puts on the wrong side. The scope is "
        "what a patch gives up when the condition is broken."
        "\n◆ the one in force   ✖ crashing runs that break it   ● passing runs that break it"
    )

    def basis(self) -> object:
        state = self.view_state.state
        return state.specs, state.cause, spec_in_force(state), state.contrast.variants, not state.specs and state.stage

    def hints(self) -> Line:
        return app_of(self).hints(("pick", "pick"), ("edit", "edit"), ("live_look", "debug"))

    def build(self, width: int) -> Sequence[Row]:
        state = self.view_state.state
        if state.job.fix:
            return aside("A trace runs nothing, so it has no RepairSpec.", width)
        if not (chosen := spec_in_force(state)):
            if state.stage.position > Stage.SPECIFY.position:
                return aside(state.cause or "No condition tells the runs apart.", width)
            return aside("Specify will rank the conditions that tell the crashing runs from the passing ones.", width)
        rows = list(self._details(chosen, width, 0))
        if len(state.specs) > 1:
            heads = [Span("broken in ", "dim"), Span("✖ crashing ", "crashing"), Span("● passing", "passing")]
            rows += [Row(), Row([Span(counted(len(state.specs), "candidate"), "bold")], heads)]
        for rank, spec in enumerate(state.specs if len(state.specs) > 1 else (), 1):
            is_open = self.is_open(key := (spec.place, spec.condition))
            mark = Span("◆ ", "bold cause") if _same(spec, chosen) else arrow(is_open)
            spans = [mark, Span(f"{rank:<3}", "dim"), Span(spec.condition)]
            counts = spec.counts
            right = [Span(f"✖ {counts.failing_broken}/{counts.failing}".ljust(9) + " ", "crashing")]
            right.append(Span(f"● {counts.passing_broken}/{counts.passing}".ljust(9), "passing"))
            where = f"{spec.place.function}:{spec.place.line} "
            # One condition often holds in several functions, so the name stays if the condition's start still shows.
            fits = width_of([*spans[:2], *right, Span(spec.condition[:CONDITION_SHOWN] + where)]) < width
            right.insert(0, Span(where if fits else f"{spec.place.line} ", "dim"))
            rows.append(Row(spans, right, key=key, folds=True, place=spec.place, subject=spec, copy=spec.condition))
            rows += self._details(spec, width, 5) if is_open else ()
        return rows

    def _details(self, spec: RepairSpec, width: int, indent: int) -> Iterator[Row]:
        def labelled(label: str, *line: Span) -> list[Row]:
            spans = [Span(f"{'':{indent}}{label:9}", "dim"), *line]
            return paragraph(spans, width, indent + 9, place=spec.place, subject=spec)

        counts = spec.counts
        yield from labelled("require", Span(spec.condition, "bold cause"))
        where = [Span(str(spec.place), "accent"), Span(f" in {spec.place.function}" * bool(spec.place.function))]
        yield from labelled("before", *where, Span(f"; scope: {spec.scope}", "dim"))
        named = self.view_state.state.named_cause
        if named and named.place == spec.place and named.sentence.startswith(spec.cause):
            yield from labelled("cause", Span(named.sentence))
        elif spec.why:
            yield from labelled(spec.standing, Span(f" {spec.why}"))
        if not indent and (counts.failing or counts.passing):  # a candidate's own row has them
            yield from labelled(
                "broken",
                Span(f"in {counts.failing_broken} of {counts.failing} crashing runs", "crashing"),
                Span(" and "),
                Span(f"{counts.passing_broken} of {counts.passing} passing", "passing"),
                Span(f"; {counted(spec.forced_runs, 'forced run')} agree" * bool(spec.forced_runs), "dim"),
            )
        for number, boundary in enumerate(self._boundary(spec)):
            sides = [Span("  crashing ", "dim"), Span(boundary.crashing, "crashing")]
            sides += [Span(", twin ", "dim"), Span(boundary.passing, "passing")]
            yield from labelled("" if number else "values", Span(boundary.expression), *sides)
        variants = self.view_state.state.contrast.variants
        for number, index in enumerate(spec.counterexamples[:COUNTEREXAMPLES]):
            verdict = "crashes though it holds: " if variants[index].outcome == "fails" else "passes though broken: "
            yield from labelled(
                "" if number else "against", Span(verdict, "warning"), Span(excerpt(variants[index].data))
            )
        if spec.proposer != "rules":
            yield from labelled("from", Span(f"the {spec.proposer}"))
        if spec.skill:
            yield from labelled("skill", Span(spec.skill))

    def _boundary(self, spec: RepairSpec) -> Iterator[Boundary]:
        """As the Values pane spells them. Two bare addresses say nothing."""
        site = self.view_state.state.contrast.site_at(spec.place)
        for one in spec.boundary:
            spelled = one
            if site and one.expression in site.expressions:
                spelled = Boundary(one.expression, *site.last(site.expressions.index(one.expression)))
            if not (spelled.crashing.startswith("0x") and spelled.passing.startswith("0x")):
                yield spelled


def _same(one: RepairSpec, other: RepairSpec) -> bool:
    return (one.place, one.condition) == (other.place, other.condition)
