"""What `since` has found, in words."""

from collections.abc import Iterator

from workbench.facts.history import Since, Turn
from workbench.wording import counted


def told(found: Since) -> Iterator[str]:
    if found.note:
        yield found.note
    first, cure = found.first_bad, found.cure
    if first:
        yield from _turn("The oldest commit seen to fail is" if first.doubt else "The first bad commit is", first)
        failing = [tag for tag in first.tags if not (cure and tag in cure.tags)]
        yield f"  Tags that have it: {', '.join(first.tags) or 'none'}"
        if cure and first.tags:
            yield f"  Tags that have it without the cure: {', '.join(failing) or 'none'}"
    if cure:
        yield from _turn("It is already cured, at the latest by" if cure.doubt else "It is already cured by", cure)
        yield f"  First tag with the cure: {next(iter(cure.tags), 'none yet')}"
    more = f", and {found.cure_builds} to look for a cure" if found.cure_builds else ""
    yield f"That took {counted(found.builds, 'build')}{more}."


def _turn(lead: str, turn: Turn) -> Iterator[str]:
    yield f"{lead} {turn.commit}"
    yield f"  by {turn.commit.author}, {turn.commit.date}"
    if turn.doubt:
        yield f"  {turn.doubt}"
