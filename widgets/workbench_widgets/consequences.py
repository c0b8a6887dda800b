"""What a correction will do, in words, before it is made."""

from workbench.facts import corrections as said
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench_widgets.text import counted

Kind = type[said.Correction]
_REDONE_FROM: dict[Kind, Stage] = {
    said.ChangeCommands: Stage.REPRODUCE,
    said.ChangeInput: Stage.REPRODUCE,
    said.SteerNode: Stage.EXPLORE,
    said.NameVariable: Stage.EXPLORE,
    said.NameTrigger: Stage.EXPLORE,
    said.AddInput: Stage.CONTRAST,
    said.ChooseSpec: Stage.PATCH,
    said.EditSpec: Stage.PATCH,
}
_JUDGE_ANEW = (said.AddCounterexample, said.Expect)
_SET_ASIDE = (said.RejectPatch, said.Tell)


def consequence(state: State, kind: Kind) -> str:
    if kind in _JUDGE_ANEW and state.patch:
        return "The patch goes through the gates again, and may be rejected."
    if kind in _SET_ASIDE and state.patch:
        return "The patch on show is set aside."
    stage = _REDONE_FROM.get(kind)
    if not stage or state.stage.position <= stage.position:
        return "Nothing is discarded."
    lost = _discarded(state, stage)
    redone = f"The work is done again from {stage.title()}."
    return f"It discards {' and '.join(lost)}. {redone}" if lost else redone


def costs_the_patch(state: State, kind: Kind) -> bool:
    return state.accepted is not None and kind in _REDONE_FROM


def _discarded(state: State, stage: Stage) -> list[str]:
    lost = []
    if state.specs and stage.position < Stage.SPECIFY.position:
        lost.append(counted(len(state.specs), "RepairSpec"))
    if state.accepted:
        lost.append("the accepted patch")
    elif any(not patch.refusal for patch in state.patches):
        lost.append("the patches so far")
    return lost
