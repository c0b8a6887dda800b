"""One row of the table of keys."""

from typing import NamedTuple


class Key(NamedTuple):
    name: str  # in keys.toml
    default: str
    meaning: str

    @property
    def action(self) -> str:
        return action_of(self.name)


def action_of(name: str) -> str:
    return f"show('{name.removeprefix('show_')}')" if name.startswith("show_") else name
