"""Split a log at the headlines of its reports, and read each."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from msgspec.structs import replace

from workbench.facts.failure import Failure, Frame
from workbench.reports import backtrace, races, valgrind
from workbench.reports.access import read_access
from workbench.reports.frames import function_name, read_frame
from workbench.reports.kinds import fatal_kind, undefined_kind
from workbench.reports.paste import LINE_CHARACTERS, plain, without_prefix
from workbench.reports.traces import read_traces

REPORTS = 2000  # read from one log: room for a fatal error after a flood of recoverable ones

# Each starts with a literal, which keeps the search through a long log quick.
_TOOL = r"(?P<tool>(?:Address|Leak|Memory|UndefinedBehavior)Sanitizer|libFuzzer):? (?P<what>\w.*)"
_HEADLINES = (
    re.compile(rf"ERROR: {_TOOL}"),
    re.compile(r"WARNING: (?P<tool>MemorySanitizer): (?P<what>use-of.*)"),
    re.compile(r": runtime error: (?P<undefined>.+)"),
    re.compile(r": (?P<assertion>Assertion [`'‘].*)"),
)
_PLACE = re.compile(r"(?P<file>.+?):(?P<line>\d{1,9})(?::(?P<column>\d{1,9}))?(?:: (?P<function>.*))?$")
_STACK_TITLE = re.compile(
    r"(?P<freed>freed by thread)|(?P<allocated>allocated by thread|Uninitialized value was created)"
    r"|(?P<direct>Direct leak of)|(?P<indirect>Indirect leak of)"
    r"|(?P<other>is located in stack of|created by \S+ here|was stored to memory at)"
)
_TIMED_OUT = re.compile(r"\btimed out\b|\*\*\*Timeout|\ATimeout\b", re.IGNORECASE)
_SANITIZERS = {"MemorySanitizer": "memory"}  # AddressSanitizer shows what the others catch


def read_report(text: str) -> Failure | None:
    """The failure that matters most in a log, if it holds one."""
    return next(iter(read_reports(text)), None)


def read_reports(text: str) -> list[Failure]:
    """Every failure in a log: those that ended a run, then undefined behaviour that it survived, then leaks."""
    text = plain(text)
    failures: list[Failure] = []
    for before, headline, body in _sections(text):
        failure = _read(before, headline, body)
        if failures and failures[-1].kind == "assertion-failure" and failure.kind == "abort":
            assertion = failures.pop()
            failure = replace(
                failure, kind=assertion.kind, message=assertion.message, frames=failure.frames or assertion.frames
            )
        failures.append(failure)
    if not any(one.frames for one in failures) and (traces := read_traces(text)):
        return traces
    # A failed assertion names only its own line, and a tool that watched the run has the stack.
    is_bare = all(one.kind == "assertion-failure" and len(one.frames) < 2 for one in failures)
    if is_bare and (watched := races.read(text) or valgrind.read(text) or backtrace.read(text)):
        said = failures[0] if failures and watched[0].kind in ("abort", "assertion-failure") else None
        return [replace(said, frames=watched[0].frames)] if said else watched
    if not failures and _TIMED_OUT.search(text):
        return [Failure(kind="hang", message="The run timed out.")]
    return sorted(failures, key=lambda one: (one.kind == "memory-leak", one.message.startswith("runtime error")))


def _sections(text: str) -> Iterator[tuple[str, re.Match[str], str]]:
    """For each headline: what precedes it on its line, the headline, and the text up to the next."""
    found = [match for pattern in _HEADLINES for match in islice(pattern.finditer(text), REPORTS)]
    for headline, following in pairwise([*sorted(found, key=re.Match.start), None]):
        assert headline
        before = text[max(0, headline.start() - LINE_CHARACTERS) : headline.start()].rpartition("\n")[2]
        yield before, headline, text[headline.end() : following.start() if following else None]


def _read(before: str, headline: re.Match[str], body: str) -> Failure:
    body, summary, _ = body.partition("SUMMARY: ")
    words = {name: value[:LINE_CHARACTERS].rstrip(" \t`") for name, value in headline.groupdict().items()}
    if "assertion" in words:
        program_and_place = without_prefix(before)
        frames = _headline_frame(re.sub(r"^[^:]*: ", "", program_and_place))
        return Failure(kind="assertion-failure", message=words["assertion"], frames=frames, sanitizer="address")
    stacks = _stacks(body)
    compiler = _compiler(words.get("tool", ""), [frame for stack in stacks.values() for frame in stack])
    if "undefined" in words:
        kind, check = undefined_kind(words["undefined"])
        frames = stacks.get("crash") or _headline_frame(without_prefix(before))
        message = f"runtime error: {words['undefined']}"
        compiler = compiler or ("clang" if summary else "")
        return Failure(kind=kind, message=message, frames=frames, sanitizer=check, compiler=compiler)
    leak = stacks.get("direct") or stacks.get("indirect", ())
    return Failure(
        kind=fatal_kind(words["what"]),
        message=f"{words['tool']}: {words['what']}",
        frames=leak or stacks.get("crash", ()),
        allocated_at=leak or stacks.get("allocated", ()),
        freed_at=stacks.get("freed", ()),
        access=read_access(body),
        leaked=sum(map(int, re.findall(r"leak of \d+ byte\(s\) in (\d{1,12}) object", body))),
        sanitizer=_SANITIZERS.get(words["tool"], "address"),
        compiler=compiler,
    )


def _headline_frame(text: str) -> tuple[Frame, ...]:
    place = _PLACE.match(text)
    if not place:
        return ()
    function = function_name(place["function"] or "")
    return (Frame(function=function, file=place["file"], line=int(place["line"]), column=int(place["column"] or 0)),)


def _stacks(body: str) -> dict[str, tuple[Frame, ...]]:
    """The first stack under each title. Lines that are neither, such as the program's own, are passed over."""
    stacks: dict[str, list[Frame]] = {"crash": []}
    stack, last = stacks["crash"], -1
    for line in body.split("\n"):
        if "#" in line and len(line) <= LINE_CHARACTERS and (numbered := read_frame(line)):
            if numbered[0] < last or numbered[0] == last == 0:
                stack = []  # a stack without a title belongs to something else
            last = numbered[0]
            stack.append(numbered[1])
        elif title := _STACK_TITLE.search(line):
            stack, last = [], -1
            stacks.setdefault(title.lastgroup or "", stack)
    return {title: tuple(stack) for title, stack in stacks.items()}


def _compiler(tool: str, frames: list[Frame]) -> str:
    places = "\n".join({frame.file or frame.module for frame in frames})
    if re.search(r"libsanitizer/|\blib(a|ub|l)san\.so", places):
        return "gcc"
    if tool in ("MemorySanitizer", "libFuzzer") or re.search(r"compiler-rt|libclang_rt|\.dylib|\bdyld\b", places):
        return "clang"
    # Only LLVM's symbolizer prints columns.
    if any(frame.column for frame in frames):
        return "clang"
    return "gcc" if any(frame.line for frame in frames) else ""
