"""One input, tried on the original program or on a patched one."""

from msgspec import Struct

from workbench.facts.failure import Frame


class Try(Struct, frozen=True, tag=True):
    data: bytes
    diff: bytes | None = None


class Result(Struct, frozen=True, kw_only=True):
    ending: str  # such as "exit 0", or the failure
    has_failed: bool = False
    stdout: bytes = b""
    stderr: bytes = b""
    digest: int = 0  # of all standard output, which may be longer than what is kept
    is_cut: bool = False
    frames: tuple[Frame, ...] = ()  # the failure's, in the tree


class Compared(Struct, frozen=True, kw_only=True):
    """One of the runs behind a count in a verdict."""

    data: bytes | None  # None for a test of the project's own
    label: str  # where the input came from, or the test's name
    before: str
    after: str
    differs: bool
