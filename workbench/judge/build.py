"""The build gate."""

from workbench.facts.gates import Gate, Witness
from workbench.judge.native import release
from workbench.judge.patch_check import PatchCheck
from workbench.languages.c.build import NativeBuilder
from workbench.runtime.builds import BuildFailed


def build(check: PatchCheck) -> Gate:
    release.begin_compiles(check.subject, check.diff)
    try:
        builder = check.program.builder
    except BuildFailed as error:
        witness = Witness(happened=error.detail, command=check.subject.job.build)
        return Gate("build", "rejected", "It does not compile.", witness)
    compiles = Gate("build", "passed", "It applies and compiles.")
    if not isinstance(builder, NativeBuilder):
        return compiles
    gate = release.as_released(check) or compiles
    if gate.verdict == "rejected":
        return gate
    return release.new_warnings(check) or gate
