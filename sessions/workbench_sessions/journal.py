"""The append-only journal: one SQLite file, one row for each step or decision."""

import contextlib
import os
import secrets
import sqlite3
import sys
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from workbench.errors import BadInput
from workbench.facts.corrections import Correction
from workbench.facts.failure import Place
from workbench.facts.stage import Stage
from workbench.facts.state import State

FORMAT_VERSION = 2  # 2 only adds fields, so the rows of 1 are read as they are
APPLICATION_ID = 0x57424E43  # "WBNC", so that another program's database is not taken for a session
UNPACKED_BYTES = 512 << 20  # of a whole file, which may come from anyone
Kind = Literal["open", "step", "approve", "correct", "undo", "redo", "note"]
_FIELD_TYPES = {field.name: field.type for field in msgspec.structs.fields(State)}


class Pin(msgspec.Struct, frozen=True, kw_only=True):
    """What a note is pinned to. With neither a line nor a value, that is its entry's stage."""

    place: Place | None = None
    expression: str = ""
    suggestion: Correction | None = None


class Entry(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    stage: Stage
    note: str = ""
    commands: tuple[str, ...] = ()  # the shell lines that it ran
    changes: dict[str, msgspec.Raw] = {}  # the fields of State that it replaced
    by: str = ""  # who asked for it, in a shared session
    pin: Pin | None = None  # of a note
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


def is_journal(data: bytes) -> bool:
    """Whether these are the bytes of a session or an export."""
    return data.startswith(b"SQLite format 3") and int.from_bytes(data[68:72]) == APPLICATION_ID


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
            self._version = self._checked_version()

    def append(self, number: int, entry: Entry) -> None:
        with self._explained():
            if self._version < FORMAT_VERSION:  # so that an older release refuses the file, and names the cause
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
                self._version = FORMAT_VERSION
            row = zlib.compress(msgspec.msgpack.encode(entry), 1)
            self._db.execute("INSERT INTO entries VALUES (?, ?)", (number, row))

    def entries(self, *, own: bool = False) -> list[Entry]:
        """One's own session opens whole, however large it has grown."""
        rows = self._unpacked("SELECT entry FROM entries ORDER BY number", sys.maxsize if own else UNPACKED_BYTES)
        return [self._decoded(row) for row in rows]

    @property
    def is_export(self) -> bool:
        with self._explained():
            return bool(self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'sources'").fetchone())

    def keep_sources(self, sources: Mapping[str, bytes]) -> None:
        """Make it an export, which is only ever replayed."""
        with self._explained():
            self._db.execute("CREATE TABLE sources (files BLOB NOT NULL)")
            self._db.execute("INSERT INTO sources VALUES (?)", (zlib.compress(msgspec.msgpack.encode(sources)),))

    def sources(self) -> dict[str, bytes]:
        row = next(self._unpacked("SELECT files FROM sources", UNPACKED_BYTES), b"") if self.is_export else b""
        with self._explained():
            return msgspec.msgpack.decode(row, type=dict[str, bytes]) if row else {}

    def _decoded(self, row: bytes) -> Entry:
        with self._explained():
            return msgspec.msgpack.decode(row, type=Entry)

    def _unpacked(self, query: str, room: int) -> Iterator[bytes]:
        with self._explained():
            for (row,) in self._db.execute(query):
                data = zlib.decompressobj().decompress(row, room)
                if (room := room - len(data)) <= 0:
                    raise BadInput(f"The session {self.path} holds more than {UNPACKED_BYTES >> 20} MiB.")
                yield data

    def close(self) -> None:
        self._db.close()

    def _checked_version(self) -> int:
        if self._db.execute("SELECT 1 FROM sqlite_master WHERE type != 'table'").fetchone():  # a view can run for ever
            raise BadInput(f"{self.path} is not a workbench session.")
        [(application,)] = self._db.execute("PRAGMA application_id")
        [(version,)] = self._db.execute("PRAGMA user_version")
        if application != APPLICATION_ID:
            raise BadInput(f"{self.path} is not a workbench session.")
        if version > FORMAT_VERSION:
            raise BadInput(f"{self.path} was written by a newer workbench (format {version}).", "Upgrade to open it.")
        return int(version)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.IntegrityError as error:
            raise BadInput(f"Another workbench has added to {self.path}.", "Resume it again.") from error
        except (sqlite3.Error, zlib.error, msgspec.DecodeError, TypeError, UnicodeError) as error:
            raise BadInput(f"The session {self.path} cannot be used: {error}.") from error


def write_journal(path: Path, entries: Iterable[Entry], sources: Mapping[str, bytes] | None = None) -> None:
    """A new file, whole or not at all, and never over another. With sources it is an export."""
    if os.path.lexists(path):
        raise BadInput(f"{path} is there already.", "Choose another name.")
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with contextlib.closing(Journal(partial, create=True)) as journal:
            if sources is not None:
                journal.keep_sources(sources)
            for number, entry in enumerate(entries):
                journal.append(number, entry)
        partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)
