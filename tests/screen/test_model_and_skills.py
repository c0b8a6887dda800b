from tests.engine.driving import opened, run_until
from tests.model.test_sessions import AT_THE_COPY, NAMES, RIGHT, guard
from tests.screen.driving import using
from tests.scripted import KEY, call, calls, fails
from workbench.settings import read_settings
from workbench.skills.record import Header, render
from workbench.skills.store import list_skills, own_folder, write_skill


async def test_ask_why_and_read_what_was_sent(repaired, server):
    server.script["question"] = [call("answer", text="It reads [b]past\x1b[2J the end.")]
    async with using(repaired) as user:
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


async def test_the_engineer_steps_edits_a_call_and_answers_the_model(server):
    probe = AT_THE_COPY | {"expression": "name[0]", "why": "Is it empty?"}
    asking = calls(("run", {"inputs": ["abc"]}), ("ask", {"question": "Cut it or refuse it?"}))
    server.script["repair"] = [call("probe", **probe), asking, guard(RIGHT)]
    with opened(NAMES) as session:
        run_until(session, lambda state: state.exchanges and state.exchanges[0].calls)
        async with using(session) as user:
            await user.sees("Next: probe names.c:8 name[0] Is it empty?")
            await user.press("i")
            await user.sees("Edit the call of probe")
            await user.press("down", "down")
            await user.fill("length")
            await user.press("enter")
            await user.sees("Next: probe names.c:8 length")
            await user.press("space")
            await user.sees("length is 12 in the failing run")
            assert user.app.repair.pane.id == "values"
            await user.press("r")
            await user.sees("The model asks: Cut it or refuse it?")
            await user.sees("stdout 'hello abc'")
            await user.press("i")
            await user.fill("Refuse it.")
            await user.press("enter")
            await user.sees("The model is told so")
            assert "The model asks" not in user.words
            await user.press("r")
            await user.until(lambda: len(server.sent("repair")) == 3)
    assert "Refuse it." in server.prompts("repair")[2]


async def test_a_model_is_set_up_from_the_first_screen(server, monkeypatch, workbench_home):
    for name in ("WORKBENCH_MODEL", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name)
    (config := workbench_home / "config.toml").write_text("[model]  # mine\nmax_cost = 2\n")
    server.script["marks"] = [fails(401), call("mark", actionability=1, generalisability=1)]
    async with using() as user:
        await user.sees("none, so nothing is sent anywhere")
        await user.click("Set up a model")
        await user.choose("Anthropic")
        for text in ("parrot", server.url, "sk-typed"):
            await user.fill(text)
            await user.press("down")
        assert "sk-typed" not in user.text and not server.requests
        await user.press("enter")
        await user.sees("refused the key")
        assert not read_settings().model.name
        await user.press("enter")
        await user.sees("parrot is set up: it makes tool calls")
    model = read_settings().model
    assert (model.base_url, model.api_key, model.max_cost) == (server.url, "sk-typed", 2)  # not OPENAI_API_KEY
    assert "# mine" in config.read_text() and config.stat().st_mode & 0o077 == 0
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/another")
    assert read_settings().model.api_key == KEY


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
