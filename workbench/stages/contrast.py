"""Contrast: variants on both sides of the failure, the passing twin, and their values."""

import random
from collections import Counter

import numpy as np
from msgspec.structs import replace

from workbench.experiment.baseline import baseline_of
from workbench.experiment.focus import focus_of
from workbench.experiment.fuzz import Search, Target, new_search
from workbench.experiment.lab import Lab
from workbench.experiment.samples import known_inputs
from workbench.experiment.values import sites_of, table_of, traces
from workbench.facts.contrast import Contrast, Variant, Yield
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.mutate import distance
from workbench.runtime.run import Run
from workbench.stages.recall import is_routine, shares, transformations
from workbench.stages.trigger_gates import differential

BATCH_RUNS = 1000
BATCH_SECONDS = 2.0
BATCHES = 2
MOST_BATCHES = 4  # while one side is still thin
ENOUGH = 16
# Kept from one batch, by side; as many again if they cover something new.
KEPT = {"fails": 30, "through": 40, "near": 30, "far": 10, "other": 6}
KEPT_BYTES = 4 << 20
HELD_OUT_EVERY = 3
TWIN_CANDIDATES = 80


def contrast(state: State, lab: Lab) -> State:
    if not wants_variants(state, lab):
        return probed(state, lab)
    thinner = thinner_side(state)
    if (
        state.contrast.batches
        and thinner >= ENOUGH
        and not state.specs
        and state.job.patch is None
        and is_routine(state, lab)
    ):
        state = probed(state, lab)
        return replace(
            state, note=f"{state.note} Such bugs have been routine, so more variants wait until a patch fails."
        )
    return _batch(state, lab, BATCH_RUNS // 2 if thinner >= 2 * ENOUGH else BATCH_RUNS)


def wants_variants(state: State, lab: Lab) -> bool:
    batches = state.contrast.batches
    has_time = not batches or lab.seconds_left > state.job.allowance / 2
    return has_time and batches < (MOST_BATCHES if thinner_side(state) < ENOUGH else BATCHES)


def owes_variants(state: State, lab: Lab) -> bool:
    """Whether a batch that experience put off is now needed."""
    return bool(state.specs) and state.contrast.batches < BATCHES and wants_variants(state, lab)


def thinner_side(state: State) -> int:
    counts = Counter(variant.outcome for variant in state.contrast.variants if variant.near)
    return min(counts["fails"], counts["passes"])


def labelled(state: State, lab: Lab, run: Run, origin: str) -> Variant:
    outcome = baseline_of(state, lab).signature.outcome(run)
    detail = (run.failure or run.faults[0]).headline if outcome == "other" else ""
    return Variant(data=run.data, outcome=outcome, origin=origin, detail=detail)


def with_variant(state: State, lab: Lab, data: bytes, origin: str) -> State:
    """Add an input, or bring one that was held out into play."""
    variant = labelled(state, lab, baseline_of(state, lab).runs([data])[0], origin)
    variants = list(state.contrast.variants)
    at = next((at for at, one in enumerate(variants) if one.data == data), len(variants))
    variants[at : at + 1] = [variant if at == len(variants) or at > 1 else variants[at]]
    return replace(state, contrast=replace(state.contrast, variants=tuple(variants)))


def with_variants(state: State, lab: Lab, inputs: list[bytes], origin: str) -> State:
    """Add those that are new, labelled by their runs."""
    baseline, at_trigger, known = baseline_of(state, lab), _trigger_edges(state, lab), state.contrast.variants
    new = dict.fromkeys(inputs).keys() - {one.data for one in known}
    runs = baseline.program.run_all(baseline.quick(data) for data in dict.fromkeys(inputs) if data in new)
    added = (
        replace(labelled(state, lab, run, origin), near=bool(np.isin(run.reply.edges, at_trigger).any()))
        for run in runs
        if not baseline.was_cut_short(run)
    )
    return replace(state, contrast=replace(state.contrast, variants=(*known, *added)))


def _batch(state: State, lab: Lab, runs: int) -> State:
    assert state.reproduction and state.exploration.trigger
    baseline, variants = baseline_of(state, lab), list(state.contrast.variants)
    target = Target.of(baseline.program, [lab.code(state).function(state.exploration.trigger)])
    search = new_search(state, lab, baseline.program, target, baseline.quick(b""), f"contrast {state.contrast.batches}")
    at_trigger, favoured = _trigger_edges(state, lab), dict[str, str]()
    if not state.contrast.batches:
        variants = _seeds(state, lab, search) + variants
        favoured = transformations(state, lab)
        search.favour(state.reproduction.input, favoured, focus_of(state, lab))
    else:
        _resume(state, lab, search)
    if state.contrast.batches < BATCHES:  # a side that is still thin after these gets every variant
        search.shares = shares(state, lab)
    ran, reaching = Counter[str](), Counter[str]()
    known, pools = {variant.data for variant in variants}, {side: list[tuple[bool, Variant]]() for side in KEPT}
    for origin, run, is_new in search.run(runs, BATCH_SECONDS * lab.language(state).pace):
        if run.data not in known and not baseline.was_cut_short(run):
            variant = labelled(state, lab, run, origin)
            variant = replace(variant, near=bool(np.isin(run.reply.edges, at_trigger).any()))
            side: str = (
                variant.outcome
                if variant.outcome != "passes"
                else "through"
                if variant.near
                else "near"
                if target.inside(run)
                else "far"
            )
            pools[side].append((is_new or (side == "other" and baseline.signature.sibling(run) is not None), variant))
            reaching[origin] += variant.near
        ran[origin] += 1
        if search.runs % 100 == 0:
            lab.progress(f"Running variants: {search.runs} runs, {len(pools['fails'])} fail")
    rng, room = random.Random(state.job.seed), KEPT_BYTES // max(len(state.reproduction.input), 1) // len(KEPT)
    for side, pool in pools.items():
        kept = _kept(pool, max(2, min(KEPT[side], room)), rng)
        variants += [replace(one, held_out=side == "fails" and at % HELD_OUT_EVERY == 1) for at, one in enumerate(kept)]
    counts = Counter(variant.outcome for variant in variants)
    note = f"Ran {search.runs} variants; kept {counts['fails']} that fail and {counts['passes']} that pass."
    if used := [name for name in favoured if any(one.origin == name for one in variants)]:
        note += f" Skills put these first: {', '.join(used)}."
    if search.spared:
        note += f" Skills spared {search.spared} that were unlikely to reach the trigger."
    if others := {variant.detail for variant in variants if variant.outcome == "other"}:
        note += f" {len(others)} other failure{'s' * (len(others) > 1)} seen, such as {min(others)}."
    yields = state.contrast.yields or tuple(Yield(name, count, reaching[name]) for name, count in sorted(ran.items()))
    found = Contrast(variants=tuple(variants), batches=state.contrast.batches + 1, yields=yields)
    return replace(state, contrast=found, note=note)


def _trigger_edges(state: State, lab: Lab) -> list[int]:
    """The failing run's block that holds the trigger: the last to start on or before its line."""
    baseline, trigger = baseline_of(state, lab), state.exploration.trigger
    assert trigger
    places = baseline.program.places(baseline.crash.reply.edges.tolist())
    lines = {
        edge: place.line
        for edge, place in places.items()
        if place.function == trigger.function and place.line <= trigger.line
    }
    return [edge for edge, line in lines.items() if line == max(lines.values())]


def _seeds(state: State, lab: Lab, search: Search) -> list[Variant]:
    assert state.reproduction
    own = {state.reproduction.input: "reported"}
    own.setdefault(state.reproduction.minimised or state.reproduction.input, "minimised")
    search.seed(list(own), favoured=len(own))
    search.sweep(state.reproduction.input, focus_of(state, lab))
    given = {variant.data for variant in state.contrast.variants}
    known = {
        data: origin
        for data, origin in known_inputs(state.job, state.reproduction.input).items()
        if data not in {*own, *given}
    }
    found = [labelled(state, lab, run, known[run.data]) for run in search.seed(list(known))]
    return [*(Variant(data=data, outcome="fails", origin=origin, near=True) for data, origin in own.items()), *found]


def _resume(state: State, lab: Lab, search: Search) -> None:
    """Later batches work on the bytes that have mattered, and from the passing side too."""
    variants = state.contrast.variants
    failing, passing = ([one.data for one in variants if one.outcome == side] for side in ("fails", "passes"))
    search.seed([*failing[:2], *passing[-1:], *failing[2:30], *passing[-90:]])
    search.sweep(failing[0], focus_of(state, lab))
    search.sweep(failing[min(state.contrast.batches, len(failing) - 1)], runs=400)
    beyond = [one.data for one in variants if one.outcome != "fails" and one.near] or passing
    for data in sorted(beyond, key=lambda data: distance(data, failing[0]))[:3]:
        search.sweep(data, focus_of(state, lab), runs=400)


def _kept(pool: list[tuple[bool, Variant]], count: int, rng: random.Random) -> list[Variant]:
    """The first are the nearest neighbours, the new ones show other paths, and a random few guard against bias."""
    new, rest = ([variant for is_new, variant in pool if is_new == wanted] for wanted in (True, False))
    first, later = rest[: count // 2], rest[count // 2 :]
    return first + rng.sample(new, min(count, len(new))) + rng.sample(later, min(count // 2, len(later)))


def probed(state: State, lab: Lab) -> State:
    found, trigger = state.contrast, state.exploration.trigger
    assert trigger
    if found.crashing is None:
        found = _paired(state, lab)
    state = replace(state, contrast=found)
    table = table_of(state, lab)
    pair = [found.variants[index].data for index in (found.crashing, found.twin) if index is not None]
    crashing, passing = [*traces(state, lab, pair), {}][:2]
    found = _parted(replace(found, sites=sites_of(table, crashing, passing)), state, lab, pair)
    function = lab.code(state).function(trigger)
    statement = function and function.statement_at(trigger.line)
    at_trigger = next(
        (one for one in found.sites if function and statement and one.place == function.place(statement)), None
    )
    gates = (*state.exploration.gates[:4], differential(at_trigger, state.exploration.variables))
    nodes = tuple(replace(node, gates=gates) if node.place == trigger else node for node in state.exploration.nodes)
    twin = (
        f"The twin differs by {distance(*pair)} bytes." if len(pair) == 2 else "No variant passes, so there is no twin."
    )
    note = f"Probed {len(found.sites)} sites in {len(table.failing) + len(table.passing)} runs. {twin}"
    exploration = replace(state.exploration, gates=gates, nodes=nodes)
    return replace(state, contrast=found, exploration=exploration, stage=Stage.SPECIFY, note=note)


def _paired(state: State, lab: Lab) -> Contrast:
    """The twin is the nearest passing input among those that run most like the failing one."""
    baseline, variants = baseline_of(state, lab), state.contrast.variants
    passing = [at for at, variant in enumerate(variants) if variant.outcome == "passes"]
    passing.sort(key=lambda at: distance(variants[0].data, variants[at].data))
    runs = baseline.program.run_all(baseline.quick(variants[at].data) for at in passing[:TWIN_CANDIDATES])
    path = set(baseline.crash.reply.edges.tolist())

    def remoteness(pair: tuple[int, Run]) -> float:
        missed = len(path - set(pair[1].reply.edges.tolist()))
        return 3 * missed + distance(variants[0].data, pair[1].data) + 2 * (not baseline.is_ordinary(pair[1]))

    twin = min(zip(passing, runs, strict=False), key=remoteness, default=(None,))[0]
    return replace(state.contrast, crashing=0, twin=twin)


def _parted(found: Contrast, state: State, lab: Lab, pair: list[bytes]) -> Contrast:
    if len(pair) < 2:
        return found
    baseline = baseline_of(state, lab)
    paths = [run.reply.edges.tolist() for run in baseline.program.run_all(map(baseline.quick, pair))]
    places = baseline.program.places({*paths[0], *paths[1]})
    crashing, passing = (list(dict.fromkeys(places[edge] for edge in path if edge in places)) for path in paths)
    parting = next((ours for ours, theirs in zip(crashing, passing, strict=False) if ours != theirs), None)
    only = [tuple(sorted(set(ours) - set(theirs))) for ours, theirs in ((crashing, passing), (passing, crashing))]
    return replace(found, parting=parting or state.exploration.trigger, only_crashing=only[0], only_passing=only[1])
