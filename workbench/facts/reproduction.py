"""What makes the failure happen again."""

from msgspec import Struct

from workbench.facts.failure import Failure


class Toolchain(Struct, frozen=True):
    compiler: str  # or interpreter
    sanitize: str = ""

    def __str__(self) -> str:
        return f"{self.compiler} and {self.sanitize}" if self.sanitize else self.compiler


class Reproduction(Struct, frozen=True, kw_only=True):
    toolchain: Toolchain
    failure: Failure
    input: bytes  # the job's, or the one that a search found
    minimised: bytes | None = None

    @property
    def smallest(self) -> bytes:
        return self.input if self.minimised is None else self.minimised
