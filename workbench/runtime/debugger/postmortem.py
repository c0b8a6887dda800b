"""With the program's file at hand: a report from a core file, and names for frames that have only addresses."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath

from workbench.errors import BadInput

SECONDS = 60
ADDRESSES = 2000
_BARE = re.compile(r"(#\d+ +0x[0-9a-f]+) +(?:in \S+ +)?\((\S[^()\n]*)\+(0x[0-9a-f]{1,16})\)(?: \(BuildId: \w+\))?")


def is_core(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(18)
    return head[:4] == b"\x7fELF" and head[16:] in (b"\4\0", b"\0\4")


def backtrace_of(core: Path, binary: Path, sandbox: tuple[str, str]) -> str:
    line = 'gdb -nx -batch -iex "set auto-load off" -ex "set width 0" -ex "bt 256" "$FILE0" "$FILE1"'
    return _output(line, [binary, core], sandbox)


def symbolized(report: str, binary: Path, sandbox: tuple[str, str]) -> str:
    own = (found[3] for found in _BARE.finditer(report) if PurePosixPath(found[2]).name == binary.name)
    if not (offsets := list(dict.fromkeys(own))[:ADDRESSES]):
        return report
    lines = _output(f'addr2line -fCe "$FILE0" {" ".join(offsets)} 2>/dev/null', [binary], sandbox).splitlines()
    places = zip(offsets, lines[::2], lines[1::2], strict=False)
    known = {offset: f"in {name} {place}" for offset, name, place in places if re.search(r"[^?]:[1-9]", place)}
    if not known:
        raise BadInput(
            f"{binary} has no lines for the report's frames.", "Give the same build, with debug information."
        )

    def named(found: re.Match[str]) -> str:
        is_known = PurePosixPath(found[2]).name == binary.name and found[3] in known
        return f"{found[1]} {known[found[3]]}" if is_known else found[0]

    return _BARE.sub(named, report)


def _output(line: str, files: Sequence[Path], sandbox: tuple[str, str]) -> str:
    """Both tools parse what a stranger may have made, so they run in the sandbox."""
    from workbench.runtime.sandbox import Mount, open_sandbox

    if missing := next((path for path in files if not path.is_file()), None):
        raise BadInput(f"{missing} is not a file.", "Check the path.")
    mounts = [Mount(path.resolve(), f"/given/{number}") for number, path in enumerate(files)]
    with closing(open_sandbox(*sandbox)) as opened:
        names = {f"FILE{number}": opened.where(mount) for number, mount in enumerate(mounts)}
        return opened.run(line, mounts, "/", names, seconds=SECONDS).text
