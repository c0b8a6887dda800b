"""The files of a hand-over, and writing them."""

from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from workbench import owned
from workbench.facts.state import State
from workbench.handover.folder import check_folder, holds_patch, set_aside_unlisted
from workbench.handover.names import PATCH, RESULT, candidate_names, is_handed_over, is_test, witness_files
from workbench.handover.page import as_html
from workbench.handover.portable import handed_patch, portable
from workbench.handover.regression import RegressionTest, regression_test
from workbench.handover.report import report
from workbench.handover.result import result
from workbench.handover.sarif import as_sarif
from workbench.handover.text import as_markdown

if TYPE_CHECKING:
    from workbench.experiment.lab import Lab

_KEPT_TEST = RegressionTest(
    "The test beside this report is kept from an earlier hand-over of the same patch. "
    "It failed before the patch and passed after it then, and has not been run again."
)


def write_handover(state: State, lab: "Lab | None", out: Path) -> list[Path]:
    """Replace an earlier hand-over in `out`. Without a lab nothing is run, so no new regression test is offered."""
    check_folder(out, state.job)
    set_aside_unlisted(out)
    tree = lab.snapshot.root if lab else None
    written = _write(state, tree, None, out)  # first, because the test takes two builds and can be cancelled
    if lab and state.accepted:
        return _write(state, tree, regression_test(state, lab), out)
    return written


def _write(state: State, tree: Path | None, test: RegressionTest | None, out: Path) -> list[Path]:
    earlier = set(filter(is_handed_over, owned.unchanged_in(out)))
    kept = []
    if holds_patch(out, state) and not (test and test.files):
        kept = sorted(filter(is_test, earlier))
    files = _files(state, tree, _KEPT_TEST if kept else test)
    return owned.write(out, files, stale=earlier.difference(kept)) + [out / name for name in kept]


def _files(state: State, tree: Path | None, test: RegressionTest | None) -> dict[str, bytes]:
    """result.json comes last, so that whoever waits for it finds the rest."""
    files = {}
    if patch := handed_patch(state):
        files[PATCH] = patch
    for name, candidate in candidate_names(state).items():
        files[name] = portable(candidate.diff, Path(state.job.src))
    if test:
        files |= test.files
    blocks = report(state, test, tree)
    return {
        **files,
        **witness_files(state),
        "report.md": as_markdown(blocks).encode(),
        "report.html": as_html(blocks).encode(),
        "result.sarif": as_sarif(state, tree),
        RESULT: msgspec.json.format(msgspec.json.encode(result(state))) + b"\n",
    }
