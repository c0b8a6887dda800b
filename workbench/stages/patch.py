"""Patch: propose candidates in every shape, and keep those that the variants leave standing."""

from collections.abc import Iterator

from msgspec.structs import replace

from workbench.experiment.candidate import Candidate, in_order
from workbench.experiment.lab import Lab
from workbench.experiment.screen import Result
from workbench.experiment.select import FINALISTS, Contest, diff_of
from workbench.experiment.values import probed_build
from workbench.facts.repair import Counts, Patch
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.stages.contrast import owes_variants
from workbench.stages.recall import with_effects
from workbench.stages.rounds import extended, wants_another_round


def patch(state: State, lab: Lab) -> State:
    rejected = tuple(one for one in state.patches if one.status == "rejected")
    if state.job.patch is not None and not rejected:
        given = Patch(diff=state.job.patch, summary="The patch that was handed in", proposer="engineer")
        return replace(state, patches=(given,), stage=Stage.VERIFY, note="Judging the patch that was handed in.")
    if rejected and wants_another_round(rejected[0]) and (further := extended(state, lab, rejected[0])):
        return further
    lab.progress("Proposing patches")
    candidates = list(_candidates(state, lab, {one.diff for one in rejected}))
    runs = state.runs + lab.runs_in_step
    contest = Contest(state, lab)
    contest.run(candidates)
    patches = [_patch(state, lab, one.entrant.candidate, runs, one) for one in contest.results[:FINALISTS]]
    note = f"{len(contest.results)} of {len(candidates)} candidates stand up to the variants."
    if not patches and (hopeful := contest.uncovering[:1] or _asked_for(state, candidates, rejected)):
        patches = [_patch(state, lab, hopeful[0], runs)]  # the gates will say what is wrong with it
    if not patches and owes_variants(state, lab):
        return replace(state, patches=rejected, stage=Stage.CONTRAST, note=f"{note} Looking for more variants.")
    if not patches:
        return replace(state, patches=rejected, stage=Stage.LEARN, note=f"No patch: {note}")
    note = f"{note} First: {patches[0].summary}."
    if (spec := patches[0].spec) and spec.skill and not spec.chosen:
        note += f" The skill {spec.skill} speaks for it."
    return replace(state, patches=(*patches, *rejected), stage=Stage.VERIFY, note=note)


def _candidates(state: State, lab: Lab, refused: set[bytes]) -> Iterator[Candidate]:
    assert state.failure and state.exploration.trigger
    chosen = [replace(spec, score=1) for spec in state.specs[:1] if spec.chosen]
    ways = lab.language(state).shapes(state, lab, chosen or state.specs, probed_build(state, lab))
    shapes = [*ways.from_specs, *(() if chosen and chosen[0].checkable else ways.from_code)]
    refused_sources = [lab.changes(diff) for diff in refused]
    proposed = with_effects(state, lab, ways.from_effect, (one for shape in shapes for one in shape()))
    for candidate in in_order(proposed):
        lab.check()
        is_wanted = not chosen or candidate.spec.condition == chosen[0].condition
        if is_wanted and not any(_gives(candidate, sources) for sources in refused_sources):
            yield candidate


def _gives(candidate: Candidate, sources: dict[str, bytes | None]) -> bool:
    return (
        all(piece.function.source.file in sources for piece in candidate.pieces)
        and candidate.sources().items() <= sources.items()
    )


def _asked_for(state: State, candidates: list[Candidate], rejected: tuple[Patch, ...]) -> list[Candidate]:
    """The engineer is shown why their RepairSpec's patch fails, once."""
    chosen = state.specs and state.specs[0].chosen
    return candidates[:1] if chosen and not any(one.spec and one.spec.chosen for one in rejected) else []


def _patch(state: State, lab: Lab, candidate: Candidate, runs: int, result: Result | None = None) -> Patch:
    spec = candidate.spec
    if result and not spec.checkable:
        spec = replace(spec, counts=Counts(result.cured, result.cured, result.changed, result.compared))
    return Patch(
        diff=diff_of(state, lab, candidate),
        summary=candidate.summary,
        shape=candidate.shape,
        spec=spec,
        proposer="skill" if candidate.shape == "pattern" else "rules" if spec.proposer == "model" else spec.proposer,
        runs=runs,
        changed_runs=result.changed if result else 0,
    )
