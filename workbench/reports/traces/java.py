"""Java's stack traces with their causes, as the JVM, JUnit and Jazzer print them."""

import re

from workbench.facts.failure import Failure, Frame
from workbench.reports.traces.common import failure, lines_of

_FRAME = re.compile(
    r"(?:at )?(?:\S*/)?(?P<owner>[\w.$]+)\.(?P<method>[\w$<>]+)\((?:(?P<file>\w+\.java):(?P<line>\d{1,9})|[\w. ]*)\)"
)
_HEADLINE = re.compile(
    r"""(?P<lead>Exception in thread "[^"]*" |Caused by: |Suppressed: |== Java Exception: |=> |)"""
    r"(?P<error>(?:[a-z]\w*\.)+[A-Z][\w$]*|[A-Z][\w$]*(?:Error|Exception))(?:: (?P<message>.*)|$)"
)


def read(text: str) -> list[Failure]:
    if ".java:" not in text:
        return []
    stacks: list[tuple[re.Match[str], list[Frame]]] = []
    for line in lines_of(text):
        if stacks and (frame := _FRAME.match(line)):
            stacks[-1][1].append(_frame(frame))
        elif headline := _HEADLINE.match(line):
            stacks.append((headline, []))
        elif stacks and (shared := re.match(r"\.\.\. (\d{1,9}) (?:more|common frames)", line)) and len(stacks) > 1:
            stacks[-1][1].extend(stacks[-2][1][-int(shared[1]) :])
    found: list[tuple[bool, Failure]] = []
    suppressed = False
    for head, frames in stacks:
        caused = head["lead"] == "Caused by: "
        suppressed = head["lead"] == "Suppressed: " or (suppressed and caused)
        if frames and not suppressed:
            logged = found.pop()[0] if caused and found else not head["lead"]
            found.append((logged, failure("java", head["error"], head["message"] or "", frames)))
    return [one for _, one in sorted(found, key=lambda pair: pair[0])]


def _frame(found: re.Match[str]) -> Frame:
    """A trace names no folder, but the package does."""
    *package, owner = found["owner"].split(".")
    owner, method = re.sub(r"\$\d+", "", owner).split("$")[-1], re.sub(r"^lambda\$|\$\d+$", "", found["method"])
    file = "/".join([*package, found["file"]]) if found["file"] else ""
    return Frame(function=f"{owner}.{owner if method == '<init>' else method}", file=file, line=int(found["line"] or 0))
