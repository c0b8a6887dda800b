"""One container, through the Docker API: a shell that answers questions, and commands with pipes of their own."""

import contextlib
import os
import secrets
import signal
import socket
import struct
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import docker
from docker.errors import DockerException, ImageNotFound, NotFound
from docker.types import HostConfig, LogConfig

from workbench.errors import BadInput
from workbench.runtime.sandbox import limits
from workbench.runtime.sandbox.installed import SYSTEM

NOBODY = "65534:65534"
ROOT = "0:0"
LABEL = "workbench.runtime.sandbox"
HEADROOM = 2  # the kernel's limits hold the whole container, so the watcher must get to name a command's first
ANSWER_SECONDS = 120
ANSWER_BYTES = 256 << 20


class Engine:
    """The container's first process is a shell that reads from us. So it ends, and is removed, when we do."""

    def __init__(self, image: str) -> None:
        self._turn = threading.Lock()
        with _explained():
            self._api: Any = docker.from_env(timeout=ANSWER_SECONDS).api
            self._id = self._create(image, ())
            if not self._has_shell():  # an empty image is lent the system's programs, as bubblewrap shows them
                self._remove()
                self._id = self._create(image, [path for path in SYSTEM if not Path(path).is_symlink()])
            try:
                variables = self._api.inspect_container(self._id)["Config"]["Env"] or ()
                self.environment = {name: value for name, _, value in (one.partition("=") for one in variables)}
                self._shell = _Stream(self._api.attach_socket(self._id, {"stdin": 1, "stdout": 1, "stream": 1}))
                self._api.start(self._id)
            except BaseException:
                self._remove()
                raise

    def ask(self, line: str) -> bytes:
        """What a shell line prints. It takes a millisecond or two, where a new command takes a hundred."""
        end = secrets.token_hex(8)
        answer = bytearray()
        with self._turn, _explained():
            self._shell.write(os.fsencode(f"{{ {line}\n}} </dev/null 2>/dev/null; printf {end}\n"))
            while not answer.endswith(end.encode()):
                if not (chunk := self._shell.read()) or len(answer) > ANSWER_BYTES:
                    raise DockerException("the container has ended")
                answer += chunk
        return bytes(answer[: -len(end)])

    def start(self, argv: Sequence[str], user: str = NOBODY) -> "Command":
        with _explained():
            # It says nothing until it is told to: the client's HTTP buffer swallows what comes with the headers.
            told = ["sh", "-c", 'read -r _; echo $$; exec "$@" 2>&1', "sh", *argv]
            name = self._api.exec_create(self._id, told, stdin=True, user=user, workdir="/")["Id"]
            return Command(self._api, name, _Stream(self._api.exec_start(name, socket=True)))

    def close(self) -> None:
        self._remove()
        self._shell.close()
        self._api.close()

    def _create(self, image: str, lent: Sequence[str]) -> str:
        host = HostConfig(
            self._api.api_version,
            network_mode="none",
            cap_drop=["ALL"],
            security_opt=["no-new-privileges"],
            auto_remove=True,
            mem_limit=HEADROOM * limits.MEMORY_BYTES,
            pids_limit=HEADROOM * limits.PROCESSES,
            tmpfs={"/tmp": f"exec,mode=1777,size={limits.TMP_BYTES}"},
            shm_size=limits.TMP_BYTES,
            log_config=LogConfig(type="none"),
            binds=[f"{path}:{path}:ro" for path in lent if Path(path).exists()],
        )
        try:
            made = self._api.create_container(
                image,
                [],
                entrypoint=["sh"],
                stdin_open=True,
                user=NOBODY,
                labels=[LABEL],
                host_config=host,
                use_config_proxy=False,  # a proxy's address may hold a password
            )
        except (ImageNotFound, NotFound):
            raise BadInput(f"The Docker engine has no image {image}.", "Pull or build it first.") from None
        return str(made["Id"])

    def _has_shell(self) -> bool:
        try:
            for _ in self._api.get_archive(self._id, "/bin/sh")[0]:
                pass
        except NotFound:
            return False
        return True

    def _remove(self) -> None:
        with contextlib.suppress(DockerException, OSError):  # it is removing itself
            self._api.remove_container(self._id, force=True, v=True)


