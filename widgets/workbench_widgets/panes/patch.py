"""The patch, its gates as they run, and the alternatives."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from workbench.facts.gates import PATCH_GATES
from workbench.facts.repair import Patch
from workbench.facts.stage import Stage
from workbench.handover.portable import portable
from workbench_widgets.base import app_of
from workbench_widgets.panes.diff import diff_rows
from workbench_widgets.panes.pane import VERDICTS, Pane, aside
from workbench_widgets.panes.verdict import summary_rows, verdict_rows
from workbench_widgets.rows import Row, arrow, paragraph
from workbench_widgets.text import Line, Span, counted, decoded, packed, width_of

STATUS = {
    "accepted": Span("✓ accepted", "bold passing"),
    "candidate": Span("? candidate", "bold warning"),
    "rejected": Span("✖ rejected", "bold crashing"),
    "proposed": Span("· not judged yet", "dim"),
}
TALL = 20  # rows from which a diff has room for all its context


class PatchPane(Pane):
    TITLE = "Patch"
    HELP = (
        "The patch, then four questions, each with the gates that answer it, then the other patches. A patch is "
        "accepted when none of the nine gates rejects it. A gate that could not run never counts as passed. "
        "A candidate has too little speaking for it; pick it to accept it all the same. "
        "Open an answer or a gate to see its runs, and a compiler's error to go to its line. "
        "Drop a changed result to say that its input was valid as it was. "
        "Your tree changes only when you apply the patch. The other view is side by side."
        "\n✓ passed   ✖ rejected   ! warning   – not run   » running   · still to come"
    )
    split = False

    def basis(self) -> object:
        return self.view_state.state.patches, self._judging, self.view_state.state.stage is Stage.DONE

    @property
    def _judging(self) -> bool:
        return self.view_state.moment.busy and self.view_state.state.stage is Stage.VERIFY

    def hints(self) -> Line:
        pairs = (
            ("view", "view"),
            ("edit", "edit"),
            ("open", "runs"),
            ("drop", "reject"),
            ("pick", "pick"),
            ("copy", "copy"),
        )
        return app_of(self).hints(*pairs)

    def action_view(self) -> None:
        self.split = not self.split
        self.invalidate()

    def build(self, width: int) -> Sequence[Row]:
        state = self.view_state.state
        if state.job.fix:
            return aside("A trace does not judge its fix; `workbench verify` does.", width)
        if not (shown := self.view_state.moment.patch):
            done = state.stage is Stage.DONE
            return aside(
                "No patch was found." if done else "Patch will propose fixes, and Verify will judge them.", width
            )
        gates = self._gates(shown)
        head = [*standing(shown), Span(f"  {_titled(shown)}")]
        marks = [mark._replace(text=mark.text[0]) for mark, _ in gates]  # in sight even in a pane of a few rows
        rows = [Row(head, marks, subject=shown, copy=self._copied(shown)), *self._diff(shown, width)]
        rows += [*(Row(line, subject=shown) for line in packed(gates, width) if shown.status == "proposed"), Row()]
        if width_of(head + marks) >= width:
            rows += paragraph([Span(shown.summary)], width, subject=shown)
        rows += self._evidence(shown, width, 0)
        if others := [patch for patch in state.patches if patch is not shown]:
            rows += [Row(), Row([Span(counted(len(others), "alternative"), "bold")])]
        for patch in others:
            is_open = self.is_open(patch.diff)
            gate = next((gate.name for gate in patch.gates if gate.verdict == "rejected"), "")
            why = "by you" if patch.refusal else gate
            right = [Span(f"✖ {why}", "crashing") if why else STATUS[patch.status]]
            spans = [arrow(is_open), Span(_titled(patch))]
            place = patch.spec.place if patch.spec else None
            rows.append(
                Row(spans, right, key=patch.diff, folds=True, place=place, subject=patch, copy=self._copied(patch))
            )
            rows += [*self._diff(patch, width), *self._evidence(patch, width, 2)] if is_open else ()
        return rows

    def _copied(self, patch: Patch) -> str:
        return decoded(portable(patch.diff, Path(self.view_state.state.job.src)))

    def _diff(self, patch: Patch, width: int) -> Iterator[Row]:
        context = 3 if self.size.height >= TALL else 1
        return diff_rows(patch.diff, width, split=self.split, context=context, subject=patch)

    def _gates(self, patch: Patch) -> list[Line]:
        """Each gate's mark and name."""
        verdicts = {gate.name: gate.verdict for gate in patch.gates}
        running = next((name for name in PATCH_GATES if name not in verdicts), "")
        items: list[Line] = []
        for name in PATCH_GATES:
            if name in verdicts:
                items.append([VERDICTS[verdicts[name]], Span(name, "dim" if verdicts[name] == "not run" else "")])
            elif name == running and self._judging and patch.status == "proposed":
                items.append([Span("» ", "bold accent"), Span(name, "bold accent")])
            else:
                items.append([Span("· ", "dim"), Span(name, "dim")])
        return items

    def _evidence(self, patch: Patch, width: int, indent: int) -> Iterator[Row]:
        def labelled(label: str, text: str) -> list[Row]:
            line = [Span(f"{'':{indent}}{label:12}", "dim"), Span(text)]
            return paragraph(line, width, indent + 12, subject=patch)

        yield from summary_rows(patch, width, indent)
        skill = f", with the skill {patch.spec.skill}" if patch.spec and patch.spec.skill else ""
        is_guided = patch.proposer == "engineer" and patch.spec
        maker = "rules, from your RepairSpec" if is_guided else patch.proposer.replace("skill", "rules")
        yield from labelled("from", f"the {maker}{skill}")
        if patch.refusal:
            yield from labelled("your reason", patch.refusal)
        yield from verdict_rows(patch, width, indent)
        if confidence := patch.confidence:
            lists = {
                "confidence": confidence.reasons,
                "missing": confidence.missing,
                "not checked": confidence.unchecked,
            }
            for label, texts in lists.items():
                for number, text in enumerate(texts):
                    yield from labelled("" if number else label, text)


def standing(patch: Patch) -> list[Span]:
    level = f", {patch.confidence.level} confidence" if patch.confidence and patch.status != "rejected" else ""
    status = Span("being judged", "dim") if patch.status == "proposed" and patch.gates else STATUS[patch.status]
    return [status, Span(level, status.style)]


def _titled(patch: Patch) -> str:
    maker = "model" if patch.proposer == "model" else "skill" if patch.spec and patch.spec.skill else ""
    return f"({maker}) " * bool(maker) + (patch.summary or patch.shape or "A patch")
