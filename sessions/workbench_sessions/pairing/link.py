"""Typed messages over a Unix socket or loopback, behind a token. Pairs and classes both use it."""

import asyncio
import contextlib
import os
import re
import secrets
import shlex
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from workbench.errors import BadInput

PROTOCOL = 1
LOOPBACK = "127.0.0.1"
HELLO_BYTES, GUEST_BYTES, HOST_BYTES = 1 << 10, 1 << 20, 256 << 20  # of one message
HELLO_SECONDS = 5
CONNECTIONS = 200
TUNNEL_PORT = 7357
NAME = r"\A[^\x00-\x1f\x7f-\x9f]{1,40}\Z"


class Hello(msgspec.Struct, tag=True):
    token: str
    name: Annotated[str, msgspec.Meta(pattern=NAME)]
    have: Annotated[int, msgspec.Meta(ge=0)] = 0  # entries of the journal, after a dropped connection
    protocol: int = PROTOCOL


class Refused(msgspec.Struct, tag=True):
    """The last message on a connection."""

    reason: str


@dataclass(frozen=True)
class Invitation:
    token: str
    address: int | Path  # a port on loopback, or a Unix socket

    @classmethod
    def new(cls, address: int | Path) -> Self:
        return cls(secrets.token_hex(12), address)

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip().removeprefix("workbench join").strip(" '\"`")
        found = re.fullmatch(r"(\w{1,64})@(?:(/.+)|(.+):(\d{1,5}))", text)
        if not found or int(found[4] or 0) > 0xFFFF:
            raise BadInput("That is not an invitation.", f"One looks like TOKEN@{LOOPBACK}:{TUNNEL_PORT}.")
        if found[3] and found[3] not in (LOOPBACK, "localhost"):
            raise BadInput("Nothing is encrypted, so it joins only on this machine.", "Use the host's SSH tunnel.")
        return cls(found[1], Path(found[2]) if found[2] else int(found[4]))

    def __str__(self) -> str:
        return f"{self.token}@{self.address if isinstance(self.address, Path) else f'{LOOPBACK}:{self.address}'}"

    def admits(self, hello: Hello) -> bool:
        return secrets.compare_digest(self.token.encode(), hello.token.encode())

    @property
    def through_tunnel(self) -> tuple[str, "Invitation"]:
        """The command that someone on another machine runs first, and the invitation that they then use."""
        port = self.address if isinstance(self.address, int) else TUNNEL_PORT
        forward = f"{port}:{str(self).partition('@')[2]}"
        return shlex.join(["ssh", "-N", "-L", forward, socket.gethostname()]), Invitation(self.token, port)


class Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def dial(cls, invitation: Invitation, name: str, have: int = 0) -> Self:
        if not re.match(NAME, name):
            raise BadInput("A name has from 1 to 40 characters, on one line.", "Give --name.")
        address = invitation.address
        opening = (
            asyncio.open_connection(LOOPBACK, address)
            if isinstance(address, int)
            else asyncio.open_unix_connection(address)
        )
        link = cls(*await opening)
        await link.send(Hello(invitation.token, name, have))
        return link

    async def send(self, message: msgspec.Struct) -> None:
        self._writer.write(packed(message, HOST_BYTES))
        await self._writer.drain()

    async def receive(self, kinds: Any, limit: int) -> Any:
        """Raises BadInput for a refusal or a message that breaks the rules, and ConnectionError at the end."""
        try:
            size = int.from_bytes(await self._reader.readexactly(4))
            if size > limit:
                raise BadInput(f"A message of {size:,} bytes is over the limit of {limit:,}.")
            message = msgspec.msgpack.decode(await self._reader.readexactly(size), type=kinds | Refused)
        except asyncio.IncompleteReadError:
            raise ConnectionResetError from None
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise BadInput(f"A message cannot be read: {error}.") from None
        if isinstance(message, Refused):
            raise BadInput(message.reason)
        return message

    async def closed(self) -> None:
        """Wait until whoever uses it is done."""
        await self._writer.wait_closed()

    def close(self, reason: str = "") -> None:
        if reason and not self._writer.is_closing():
            self._writer.write(packed(Refused(reason), HOST_BYTES))
        self._writer.close()


class Door:
    """Listens, and hands each caller to `serve`, which raises BadInput to turn them away."""

    def __init__(self, serve: Callable[[Hello, Link], Awaitable[None]]) -> None:
        self._serve = serve
        self._links: set[Link] = set()
        self._server: asyncio.Server | None = None
        self.address: int | Path = 0
        self._socket: os.stat_result | None = None  # of the file that `open` made

    async def open(self, address: int | Path) -> None:
        """Port 0 is any free one."""
        if isinstance(address, Path) and os.path.lexists(address):
            raise BadInput(f"{address} is there already.", "Remove it, or choose another path.")
        try:
            if isinstance(address, Path):
                self._server = await asyncio.start_unix_server(self._answer, address)
                self.address = address.absolute()
                self._socket = address.lstat()
            else:
                self._server = await asyncio.start_server(self._answer, LOOPBACK, address)
                self.address = self._server.sockets[0].getsockname()[1]
        except OSError as error:
            raise BadInput(f"It cannot listen on {address}: {error.strerror or error}.") from error

    def close(self, reason: str = "") -> None:
        """Without a reason, callers try again."""
        if self._server:
            self._remove_socket()  # while it is open, no other file can be given its number
            self._server.close()
        for link in self._links:
            link.close(reason)
        self._server = None

    def _remove_socket(self) -> None:
        """Unless something else has taken its name since."""
        if self._socket and isinstance(self.address, Path):
            with contextlib.suppress(FileNotFoundError):
                if os.path.samestat(self.address.lstat(), self._socket):
                    self.address.unlink()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._links.add(link := Link(reader, writer))
        try:
            with contextlib.suppress(OSError, asyncio.CancelledError):  # a time-out is an OSError too
                if len(self._links) <= CONNECTIONS:
                    hello = await asyncio.wait_for(link.receive(Hello, HELLO_BYTES), HELLO_SECONDS)
                    if hello.protocol != PROTOCOL:
                        raise BadInput("The host runs another version of the workbench.")
                    await self._serve(hello, link)
        except BadInput as error:
            link.close(str(error))
        finally:
            self._links.discard(link)
            link.close()


def packed(message: msgspec.Struct, limit: int) -> bytes:
    data = msgspec.msgpack.encode(message)
    if len(data) > limit:
        raise BadInput(f"That is more than the {limit >> 20} MiB that one message may hold.")
    return len(data).to_bytes(4) + data


def unreachable(invitation: Invitation) -> BadInput:
    place = str(invitation).partition("@")[2]
    return BadInput(f"No workbench answers at {place}.", "Check that it is still open, and that any tunnel is up.")
