"""What each kind of correction teaches: what had been proposed, and what the engineer put in its place."""

from typing import Any, NamedTuple, assert_never

from workbench.facts import corrections as kinds
from workbench.facts.failure import Place
from workbench.facts.repair import Patch, RepairSpec
from workbench.facts.state import State

Facts = dict[str, Any]
SHOWN_BYTES = 120
KEPT_DIFF_BYTES = 16_000


class Teaching(NamedTuple):
    title: str
    rejected: Facts
    accepted: Facts


def teaching_of(before: State, correction: kinds.Correction) -> Teaching:
    job = before.job
    explored = before.exploration
    contrast = before.contrast
    best_spec = spec_facts(before.best_spec)
    best_patch = patch_facts(before.patch) if before.patch else {}
    match correction:
        case kinds.ChangeCommands(build=build, run=run, test=test):
            old = {"build": job.build, "run": job.run, "test": job.test}
            return Teaching(f"Run it as {run}", old, {"build": build, "run": run, "test": test})
        case kinds.ChangeInput(data=data, name=name):
            return Teaching(f"Reproduce with {name}", input_facts(job.input or b""), input_facts(data))
        case kinds.SteerNode(function=function, action=action):
            relations = {node.place.function: node.relation for node in explored.nodes}
            old = {"function": explored.frontier[0].place.function} if explored.frontier else {}
            new = {"function": function, "action": action, "relation": relations.get(function, "engineer")}
            return Teaching(f"{action.title()} {function}", old, new)
        case kinds.NameVariable(function=function, expression=expression):
            named = {"function": function, "expression": expression}
            return Teaching(f"Follow {expression} in {function}", {"variables": ", ".join(explored.variables)}, named)
        case kinds.NameTrigger(place=place):
            return Teaching(f"The trigger is at {place}", place_facts(explored.trigger), place_facts(place))
        case kinds.AddInput(data=data):
            return Teaching("Contrast with one more input", {}, input_facts(data))
        case kinds.AddProbe(place=place, expression=expression):
            return Teaching(f"Probe {expression} at {place}", {}, place_facts(place) | {"expression": expression})
        case kinds.ChoosePair(twin=index):
            was = {} if contrast.twin is None else {"mutation": contrast.variants[contrast.twin].origin}
            twin = contrast.variants[index]
            return Teaching("Show another twin", was, {"mutation": twin.origin} | input_facts(twin.data))
        case kinds.ChooseSpec(index=index):
            spec = before.specs[index]
            return Teaching(f"Prefer {spec.condition} at {spec.place}", best_spec, spec_facts(spec))
        case kinds.EditSpec(place=place, condition=condition, scope=scope):
            edited = RepairSpec(place=place, condition=condition, scope=scope)
            return Teaching(f"Require {condition} at {place}", best_spec, spec_facts(edited))
        case kinds.ChoosePatch(index=index):
            patch = before.patches[index]
            return Teaching(f"Prefer the patch: {patch.summary or patch.shape}", best_patch, patch_facts(patch))
        case kinds.EditPatch(diff=diff):
            return Teaching("Write the patch this way", best_patch, patch_facts(Patch(diff=diff)))
        case kinds.RejectPatch(index=index):
            patch = before.patches[index]
            return Teaching(f"Avoid the patch: {patch.summary or patch.shape}", patch_facts(patch), {})
        case kinds.AddCounterexample(data=data) | kinds.Expect(data=data):
            return Teaching("Check a patch against one more input", best_patch, input_facts(data))
        case kinds.ReviewSkill(name=name, action=action):
            return Teaching(f"{action.title()} the skill {name}", {}, {"skill": name, "action": action})
        case kinds.Tell(words=words) | kinds.Question(words=words):
            return Teaching(words, best_patch or best_spec, {"words": words})
        case kinds.EditCall(tool=tool, arguments=arguments):
            return Teaching(f"Call {tool} this way", {}, {"tool": tool, "arguments": arguments})
    assert_never(correction)


def place_facts(place: Place | None) -> Facts:
    return {"file": place.file, "line": place.line, "function": place.function} if place else {}


def spec_facts(spec: RepairSpec | None) -> Facts:
    return place_facts(spec.place) | {"condition": spec.condition, "scope": spec.scope} if spec else {}


def patch_facts(patch: Patch) -> Facts:
    diff = patch.diff[:KEPT_DIFF_BYTES].decode(errors="replace")
    return spec_facts(patch.spec) | {"shape": patch.shape, "diff": diff}


def input_facts(data: bytes) -> Facts:
    return {"size": len(data), "starts": repr(data[:SHOWN_BYTES])[2:-1]}
