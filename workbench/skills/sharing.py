"""Skills to and from a team's folder, and as rules for a coding agent."""

import os
from collections.abc import Sequence
from pathlib import Path

from workbench.errors import BadInput
from workbench.skills.effect import Effect, Hunk
from workbench.skills.record import Skill, code
from workbench.skills.store import Listing, own_folder, read_folder, write_skill

_PLACES = {
    "crash": "the function that crashes",
    "caller": "a caller of the function that crashes",
    "callee": "the function that returned the bad value",
    "writer": "the function that wrote the bad value",
    "allocation": "the function that allocated the memory",
    "free": "the function that freed the memory",
}
_HOW = {"before": "Before {}, add {}.", "after": "After {}, add {}."}


def copy_skills(skills: Sequence[Skill], folder: Path) -> int:
    """How many were new there. A duplicate is left out, and no file is replaced."""
    there = read_folder(folder).skills
    gists = {skill.gist for skill in there}
    copied = 0
    for skill in skills:
        if skill.gist not in gists and not os.path.lexists(folder / skill.store / f"{skill.name}.md"):
            write_skill(folder, skill.store, skill.name, skill.text)
            gists.add(skill.gist)
            copied += 1
    return copied


def import_skills(folder: Path) -> tuple[int, Listing]:
    listing = read_folder(folder)
    if not listing.skills and not listing.broken:
        raise BadInput(f"{folder} holds no skills.", "Name a folder that `workbench skills export` has written.")
    return copy_skills(listing.skills, own_folder()), listing


def as_rules(skills: Sequence[Skill]) -> str:
    """Markdown for an AGENTS.md, from the corrections that hold beyond one bug."""
    rules: dict[str, dict[str, None]] = {}
    for header in (skill.header for skill in skills):
        for rule in _sentences(header.effect or Effect()):
            rules.setdefault(header.bug_class or "any failure", {})[f"- {rule}"] = None
    if not rules:
        raise BadInput(
            "No skill holds a general rule yet.", "They come from your corrections to RepairSpecs and patches."
        )
    sections = (f"### When you repair {code(kind)}\n\n" + "\n".join(own) for kind, own in sorted(rules.items()))
    legend = "`$1`, `$name` and so on stand for any variable, and `$exit` for the function's way of failing."
    return "\n\n".join(["## Repairing crashes", legend, *sections])


def _sentences(effect: Effect) -> list[str]:
    found = [f"Put the fix in {_PLACES[effect.place]}."] if effect.place in _PLACES else []
    if condition := effect.condition:
        found.append(f"Require {code(condition.write)}, not {code(condition.find)}.")
    if patch := effect.patch:
        found.append(_HOW.get(patch.how, "Replace {} with {}.").format(code(patch.find), code(patch.write)))
    if effect.edits and not effect.patch:
        found += [_in_words(hunk) for hunk in effect.edits[0].hunks if not hunk.is_anchor]
    if effect.prefer_shape:
        found.append(f"Prefer a patch of the shape {code(effect.prefer_shape)}.")
    if effect.avoid_shape:
        found.append(f"Avoid a patch of the shape {code(effect.avoid_shape)}.")
    return found


def _in_words(hunk: Hunk) -> str:
    if not hunk.find:
        return f"Between {code(hunk.above)} and {code(hunk.below)}, add {code(hunk.write)}."
    return f"Replace {code(hunk.find)} with {code(hunk.write)}." if hunk.write else f"Remove {code(hunk.find)}."
