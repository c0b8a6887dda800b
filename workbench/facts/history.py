"""Where a failure begins and ends in a project's history."""

from typing import Literal

from msgspec import Struct

# bad: it has the same failure. The last two say nothing either way.
Standing = Literal["bad", "good", "does not build", "fails otherwise"]


class Commit(Struct, frozen=True):
    id: str
    subject: str
    author: str
    date: str

    def __str__(self) -> str:
        """As a `Fixes:` line cites it."""
        return f'{self.id[:12]} ("{self.subject}")'


class Turn(Struct, frozen=True, kw_only=True):
    """The oldest commit that was seen to have the failure, or to be rid of it."""

    commit: Commit
    doubt: str = ""  # why an older one may be the first; nothing, if each parent was seen to be otherwise
    tags: tuple[str, ...] = ()  # that have the commit


class Since(Struct, frozen=True, kw_only=True):
    first_bad: Turn | None = None
    cure: Turn | None = None
    note: str = ""  # why there is no first bad commit, or what else was seen
    builds: int = 0  # for the first bad commit
    cure_builds: int = 0
