"""One batch of variants: search, sort the runs by side, and keep some of each.

A variant fails only if it has the same kind of fault at the same line. A third of the failing ones are held out, so
that Verify has inputs that took no part in making the patch.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping

from msgspec.structs import replace

from workbench.code.modules import TOP_LEVEL
from workbench.experiment.focus import focus_of
from workbench.experiment.fuzz import BATCH, Found, Search, Target
from workbench.experiment.lab import Lab
from workbench.experiment.run import labelled
from workbench.experiment.samples import known_inputs
from workbench.experiment.subject import Subject
from workbench.facts.contrast import Contrast, Variant, Yield, inputs_of
from workbench.facts.state import State
from workbench.mutate import distance
from workbench.runtime.clock import Deadline
from workbench.runtime.outcome import stopped_short
from workbench.runtime.run import Run
from workbench.stages import recall
from workbench.stages.transitions import Step
from workbench.stages.values import chain_probed, subject_of
from workbench.wording import counted

BATCHES = 2  # in the usual case
TIME_SHARE = 0.1  # of what is left
# Kept from one batch, by side; as many again if they cover something new. A passing run goes through the trigger,
# comes near it by entering its function, or stays far from it.
KEPT = {"fails": 30, "through": 40, "near": 30, "far": 10, "other": 6}
KEPT_BYTES = 4 << 20
HELD_OUT_EVERY = 3
FAILING_SEEDS, PASSING_SEEDS = 30, 90
NEIGHBOURS, NEIGHBOUR_RUNS = 3, 400
PROGRESS_EVERY = 100
PATIENCE = 300  # runs

Pool = list[tuple[Variant, bool]]  # each with whether it is news


def batch(state: State, lab: Lab, runs: int) -> Step:
    subject = subject_of(state, lab)
    trigger = state.exploration.trigger
    assert trigger
    target = Target.of(subject.program, [subject.code.function(trigger)])
    search, variants = _prepared(state, lab, target)
    wanted = subject.affordable(runs)
    pools: dict[str, Pool] = defaultdict(list)
    ran = Counter[str]()
    known: set[Hashable] = {variant.data for variant in variants}
    made: dict[bytes, Run] = {}
    deadline = lab.clock.deadline(TIME_SHARE)
    for found in _until_enough(subject, search, pools, wanted, deadline):
        ran[found.origin] += 1
        if counts(subject, found.run) and known.isdisjoint(marks := _marks(subject, found.run)):
            known.update(marks)
            made[found.run.data] = found.run
            variant = labelled(subject, found.run, found.origin, trigger)
            pools[_side(variant, found, target)].append((variant, _is_news(subject, variant, found)))
        if search.runs % PROGRESS_EVERY == 0:
            lab.log.progress(f"Running variants: {search.runs} runs, {len(pools['fails'])} fail")
    if search.runs + search.spared < wanted and deadline.has_passed:
        lab.log.warn(f"Time ran out before {wanted} had run.")
    variants += _kept(subject, pools)
    subject.baseline.remember(made[one.data] for one in variants if one.data in made)
    yields = state.contrast.yields or _yields(ran, pools)
    contrast = Contrast(variants=tuple(variants), batches=state.contrast.batches + 1, yields=yields)
    return Step(replace(state, contrast=contrast), " ".join(_told(state, lab, search, contrast)))


def _until_enough(
    subject: Subject, search: Search, pools: Mapping[str, Pool], most: int, deadline: Deadline
) -> Iterator[Found]:
    """The evidence is in when both sides have all that is kept of them, and no new way into the target turns up."""
    patience = subject.affordable(PATIENCE)
    while (left := most - search.runs - search.spared) > 0 and not (search.is_exhausted or deadline.has_passed):
        yield from search.run(min(left, BATCH), deadline)
        is_full = all(len(pools[side]) >= KEPT[side] for side in ("fails", "through"))
        if is_full and search.runs >= search.last_progress + patience:
            return


def _prepared(state: State, lab: Lab, target: Target) -> tuple[Search, list[Variant]]:
    """The search, and the variants that are known before it runs."""
    subject = subject_of(state, lab)
    batches = state.contrast.batches
    variants = list(state.contrast.variants)
    request = subject.baseline.quick(subject.input)
    search = Search(subject.program, target, request, f"{state.job.seed} contrast {batches}")
    search.take_hints(subject.code, [*state.exploration.chain, *subject.bug.failure.stack], variants)
    if batches < BATCHES:  # a side that is still thin after these gets every variant
        search.shares = recall.shares(state, lab)
    focus = focus_of(subject, chain_probed(state, lab), variants)
    if batches:
        _resume(subject, search, variants, batches, focus)
        return search, variants
    seeds = _start(state, lab, search, focus)
    search.favour(subject.input, recall.transformations(state, lab), focus)
    return search, seeds + variants


def _start(state: State, lab: Lab, search: Search, focus: list[int]) -> list[Variant]:
    assert state.reproduction
    subject = subject_of(state, lab)
    own = {subject.input: "reported"}
    own.setdefault(state.reproduction.smallest, "minimised")
    search.seed(list(own), favoured=len(own))
    search.sweep(subject.input, focus)
    valid = known_inputs(state.job, lab.snapshot.root, subject.input)
    taken = {*own, *state.contrast.inputs}
    runs = search.seed([data for data in valid if data not in taken])
    variants = [Variant(data=data, outcome="fails", origin=origin, near=True) for data, origin in own.items()]
    return variants + [labelled(subject, run, valid[run.data], state.exploration.trigger) for run in runs]


def _resume(subject: Subject, search: Search, variants: list[Variant], batches: int, focus: list[int]) -> None:
    """Later batches work on the bytes that have mattered, and from the passing side too."""
    failing = inputs_of(variants, "fails")
    passing = inputs_of(variants, "passes")
    seeds = [*failing[:2], *passing[-1:], *failing[2:FAILING_SEEDS], *passing[-PASSING_SEEDS:]]
    search.seed(seeds, runs_of=subject.baseline.quick_runs)
    search.sweep(failing[0], focus)
    search.sweep(failing[min(batches, len(failing) - 1)], runs=NEIGHBOUR_RUNS)
    beyond = [one.data for one in variants if one.outcome != "fails" and one.near] or passing
    for data in sorted(beyond, key=lambda data: distance(data, failing[0]))[:NEIGHBOURS]:
        search.sweep(data, focus, NEIGHBOUR_RUNS)


def counts(subject: Subject, run: Run) -> bool:
    """A changed script or command line says something only if it got as far as the tree's code."""
    if subject.baseline.was_cut_short(run) or stopped_short(run, subject.bug.failure):
        return False
    if subject.job.form == "bytes":
        return True
    # Where the failure is a wrong result, a variant that does not pass may be wrong or only expect the wrong thing.
    is_undecided = subject.bug.place is None and run.reply.status != 0 and not run.failure
    return not is_undecided and any(place.function != TOP_LEVEL for place in subject.program.reach(run))


