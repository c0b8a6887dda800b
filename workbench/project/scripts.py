"""Guess the lines for a program whose stack trace shows where it started. Each word from the report is quoted."""

import shlex
from pathlib import Path, PurePosixPath

from workbench.facts.failure import Failure
from workbench.reports.paths import TreeIndex


def propose_lines(root: Path, failure: Failure) -> tuple[str, str]:
    """The build and the run, or nothing if the program did not start in the tree, as under a test runner."""
    pairs = zip(failure.frames, TreeIndex(root).match(failure).frames, strict=True)
    reported, first = next((pair for pair in reversed(list(pairs)) if pair[1].in_tree), (None, None))
    if not (reported and first):
        return "", ""
    file, function = f"./{first.file}", reported.function.rpartition(".")[2]
    if failure.language == "python" and function == "<module>":
        return "", f"python3 {shlex.quote(file)} @@"
    if failure.language == "javascript" and b"argv" in (root / file).read_bytes():
        return "", f"node {shlex.quote(file)} @@"
    if failure.language == "go" and function == "main":
        return f"go build -o workbench-program {shlex.quote(file.rpartition('/')[0])}", "./workbench-program @@"
    if failure.language == "java" and function == "main":
        sources, name = file.removesuffix(reported.file), str(PurePosixPath(reported.file).with_suffix(""))
        build = shlex.join(["javac", "-g", "-d", "workbench-classes", "-sourcepath", sources, file])
        return build, f"java -cp workbench-classes {shlex.quote(name.replace('/', '.'))} @@"
    return "", ""
