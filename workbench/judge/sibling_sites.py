"""The gate that asks whether the same fault is somewhere else too."""

from collections.abc import Sequence

from workbench.facts.gates import Finding, Gate
from workbench.judge.patch_check import PatchCheck
from workbench.judge.reach import target_at
from workbench.runtime.run import Run

SIBLINGS = "sibling sites"


def sibling_sites(check: PatchCheck) -> Gate:
    """It reads what the search of the gate before has found."""
    if check.tally.sibling:
        return check.tally.sibling
    if alike := [one for one in check.tally.findings if one.kind != "older fault"]:
        places = ", ".join(str(one.place) for one in alike)
        return Gate(SIBLINGS, "warning", f"The same code is left as it was at {places}. No run made it fail.")
    return Gate(SIBLINGS, "passed", "No run shows the same fault elsewhere, and no copy of its code was found.")


def find_copies(check: PatchCheck, covering: Sequence[Run]) -> None:
    """`covering` are runs that together cover all that the search did."""
    for copy in check.copies:
        target = target_at(check.program, [(copy.function, copy.statement)])
        for run in covering:
            target.learn(run)
        is_reached = any(map(target.inside, covering))
        what = "a copy of the faulty code" if copy.is_close else "the same statement as the faulty code"
        tried = "Runs reached it, and none failed there." if is_reached else "No run reached it."
        finding = Finding(
            kind="copy" if copy.is_close else "look-alike",
            place=check.change.unpatched(copy.place),
            says=f"{copy.function.name} has {what}. {tried}",
            reached=is_reached,
        )
        check.find(finding)
