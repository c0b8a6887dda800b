"""The sections of a report that explain the failure: where it fires, what leads there, and the twin."""

from collections.abc import Iterator

from workbench.facts.contrast import Hit, Site
from workbench.facts.failure import Failure
from workbench.facts.repair import RepairSpec
from workbench.facts.state import State
from workbench.handover.blocks import Block, Code, Figure, Heading, Line, Listing, Paragraph, Table
from workbench.handover.cwe import cwe
from workbench.handover.plots import boundary, bounds_plot, strip_plot

ROWS = 10  # of a table that could be long; the app has the rest
PLOTS = 3
INPUT_BYTES = 160  # shown of each input, around the first difference


def failure_section(state: State, failure: Failure) -> Iterator[Block]:
    yield Heading("Failure")
    weakness = cwe(state)
    seen = "as reported, not reproduced"
    if state.reproduction:
        toolchain = state.reproduction.toolchain
        seen = f"reproduced with {toolchain.compiler}" + f" and `-fsanitize={toolchain.sanitize}`" * bool(
            toolchain.sanitize
        )
    yield Paragraph((Code(failure.kind), f" ({weakness[0]}, {weakness[1]})" if weakness else "", f", {seen}."))
    if trigger := state.exploration.trigger:
        yield Paragraph(("The trigger is in ", Code(trigger.function), " at ", Code(trigger), ":"))
        yield Listing(state.exploration.statement)
    if (access := failure.access) and access.offset is not None and access.object_size is not None:
        verb = "writes" if access.write else "reads"
        what = f"It {verb} {_count(access.size, 'byte')}" if access.size else "The address is"
        name = (", ", Code(access.object_name)) if access.object_name else ()
        size = _count(access.object_size, "byte")
        yield Paragraph((f"{what} at offset {access.offset} of an object of {size}", *name, "."))
        yield Figure(bounds_plot(access), "The access against the object's bounds.")


def chain_section(state: State) -> Iterator[Block]:
    nodes = {node.place.function: node for node in state.exploration.nodes}
    rows: list[tuple[Line, ...]] = []
    for place in state.exploration.chain[:ROWS]:
        node = nodes.get(place.function)
        variables = Code(", ".join(node.variables) if node else "")
        rows.append((Code(place.function), Code(place), variables, node.reason if node else ""))
    if rows:
        yield Heading("Causal chain")
        yield Table(("Function", "At", "Critical variables", "Why it matters"), rows)


def twin_section(state: State, spec: RepairSpec | None) -> Iterator[Block]:
    contrast = state.contrast
    if contrast.crashing is None or contrast.twin is None:
        return
    crashing, twin = contrast.variants[contrast.crashing].data, contrast.variants[contrast.twin].data
    same = next((at for at, (a, b) in enumerate(zip(crashing, twin, strict=False)) if a != b), None)
    start = max(0, (min(len(crashing), len(twin)) if same is None else same) - INPUT_BYTES // 2)
    yield Heading("The crashing input and its passing twin")
    yield Listing(f"crashing  {_excerpt(crashing, start)}\npassing   {_excerpt(twin, start)}")
    if contrast.parting:
        yield Paragraph(("The two runs first part at ", Code(contrast.parting), "."))
    wanted = [spec.place if spec else None, state.exploration.trigger]
    sites = (site for place in wanted for site in contrast.sites if site.place == place and site.expressions)
    if site := next(sites, None):
        yield from _values(site, spec.condition if spec else "")


def spec_section(state: State, spec: RepairSpec) -> Iterator[Block]:
    yield Heading("RepairSpec")
    condition = Code(spec.condition) if spec.checkable else spec.condition
    where = ("Before ", Code(spec.place), " in ", Code(spec.place.function))
    counts = f" It is {spec.counts} runs that reach the line." if spec.counts.failing else ""
    require = ", require " if spec.checkable else ", require that "
    yield Paragraph((*where, require, condition, f".{counts} Scope: the {spec.scope}."))
    if spec.boundary:
        rows: list[tuple[Line, ...]] = [(Code(b.expression), Code(b.crashing), Code(b.passing)) for b in spec.boundary]
        yield Table(("At the boundary", "Crashing", "Passing"), rows)


def _values(site: Site, condition: str) -> Iterator[Block]:
    """Those that the condition names come first, then numbers before addresses, then those that differ."""

    def rank(index: int) -> tuple[bool, bool, bool]:
        same = _last(site, site.crashing, index) == _last(site, site.passing, index)
        return site.expressions[index] not in condition, _is_pointer(site, index), same

    shown = sorted(range(len(site.expressions)), key=rank)[:ROWS]
    yield Paragraph(("Values at ", Code(site.place), ", the last time that each run reaches it:"))
    yield Table(
        ("Expression", "Crashing", "Passing twin"),
        [(Code(site.expressions[i]), _last(site, site.crashing, i), _last(site, site.passing, i)) for i in shown],
    )
    spread = [i for i in shown if i < len(site.spreads) and site.spreads[i].failing and not _is_pointer(site, i)]
    for index in sorted(spread, key=lambda index: not boundary(site.spreads[index]))[:PLOTS]:
        edge = boundary(site.spreads[index])
        parted = f" The runs change sides between {edge[0]} and {edge[1]}." if edge else ""
        caption = (Code(site.expressions[index]), f" over the probed variants, in order of value.{parted}")
        yield Figure(strip_plot(site.spreads[index]), caption)


def _last(site: Site, hits: tuple[Hit, ...], index: int) -> str:
    if not hits:
        return "not reached"
    value = hits[-1].values[index]
    if value is None:
        return "unreadable"
    return (f"{value:#x}" if value else "NULL") if _is_pointer(site, index) else hits[-1].shown(index)


def _is_pointer(site: Site, index: int) -> bool:
    return index < len(site.pointers) and site.pointers[index]


def _excerpt(data: bytes, start: int) -> str:
    before, after = "…" * (start > 0), "…" * (start + INPUT_BYTES < len(data))
    return f"{before}{repr(data[start : start + INPUT_BYTES])[1:]}{after}  ({_count(len(data), 'byte')})"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
