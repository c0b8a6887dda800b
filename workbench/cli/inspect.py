"""`inspect`: what is read from a report."""

import json
from argparse import Namespace
from collections.abc import Iterator

import msgspec

from workbench.cli.jobs import no_report, report_text
from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.facts.failure import Access, Failure, Frame
from workbench.reports import read_reports
from workbench.reports.paths import TreeIndex

SHOWN_FRAMES = 30  # of each stack; --json has them all


def inspect(arguments: Namespace) -> int:
    text = report_text(arguments)
    if not (failures := read_reports(text)):
        raise no_report(arguments.report, text)
    failure = failures[0]
    if arguments.src:
        if not arguments.src.is_dir():
            raise BadInput(f"--src {arguments.src} is not a folder.", "Check the path.")
        failure = TreeIndex(arguments.src).match(failure)
    if arguments.json:
        say(json.dumps(msgspec.to_builtins(failure), indent=2))
        return 0
    say("\n".join(_describe(failure)))
    if others := {(other.kind, other.frames[:3]) for other in failures} - {(failures[0].kind, failures[0].frames[:3])}:
        kinds = ", ".join(sorted({kind for kind, _ in others}))
        say(f"\nThe log also holds: {kinds}. To work on one of those, cut the log down to it.")
    return 0


def _describe(failure: Failure) -> Iterator[str]:
    yield failure.headline
    facts = {
        "message": failure.message,
        "access": _access(failure.access) if failure.access else "",
        "leaked": f"{failure.leaked} allocations" if failure.leaked else "",
        "sanitizer": failure.sanitizer,
        "compiler": failure.compiler,
        "language": failure.language,
    }
    yield from (f"  {label:11}{text}" for label, text in facts.items() if text)
    stacks = {"Stack": failure.frames, "Freed at": failure.freed_at, "Allocated at": failure.allocated_at}
    stacks["Races with"] = failure.raced_at
    for title, frames in stacks.items():
        if frames and not (title == "Stack" and frames == failure.allocated_at):
            yield f"\n{title}"
            yield from (f"  #{number:<3}{_frame(frame)}" for number, frame in enumerate(frames[:SHOWN_FRAMES]))
            if more := len(frames[SHOWN_FRAMES:]):
                yield f"  and {more} more"


def _access(access: Access) -> str:
    words = [("write" if access.write else "read") + f" of {access.size}"] if access.size else []
    if access.offset is not None:
        words.append(f"at offset {access.offset} of {access.object_name or 'an object'} ({access.object_size} bytes)")
    return " ".join(words) or ("write" if access.write else "read")


def _frame(frame: Frame) -> str:
    place = f"{frame.file}:{frame.line}" if frame.file else f"{frame.module}+{frame.offset:#x}"
    return f"{frame.function or '?'}  {place}"
