"""The sections of a report that explain the failure: where it fires, what leads there, and the twin."""

from collections.abc import Iterator
from os.path import commonprefix

from workbench.facts.contrast import Hit, Site
from workbench.facts.failure import Access, Failure, Place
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
    named = f" ({weakness[0]}, {weakness[1]})" if weakness else ""
    yield Paragraph((Code(failure.kind), named, f", {_how_seen(state)}."))
    if trigger := state.exploration.trigger:
        yield Paragraph(("The trigger is in ", Code(trigger.function), " at ", Code(trigger), ":"))
        yield Listing(state.exploration.statement)
    if failure.access:
        yield from _access(failure.access)


def _how_seen(state: State) -> str:
    if not state.reproduction:
        return "as reported, not reproduced"
    toolchain = state.reproduction.toolchain
    how_often = state.reproduction.how_often if state.reproduction.is_flaky else ""
    if toolchain.sanitize:
        return f"reproduced with {toolchain.compiler} and `-fsanitize={toolchain.sanitize}`{how_often}"
    return f"reproduced with {toolchain.compiler}{how_often}"


def _access(access: Access) -> Iterator[Block]:
    if access.offset is None or access.object_size is None:
        return
    verb = "writes" if access.write else "reads"
    what = f"It {verb} {_bytes(access.size)}" if access.size else "The address is"
    name = (", ", Code(access.object_name)) if access.object_name else ()
    yield Paragraph((f"{what} at offset {access.offset} of an object of {_bytes(access.object_size)}", *name, "."))
    yield Figure(bounds_plot(access), "The access against the object's bounds.")


def chain_section(state: State) -> Iterator[Block]:
    nodes = {node.place.function: node for node in state.exploration.nodes}
    rows: list[tuple[Line, ...]] = []
    for place in state.exploration.chain[:ROWS]:
        why: tuple[Line, Line] = Code(""), ""
        if node := nodes.get(place.function):
            why = Code(", ".join(node.variables)), node.reason
        rows.append((Code(place.function), Code(place), *why))
    if rows:
        yield Heading("Causal chain")
        yield Table(("Function", "At", "Critical variables", "Why it matters"), rows)


def twin_section(state: State, spec: RepairSpec | None) -> Iterator[Block]:
    contrast = state.contrast
    if contrast.crashing is None or contrast.twin is None:
        return
    crashing = contrast.variants[contrast.crashing].data
    twin = contrast.variants[contrast.twin].data
    first_difference = len(commonprefix([crashing, twin]))  # noqa: RUF071  these are not paths
    start = max(0, first_difference - INPUT_BYTES // 2)
    yield Heading("The crashing input and its passing twin")
    yield Listing(f"crashing  {_excerpt(crashing, start)}\npassing   {_excerpt(twin, start)}")
    if contrast.parting:
        yield Paragraph(("The two runs first part at ", Code(contrast.parting), "."))
    at_the_spec = _site_at(contrast.sites, spec.place) if spec else None
    if site := at_the_spec or _site_at(contrast.sites, state.exploration.trigger):
        yield from _values(site, spec.condition if spec else "")


def _site_at(sites: tuple[Site, ...], place: Place | None) -> Site | None:
    return next((site for site in sites if site.place == place and site.expressions), None)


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
    yield from _plots(site, shown)


def _plots(site: Site, shown: list[int]) -> Iterator[Block]:
    """Those whose values part the runs come first."""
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
    if not _is_pointer(site, index):
        return hits[-1].shown(index)
    return f"{value:#x}" if value else "NULL"


def _is_pointer(site: Site, index: int) -> bool:
    return index < len(site.pointers) and site.pointers[index]


def _excerpt(data: bytes, start: int) -> str:
    before = "…" if start else ""
    after = "…" if start + INPUT_BYTES < len(data) else ""
    quoted = repr(data[start : start + INPUT_BYTES]).removeprefix("b")
    return f"{before}{quoted}{after}  ({_bytes(len(data))})"


def _bytes(number: int) -> str:
    return "1 byte" if number == 1 else f"{number} bytes"
