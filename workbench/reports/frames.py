"""One line of a stack, as a Frame."""

import re
from functools import lru_cache

from workbench.facts.failure import Frame

FRAME_CHARACTERS = 4000  # that are read of a frame from gdb or ThreadSanitizer

_NUMBERED = re.compile(r"#(\d{1,9})\s+0x[0-9a-fA-F]+\s+(in\s+)?(?=\S)")
_BUILD_ID = re.compile(r" \(BuildId: [0-9a-f]*\)?$")
_MODULE = re.compile(r"\((.+?)(?::(?:x86_64h?|arm64e?|i386))?\+0x([0-9a-fA-F]{1,16})\)")
_SOURCE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?(?: \(.*\))?")
_OPERATOR = re.compile(r"\boperator(?:\(\)|\[\]| (?:new|delete)(?: ?\[\])?|<=>|<<?=?|>>?=?|->\*?|/=?| (?=[A-Za-z_]))")
# A word that ends in parameters, with its qualifiers. Those of a lambda's outer function do not count.
_PARAMETERS_END = re.compile(r"\S[^\s(]*+\(\S*\)(?!\S| const::)(?: (?:const|volatile|&&?|\[_*\])(?= |$))*")
_BRACKETED = re.compile(r"\(_*\)_*|<_*>|\[_*\]")  # in a masked text
_CLONE = re.compile(r"\.(?:part|isra|constprop|cold|lto_priv|llvm)\b.*|\+0x[0-9a-f]+$")


@lru_cache(maxsize=4096)
def read_frame(line: str) -> tuple[int, Frame] | None:
    """The frame's number and the frame. One that was cut off before its place counts as none."""
    start = _NUMBERED.search(line)
    if not start:
        return None
    described = _BUILD_ID.sub("", line[start.end() :].rstrip(" \t`"))
    end = _signature_end(_masked(described)) if start[2] else 0
    frame = _frame(function_name(described[:end]), described[end:].strip())
    return (int(start[1]), frame) if frame else None


def _frame(function: str, place: str) -> Frame | None:
    if module := _MODULE.fullmatch(place):
        return Frame(function=function, module=module[1], offset=int(module[2], 16))
    if source := _SOURCE.fullmatch(place):
        return Frame(function=function, file=source[1], line=int(source[2]), column=number_in(source, 3))
    if place.startswith("(<"):  # (<unknown module>)
        return Frame(function=function)
    if re.search(r"\.\w+$", place):
        return Frame(function=function, file=place)
    return None


def number_in(found: re.Match[str], group: str | int) -> int:
    """A line or a column, which is 0 where a report leaves it out."""
    return int(found[group] or 0)


def function_name(signature: str) -> str:
    """`int ns::Box<T>::at(long) const` as `ns::Box::at`: the name as the source spells it."""
    signature = signature.replace("(anonymous namespace)::", "").replace("{anonymous}::", "")
    mask = _masked(signature).replace(") const::", ")______::")
    words = list(re.finditer(r"[^ *&]\S*", mask))
    if not words:
        return ""
    name = next(filter(_has_parameters, words), words[-1])
    kept = ""
    position = name.start()
    for group in _BRACKETED.finditer(mask, *name.span()):
        kept += signature[position : group.start()]
        position = group.end()
    return _CLONE.sub("", kept + signature[position : name.end()])


def _has_parameters(word: re.Match[str]) -> bool:
    return "(" in word[0][1:]


def _signature_end(mask: str) -> int:
    """Both a signature and a path may hold spaces. The parameters end the first, or else its first word does."""
    for word in re.finditer(r"\S+", mask):
        if re.search(r"[/\\]", word[0]):
            break
        if parameters := _PARAMETERS_END.match(mask, word.start()):
            return parameters.end()
    return len(mask.partition(" ")[0])


def _masked(text: str) -> str:
    """The same length, with operators' symbols and all that is inside brackets blanked by underscores."""
    if not re.search(r"[(<\[{]|operator", text):
        return text
    mask = []
    depth = 0
    for character in _OPERATOR.sub(lambda found: "o" * len(found[0]), text):
        if character in ")>]}":
            depth = max(depth - 1, 0)
        mask.append("_" if depth else character)
        if character in "(<[{":
            depth += 1
    return "".join(mask)
