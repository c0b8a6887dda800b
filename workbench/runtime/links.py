"""The links of a tree, in a copy of it. One that leads out of the tree is never followed."""

import os
from collections.abc import Mapping
from pathlib import Path

from workbench.runtime.sandbox.installed import is_system

NAMED_LINKS = 3
ADVICE = "Give --src a folder that holds both ends, or put a copy in the link's place."


def far_end(origin: Path, name: str, text: Path) -> Path | None:
    """Where a link leads in the engineer's file system. None if it stays within any copy of the tree as it is."""
    way = Path(os.path.normpath(Path(name).parent / text))
    if not way.is_absolute() and way.parts[:1] != ("..",):
        return None
    return Path(os.path.realpath((origin / name).parent / text))


def is_missed(end: Path) -> bool:
    """Whether the engineer's commands find something there that the sandbox's do not."""
    return os.path.exists(end) and not is_system(end)  # noqa: PTH110 - this never raises


def described(links: Mapping[str, Path], log: str = "") -> str:
    """A sentence for each of the first few. Those that the log names come first."""
    names = sorted(links, key=lambda name: (Path(name).name not in log, name))
    return " ".join(
        f"The link {name} leads out of the tree, to {links[name]}, and is not followed." for name in names[:NAMED_LINKS]
    )
