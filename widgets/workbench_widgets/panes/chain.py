"""The call chain explorer: the report's stacks and the search's functions in one tree."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import PurePath

from workbench.facts.exploration import Node
from workbench.facts.failure import Failure, Frame, Place
from workbench.facts.stage import Stage
from workbench_widgets.base import app_of
from workbench_widgets.panes.pane import Pane, aside, gate_rows
from workbench_widgets.panes.stacks import stretches
from workbench_widgets.panes.unmatched import reported_frames
from workbench_widgets.rows import Row, arrow, paragraph
from workbench_widgets.text import Line, Span
from workbench_widgets.view_state import cause_of

SHOWN_VARIABLES = 3
ROOMY = 44  # columns from which a row has room for a file's name and a mark's word
MARKS = {
    "fires": Span("✖", "bold crashing"),
    "cause": Span("◆", "bold cause"),
    "trigger": Span("▲", "bold warning"),
    "visited": Span("✓", "passing"),
    "next": Span("»", "bold accent"),
    "waiting": Span("·", "dim"),
    "pruned": Span("–", "dim"),
    "": Span(" "),
}


class ChainPane(Pane):
    TITLE = "Call chain"
    HELP = (
        "The stacks of the crash, the free and the allocation, innermost call first, with the functions that the "
        "search reached from them. The frontier is what it may visit next, best score first. Moving here moves the "
        "source and the values. Unfold a function for the reason that it matters, its critical variables and its gates."
        "\n✖ the failure fires here   ▲ the trigger   ◆ the cause, where the RepairSpec stands"
        "\n✓ visited   » visited next   · waiting   – pruned   ↻ a recursion, folded"
    )
    _followed: Place | None = None

    def basis(self) -> object:
        state = self.view_state.state
        return state.failure, state.exploration, cause_of(state), state.stage is Stage.EXPLORE

    def hints(self) -> Line:
        return app_of(self).hints(("pick", "pick"), ("drop", "prune"), ("edit", "variable"))

    @property
    def shows_cursor(self) -> bool:
        return True

    def follow(self, place: Place | None) -> None:
        """Put the cursor on the function that the rest of the screen is about."""
        self._followed = place
        if self.size:
            self.rows  # noqa: B018
            self.rebuilt()

    def rebuilt(self) -> None:
        if place := self._followed:
            self._followed = None
            here = (i for i, row in enumerate(self._rows) if row.place and row.place.function == place.function)
            index = next(here, self.cursor)
            self.place_cursor(index, above=index if index < self.size.height else None)

    def build(self, width: int) -> Sequence[Row]:
        if not (self.view_state.state.failure or self.view_state.state.job.fix):
            if frames := reported_frames(self.view_state.state.job.report):
                return list(map(Row, frames))
            return aside("No failure yet. Its stacks appear here once it is read or reproduced.", width)
        return list(_Tree(self, width).rows())


class _Tree:
    def __init__(self, pane: ChainPane, width: int) -> None:
        self.state, self.is_open, self.width = pane.view_state.state, pane.is_open, width
        self.exploration = self.state.exploration
        self.frontier = self.exploration.frontier
        self.next = self.frontier[0] if self.frontier and self.state.stage is Stage.EXPLORE else None
        self.nodes = {node.place.function: node for node in self.exploration.nodes}
        self.cause = cause_of(self.state)
        self.drawn: set[str] = set()  # functions whose node has a row
        self.stacked: set[str] = set()

    def rows(self) -> Iterator[Row]:
        failure = self.state.failure or Failure(kind="")  # a trace has no stacks
        stacks = (
            ("Leaked from" if failure.leaked else "Crash", failure.frames),
            ("Races with", failure.raced_at),
            ("Freed", failure.freed_at),
            ("Allocated", failure.allocated_at),
        )
        self.stacked = {frame.function for _, frames in stacks for frame in frames}
        for title, frames in stacks:
            if frames:
                yield from self._section(title, self._stack(title, frames))
        if others := self._off_the_stacks():
            names = {node.place.function for node in others}
            roots = [node for node in others if node.parent not in names]
            # Nodes that name each other as parents have no root, so all come once more; a drawn one is skipped.
            yield from self._section(
                "From the fix" if self.state.job.fix else "Also explored", self._branches(roots + others, "")
            )
        if self.exploration.trigger:
            yield from self._section("Trigger", self._trigger(self.exploration.trigger))
        if self.frontier:
            yield from self._section("Frontier", self._frontier(), "score")

    def _section(self, title: str, rows: Iterator[Row], column: str = "") -> Iterator[Row]:
        inside, is_open = list(rows), self.is_open(title, default=True)
        right = [Span(column, "dim")] if column else []
        yield Row([arrow(is_open), Span(title, "bold")], right, key=title, folds=True)
        yield from inside if is_open else ()

    def _off_the_stacks(self) -> list[Node]:
        settled = (node for node in self.exploration.nodes if node.status != "waiting")
        return [node for node in settled if node.place.function not in self.stacked]

    def _stack(self, title: str, frames: tuple[Frame, ...]) -> Iterator[Row]:
        own = next((index for index, frame in enumerate(frames) if frame.in_tree), 0)
        fires = own if frames is getattr(self.state.failure, "frames", None) else -1
        for start, end, folded in stretches(frames):
            if folded:
                is_open = self.is_open(key := (title, start, end))
                hidden = "" if is_open else " ".join({frame.function for frame in frames[start:end]})
                yield Row([Span("  "), arrow(is_open), Span(folded, "dim")], key=key, folds=True, hidden=hidden)
                if not is_open:
                    continue
            for index in range(start, end):
                yield from self._frame((title, index), frames[index], index == fires)

    def _frame(self, key: tuple[str, int], frame: Frame, fires: bool) -> Iterator[Row]:
        node = self.nodes.get(frame.function)
        if frame.in_tree and node and frame.function not in self.drawn:
            yield from self._node(key, node, frame.place, "", fires)
            return
        spans, right, place = _frame_line(frame, fires, self.width >= ROOMY)
        yield Row(spans, right, key=key, place=place, subject=node)

    def _node(self, key: object, node: Node, place: Place, twig: str, fires: bool = False) -> Iterator[Row]:
        self.drawn.add(name := place.function)
        mark = self._mark(node, fires)
        if mark == "cause" and self.cause:
            place = self.cause
        style = "strike dim" if mark == "pruned" else "bold" if mark in ("fires", "cause", "trigger") else ""
        word = (
            [Span(f"  {mark}", MARKS[mark].style)] if self.width >= ROOMY and mark not in ("waiting", "visited") else []
        )
        word += [Span(f"  {node.reason}", "dim")] * (name not in self.stacked and self.width >= ROOMY)
        spans = [Span(f"  {twig}", "border"), MARKS[mark], Span(" "), Span(name, style), *word]
        yield Row(spans, _where(place, self.width >= ROOMY), key=key, folds=True, place=place, subject=node)
        below = twig.replace("├", "│").replace("└", " ")
        if self.is_open(key):
            yield from self._details(node, place, len(below) + 4)
        if name not in self.stacked:
            yield from self._branches([child for child in self._off_the_stacks() if child.parent == name], below, True)

    def _branches(self, nodes: list[Node], stem: str, nested: bool = False) -> Iterator[Row]:
        for node in nodes:
            if node.place.function not in self.drawn:
                twig = ("└ " if node is nodes[-1] else "├ ") if nested else ""
                yield from self._node(("node", node.place.function), node, node.place, stem + twig)

    def _mark(self, node: Node, fires: bool) -> str:
        name, trigger = node.place.function, self.exploration.trigger
        if self.cause and self.cause.function == name:
            return "cause"
        if fires:
            return "fires"
        if trigger and trigger.function == name:
            return "trigger"
        return "next" if node is self.next else node.status

    def _details(self, node: Node, place: Place, indent: int) -> Iterator[Row]:
        about = {"place": place, "subject": node}
        maker = f", from the {node.proposer}" * (node.proposer not in ("rules", node.relation))
        yield from aside(f"{node.relation}{maker}, score {node.score:.0f}: {node.reason}", self.width, indent, **about)
        yield from self._variables(node, indent, **about)
        for gate in node.gates:
            yield from gate_rows(gate, self.width, indent, **about)

    def _variables(self, node: Node, indent: int, **about: object) -> Iterator[Row]:
        """A function that has not been examined has no reasons yet, so its first few share a row."""
        unexplained = [(", ".join(node.variables[:SHOWN_VARIABLES]), "")] if node.variables else []
        for name, reason in node.critical or unexplained:
            line = [Span(f"{'':{indent}}critical ", "dim"), Span(name, "type"), Span(f" {reason}".rstrip(), "dim")]
            yield from paragraph(line, self.width, indent, **about)

    def _trigger(self, place: Place) -> Iterator[Row]:
        about = {"place": place, "subject": self.nodes.get(place.function)}
        statement = " ".join(self.exploration.statement.split()) or place.function
        spans = [Span("  "), MARKS["trigger"], Span(f" {statement}")]
        yield Row(spans, _where(place, False), key="trigger", place=place, subject=about["subject"])
        fired = self.nodes.get(place.function)
        if not (fired and fired.critical):
            fired = Node(place=place, relation="crash", variables=self.exploration.variables)
        yield from self._variables(fired, 4, **about)
        for gate in self.exploration.gates:
            yield from gate_rows(gate, self.width, 2, **about)

    def _frontier(self) -> Iterator[Row]:
        for node in self.frontier:
            mark = MARKS["next" if node is self.next else "waiting"]
            key = ("frontier", node.place.function)
            spans = [Span("  "), mark, Span(f" {node.place.function}"), Span(f"  {node.reason}", "dim")]
            score = [Span(f"{node.score:.0f}", "number")]
            yield Row(spans, score, key=key, folds=True, place=node.place, subject=node)
            if self.is_open(key):
                yield from self._details(node, node.place, 4)


@lru_cache(maxsize=256)  # a recursion repeats a few frames thousands of times
def _frame_line(frame: Frame, fires: bool, roomy: bool) -> tuple[Line, Line, Place | None]:
    name = frame.function or f"{PurePath(frame.module).name}+{frame.offset:#x}"
    style = "bold" if fires else "" if frame.in_tree else "dim"
    spans = [Span("  "), MARKS["fires" if fires else ""], Span(f" {name}", style)]
    return spans, _where(frame.place, roomy) if frame.line else (), frame.place if frame.in_tree else None


def _where(place: Place, roomy: bool) -> Line:
    return [Span(f"{PurePath(place.file).name[-18:]}:{place.line}" if roomy else str(place.line), "dim")]
