"""What a session leaves for later ones."""

from msgspec import Struct


class Learned(Struct, frozen=True):
    """A skill that this session wrote."""

    name: str
    store: str  # corrections, mutations or experiences
    text: str  # the Markdown file
