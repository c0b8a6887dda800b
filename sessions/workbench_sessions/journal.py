"""The append-only journal: one SQLite file, one row for each step or decision."""

import contextlib
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

from workbench.errors import BadInput
from workbench.facts.stage import Stage
from workbench.facts.state import State

FORMAT_VERSION = 1
APPLICATION_ID = 0x57424E43  # "WBNC", so that another program's database is not taken for a session
Kind = Literal["open", "step", "approve", "correct", "undo", "redo"]
_FIELD_TYPES = {field.name: field.type for field in msgspec.structs.fields(State)}


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    stage: Stage
    note: str = ""
    commands: tuple[str, ...] = ()  # the shell lines that it ran
    changes: dict[str, msgspec.Raw] = {}  # the fields of State that it replaced
    time: float = msgspec.field(default_factory=time.time)

    def applied_to(self, state: State | None) -> State:
        values: dict[str, Any] = {
            name: msgspec.msgpack.decode(raw, type=_FIELD_TYPES[name]) for name, raw in self.changes.items()
        }
        return msgspec.structs.replace(state, **values) if state else State(**values)


def changes_between(old: State | None, new: State) -> dict[str, msgspec.Raw]:
    return {
        name: msgspec.Raw(msgspec.msgpack.encode(getattr(new, name)))
        for name in _FIELD_TYPES
        if old is None or getattr(old, name) != getattr(new, name)
    }


class Journal:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        with self._explained():
            uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)
            if create:
                self._db.executescript(
                    f"BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
                    "CREATE TABLE entries (number INTEGER PRIMARY KEY, entry BLOB NOT NULL); COMMIT;"
                )
            self._check_format()

    def append(self, number: int, entry: Entry) -> None:
        with self._explained():
            row = zlib.compress(msgspec.msgpack.encode(entry), 1)
            self._db.execute("INSERT INTO entries VALUES (?, ?)", (number, row))

    def entries(self) -> list[Entry]:
        with self._explained():
            rows = self._db.execute("SELECT entry FROM entries ORDER BY number")
            return [msgspec.msgpack.decode(zlib.decompress(row), type=Entry) for (row,) in rows]

    def close(self) -> None:
        self._db.close()

    def _check_format(self) -> None:
        [(application,)] = self._db.execute("PRAGMA application_id")
        [(version,)] = self._db.execute("PRAGMA user_version")
        if application != APPLICATION_ID:
            raise BadInput(f"{self.path} is not a workbench session.")
        if version > FORMAT_VERSION:
            raise BadInput(f"{self.path} was written by a newer workbench (format {version}).", "Upgrade to open it.")

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise BadInput(f"Another workbench has added to {self.path}.", "Resume it again.") from error
        except (sqlite3.Error, zlib.error, msgspec.DecodeError) as error:
            raise BadInput(f"The session {self.path} cannot be used: {error}.") from error
