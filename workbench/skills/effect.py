"""The part of a correction that holds in other programs. It is what lets a skill act without a model."""

from typing import Literal

from msgspec import Struct


class Rewrite(Struct, frozen=True, omit_defaults=True):
    """Code with its names made general: `$1`, `$2`... are variables or numbers, and `$exit` is a way to give up."""

    find: str
    write: str
    how: Literal["before", "after", "statement", "expression"] = "expression"


class Effect(Struct, frozen=True, kw_only=True, omit_defaults=True):
    place: str = ""  # where the fix belongs, as Explore reaches it: crash, caller, callee, allocation, free or writer
    condition: Rewrite | None = None
    patch: Rewrite | None = None
    prefer_shape: str = ""
    avoid_shape: str = ""
    steer: Literal["", "boost", "prune"] = ""  # `function`, in the same project
    function: str = ""
