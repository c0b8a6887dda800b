"""Undefined behaviour on the patch's own lines."""

from workbench.facts.failure import Failure
from workbench.judge.patch_check import PatchCheck
from workbench.runtime.run import Run


def is_brought_in(check: PatchCheck, run: Run, warning: Failure) -> bool:
    """A compiler may drop a check whose arithmetic is undefined. Elsewhere, the old line may have done the same."""
    if not (warning.own_frames and check.change.wrote(place := warning.stack[0])):
        return False
    is_arithmetic = warning.kind in ("integer-overflow", "undefined-behavior")
    if is_arithmetic and check.change.after.source(place.file).has_check(place.line):
        return True
    before = _with_the_same_checks(check, run.data)
    if any(old.kind == warning.kind and old.stack[:1] and old.stack[0].file == place.file for old in before.warnings):
        return False
    if before.failure:  # so there is no telling
        check.note("doubts", f"One of its lines has undefined behaviour on a failing variant: {warning.headline}.")
    return not before.failure


def _with_the_same_checks(check: PatchCheck, data: bytes) -> Run:
    """A run of the unpatched code. Only changed files get those checks, so each gets one more empty line."""
    touched = {file: old + b"\n" for file, (old, _) in check.change.files.items() if old}
    return check.subject.builds.program(touched).run(check.baseline.thorough(data))
