"""The part of a report that backs the story: where it fires, what leads there, the twin, and the values."""

from collections import Counter
from collections.abc import Iterator

from workbench.facts.contrast import Site
from workbench.facts.failure import Failure
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State
from workbench.handover.beats import in_runs, key_values, missing_check, suspect, telling_hits, telling_site
from workbench.handover.blocks import Block, Code, Figure, Heading, Line, Listing, Paragraph, Table
from workbench.handover.cwe import cwe
from workbench.handover.excerpts import around_difference, describe_access, first_difference, input_pair, script_diff
from workbench.handover.plots import bounds_plot, relation_plot, strip_plot
from workbench.wording import counted

ROWS = 10  # of a table that could be long; the app has the rest
PLOTS = 2
INPUT_CHARACTERS, VALUE_CHARACTERS = 96, 60  # around the first difference


def evidence_section(state: State) -> Iterator[Block]:
    spec = missing_check(state) or suspect(state)
    if state.cause:
        yield Paragraph(state.cause)
    if state.failure:
        yield from _failure(state, state.failure)
    yield from _chain(state)
    yield from _twin(state)
    if site := telling_site(state, spec):
        yield from _values(site, spec.condition if spec else "")
    if spec:
        yield from _spec(state, spec)


def _failure(state: State, failure: Failure) -> Iterator[Block]:
    weakness = cwe(state)
    named = f" ({weakness[0]}, {weakness[1]})" if weakness else ""
    yield Paragraph(("The failure is ", Code(failure.kind), named, f", {_how_seen(state)}."))
    if (access := failure.access) and access.offset is not None and access.object_size is not None:
        yield Figure(bounds_plot(access), f"The {describe_access(access)}.")


def _how_seen(state: State) -> str:
    if not state.reproduction:
        return "as reported, not reproduced"
    toolchain = state.reproduction.toolchain
    how_often = state.reproduction.how_often if state.reproduction.is_flaky else ""
    if toolchain.sanitize:
        return f"reproduced with {toolchain.compiler} and `-fsanitize={toolchain.sanitize}`{how_often}"
    return f"reproduced with {toolchain.compiler}{how_often}"


def _chain(state: State) -> Iterator[Block]:
    nodes = {node.place.function: node for node in state.exploration.nodes}
    rows: list[tuple[Line, ...]] = []
    for place in state.exploration.chain[:ROWS]:
        why: tuple[Line, Line] = Code(""), ""
        if node := nodes.get(place.function):
            why = Code(", ".join([name for name, _ in node.critical] or node.variables)), node.reason
        rows.append((Code(place.function), Code(place), *why))
    if rows:
        yield Heading("The chain", 3)
        yield Table(("Function", "At", "Critical variables", "Why it matters"), rows)


def _twin(state: State) -> Iterator[Block]:
    if not (pair := input_pair(state)):
        return
    yield Heading("The failing input and its passing twin", 3)
    if state.job.form == "bytes":
        crashing, twin = around_difference(*pair, INPUT_CHARACTERS)
        yield Listing(f"failing  {crashing}\npassing  {twin}\n{'^':>{10 + first_difference(crashing, twin)}}")
        sizes = f"They have {len(pair[0]):,} and {len(pair[1]):,} bytes"
        yield Paragraph(f"{sizes}, and first differ at offset {first_difference(*pair):,}.")
    else:
        yield Listing("\n".join(["--- failing", "+++ passing", *script_diff(*pair)]), "diff")
    if parting := state.contrast.parting:
        yield Paragraph(("The two runs first part at ", Code(parting), "."))


def _values(site: Site, condition: str) -> Iterator[Block]:
    """Those that the condition names come first, and then those that differ."""
    crashing, passing = telling_hits(site, condition)
    order = [*key_values(site, condition), *key_values(site, ""), *range(len(site.expressions))]
    shown = list(dict.fromkeys(order))[:ROWS]
    rows: list[tuple[Line, ...]] = []
    for at in shown:
        sides = around_difference(site.shown(crashing, at), site.shown(passing, at), VALUE_CHARACTERS)
        rows.append((Code(site.expressions[at]), *map(Code, sides)))
    heads = (f"{run}, hit {hit.number}" if hit else run for run, hit in (("Failing", crashing), ("Twin", passing)))
    yield Heading(("Values at ", Code(site.place)), 3)
    yield Table(("Expression", *heads), rows)
    yield from _plots(site, shown)


def _plots(site: Site, shown: list[int]) -> Iterator[Block]:
    """Only of what parts the runs."""
    if relation := site.relation:
        yield Paragraph(("At their last hit, only failing runs have ", Code(relation), "."))
        yield Figure(relation_plot(relation), (Code(relation.index), " (up) against ", Code(relation.bound), "."))
    parting = [at for at in shown if site.parts_the_runs(at) and not site.is_condition(at)]
    for at in parting[:PLOTS]:
        low, high = site.spreads[at].boundary or (0, 0)
        caption = f" over the variants, in order of value. The runs change sides between {low} and {high}."
        yield Figure(strip_plot(site.spreads[at]), (Code(site.expressions[at]), caption))


def _spec(state: State, spec: RepairSpec) -> Iterator[Block]:
    yield Heading("RepairSpec", 3)
    condition = Code(spec.condition) if spec.checkable else spec.condition
    where = ("Before ", Code(spec.place), " in ", Code(spec.place.function))
    require = ", require " if spec.checkable else ", require that "
    yield Paragraph((*where, require, condition, f". If it is broken, give up the {spec.scope}."))
    if spec.counts.failing:
        variants = state.contrast.variants
        outcomes, held_out = Counter(one.outcome for one in variants), sum(one.held_out for one in variants)
        yield Paragraph(
            f"It is {in_runs(spec.counts)}. Those are the probed variants that reach the line. Of all "
            f"{counted(len(variants), 'variant')}, {outcomes['fails']} fail, {outcomes['passes']} pass and "
            f"{outcomes['other']} fail in another way; {held_out} that fail were kept back for the gates."
        )
