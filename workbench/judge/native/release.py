"""The build gate for C and C++: the project's own warnings, and what is left of a patch in a release build."""

import re

from workbench.facts.gates import Gate, Witness
from workbench.judge.native.optimiser import release_code, strict_compile
from workbench.judge.patch_check import PatchCheck
from workbench.languages.c.build import NativeBuilder


def built(check: PatchCheck, builder: NativeBuilder) -> Gate:
    job, lab = check.state.job, check.lab
    code = lab.code(check.state)
    files = list(dict.fromkeys(function.source.file for function in check.functions))
    for file in files:
        strict = strict_compile(builder, lab.workspace, check.source(file))
        if (
            strict
            and strict.status
            and (old := strict_compile(builder, lab.workspace, code.source(file)))
            and not old.status
        ):
            witness = Witness(happened=strict.text[-1500:], command=job.build)
            return Gate("build", "rejected", "It does not compile with the project's own warnings.", witness)
    adds, silences = _adds_a_check(check), _drops_the_assertion(check)
    if files and len(files) == len(check.files) and (adds or silences):
        names = {function.name for function in check.functions}
        pairs = (
            [release_code(builder, lab.workspace, one, names) for one in (code.source(file), check.source(file))]
            for file in files
        )
        if all(old is not None and old == new for old, new in pairs):
            witness = Witness(
                happened="The code is the same with and without the patch.", command=f"$CC -O2 -DNDEBUG -S {files[0]}"
            )
            reason = "It only silences the assertion: nothing changes" if silences else "Its check vanishes"
            return Gate("build", "rejected", f"{reason} under -O2 -DNDEBUG.", witness)
        if adds:
            return Gate("build", "passed", "It compiles, and its check is still there under -O2 -DNDEBUG.")
    return Gate("build", "passed", "It applies and compiles.")


def _drops_the_assertion(check: PatchCheck) -> bool:
    """One that is corrected, not dropped, may rightly leave a release build as it was."""
    place = check.signature.place
    if check.signature.failure.kind != "assertion-failure" or not place or place.file not in check.files:
        return False
    old, new = (len(re.findall(rb"(?im)^[^/\n]*assert\w*\s*\(", one or b"")) for one in check.files[place.file])
    return new < old


def _adds_a_check(check: PatchCheck) -> bool:
    """Other fixes, such as a cast or an initial value, may rightly leave the optimised code as it was."""
    checks = re.compile(rb"\bif\s*\(|assert\w*\s*\(|&&|\|\|", re.IGNORECASE)
    return any(len(checks.findall(new or b"")) > len(checks.findall(old)) for old, new in check.files.values())
