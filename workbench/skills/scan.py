"""Where else is this? The places in a tree that have the code which a skill's fix was made for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from workbench.code.dialects import code_in, dialect_of
from workbench.code.index import Code
from workbench.code.patterns import matched
from workbench.code.syntax import SIMPLE, text
from workbench.facts.failure import Place
from workbench.runtime.files import read_inside
from workbench.skills.effect import Effect, Rewrite
from workbench.skills.matching import matches_in
from workbench.skills.record import Skill

_CALL = re.compile(r"(?<![\w$])([A-Za-z_]\w*)\(")


class Suspect(NamedTuple):
    place: Place
    skill: Skill


def suspects(root: Path, skills: Iterable[Skill]) -> list[Suspect]:
    """By file and line. Nothing is built or run, so none of them is known to be a fault."""
    codes: dict[str, Code] = {}
    found: dict[tuple[Place, bytes], Suspect] = {}
    for skill in skills:
        effect = skill.header.effect
        if not (effect and effect.edits):
            continue
        language = dialect_of(effect.edits[0].file).name
        code = codes.setdefault(language, code_in(language, root, partial(read_inside, root)))
        for place in _places(code, effect):
            found.setdefault((place, skill.gist), Suspect(place, skill))
    return sorted(found.values(), key=lambda one: one.place)


def _places(code: Code, effect: Effect) -> Iterator[Place]:
    files = [file for file in code.files if not code.is_harness(file)]
    yield from (match.place for match in matches_in(code, effect.edits[0], files))
    if effect.patch and effect.patch.how == "statement":
        yield from _same_calls(code, effect.patch, files)


def _same_calls(code: Code, rewrite: Rewrite, files: Sequence[str]) -> Iterator[Place]:
    """A statement says enough without its surroundings only if the fix gave up a call that it makes."""
    for name in set(_CALL.findall(rewrite.find)) - set(_CALL.findall(rewrite.write)):
        for function in dict(code.calls_of(name, files)):
            statements = function.statements_of(*SIMPLE)
            yield from (function.place(one) for one in statements if matched(rewrite.find, text(one)) is not None)
