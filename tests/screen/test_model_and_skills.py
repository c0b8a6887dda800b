from tests.screen.driving import using
from tests.scripted import call
from workbench.skills.record import Header, render
from workbench.skills.store import list_skills, own_folder, write_skill


async def test_ask_why_and_read_what_was_sent(staged, server):
    server.script["question"] = [call("answer", text="It reads [b]past\x1b[2J the end.")]
    async with using(staged) as user:
        await user.press("m")
        await user.sees("Nothing has been sent")
        await user.press("c")
        await user.choose("Ask the model why")
        await user.fill("Why there?")
        await user.press("enter")
        await user.sees("parrot: 750 tokens")
        await user.sees("It reads [b]past\\x1b[2J the end.")
        await user.find("Why there?")
        await user.sees("The engineer's question")


async def test_edit_and_remove_in_the_library(staged, editor):
    write_skill(own_folder(), "corrections", "aa", render(Header(title="Mind the quince"), "Always."))
    editor("s/quince/medlar/")
    async with using(staged) as user:
        await user.press("S")
        await user.sees("Mind the quince")
        await user.press("e")
        await user.sees("Mind the medlar")
        await user.press("x")
        await user.choose("Delete its file")
        await user.until(lambda: "aa" not in [one.name for one in list_skills().skills])
