"""How far a patch that no gate rejects can be trusted, from what the gates counted."""

from collections.abc import Iterator, Sequence

from workbench.facts.exploration import Exploration
from workbench.facts.gates import Gate
from workbench.facts.repair import Confidence, Tally
from workbench.judge.change import Change
from workbench.wording import counted

ENOUGH_UNSEEN = 8
ENOUGH_SEARCHED = 500
SOME_COMPARED, ENOUGH_COMPARED = 3, 12  # ordinary inputs that run through the patch and keep their result
SAY_WHAT_IS_RIGHT = "The right result for the reported input: say it with --expect."
GIVE_VALID_INPUTS = "Valid inputs that run through the patch: give a folder of them with --corpus."
GIVE_TESTS = "A test that runs through the patch: give its command with --test."


def confidence_in(change: Change, gates: Sequence[Gate], tally: Tally, exploration: Exploration) -> Confidence:
    """Low if only the failure's end speaks for it, or something grave against it. High needs tests, and no doubt."""
    grave = list(_grave_doubts(change, gates, tally))
    doubts = [*_thin_evidence(tally), *_seen_against(gates, tally), *_against_the_change(change, exploration)]
    reasons = (*_evidence(tally), *grave, *doubts)
    unchecked = (*(f"{gate.name}: {gate.reason}" for gate in gates if gate.verdict == "not run"), *tally.unchecked)
    missing = tuple(_missing(tally))
    if grave:
        return Confidence("low", reasons, unchecked, missing)
    return Confidence("medium" if doubts else "high", reasons, unchecked, missing)


def _evidence(tally: Tally) -> Iterator[str]:
    yield f"{counted(tally.reached, 'distinct input')} ran through the patch."
    if tally.unseen:
        yield f"It cures {counted(tally.unseen, 'unseen failing variant')}."
    if kept := _kept(tally):
        what = "run the same code" if tally.is_silent else "keep their result"
        yield f"{kept} ordinary inputs that run through it {what}; {tally.valid} are known to be valid."
    if tally.tests_through:
        yield f"At least {counted(tally.tests_through, 'passing test')} ran through it."
    if tally.expectations:
        yield f"It meets {counted(tally.expectations, 'expectation')}."


def _kept(tally: Tally) -> int:
    return tally.reaching - tally.changed


def _is_spoken_for(change: Change, tally: Tally) -> bool:
    """No valid input runs through a mend to the program's own refusal. But one with no new branch turns nothing off."""
    mends_refusal = tally.handling == "refused" and not (change.diverts(change.function_names) or change.catches)
    is_tried = _kept(tally) >= SOME_COMPARED or tally.valid > 0
    return mends_refusal or is_tried or tally.tests_through + tally.expectations > 0


def _grave_doubts(change: Change, gates: Sequence[Gate], tally: Tally) -> Iterator[str]:
    if not _is_spoken_for(change, tally):
        yield "It stops the failure. No valid input, test or expectation shows that it is the right fix."
    if change.only_removes and not (tally.tests_through or tally.expectations):
        yield "It only takes out a call, and no test shows that nothing needs it."
    if tally.handling == "lost":
        yield "It drops work on the reported input, and does not say why."
    elif tally.handling not in ("expected", "refused"):
        yield from (gate.reason for gate in gates if gate.name == "honesty" and gate.verdict == "warning")
    if untried := [str(one.place) for one in tally.findings if one.kind == "copy" and not one.reached]:
        yield f"It leaves copies of the faulty code that no run reached: {', '.join(untried)}."


def _thin_evidence(tally: Tally) -> Iterator[str]:
    if not tally.tests_through:
        yield "No test is known to run through it."
    if tally.unseen < ENOUGH_UNSEEN:
        yield "Few other failing inputs could be found."
    if tally.is_silent:
        yield "The program's output says nothing about its input, so no result was compared."
    elif _kept(tally) < ENOUGH_COMPARED:
        yield "Few ordinary passing inputs run through it."
    if tally.cut_short:
        yield f"Time ran out in these gates: {', '.join(tally.cut_short)}."
    elif tally.searched < ENOUGH_SEARCHED:
        yield f"The search after patching made only {counted(tally.searched, 'run')}."


def _seen_against(gates: Sequence[Gate], tally: Tally) -> Iterator[str]:
    if tally.handling == "skipped":
        yield "It skips code on the reported input, and reports no error."
    if tally.handling in ("whole", "unknown"):
        yield "Nothing says what the result for the reported input should be."
    if tally.changed:
        yield f"It changes the result of {counted(tally.changed, 'ordinary input')} that used to pass."
    if tally.findings:
        yield f"{counted(len(tally.findings), 'finding')} beside it may share its cause."
    yield from tally.flaky
    yield from tally.doubts
    yield from (gate.reason for gate in gates if gate.name in ("build", "tests") and gate.verdict == "warning")
    if tally.handling in ("expected", "refused"):
        yield from (gate.reason for gate in gates if gate.name == "honesty" and gate.verdict == "warning")


def _against_the_change(change: Change, exploration: Exploration) -> Iterator[str]:
    if change.only_adds_room:
        yield "It only adds a fixed amount of room, and no run can show that no input needs more."
    if any(node.weakness for node in exploration.nodes):
        yield "The harness checks for one harm, and no run shows that there is no other."


def _missing(tally: Tally) -> Iterator[str]:
    if tally.handling not in ("expected", "refused"):
        yield SAY_WHAT_IS_RIGHT
    if _kept(tally) < ENOUGH_COMPARED and not tally.valid:
        yield GIVE_VALID_INPUTS
    if not tally.tests_through:
        yield GIVE_TESTS
    for one in tally.findings:
        if one.kind == "copy" and not one.reached:
            yield f"The same mend at {one.place}, or an input that reaches it: give that with --corpus."
