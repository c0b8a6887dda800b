"""The reports of the sanitizers and of libFuzzer, and the line that a failed `assert` prints."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame
from workbench.reports.access import read_access
from workbench.reports.frames import FRAME_CHARACTERS, function_name, number_in, read_frame
from workbench.reports.kinds import fatal_kind, undefined_kind
from workbench.reports.paste import LINE_CHARACTERS, without_prefix

REPORTS = 2000  # read from one log: room for a fatal error after a flood of recoverable ones

# Each starts with a literal, which keeps the search through a long log quick.
_TOOL = r"(?P<tool>(?:Address|HWAddress|Leak|Memory|UndefinedBehavior)Sanitizer|libFuzzer):? (?P<what>\w.*)"
_HEADLINES = (
    re.compile(rf"ERROR: {_TOOL}"),
    re.compile(r"WARNING: (?P<tool>MemorySanitizer): (?P<what>use-of.*)"),
    re.compile(r": runtime error: (?<!panic: runtime error: )(?P<undefined>.+)"),
    re.compile(r": (?P<assertion>Assertion [`'‘].*)"),
    re.compile(r"Assertion failed: (?P<asserted>.*)"),
)
_ASSERTED = (
    re.compile(r"(?P<condition>.*) \((?P<file>[^:()]+): (?P<function>[^:\s]+): (?P<line>\d{1,9})\)"),  # musl
    re.compile(r"\((?P<condition>.*)\), function (?P<function>[^,]+), file (?P<file>[^,]+), line (?P<line>\d{1,9})"),
)
_TAG_CAUSE = re.compile(r"Cause: ([a-z -]+)")  # HWAddressSanitizer's headline is the same for every bad access
_TAG_KINDS = {"use-after-free": "heap-use-after-free", "stack tag-mismatch": "stack-buffer-overflow"}
_PLACE = re.compile(r"(?P<file>.+?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?(?:: (?P<function>.*))?$")
_STACK_TITLE = re.compile(
    r"(?P<freed>freed by thread)|(?P<allocated>allocated (?:by thread|here)|Uninitialized value was created)"
    r"|(?P<direct>Direct leak of)|(?P<indirect>Indirect leak of)"
    r"|(?P<other>is located in stack of|created by \S+ here|was stored to memory at)"
)
_LEAKED = re.compile(r"leak of \d+ byte\(s\) in (\d{1,12}) object")
_SANITIZERS = {"MemorySanitizer": "memory"}  # AddressSanitizer shows what the others catch


Stacks = dict[str, tuple[Frame, ...]]  # by the group of `_STACK_TITLE` that they follow, or else as "crash"


class _Section(NamedTuple):
    before: str  # what precedes the headline on its line
    headline: re.Match[str]
    body: str  # up to the summary, or else to the next headline
    has_summary: bool

    def said(self, group: str) -> str:
        return self.headline[group][:LINE_CHARACTERS].rstrip(" \t`")


def read(text: str) -> list[Failure]:
    """The failures in the order of the log."""
    failures: list[Failure] = []
    for failure in filter(None, map(_failure, _sections(text))):
        if failures and (failures[-1].kind, failure.kind) == ("assertion-failure", "abort"):
            failures[-1] = _aborted(failures[-1], failure)
        else:
            failures.append(failure)
    return failures


def _aborted(assertion: Failure, abort: Failure) -> Failure:
    """A failed assertion and the abort that follows it are one failure."""
    return replace(abort, kind=assertion.kind, message=assertion.message, frames=abort.frames or assertion.frames)


def _sections(text: str) -> Iterator[_Section]:
    headlines: list[re.Match[str]] = []
    for pattern in _HEADLINES:
        headlines += islice(pattern.finditer(text), REPORTS)
    headlines.sort(key=re.Match.start)
    ends = [*map(re.Match.start, headlines[1:]), len(text)]
    for headline, end in zip(headlines, ends, strict=False):
        before = text[max(0, headline.start() - LINE_CHARACTERS) : headline.start()].rpartition("\n")[2]
        body, summary, _ = text[headline.end() : end].partition("SUMMARY: ")
        yield _Section(before, headline, body, bool(summary))


def _failure(section: _Section) -> Failure | None:
    if section.headline.lastgroup == "asserted":
        return _other_assertion(section.said("asserted")[:FRAME_CHARACTERS])
    if section.headline.lastgroup == "assertion":
        return _assertion(section)
    if section.headline.lastgroup == "undefined":
        return _undefined(section)
    return _fatal(section)


def _assertion(section: _Section) -> Failure:
    program_and_place = without_prefix(section.before)
    frames = _headline_frame(re.sub(r"^[^:]*: ", "", program_and_place))
    return Failure(kind="assertion-failure", message=section.said("assertion"), frames=frames, sanitizer="address")


def _other_assertion(said: str) -> Failure | None:
    """As musl and macOS print one. Other languages use the same words, with no place."""
    for pattern in _ASSERTED:
        if found := pattern.match(said):
            frame = Frame(function=found["function"], file=found["file"], line=int(found["line"]))
            message = f"Assertion `{found['condition']}' failed."
            return Failure(kind="assertion-failure", message=message, frames=(frame,), sanitizer="address")
    return None


def _undefined(section: _Section) -> Failure:
    stacks = _stacks(section.body)
    kind, check = undefined_kind(section.said("undefined"))
    compiler = _compiler("", stacks)
    if not compiler and section.has_summary:  # gcc prints none
        compiler = "clang"
    return Failure(
        kind=kind,
        message=f"runtime error: {section.said('undefined')}",
        frames=stacks["crash"] or _headline_frame(without_prefix(section.before)),
        sanitizer=check,
        compiler=compiler,
    )


def _fatal(section: _Section) -> Failure:
    tool = section.said("tool")
    what = section.said("what")
    stacks = _stacks(section.body)
    leak = stacks.get("direct") or stacks.get("indirect", ())
    return Failure(
        kind=_tag_kind(section.body) if what.startswith("tag-mismatch") else fatal_kind(what),
        message=f"{tool}: {what}",
        frames=leak or stacks["crash"],
        allocated_at=leak or stacks.get("allocated", ()),
        freed_at=stacks.get("freed", ()),
        access=read_access(section.body),
        leaked=sum(map(int, _LEAKED.findall(section.body))),
        sanitizer=_SANITIZERS.get(tool, "address"),
        compiler=_compiler(tool, stacks),
    )


def _tag_kind(body: str) -> str:
    cause = _TAG_CAUSE.search(body)
    if not cause:
        return "wild-access"
    return _TAG_KINDS.get(cause[1], cause[1].replace("global-overflow", "global-buffer-overflow"))


def _headline_frame(text: str) -> tuple[Frame, ...]:
    place = _PLACE.match(text)
    if not place:
        return ()
    function = function_name(place["function"] or "")
    return (Frame(function=function, file=place["file"], line=int(place["line"]), column=number_in(place, "column")),)


def _stacks(body: str) -> Stacks:
    """The first stack under each title. Lines that are neither, such as the program's own, are passed over."""
    stack: list[Frame] = []
    stacks = {"crash": stack}
    last = -1
    for line in body.split("\n"):
        if "#" in line and len(line) <= LINE_CHARACTERS and (numbered := read_frame(line)):
            number, frame = numbered
            if number < last or number == last == 0:
                stack = []  # a stack without a title belongs to something else
            last = number
            stack.append(frame)
        elif title := _STACK_TITLE.search(line):
            stack = []
            last = -1
            stacks.setdefault(str(title.lastgroup), stack)
    return {title: tuple(stack) for title, stack in stacks.items()}


def _compiler(tool: str, stacks: Stacks) -> str:
    """gcc or clang, if the report gives it away."""
    frames = set(chain.from_iterable(stacks.values()))
    places = "\n".join({frame.file or frame.module for frame in frames})
    if re.search(r"libsanitizer/|\blib(a|ub|l)san\.so", places):
        return "gcc"
    if tool in ("MemorySanitizer", "libFuzzer") or re.search(r"compiler-rt|libclang_rt|\.dylib|\bdyld\b", places):
        return "clang"
    # Only LLVM's symbolizer prints columns.
    if any(frame.column for frame in frames):
        return "clang"
    return "gcc" if any(frame.line for frame in frames) else ""
