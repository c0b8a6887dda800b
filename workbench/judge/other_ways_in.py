"""Inputs that ask for a sibling of what the failing one asks for."""

import re
from collections.abc import Iterator, Sequence

from workbench.code.index import Code
from workbench.experiment.cases import Made
from workbench.facts.failure import Place

FRAMES = 6
SIBLINGS = 40
_WORD = re.compile(rb"[A-Za-z_]\w{2,}")


def sibling_names(code: Code, stack: Sequence[Place], data: bytes) -> Iterator[Made]:
    """Where a word of the input picks a function, as `sum` picks `do_sum`, the words that pick the ones beside it."""
    words = {word.decode() for word in _WORD.findall(data)}
    for function in dict.fromkeys(filter(None, map(code.function, stack[:FRAMES]))):
        word = max(sorted(one for one in words if one in function.short_name), key=len, default="")
        if not word or code.is_harness(function.source.file):
            continue
        head, _, tail = function.short_name.partition(word)
        pattern = re.compile(rf"{re.escape(head)}([A-Za-z]\w*){re.escape(tail)}")
        named = (pattern.fullmatch(one.short_name) for one in function.source.functions)
        for other in list(dict.fromkeys(found[1] for found in named if found))[:SIBLINGS]:
            yield "sibling name", re.sub(rb"\b%s\b" % word.encode(), other.encode(), data)
