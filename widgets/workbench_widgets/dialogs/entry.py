"""A line to type in."""

from dataclasses import replace
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input


class Entry(Input):
    """Its editing keys have priority, or text that is typed just after one of them would overtake it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        replace(binding, priority=True) for binding in Binding.make_bindings(Input.BINDINGS)
    ]