def _marks(subject: Subject, run: Run) -> list[Hashable]:
    """By which a run is known again. Two scripts that ran alike count once."""
    if subject.job.form in ("bytes", "command"):
        return [run.data]
    return [run.data, (run.reply.features.tobytes(), run.result, run.failure and run.failure.message)]


def _side(variant: Variant, found: Found, target: Target) -> str:
    if variant.outcome != "passes":
        return variant.outcome
    if variant.near:
        return "through"
    return "near" if target.inside(found.run) else "far"


def _is_news(subject: Subject, variant: Variant, found: Found) -> bool:
    """Whether it takes a new path, or shows a sibling of the fault."""
    return found.is_new or (variant.outcome == "other" and subject.bug.sibling(found.run) is not None)


def _kept(subject: Subject, pools: Mapping[str, Pool]) -> Iterator[Variant]:
    rng = random.Random(subject.job.seed)
    room = max(2, KEPT_BYTES // max(len(subject.input), 1) // len(KEPT))
    for side, count in KEPT.items():
        for at, variant in enumerate(_chosen(pools[side], min(count, room), rng)):
            yield replace(variant, held_out=side == "fails" and at % HELD_OUT_EVERY == 1)


def _chosen(pool: Pool, count: int, rng: random.Random) -> list[Variant]:
    """The first are the nearest neighbours, the new ones show other paths, and a random few guard against bias."""
    new: list[Variant] = []
    rest: list[Variant] = []
    for variant, is_news in pool:
        (new if is_news else rest).append(variant)
    half = count // 2
    later = rest[half:]
    return rest[:half] + rng.sample(new, min(count, len(new))) + rng.sample(later, min(half, len(later)))


def _yields(ran: Counter[str], pools: Mapping[str, Pool]) -> tuple[Yield, ...]:
    reaching = Counter(variant.origin for pool in pools.values() for variant, _ in pool if variant.near)
    return tuple(Yield(name, count, reaching[name]) for name, count in sorted(ran.items()))


def _told(state: State, lab: Lab, search: Search, contrast: Contrast) -> Iterator[str]:
    variants = contrast.variants
    sides = Counter(variant.outcome for variant in variants)
    yield f"Ran {search.runs} variants; kept {sides['fails']} that fail and {sides['passes']} that pass."
    origins = {variant.origin for variant in variants}
    favoured = [name for name in recall.transformations(state, lab) if name in origins]
    if favoured and not state.contrast.batches:
        yield f"Skills put these first: {', '.join(favoured)}."
    if search.spared:
        yield f"Skills spared {search.spared} that were unlikely to reach the trigger."
    if others := contrast.other_failures:
        yield f"{counted(len(others), 'other failure')} seen, such as {others[0]}."
