"""The seven stages, in order."""

from enum import StrEnum


class Stage(StrEnum):
    REPRODUCE = "reproduce"
    EXPLORE = "explore"
    CONTRAST = "contrast"
    SPECIFY = "specify"
    PATCH = "patch"
    VERIFY = "verify"
    LEARN = "learn"
    DONE = "done"

    @property
    def position(self) -> int:
        return list(Stage).index(self)
