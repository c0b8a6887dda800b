"""Small C programs with one bug each. A demo is built, crashed and repaired like any other tree."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.home import home


@dataclass(frozen=True)
class Demo:
    name: str
    title: str
    input: bytes

    def job(self) -> Job:
        """On a new copy, so that the patch can be applied to it."""
        (home() / "demos").mkdir(parents=True, exist_ok=True)
        tree = Path(tempfile.mkdtemp(dir=home() / "demos", prefix=""), self.name).absolute()
        shutil.copytree(Path(__file__).parent / self.name, tree)
        return Job(
            src=str(tree),
            input=self.input,
            input_name="crash.txt",
            build="make",
            run=f"./{self.name} @@",
            test="make check",
            corpus=str(tree / "samples"),
            sandbox=_sandbox(),
        )


def list_demos() -> tuple[Demo, ...]:
    """The default one first."""
    return (
        Demo("query", "A URL query parser reads past the end of its text", b"user=ada&note=50%2"),
        Demo("sprite", "A sprite renderer accepts one colour too many", b"3 2\n0 1 2\n7 8 3\n"),
        Demo("laps", "A lap timer divides by zero", b"kestrel 61 59 63\nheron\n"),
    )


def _sandbox() -> Literal["bubblewrap", "none"]:
    """The demos are the workbench's own code, so they alone may run where there is no sandbox."""
    from workbench.sandbox import open_sandbox

    try:
        open_sandbox("bubblewrap").close()
    except BadInput:
        return "none"
    return "bubblewrap"
