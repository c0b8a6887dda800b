"""The files of a hand-over, and writing them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from workbench.errors import BadInput
from workbench.facts.state import State
from workbench.handover.names import OWN_FILES, PATCH, RESULT, witness_files
from workbench.handover.page import as_html
from workbench.handover.regression import regression_test
from workbench.handover.report import report
from workbench.handover.result import result
from workbench.handover.sarif import as_sarif
from workbench.handover.text import as_markdown

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab


def write_handover(state: State, lab: "Lab | None", out: Path) -> list[Path]:
    """Replace an earlier hand-over in `out`. Without a lab nothing is run, so no regression test is offered."""
    clear_handover(out)
    files = {RESULT: msgspec.json.format(msgspec.json.encode(result(state))) + b"\n", **witness_files(state)}
    if state.accepted:
        files[PATCH] = state.accepted.diff
    written = write_files(out, files)  # first, because the test takes two builds and can be cancelled
    test = regression_test(state, lab) if lab and state.accepted else None
    blocks = report(state, test)
    pages = {"report.md": as_markdown(blocks).encode(), "report.html": as_html(blocks).encode()}
    pages["result.sarif"] = as_sarif(state)
    return written + write_files(out, pages | (test.files if test else {}))


def handover_in(out: Path) -> list[Path]:
    return [path for pattern in OWN_FILES for path in out.glob(pattern)]


def clear_handover(out: Path) -> None:
    """A patch from an earlier run must never pass for this run's."""
    with _explained(out):
        for path in handover_in(out):
            path.unlink()


def make_folder(out: Path) -> None:
    with _explained(out):
        out.mkdir(parents=True, exist_ok=True)


def write_files(out: Path, files: dict[str, bytes]) -> list[Path]:
    make_folder(out)
    with _explained(out):
        for name, data in files.items():
            partial = out / f".{name}.partial"  # half a patch on a full disk could still apply
            partial.unlink(missing_ok=True)
            partial.write_bytes(data)
            partial.replace(out / name)
    return [out / name for name in files]


@contextlib.contextmanager
def _explained(out: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(
            f"The results cannot be written to {out}: {error.strerror}.", "Choose another folder."
        ) from error
