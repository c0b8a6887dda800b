"""A lesson's folder. It may come from anyone, so it names nothing outside itself and cannot choose the sandbox."""

import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec

from workbench.errors import BadInput
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.home import home
from workbench.project.config import Line, Seconds
from workbench.project.named_files import read_file
from workbench.text import text_of

FORMAT_VERSION = 1
BUNDLED = Path(__file__).parent / "lessons"
FILE_BYTES = 1 << 20
RULE = "## The rule"
Kind = Literal["function", "value", "condition", "patch", "review"]
Text = Annotated[str, msgspec.Meta(min_length=1, max_length=600)]


class Question(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    kind: Kind
    ask: Text
    answer: Text  # one that is right; for a patch, its file
    wrong: tuple[Text, ...] = ()  # tempting ones
    hints: tuple[Text, ...] = ()
    at: str = ""  # FILE:LINE for a value or a condition; the patch's file for a review
    names: tuple[Text, ...] = ()  # a value must be made from one of these variables, if any are given

    @property
    def place(self) -> Place:
        file, _, line = self.at.rpartition(":")
        return Place(file, int(line))


class Stored(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    file: Text


# Text; pieces of text, where a number repeats the piece before it; or a file of the lesson.
Spelled = str | tuple[str | Annotated[int, msgspec.Meta(ge=0)], ...] | Stored


class Results(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What any right patch gives for some inputs."""

    hint: Text  # for a patch that does not
    runs: tuple[tuple[Spelled, Spelled], ...]  # an input, and all that is printed
    status: int = 0


class Ban(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A way to the right results that the story rules out."""

    adds: Text  # a regular expression, for each line that a patch writes
    hint: Text


class Plan(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    version: int
    title: Text
    language: Text
    cwe: Annotated[int, msgspec.Meta(gt=0, lt=100_000)]
    input: Text
    twin: str = ""  # by default, the first file in good/ that passes
    build: Line = ""
    run: Line
    test: Line = ""
    input_folder: Line = ""
    expect: Line = ""
    fails_when: Line = ""
    sanitize: Annotated[str, msgspec.Meta(pattern=r"\A[a-z,-]*\Z")] = ""
    timeout: Seconds | None = None
    question: Annotated[tuple[Question, ...], msgspec.Meta(min_length=1, max_length=20)]
    edit: tuple[Text, ...] = ()  # the files that a patch may change; by default, any
    result: tuple[Results, ...] = ()
    ban: tuple[Ban, ...] = ()


@dataclass(frozen=True)
class Lesson:
    folder: Path
    plan: Plan
    story: str
    rule: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        folder = folder.resolve()
        try:
            table = tomllib.loads(text_of(_inside(folder, "lesson.toml")))
            if isinstance(version := table.get("version"), int) and version > FORMAT_VERSION:
                raise BadInput(f"{folder} was written by a newer workbench (format {version}).", "Upgrade to use it.")
            plan = msgspec.convert(table, Plan)
            for pattern in (plan.fails_when, *(ban.adds for ban in plan.ban)):
                re.compile(pattern)
            text = text_of(_inside(folder, "lesson.md")).replace("\r\n", "\n")
        except (ValueError, re.error, msgspec.ValidationError, RecursionError) as error:
            raise BadInput(f"The lesson in {folder} cannot be read: {error}.") from error
        story, _, rule = text.partition(RULE)
        if not rule.strip():
            raise BadInput(f"{folder}/lesson.md has no section `{RULE}`.", "A lesson ends with its general rule.")
        for number, question in enumerate(plan.question, 1):
            if question.kind in ("value", "condition") and not re.fullmatch(r".+:[1-9]\d{0,8}", question.at):
                raise BadInput(f"Question {number} in {folder} needs a line.", 'Write `at = "FILE:LINE"`.')
        return cls(folder, plan, re.sub(r"\A\s*# .*", "", story).strip(), rule.strip())

    @property
    def name(self) -> str:
        return self.folder.name

    def file(self, name: str) -> bytes:
        return _inside(self.folder, name)

    @property
    def solution(self) -> bytes:
        """The author's patch, if it asks for one."""
        return next((self.file(one.answer) for one in self.plan.question if one.kind == "patch"), b"")

    def spelled(self, given: Spelled) -> bytes:
        if isinstance(given, Stored):
            return self.file(given.file)
        pieces = [b""]
        for piece in [given] if isinstance(given, str) else given:
            if isinstance(piece, str):
                pieces.append(piece.encode())
            elif sum(map(len, pieces)) + len(pieces[-1]) * piece <= FILE_BYTES:
                pieces[-1] *= piece
            else:
                raise BadInput(f"A result in {self.folder} is longer than {FILE_BYTES >> 20} MiB.")
        return b"".join(pieces)

    def inputs(self, folder: Literal["good", "bad"]) -> list[bytes]:
        return [self.file(f"{folder}/{path.name}") for path in sorted((self.folder / folder).glob("[!.]*"))]

    def job(self) -> Job:
        plan = self.plan
        for name in ("src", "good"):
            if (self.folder / name).is_symlink() or not (self.folder / name).is_dir():
                raise BadInput(f"The lesson in {self.folder} has no folder {name}.")
        return Job(
            src=str(self.folder / "src"),
            input=self.file(plan.input),
            input_name=Path(plan.input).name,
            build=plan.build,
            run=plan.run,
            test=plan.test,
            corpus=str(self.folder / "good"),
            input_folder=plan.input_folder,
            expect=plan.expect,
            fails_when=plan.fails_when,
            sanitize=plan.sanitize,
            timeout=plan.timeout,
            use_model=False,
            use_skills=False,
        )


def all_lessons() -> tuple[list[Lesson], list[str]]:
    """The bundled ones and then the user's own, with a sentence for each that was skipped."""
    lessons, broken = [], []
    for shelf in (BUNDLED, home() / "lessons"):
        for plan in sorted(shelf.glob("*/lesson.toml")):
            try:
                lessons.append(Lesson.read(plan.parent))
            except BadInput as error:
                broken.append(str(error))
    return lessons, broken


def find_lesson(name: str) -> Lesson:
    """By its folder, its name or its number."""
    if os.path.lexists(Path(name, "lesson.toml")):
        return Lesson.read(Path(name))
    for lesson in all_lessons()[0]:
        number, _, words = lesson.name.partition("-")
        if name in (lesson.name, words) or name.zfill(2) == number:
            return lesson
    raise BadInput(f"There is no lesson named {name}.", "`workbench learn` lists them.")


def _inside(folder: Path, name: str) -> bytes:
    path = Path(os.path.realpath(folder / name.replace("\0", "")))
    if not (path.is_relative_to(folder) and path.is_file()):
        raise BadInput(f"{name} is not a file in the lesson {folder}.")
    return read_file(path, "lesson's file", FILE_BYTES)
