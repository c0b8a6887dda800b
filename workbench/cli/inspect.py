"""`inspect`: what is read from a report."""

import json
from argparse import Namespace
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from workbench.cli.jobs import no_report, report_text
from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.facts.failure import Access, Failure
from workbench.handover.origin import stacks_of
from workbench.reports import read_reports
from workbench.reports.paths import TreeIndex
from workbench.reports.versions import other_version


def inspect(arguments: Namespace) -> int:
    text = report_text(arguments)
    if not (failures := read_reports(text)):
        raise no_report(arguments.report, text)
    failure = failures[0]
    if arguments.src:
        if not arguments.src.is_dir():
            raise BadInput(f"--src {arguments.src} is not a folder.", "Check the path.")
        failure = TreeIndex(arguments.src).in_sources(failure)
        failure = replace(failure, note=other_version(arguments.src, text))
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
        "note": failure.note,
    }
    yield from (f"  {label:11}{text}" for label, text in facts.items() if text)
    yield from stacks_of(failure)


def _access(access: Access) -> str:
    words = "write" if access.write else "read"
    if access.size:
        words += f" of {access.size}"
    if access.offset is None:
        return words
    where = f"at offset {access.offset} of {access.object_name or 'an object'} ({access.object_size} bytes)"
    return f"{words} {where}" if access.size else where
