"""The build gate for C and C++: the project's own warnings, and what is left of a patch in a release build."""

import re

from workbench.facts.gates import Gate, Witness
from workbench.judge.change import Change
from workbench.judge.native.optimiser import grave_warnings, release_code, strict_compile
from workbench.judge.patch_check import PatchCheck
from workbench.languages.c.build import NativeBuilder

SHOWN_CHARACTERS = 1500
_CHECK = re.compile(rb"\bif\s*\(|assert\w*\s*\(|&&|\|\|", re.IGNORECASE)
_ASSERTION = re.compile(rb"(?im)^[^/\n]*assert\w*\s*\(")


def as_released(check: PatchCheck, builder: NativeBuilder) -> Gate | None:
    """None if there is nothing to say, as for a cast or an initial value, which may leave optimised code as it was."""
    change = check.change
    files = list(dict.fromkeys(function.source.file for function in change.functions))
    if complaint := _new_warning(change, builder, files):
        witness = Witness(happened=complaint, command=check.subject.job.build)
        return Gate("build", "rejected", "It does not compile with the project's own warnings.", witness)
    adds = any(_gained(_CHECK, change, file) > 0 for file in files)
    silences = _drops_the_assertion(check)
    if len(files) != len(change.files) or not (adds or silences):
        return None
    if all(_compiles_the_same(change, builder, file) for file in files):
        command = f"$CC -O2 -DNDEBUG -S {files[0]}"
        witness = Witness(happened="The code is the same with and without the patch.", command=command)
        reason = "It only silences the assertion: nothing changes" if silences else "Its check vanishes"
        return Gate("build", "rejected", f"{reason} under -O2 -DNDEBUG.", witness)
    if adds:
        return Gate("build", "passed", "It compiles, and its check is still there under -O2 -DNDEBUG.")
    return None


def new_warnings(check: PatchCheck, builder: NativeBuilder) -> Gate | None:
    """The compiler's own doubts about the changed functions. It can be wrong, so they reject nothing."""
    change = check.change
    names = {function.name for function in change.functions}
    for file in dict.fromkeys(function.source.file for function in change.functions):
        gained = grave_warnings(builder, change.after.source(file), names)
        if gained and change.files[file][0]:
            gained -= grave_warnings(builder, change.before.source(file), names)
        if gained:
            witness = Witness(happened="\n".join(sorted(gained)), command=f"$CC -O2 -Wall -c {file}")
            return Gate("build", "warning", f"The compiler has a new warning: {min(gained)}.", witness)
    return None


def _new_warning(change: Change, builder: NativeBuilder, files: list[str]) -> str:
    for file in files:
        after = strict_compile(builder, change.after.source(file))
        if not after or after.status == 0 or not change.files[file][0]:
            continue
        before = strict_compile(builder, change.before.source(file))
        if before and before.status == 0:
            return after.text[-SHOWN_CHARACTERS:]
    return ""


def _compiles_the_same(change: Change, builder: NativeBuilder, file: str) -> bool:
    if not change.files[file][0]:
        return False
    names = {function.name for function in change.functions}
    before = release_code(builder, change.before.source(file), names)
    return before is not None and before == release_code(builder, change.after.source(file), names)


def _drops_the_assertion(check: PatchCheck) -> bool:
    """One that is corrected, not dropped, may rightly leave a release build as it was."""
    place = check.bug.place
    if check.bug.failure.kind != "assertion-failure" or not place:
        return False
    return _gained(_ASSERTION, check.change, place.file) < 0


def _gained(pattern: re.Pattern[bytes], change: Change, file: str) -> int:
    old, new = change.files.get(file, (b"", b""))
    return len(pattern.findall(new or b"")) - len(pattern.findall(old))
