"""The lines above and below the panes: what failed, how far the work is, what was found, and which key comes next."""

from collections.abc import Callable, Sequence

from textual.strip import Strip
from textual.widget import Widget

from workbench.facts.model import Call, spending, suggested_commands
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.handover.excerpts import describe_access
from workbench_sessions.moment import Moment
from workbench_widgets.base import app_of
from workbench_widgets.text import Line, Span, counted, cut, width_of, wrap

STAGES = [stage for stage in Stage if stage is not Stage.DONE]
ONE_LINE_HEADER = 130  # columns
MOVED_ON = "as it was then."  # ends the warning that the tree has changed, which the story does not give


class Bar(Widget):
    """A few lines, made by a function of the width."""

    ALLOW_SELECT = False

    def __init__(self, make: Callable[[int], Sequence[Line]], *, id: str, tint: str = "surface") -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.lines: Sequence[Line] = [()]
        self._make, self._tint = make, tint

    def update(self) -> None:
        if (lines := self._make(self.app.size.width)) != self.lines:
            if len(lines) != len(self.lines):
                self.styles.height = len(lines)
            self.lines = lines
            self.refresh()

    def on_mount(self) -> None:
        self.update()

    def on_resize(self) -> None:
        self.update()

    def render_line(self, y: int) -> Strip:
        painter = app_of(self).painter
        strip = painter.strip(self.lines[y] if y < len(self.lines) else (), self._tint)
        return strip.crop_extend(0, self.size.width, painter.style("", self._tint))


def apart(left: Line, right: Line, width: int) -> Line:
    """One line with `right` at its end. `left` loses pairs of spans, such as a key and its word, until both fit."""
    kept = list(left)
    while kept and width_of(kept) + width_of(right) > width:
        del kept[-2:]
    return [*kept, Span(" " * (width - width_of(kept) - width_of(right))), *right]


def header(moment: Moment, pauses: set[Stage], width: int) -> list[Line]:
    state, stages = moment.state, _stages(moment, pauses)
    room = width - width_of(stages) if width >= ONE_LINE_HEADER else width
    title = [Span(" workbench ", "bold accent")]
    if state.job.fix:
        title.append(Span(cut(f" tracing a fix in {state.job.project}", room - width_of(title) - 1)))
    elif failure := state.failure:
        own = failure.own_frames
        words = (describe_access(failure.access).split(",")[0].split(" at ")[0] if failure.access else "") + (
            f" in {own[0].function}" if own else ""
        )
        title = [Span(f" {failure.kind} ", "bold crashing")]
        title.append(Span(cut(f" {words.strip()}", room - width_of(title) - 1)))
    work = spending(state.exchanges) if state.exchanges else counted(state.runs, "run")
    spent = [Span(f"{work} · {state.seconds:.0f} s ", "dim")] if state.runs else []
    if width >= ONE_LINE_HEADER:
        return [apart(title, [*(spent if width_of(title + spent) < room else ()), *stages], width)]
    return [apart(title, spent if width_of(title + spent) < width else (), width), stages]


def _stages(moment: Moment, pauses: set[Stage]) -> list[Span]:
    state, spans = moment.state, []
    for stage in [Stage.EXPLORE] if state.job.fix else STAGES:
        if stage is state.stage:
            mark, style = ("✖", "bold crashing") if state.problem else ("▸", "bold accent")
        elif stage.position > state.stage.position:
            mark, style = " ", "dim"
        elif state.stage in (Stage.LEARN, Stage.DONE) and stage in (Stage.PATCH, Stage.VERIFY) and not state.accepted:
            mark, style = ("✓", "passing") if stage is Stage.PATCH and state.patches else ("✖", "crashing")
        elif stage is Stage.VERIFY and state.patch and state.patch.tally and state.patch.tally.cut_short:
            mark, style = "!", "bold warning"
        else:
            mark, style = "✓", "bold underline passing" if stage in state.approved else "passing"
        spans += [Span(" "), Span(mark + stage.title(), style, f"screen.toggle_pause('{stage}')")]
        spans += [Span("‖", "bold warning")] * (stage in pauses)
    return [*spans, Span(" ")]


