"""How far an accepted patch can be trusted, from what the gates saw."""

from workbench.facts.repair import FAR_FETCHED, Confidence, Patch
from workbench.judge.patch_check import Tally

ENOUGH_UNSEEN = 8
ENOUGH_REACHING = 12
ENOUGH_SEARCHED = 500
WELL_FOUNDED = 0.7  # a RepairSpec's score: below it, the condition is one of many that fit the same runs


def confidence_in(
    patch: Patch, tally: Tally, *, handed_in: bool, at_cause: bool, only_room: bool = False, at_sink: bool = False
) -> Confidence:
    """High needs every kind of evidence and no doubt."""
    verdicts = {gate.name: gate.verdict for gate in patch.gates}
    score = patch.spec.score if patch.spec and not (handed_in or patch.spec.chosen) else 1
    checks = {
        f"Only {tally.unseen} unseen failing variants were tried.": tally.unseen < ENOUGH_UNSEEN,
        f"Only {tally.reaching} ordinary passing inputs reach the patch.": tally.reaching < ENOUGH_REACHING,
        f"The search after patching made only {tally.searched} runs.": tally.searched < ENOUGH_SEARCHED,
        f"It changes the result of {len(tally.changed)} generated inputs that used to pass.": bool(tally.changed),
        "Look-alikes of the fault were never reached.": verdicts["sibling sites"] == "warning",
        "Some results were flaky.": bool(tally.flaky) or verdicts["tests"] == "warning",
        f"Past the mended fault, variants meet others: {', '.join(list(tally.other_faults)[:3])}.": bool(
            tally.other_faults
        ),
        f"It took {patch.faults} rounds, so there may be more such faults.": patch.faults > 2,
        "It is not where the runs place the cause, which may have other ways in.": handed_in and not at_cause,
        "It only adds a fixed amount of room, and no run can show that no input needs more.": only_room,
        "The harness checks for one harm, and no run shows that there is no other.": handed_in and at_sink,
        "The runs allow it, but little in the code points to this fix.": score < WELL_FOUNDED,
    }
    doubts = [doubt for doubt, applies in checks.items() if applies]
    support = (
        f"{tally.unseen} unseen failing variants are cured, {tally.compared - len(tally.changed)} passing inputs "
        f"were compared, and {tally.searched} further runs did not find the fault."
    )
    unchecked = [f"{gate.name}: {gate.reason}" for gate in patch.gates if gate.verdict == "not run"]
    if tally.other_leaks:
        unchecked.append(
            f"Whether these were there before, behind the fault: {', '.join(sorted(tally.other_leaks)[:3])}."
        )
    unchecked.append("What the program ought to do with the inputs that used to fail: only a person can say.")
    weak = len(doubts) > 2 or score < FAR_FETCHED
    return Confidence("low" if weak else "medium" if doubts else "high", (support, *doubts), tuple(unchecked))
