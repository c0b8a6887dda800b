"""The part of a correction that holds in other programs. It is what lets a skill act without a model."""

from typing import Annotated, Literal

from msgspec import Meta, Struct


class Rewrite(Struct, frozen=True, omit_defaults=True):
    """Code with its names made general: `$1`, `$2`... are variables or numbers, and `$exit` is a way to give up."""

    find: str
    write: str
    how: Literal["before", "after", "statement", "expression"] = "expression"


class Hunk(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`find` becomes `write`, between `above` and `below`. `$name` stands for any name, and `$$` for a dollar sign."""

    above: str = ""
    find: str = ""
    below: str = ""
    write: str = ""
    line: int = 0  # how far below the edit's first hunk it was

    @property
    def old(self) -> str:
        return f"{self.above}\n{self.find}\n{self.below}"

    @property
    def is_anchor(self) -> bool:
        """Whether it changes nothing, and only shows what some names are called."""
        return not (self.find or self.write)


class Edit(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a diff did in one function, or at one place between functions. Its hunks share their names."""

    file: str = ""  # these two only choose among several places that fit
    function: str = ""
    hunks: Annotated[tuple[Hunk, ...], Meta(min_length=1)]
    is_new: bool = False  # the file was added


class Effect(Struct, frozen=True, kw_only=True, omit_defaults=True):
    place: str = ""  # where the fix belongs, as Explore reaches it: crash, caller, callee, allocation, free or writer
    condition: Rewrite | None = None
    patch: Rewrite | None = None
    role: str = ""  # of the function that `patch` is for, as `place` names it; empty for any
    edits: tuple[Edit, ...] = ()  # the whole of an accepted diff, the one at its cause first
    prefer_shape: str = ""
    avoid_shape: str = ""
    steer: Literal["", "boost", "prune"] = ""  # `function`, in the same project
    function: str = ""
