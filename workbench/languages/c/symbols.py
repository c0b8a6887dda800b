"""Turn code addresses into places, with one addr2line kept alive for each module."""

import io
import os
import re
import threading
from collections.abc import Callable, Iterable, Sequence

from workbench.facts.failure import Frame
from workbench.runtime.sandbox import Mount, Sandbox
from workbench.runtime.sandbox.base import Process

_BATCH = 256  # addresses; few enough that the question fits in the pipe while the answer waits


class Symbols:
    def __init__(self, sandbox: Sandbox, mounts: Sequence[Mount], locate: Callable[[Frame], Frame]) -> None:
        self._sandbox = sandbox
        self._mounts = mounts
        self._locate = locate
        self._readers: dict[str, tuple[Process, io.BufferedReader[io.FileIO]]] = {}
        self._known: dict[tuple[str, int], Frame] = {}
        self._turn = threading.Lock()

    def frames(self, module: str, offsets: Sequence[int]) -> list[Frame]:
        with self._turn:
            new = sorted({offset for offset in offsets if (module, offset) not in self._known})
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                for offset, frame in zip(batch, self._ask(module, batch), strict=True):
                    self._known[module, offset] = frame
        return [self._known[module, offset] for offset in offsets]

    def close(self) -> None:
        for process, _ in self._readers.values():
            self._sandbox.stop(process)
        self._readers.clear()

    def _ask(self, module: str, offsets: Sequence[int]) -> Iterable[Frame]:
        if module not in self._readers:
            argv = ["sh", "-c", 'exec "$0" -fCe "$1" 2>/dev/null', self._sandbox.use("addr2line"), module]
            process = self._sandbox.start(argv, self._mounts, "/")
            assert isinstance(process.stdout, io.FileIO)
            self._readers[module] = process, io.BufferedReader(process.stdout)
        process, reader = self._readers[module]
        assert process.stdin
        try:
            process.stdin.write("".join(f"{offset:x}\n" for offset in offsets).encode())
        except BrokenPipeError:
            return [Frame(module=module, offset=offset) for offset in offsets]
        return [self._frame(reader.readline(), reader.readline(), module, offset) for offset in offsets]

    def _frame(self, name: bytes, place: bytes, module: str, offset: int) -> Frame:
        function = without_parameters(name.decode(errors="replace").strip().strip("?"))
        file, line = _file_and_line(place.decode(errors="replace"))
        return self._locate(Frame(function=function, file=file, line=line, module=module, offset=offset))


def _file_and_line(place: str) -> tuple[str, int]:
    found = re.match(r"(.*):(\d+)", place)
    if not found:
        return "", 0
    return os.path.normpath(found[1]).strip("?"), int(found[2])


def without_parameters(function: str) -> str:
    """`int ns::Box<int>::get(int) const` is `ns::Box::get`."""
    name = function.replace("(anonymous namespace)::", "")
    head, operator, rest = name.partition("operator")
    while (shorter := re.sub(r"<[^<>]*>|\[abi:\w+\]", "", head)) != head:
        head = shorter
    if operator and not re.match(r"\w", rest):
        return head.split(" ")[-1] + operator + re.sub(r"(?<=.)\(.*", "", rest)
    return (head + operator + rest).split("(")[0].split(" ")[-1]
