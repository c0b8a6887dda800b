"""Every correction, made with the keyboard at 80x24 on a real session."""

from tests.screen.driving import using
from workbench.facts import corrections as said
from workbench.facts.stage import Stage
from workbench.skills.store import list_skills
from workbench.stages.teaching.skills import is_fix


async def made(user, kind):
    """The correction that the keys so far have made. It is then taken back, to leave the session for the next."""
    entries = user.app.repair.controller.session.entries
    await user.until(lambda: user.app.screen is user.app.repair and user.app.repair.view_state.moment.remark[:1] == "✎")
    corrected = next(entry for entry in reversed(entries) if entry.kind == "correct")
    correction = corrected.applied_to(user.state).corrections[-1]
    assert isinstance(correction, kind)
    await user.press("z")
    await user.sees("Undid your correction")
    await user.rest()
    assert user.state.stage is Stage.DONE
    return correction


async def agree(user):
    """To discarding the accepted patch."""
    await user.sees("enter choose")
    await user.press("enter")


async def test_an_edited_condition_is_checked_redone_and_kept_as_a_skill(repaired):
    async with using(repaired) as user:
        before = user.state
        await user.press("4", "e")
        await user.fill("in->pos +")
        await user.press("enter")
        await user.sees("✖")
        assert user.app.focused.value == "in->pos +", "a refused correction loses nothing that was typed"

        await user.fill("in->pos + 2 < in->si")
        await user.sees("in->size")
        await user.press("tab", "down", "down", "down", *"two", "enter")
        await user.sees("Your RepairSpec is")
        await user.rest()
        assert "Your RepairSpec is" in user.words
        assert user.state.specs[0].condition == "in->pos + 2 < in->size"
        assert user.state.stage is Stage.DONE
        assert user.state.patches[0].diff != before.patches[0].diff
        [skill] = [skill for skill in user.state.learned if is_fix(skill)]
        assert skill.name in [record.name for record in list_skills().skills]
        await user.press("6")
        await user.find(skill.name)
        await user.until(lambda: skill.name in user.cursor)

        await user.press("z")
        await user.rest()
        assert user.state == before
        assert skill.name not in [record.name for record in list_skills().skills]


async def test_corrections_to_explore(repaired):
    async with using(repaired) as user:
        for keys, action in ((["p"], "pick"), (["c", "2"], "boost"), (["x"], "prune")):
            await user.press("1")
            await user.find("read_field")
            await user.press(*keys)
            await agree(user)
            assert await made(user, said.SteerNode) == said.SteerNode(function="read_field", action=action)
        await user.press("1")
        await user.find("read_word")
        await user.press("e")
        await user.fill("length")
        await user.press("enter")
        assert (await made(user, said.NameVariable)).expression == "length"
        await user.press("2")
        await user.find("in->pos += 2")
        await user.press("p")
        await agree(user)
        assert (await made(user, said.NameTrigger)).place.function == "read_word"


async def test_corrections_to_reproduce_and_contrast(repaired, editor, tmp_path):
    async with using(repaired) as user:
        (tmp_path / "other.txt").write_bytes(b"a=%")
        await user.press("c")
        await user.choose("Change the input")
        await user.sees("or a file")
        await user.press("down")
        await user.fill(str(tmp_path / "oth"))
        await user.press("tab", "enter")
        assert await made(user, said.ChangeInput) == said.ChangeInput(data=b"a=%", name="other.txt")

        await user.press("c")
        await user.choose("Add an input")
        await user.fill(r"first=\xff")
        editor("s/first/second/")
        await user.press("ctrl+o", "enter")
        assert (await made(user, said.AddInput)).data == b"second=\xff"

        await user.press("3", "e")
        await user.fill("in->size * 2")
        await user.press("enter")
        assert (await made(user, said.AddProbe)).expression == "in->size * 2"

        await user.press("3", "p")
        await user.sees("Choose the crashing input")
        await user.press("2")
        await user.sees("Choose the twin")
        await user.press("2")
        assert (await made(user, said.ChoosePair)).twin != user.state.contrast.twin


async def test_corrections_to_specify_patch_and_verify(repaired, editor):
    async with using(repaired) as user:
        await user.press("4", "G", "p")
        await agree(user)
        assert (await made(user, said.ChooseSpec)).index == len(user.state.specs) - 1

        await user.press("5", "g", "x", *"wide", "enter")
        assert (await made(user, said.RejectPatch)).reason == "wide"

        editor("1i /* by hand */")
        await user.press("5", "g", "e")
        await user.until(lambda: b"+/* by hand */" in user.state.patch.diff)
        await user.press("escape")
        await user.rest()
        await user.press("5", "G", "p")
        await user.until(lambda: isinstance(user.state.corrections[-1], said.ChoosePatch))
        assert b"by hand" not in user.state.patch.diff
        while user.state.corrections:
            await user.press("z")
            await user.rest()

        editor("s/^ /-x/")
        await user.press("5", "g", "c")
        await user.choose("Edit the diff")
        await user.sees("The edit cannot be used")
        await user.choose("Discard")

        await user.press("c")
        await user.choose("Add a counterexample")
        await user.fill("%4")
        await user.press("enter")
        assert (await made(user, said.AddCounterexample)).data == b"%4"


async def test_a_skill_is_kept_edited_and_dropped(repaired, editor):
    async with using(repaired) as user:
        name = user.state.learned[-1].name
        await user.press("6", "p")
        await user.sees("✎")
        editor("$a Added by hand.")
        await user.press("6", "g", "e")
        await user.until(lambda: any("Added by hand." in skill.text for skill in user.state.learned))
        await user.rest()
        await user.press("6")
        await user.find(name)
        await user.press("x")
        await user.until(lambda: name not in [record.name for record in list_skills().skills])