def save_from_image(image: str, path: str, file: IO[bytes]) -> None:
    """One folder of an image, as a tar archive. Nothing of the image is run."""
    with _explained(), contextlib.closing(docker.from_env(timeout=ANSWER_SECONDS).api) as api:
        try:
            made = api.create_container(image, ["true"], labels=[LABEL])["Id"]
            try:
                file.writelines(api.get_archive(made, path)[0])
            finally:
                api.remove_container(made, v=True)
        except NotFound:
            raise BadInput(f"The Docker engine has no image {image} with {path}.", "Pull it first.") from None


class Command:
    """The engine sends output in frames over a socket; two threads turn that into plain pipes."""

    def __init__(self, api: Any, name: str, stream: "_Stream") -> None:
        self._api = api
        self._name = name
        self._stream = stream
        self._status = -signal.SIGKILL.value
        self._ended = threading.Event()
        try:
            self.pid, rest = _greeted(stream)
        except BaseException:
            stream.close()
            raise
        stream.is_worth_waiting = lambda: bool(api.exec_inspect(name)["Running"])
        to_read, to_write = os.pipe()
        from_read, from_write = os.pipe()
        self.stdin: IO[bytes] | None = os.fdopen(to_write, "wb", 0)
        self.stdout: IO[bytes] | None = os.fdopen(from_read, "rb", 0)
        threading.Thread(target=self._send, args=(to_read,), daemon=True).start()
        threading.Thread(target=self._receive, args=(from_write, rest), daemon=True).start()

    def poll(self) -> int | None:
        return self._status if self._ended.is_set() else None

    def wait(self, timeout: float | None = None) -> int:
        if not self._ended.wait(timeout):
            raise subprocess.TimeoutExpired(self._name, timeout or 0)
        return self._status

    def _send(self, pipe: int) -> None:
        with contextlib.suppress(DockerException, OSError), os.fdopen(pipe, "rb", 0) as source:
            while chunk := source.read(1 << 16):
                self._stream.write(chunk)
            self._stream.socket.shutdown(socket.SHUT_WR)

    def _receive(self, pipe: int, first: bytes) -> None:
        try:
            with contextlib.suppress(DockerException, OSError), os.fdopen(pipe, "wb") as sink:
                chunk = first
                while chunk := chunk or self._stream.read():
                    sink.write(chunk)
                    sink.flush()
                    chunk = b""
                while (found := self._api.exec_inspect(self._name))["Running"]:
                    self._ended.wait(0.01)
                self._status = found["ExitCode"]
        finally:
            self._stream.close()
            self._ended.set()


def _greeted(stream: "_Stream") -> tuple[int, bytes]:
    """Let the command begin. Gives its process id, and the output that came with that."""
    stream.write(b"\n")
    said = b""
    while b"\n" not in said and (chunk := stream.read()):
        said += chunk
    pid, _, rest = said.partition(b"\n")
    if not pid.isdigit():
        raise DockerException(f"a command did not start: {said.decode(errors='replace')}")
    return int(pid), rest


class _Stream:
    """A command may be quiet for long, and a stalled engine for ever. After each silence, the engine is asked."""

    def __init__(self, opened: Any) -> None:
        self._opened = opened  # it holds the HTTP response, and the socket closes with that
        self.socket: socket.socket = getattr(opened, "_sock", opened)
        self.socket.settimeout(ANSWER_SECONDS)
        self.is_worth_waiting: Callable[[], bool] = lambda: False

    def write(self, data: bytes) -> None:
        while data:
            data = data[self._patiently(self.socket.send, data) :]

    def read(self) -> bytes:
        """One frame, or nothing at the end."""
        while len(head := self._exactly(8)) == 8:
            if size := struct.unpack(">4xI", head)[0]:
                return self._exactly(size)
        return b""

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()

    def _exactly(self, size: int) -> bytes:
        data = bytearray()
        while len(data) < size and (chunk := self._patiently(self.socket.recv, size - len(data))):
            data += chunk
        return bytes(data)

    def _patiently(self, transfer: Callable[[Any], Any], what: bytes | int) -> Any:
        while True:
            try:
                return transfer(what)
            except TimeoutError:
                if not self.is_worth_waiting():
                    raise


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (DockerException, OSError) as error:
        advice = "Check that it runs, and that DOCKER_HOST names it."
        raise BadInput("The Docker engine cannot be used.", advice, str(error)) from error
