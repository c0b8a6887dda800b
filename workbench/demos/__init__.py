"""Small programs with one bug each. A demo is built, crashed and repaired like any other tree."""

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
    run: str
    build: str = ""
    test: str = ""

    def job(self) -> Job:
        """On a new copy, so that the patch can be applied to it."""
        (home() / "demos").mkdir(parents=True, exist_ok=True)
        tree = Path(tempfile.mkdtemp(dir=home() / "demos", prefix=""), self.name).absolute()
        shutil.copytree(Path(__file__).parent / self.name, tree, ignore=shutil.ignore_patterns("__pycache__"))
        return Job(
            src=str(tree),
            input=self.input,
            input_name="crash.txt",
            build=self.build,
            run=self.run,
            test=self.test,
            corpus=str(tree / "samples"),
            sandbox=_sandbox(),
        )


def list_demos() -> tuple[Demo, ...]:
    """The default one first."""
    return (
        _in_c("query", "a URL query parser reads past the end of its text", b"user=ada&note=50%2"),
        _in_c("sprite", "a sprite renderer accepts one colour too many", b"3 2\n0 1 2\n7 8 3\n"),
        _in_c("laps", "a lap timer divides by zero", b"kestrel 61 59 63\nheron\n"),
        Demo("guests", "Python: a name becomes part of a query", b"ada\nx' or 'a'='a\n", "python3 driver.py @@"),
        Demo(
            "prefs",
            "JavaScript: a merge writes to every object",
            b'{"editor": {"tabs": 8}, "__proto__": {"admin": true}}\n',
            "node driver.js @@",
        ),
        Demo("labels", "Go: a label is shorter than it says", b"3red9green\n", "./labels @@", "go build -o labels ."),
        Demo(
            "stock",
            "Java: a bad number escapes as the wrong exception",
            b"bolts, 40\nnuts, 1O\n",
            "java -cp classes Driver @@",
            "javac -d classes Driver.java Stock.java",
        ),
    )


def _in_c(name: str, title: str, data: bytes) -> Demo:
    return Demo(name, f"C: {title}", data, f"./{name} @@", "make", "make check")


def _sandbox() -> Literal["bubblewrap", "none"]:
    """The demos are the workbench's own code, so they alone may run where there is no sandbox."""
    from workbench.runtime.sandbox import open_sandbox

    try:
        open_sandbox("bubblewrap").close()
    except BadInput:
        return "none"
    return "bubblewrap"