def status(moment: Moment, progress: Line, width: int, *, is_told: bool = False) -> list[Line]:
    """Two lines for what was found, unless the story tells it, and above them what the engineer must not miss."""
    state, lines = moment.state, []
    if moment.trouble:
        lines += brief([Span("✖ " + moment.trouble.partition("\n")[0], "bold crashing")], width, 3)
    elif moment.remark:
        lines += brief([Span(_up_to_date(moment.remark, state), "cause")], width, 3)
    if problem := state.problem:
        next_step = "The work is unfinished, and can go on." if problem.is_out_of_time else problem.next_step
        found = brief([Span(f"✖ {problem.cause} ", "bold crashing"), Span(next_step)], width, 4)
    elif is_told and state.stage is Stage.DONE and not state.note.endswith(MOVED_ON):
        found = []
    elif state.note and state.note not in moment.remark:
        found = brief([Span(state.note)], width, 1 if progress else 2)
    else:
        found = []
    lines += [*found, progress] if progress else found
    if (call := moment.next_call) and not progress:
        lines += brief(coming(call), width, 3 if call.question else 1)
    if not is_told:
        lines += [()] * (2 - len(lines))
    return lines + brief([Span(f"⇄ {moment.company}", "accent")], width, 1) * bool(moment.company)


def _up_to_date(remark: str, state: State) -> str:
    """A correction is answered after the first gates. If a later one has rejected the patch, that is the news."""
    latest = next(iter(state.patches), None)
    if latest and (rejection := latest.rejection):
        for gate in latest.gates[: latest.gates.index(rejection)]:
            passed = f"{gate.name.capitalize()}: {gate.verdict}. {gate.reason}"
            remark = remark.replace(passed, f"{rejection.name.capitalize()}: rejected. {rejection.reason}")
    return remark


def coming(call: Call) -> Line:
    """A call of the model's that has yet to run."""
    if call.question:
        return [Span("? The model asks: ", "bold warning"), Span(call.question)]
    return [Span("▹ Next: ", "bold accent"), Span(call.gist), Span(f"  {call.why}", "dim")]


def brief(line: Line, width: int, most: int) -> list[Line]:
    lines = [[Span(" "), *spans] for spans in wrap(line, width - 3)]
    if len(lines) > most:
        lines[most - 1].append(Span("…", "dim"))
    return list(lines[:most])


def next_keys(moment: Moment) -> list[tuple[str, str]]:
    """The actions that make sense now, the likeliest first."""
    state = moment.state
    if moment.busy:
        return [("cancel", "cancel"), ("pause", "pause"), ("next_pane", "pane"), ("zoom", "zoom")]
    if state.is_out_of_time:
        return [("run_on", "go on"), ("hand_over", "write report"), ("correct", "correct"), ("next_pane", "pane")]
    if state.problem:
        mended = [("steer", "try the model's commands")] if suggested_commands(state.exchanges) else []
        return [*mended, ("correct", "correct"), ("undo", "undo"), ("show_log", "log"), ("next_pane", "pane")]
    last = [
        ("correct", "correct"),
        ("undo", "undo"),
        *[("model", "model")] * bool(state.exchanges),
        ("next_pane", "pane"),
        ("zoom", "zoom"),
        ("live_look", "debug"),
    ]
    if state.job.fix:
        return [*[("step", "step"), ("run_on", "run on")] * (not state.finished), *last[:-1]]
    if state.stage is Stage.DONE:
        return [
            *[("apply", "apply")] * bool(state.accepted),
            ("hand_over", "write report"),
            ("show_story", "story"),
            *last,
        ]
    if call := moment.next_call:
        words = ("go on without", "answer") if call.question else ("run the call", "edit it")
        return [("step", words[0]), ("steer", words[1]), ("run_on", "run on"), *last]
    approve = f"approve {moment.on_show.title()}" if moment.awaits_approval else f"finish {state.stage.title()}"
    return [("step", "step"), ("approve", approve), ("run_on", "run on"), *last]
