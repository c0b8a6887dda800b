"""How far a learner has come. It is saved after every answer, and is all that a class is told."""

import secrets
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec

from workbench.errors import BadInput
from workbench.home import home
from workbench.rewrite import rewrite
from workbench.text import text_of

FORMAT_VERSION = 1
ANSWER_CHARACTERS = 120
KEPT_WRONG = 20
T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0, le=1_000_000)]
Words = Annotated[str, msgspec.Meta(max_length=255)]


class Work(msgspec.Struct):
    """On one question."""

    kind: Words
    tries: Count = 0
    hints: Count = 0
    solved: bool = False
    wrong: Annotated[list[Words], msgspec.Meta(max_length=KEPT_WRONG)] = []
    right: Words = ""  # the answer that was accepted


class Progress(msgspec.Struct, tag=True, kw_only=True):
    version: int = FORMAT_VERSION
    learner: Words = msgspec.field(default_factory=lambda: secrets.token_hex(8))  # tells namesakes apart
    current: Words = ""
    lessons: Annotated[
        dict[Words, Annotated[list[Work], msgspec.Meta(max_length=20)]], msgspec.Meta(max_length=200)
    ] = {}

    def is_done(self, lesson: str) -> bool:
        return lesson in self.lessons and all(work.solved for work in self.lessons[lesson])

    def save(self) -> None:
        store(self, home() / "progress.json")


def load_progress() -> Progress:
    return stored(Progress, home() / "progress.json") or Progress()


class _Versioned(msgspec.Struct):
    version: int


def stored(kind: type[T], path: Path) -> T | None:
    try:
        data = text_of(path.read_bytes())
        if (version := msgspec.json.decode(data, type=_Versioned).version) > FORMAT_VERSION:
            raise BadInput(f"{path} was written by a newer workbench (format {version}).", "Upgrade to use it.")
        return msgspec.json.decode(data, type=kind)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(f"{path} is damaged: {error}.", "Move it away to start afresh.") from error


def store(value: msgspec.Struct, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    rewrite({path: msgspec.json.encode(value)})
