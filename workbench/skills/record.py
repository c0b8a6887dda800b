"""A skill's file: TOML front matter for programs, Markdown for people.

`facts` holds, by store:

    corrections   stage, kind (`fix` for an accepted patch, with its author), rejected, accepted
    mutations     family, suffix, transformation, twin_distance, outcomes, yields
    experiences   repaired, runs, trigger, helped, misled; with a patch also shape, spec, runs_to_patch
"""

import re
import tomllib
from typing import Annotated, Any, Literal

import msgspec

from workbench.errors import BadInput
from workbench.skills.effect import Effect

FORMAT_VERSION = 1
STORES = ("corrections", "mutations", "experiences")
Shelf = Literal["own", "team", "starter"]
NAME = re.compile(r"\w[\w.-]{0,120}")
FRONT_MATTER = re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Header(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT_VERSION
    title: str
    project: str = ""  # with `bug_class`, what retrieval's first two tiers match
    bug_class: str = ""
    source: Literal["engineer", "gate", "session"] = "engineer"
    quality: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    effect: Effect | None = None
    facts: dict[str, Any] = {}  # particular to the store


class Skill(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    store: str
    header: Header
    body: str  # the Markdown under the front matter
    text: str  # the whole file
    shelf: Shelf = "own"

    @property
    def gist(self) -> bytes:
        """Equal for duplicates, which may differ in their names, places and quality."""
        header = self.header
        same = header.effect or [header.facts.get("family"), header.facts.get("transformation")]
        said = same if header.effect or self.store == "mutations" else [header.title, self.body]
        project = header.project if header.effect and header.effect.steer else ""
        return msgspec.json.encode([self.store, header.bug_class, project, said])

    def names(self, fact: str) -> list[str]:
        """Of other skills. Files are edited by hand, so a fact may be anything."""
        found = self.header.facts.get(fact)
        return [name for name in found if isinstance(name, str)] if isinstance(found, list) else []


def render(header: Header, body: str) -> str:
    import tomlkit

    table = {key: value for key, value in msgspec.to_builtins(header).items() if value is not None}
    return f"+++\n{tomlkit.dumps(_printable(table)).strip()}\n+++\n\n{_printable(body).strip()}\n"


def parse(name: str, store: str, text: str, shelf: Shelf = "own") -> Skill:
    """Raises BadInput, with the reason, if the text is not a skill."""
    text = text.replace("\r\n", "\n")
    if not (match := FRONT_MATTER.match(text)):
        raise BadInput(f"The skill {name} does not start with front matter between two +++ lines.")
    try:
        table = tomllib.loads(match[1])
        if isinstance(version := table.get("format"), int) and version > FORMAT_VERSION:
            raise BadInput(
                f"The skill {name} was written by a newer workbench (format {version}).", "Upgrade to use it."
            )
        header = msgspec.convert(table, Header)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise BadInput(f"The front matter of the skill {name} is broken: {error}.") from error
    return Skill(name=name, store=store, header=header, body=text[match.end() :].strip(), text=text, shelf=shelf)


def code(text: object) -> str:
    """Foreign text, inline."""
    line = " ".join(str(text).split())
    ticks = _ticks(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line or not line else f"`{line}`"


def block(text: str, language: str = "text") -> str:
    """Foreign text, as a paragraph."""
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def _ticks(text: str, least: int) -> str:
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)


def _printable(value: Any) -> Any:
    """Skills are printed as they are, so they hold no control characters."""
    if isinstance(value, dict):
        return {_printable(key): _printable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_printable(item) for item in value]
    return UNPRINTABLE.sub("\ufffd", value.replace("\r\n", "\n")) if isinstance(value, str) else value
