"""Foreign text, with nothing left in it that a terminal or a page would act on."""

import re

# Control characters, those that reorder text or break its lines, and bytes that were not UTF-8.
_HIDDEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str | bytes) -> str:
    if isinstance(text, bytes):
        text = text.decode(errors="backslashreplace")
    return _HIDDEN.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
