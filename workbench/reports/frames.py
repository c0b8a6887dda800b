"""One line of a stack, as a Frame."""

import re
from functools import lru_cache

from workbench.facts.failure import Frame

_NUMBERED = re.compile(r"#(\d{1,9})\s+0x[0-9a-fA-F]+\s+(in\s+)?(?=\S)")
_BUILD_ID = re.compile(r" \(BuildId: [0-9a-f]*\)?$")
_MODULE = re.compile(r"\((.+?)(?::(?:x86_64h?|arm64e?|i386))?\+0x([0-9a-fA-F]{1,16})\)")
_SOURCE = re.compile(r"(.+?):(\d{1,9})(?::(\d{1,9}))?(?: \(.*\))?")
_OPERATOR = re.compile(r"\boperator(?:\(\)|\[\]| (?:new|delete)(?: ?\[\])?|<=>|<<?=?|>>?=?|->\*?|/=?| (?=[A-Za-z_]))")
_AFTER_PARAMETERS = re.compile(r"(?: (?:const|volatile|&&?|\[_*\])(?= |$))*")
_CLONE = re.compile(r"\.(?:part|isra|constprop|cold|lto_priv|llvm)\b.*|\+0x[0-9a-f]+$")


@lru_cache(maxsize=4096)
def read_frame(line: str) -> tuple[int, Frame] | None:
    """The frame's number and the frame. One that was cut off before its place counts as none."""
    start = _NUMBERED.search(line)
    frame = start and _frame(_BUILD_ID.sub("", line[start.end() :].rstrip(" \t`")), named=bool(start[2]))
    return (int(start[1]), frame) if start and frame else None


def _frame(text: str, *, named: bool) -> Frame | None:
    end = _signature_end(_masked(text)) if named else 0
    function, place = function_name(text[:end]), text[end:].strip()
    if module := _MODULE.fullmatch(place):
        return Frame(function=function, module=module[1], offset=int(module[2], 16))
    if source := _SOURCE.fullmatch(place):
        return Frame(function=function, file=source[1], line=int(source[2]), column=int(source[3] or 0))
    if place.startswith("(<"):  # (<unknown module>)
        return Frame(function=function)
    return Frame(function=function, file=place) if re.search(r"\.\w+$", place) else None


def function_name(signature: str) -> str:
    """`int ns::Box<T>::at(long) const` as `ns::Box::at`: the name as the source spells it."""
    signature = signature.replace("(anonymous namespace)::", "").replace("{anonymous}::", "")
    mask = _masked(signature).replace(") const::", ")______::")
    words = list(re.finditer(r"[^ *&]\S*", mask))
    if not words:
        return ""
    name = next((word for word in words if "(" in word[0][1:]), words[-1])
    kept, position = [], name.start()
    for group in re.finditer(r"\(_*\)_*|<_*>|\[_*\]", name[0]):
        kept.append(signature[position : name.start() + group.start()])
        position = name.start() + group.end()
    return _CLONE.sub("", "".join([*kept, signature[position : name.end()]]))


def _signature_end(mask: str) -> int:
    """Both a signature and a path may hold spaces. The parameters end the first, or else its first word does."""
    for word in re.finditer(r"\S+", mask):
        if "/" in word[0] or "\\" in word[0]:
            break
        if word[0].endswith(")") and "(" in word[0][1:] and not mask.startswith(" const::", word.end()):
            qualifiers = _AFTER_PARAMETERS.match(mask, word.end())
            return qualifiers.end() if qualifiers else word.end()
    return len(mask.partition(" ")[0])


def _masked(text: str) -> str:
    """The same length, with operators' symbols and all that is inside brackets blanked by underscores."""
    if not re.search(r"[(<\[{]|operator", text):
        return text
    mask, depth = [], 0
    for character in _OPERATOR.sub(lambda found: "o" * len(found[0]), text):
        if character in ")>]}" and depth:
            depth -= 1
        mask.append("_" if depth else character)
        if character in "(<[{":
            depth += 1
    return "".join(mask)
