"""The build gate for C and C++: the project's own warnings, and what is left of a patch in a release build."""

import re
from collections.abc import Callable, Hashable
from functools import partial

from workbench.experiment.subject import Subject
from workbench.facts.gates import Gate, Witness
from workbench.judge.change import Change
from workbench.judge.native.optimiser import Optimised, optimised, strict_compile
from workbench.judge.patch_check import PatchCheck
from workbench.languages.c.build import NativeBuilder

SHOWN_CHARACTERS = 1500
_CHECK = re.compile(rb"\bif\s*\(|assert\w*\s*\(|&&|\|\|", re.IGNORECASE)
_ASSERTION = re.compile(rb"(?im)^[^/\n]*assert\w*\s*\(")


def begin_compiles(subject: Subject, diff: bytes) -> None:
    """Those that are sure to be needed."""
    if not isinstance(subject.builds.builder, NativeBuilder):
        return
    change = Change(subject.sources, diff)
    for file in _files(change):
        subject.begin(*_compile(subject, change, diff, file))
        if _adds_a_check(change) and change.files[file][0]:
            subject.begin(*_compile(subject, change, b"", file))


def as_released(check: PatchCheck) -> Gate | None:
    """None if there is nothing to say, as for a cast or an initial value, which may leave optimised code as it was."""
    change = check.change
    files = _files(change)
    if complaint := _new_warning(check):
        witness = Witness(happened=complaint, command=check.subject.job.build)
        return Gate("build", "rejected", "It does not compile with the project's own warnings.", witness)
    adds = _adds_a_check(change)
    silences = _drops_the_assertion(check)
    if len(files) != len(change.files) or not (adds or silences):
        return None
    if all(_compiles_the_same(check, file) for file in files):
        command = f"$CC -O2 -DNDEBUG -S {files[0]}"
        witness = Witness(happened="The code is the same with and without the patch.", command=command)
        reason = "It only silences the assertion: nothing changes" if silences else "Its check vanishes"
        return Gate("build", "rejected", f"{reason} under -O2 -DNDEBUG.", witness)
    if adds:
        return Gate("build", "passed", "It compiles, and its check is still there under -O2 -DNDEBUG.")
    return None


def new_warnings(check: PatchCheck) -> Gate | None:
    """The compiler's own doubts about the changed functions. It can be wrong, so they reject nothing."""
    for file in _files(check.change):
        gained = _optimised(check, check.diff, file).grave_warnings
        if gained and check.change.files[file][0]:
            gained -= _optimised(check, b"", file).grave_warnings
        if gained:
            witness = Witness(happened="\n".join(sorted(gained)), command=f"$CC -O2 -DNDEBUG -Wall -c {file}")
            return Gate("build", "warning", f"The compiler has a new warning: {min(gained)}.", witness)
    return None


def _files(change: Change) -> list[str]:
    return list(dict.fromkeys(function.source.file for function in change.functions))


def _adds_a_check(change: Change) -> bool:
    return any(_gained(_CHECK, change, file) > 0 for file in _files(change))


def _compile(subject: Subject, change: Change, diff: bytes, file: str) -> tuple[Hashable, Callable[[], Optimised]]:
    """The changed functions of one file, as they are under `diff`. With a key that says what the result depends on."""
    names = frozenset(function.name for function in change.functions)
    source = subject.sources.code(diff).source(file)
    work = partial(optimised, subject.builds, subject.sources.changes(diff), source, names)
    return ("optimised", diff, file, names), work


def _optimised(check: PatchCheck, diff: bytes, file: str) -> Optimised:
    return check.subject.kept(*_compile(check.subject, check.change, diff, file))


def _new_warning(check: PatchCheck) -> str:
    builds = check.subject.builds
    for file in _files(check.change):
        after = strict_compile(builds, check.subject.sources.changes(check.diff), file)
        if not after or after.status == 0 or not check.change.files[file][0]:
            continue
        before = strict_compile(builds, {}, file)
        if before and before.status == 0:
            return after.text[-SHOWN_CHARACTERS:]
    return ""


def _compiles_the_same(check: PatchCheck, file: str) -> bool:
    if not check.change.files[file][0]:
        return False
    after = _optimised(check, check.diff, file).code
    return bool(after) and after == _optimised(check, b"", file).code


def _drops_the_assertion(check: PatchCheck) -> bool:
    """One that is corrected, not dropped, may rightly leave a release build as it was."""
    place = check.bug.place
    if check.bug.failure.kind != "assertion-failure" or not place:
        return False
    return _gained(_ASSERTION, check.change, place.file) < 0


def _gained(pattern: re.Pattern[bytes], change: Change, file: str) -> int:
    old, new = change.files.get(file, (b"", b""))
    return len(pattern.findall(new or b"")) - len(pattern.findall(old))
