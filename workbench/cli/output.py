"""Everything that a command prints goes through here, so that foreign text stays text."""

import shlex
import sys
import textwrap
from typing import TextIO

from workbench.visible import visible


def say(text: str = "", to: TextIO | None = None) -> None:
    stream = to or sys.stdout
    encoding = stream.encoding or "utf-8"
    print(visible(text).encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)


def typed(*words: object) -> str:
    """A command for the user to type, quoted for their shell."""
    return shlex.join(map(str, words))


def complain(cause: str, next_step: str = "", detail: str = "") -> None:
    """The detail comes first, so that a long log does not push the message off the screen."""
    if detail:
        say(textwrap.indent(detail.rstrip(), "  | ", lambda _: True), sys.stderr)
    say(f"workbench: {cause} {next_step}".rstrip(), sys.stderr)
