"""What a run does about the files that are already in its folder of results."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from workbench import owned
from workbench.diffs import normalise
from workbench.errors import BadInput
from workbench.facts.job import Job
from workbench.facts.state import State
from workbench.handover.names import PATCH, RESULT, is_handed_over, may_be_written
from workbench.handover.portable import handed_patch
from workbench.handover.result import Status, status
from workbench.reports.paste import decode_report

# After any other end the cause may be a mistyped command, which must not cost the earlier results.
_VERDICTS = ("accepted", "rejected", "no-patch")


class _AnyResult(msgspec.Struct):
    """What tells the result.json of any release from another program's."""

    version: int
    status: Status
    gates: list[object]
    runs_to_patch: int | None


def check_folder(out: Path, job: Job) -> None:
    """Refuse a folder where someone's file has a name that the job's results may take. It changes nothing."""
    if not _has_unlisted_results(out):
        owned.check(out, [name for name in _names_in(out) if may_be_written(name, job)])


def holds_patch(out: Path, state: State) -> bool:
    """Whether the fix.patch there is the one that this state has accepted."""
    return PATCH in owned.unchanged_in(out) and (out / PATCH).read_bytes() == handed_patch(state)


def set_aside_unlisted(out: Path) -> None:
    """Results with no ledger may have been edited, so they are moved to a subfolder and never removed."""
    if _has_unlisted_results(out):
        names = filter(is_handed_over, _names_in(out))
        # result.json goes last: it is what marks the others, should the move be cut short.
        owned.set_aside(out, sorted(names, key=lambda name: name == RESULT))


def make_way(out: Path, job: Job) -> Path | None:
    """Move earlier results to a subfolder, so that an old patch never passes for this job's, even after a kill."""
    check_folder(out, job)
    set_aside_unlisted(out)
    owned.write(out, {})  # so that nobody waits for a repair to learn that the folder cannot be written
    earlier = sorted(filter(is_handed_over, owned.unchanged_in(out)))
    return owned.set_aside(out, earlier) if earlier else None


def discard_earlier(aside: Path, job: Job) -> None:
    """Remove what `make_way` moved, except for the only copy of something that the job was given."""
    written = {(aside.parent / name).read_bytes() for name in owned.unchanged_in(aside.parent)}
    earlier = {name: (aside / name).read_bytes() for name in owned.unchanged_in(aside)}
    owned.discard(aside, [name for name, data in earlier.items() if data in written or not _was_given(name, data, job)])


@contextlib.contextmanager
def replacing_results(out: Path, current: Callable[[], State]) -> Iterator[None]:
    """Around a run that writes to `out`. Earlier results stay in their subfolder unless it comes to a verdict."""
    check_folder(out, current().job)
    aside = None if holds_patch(out, current()) else make_way(out, current().job)
    yield
    if aside and status(current()) in _VERDICTS:
        discard_earlier(aside, current().job)


def _was_given(name: str, data: bytes, job: Job) -> bool:
    if name == PATCH and job.patch is not None:
        try:
            return normalise(Path(job.src), data) == job.patch
        except BadInput:  # the tree has moved on, so there is no telling
            return True
    with contextlib.suppress(BadInput):
        return data == job.input or decode_report(data) == job.report
    return False


def _has_unlisted_results(out: Path) -> bool:
    if RESULT in owned.written_in(out) or not (out / RESULT).is_file():
        return False
    try:
        msgspec.json.decode((out / RESULT).read_bytes(), type=_AnyResult)
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return False
    return True


def _names_in(out: Path) -> list[str]:
    with owned.explained(out):
        return [path.name for path in out.iterdir()] if out.exists() else []
