"""A name for a patch that someone has handed in, from what it does."""

import re
from collections.abc import Sequence
from itertools import accumulate

from workbench.diffs import written_lines
from workbench.diffs.make import changes_of, split_lines
from workbench.experiment.sources import Sources
from workbench.facts.failure import Place
from workbench.propose.causes import mended_by

QUOTED_CHARACTERS = 48
_CATCHES = re.compile(r"(?:except\b\s*\(?|catch\s*\(\s*(?:final )?)([A-Z][\w.]*)?")
_CHECKS = re.compile(r"(?:\}\s*)?(?:else\s+|el)?(?:if|while)\b\s*(.*)")


def summary_of(sources: Sources, diff: bytes, chain: Sequence[Place]) -> str:
    """An imperative line, about the change that lies nearest to the failure."""
    changes = sources.changes(diff)
    found = mended_by(sources.code(), changes, chain)
    if not found:
        first = next(iter(changes))
        verb = "Delete" if changes[first] is None else "Change" if sources.original(first) is not None else "Add"
        return f"{verb} {first}"
    place, deed = found
    old, new = sources.file(place.file), changes[place.file] or b""
    return f"{_deed(old, new, place.line, deed)} in {place.function or place.file}"


def _deed(old: bytes, new: bytes, line: int, known: str) -> str:
    lines = [one.decode(errors="replace").strip() for one in split_lines(new)]
    nearest = min(changes_of(old, new), key=lambda change: abs(change.old_start + 1 - line))
    written = [lines[number - 1] for number in sorted(written_lines(old, new))]
    for caught in filter(None, map(_CATCHES.match, (one.lstrip("} ") for one in written))):
        return f"Catch {caught[1] or 'every error'}"
    here = [one for one in lines[nearest.new_start : nearest.new_end] if one in written]
    for check in filter(None, map(_CHECKS.fullmatch, here)):
        if 0 < len(condition := _condition(check[1])) <= QUOTED_CHARACTERS:
            return f"Check {condition}"
    if not known.startswith("changes"):
        return _imperative(known)
    if here:
        return f"Write {_quoted(here[0])}"
    removed = b" ".join(split_lines(old)[nearest.old_start : nearest.old_end]).decode(errors="replace")
    return f"Remove {_quoted(removed)}" if nearest.new_start == nearest.new_end else "Rearrange the code"


def _condition(rest: str) -> str:
    """From what follows `if`. Nothing, if it goes on in the next line."""
    if rest.endswith((":", "{")) and not rest.startswith("("):
        return rest[:-1].strip()
    depths = accumulate((letter == "(") - (letter == ")") for letter in rest)
    end = next((at for at, depth in enumerate(depths) if not depth), 0)
    return rest[:-1] if rest.endswith(":") and end < len(rest) - 2 else rest[1:end].strip()


def _imperative(deed: str) -> str:
    """Such as `No longer free p`, from `no longer frees p`."""
    bare = re.sub(r"^((?:no longer )?\w+?)(ie)?s\b", lambda verb: verb[1] + ("y" if verb[2] else ""), deed)
    return bare[0].upper() + bare[1:]


def _quoted(code: str) -> str:
    code = " ".join(code.split()).removesuffix(";")
    return f"`{code}`" if len(code) <= QUOTED_CHARACTERS else f"`{code[:QUOTED_CHARACTERS]}…`"
