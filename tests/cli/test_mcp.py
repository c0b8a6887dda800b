"""The official client, against the installed command."""

import asyncio
import json
import os

from mcp import Client, StdioServerParameters

from tests.cli.conftest import COMMAND
from tests.cli.test_repair import CALL, guard
from tests.screen.driving import until
from workbench.facts.stage import Stage
from workbench_sessions.journal import Pin
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.link import Invitation
from workbench_sessions.pairing.messages import Note


async def test_an_agent_goes_from_a_report_to_an_accepted_patch(desk):
    async with Client(
        StdioServerParameters(command=str(COMMAND), args=["mcp"], env=dict(os.environ), cwd=desk)
    ) as client:
        progress = []

        async def heard(_, __, message):
            progress.append(message)

        async def call(tool, **arguments):
            answer = await client.call_tool(tool, arguments)
            assert not answer.is_error, answer.content
            if '"running"' in answer.content[0].text:
                return await call("step", session=arguments["session"])
            return answer.content[0].text

        refused = await client.call_tool("open_session", {"src": "nowhere", "report": "report.txt"})
        assert refused.is_error and "is not a folder" in refused.content[0].text
        session = json.loads(await call("open_session", src="query", report="report.txt", input="crash.txt"))["session"]
        hints = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        assert (hints["read"], hints["run"]) == (True, False)
        assert "hex_byte(" in await call("read", session=session, name="hex_byte")
        assert "query.c:" in await call("search", session=session, text="hex_byte")

        cancelled = asyncio.create_task(client.call_tool("step", {"session": session}, progress_callback=heard))
        await until(lambda: progress)
        cancelled.cancel()
        await asyncio.wait([cancelled])
        await client.list_tools()  # by its answer, the server has read the cancellation
        started = await client.call_tool("step", {"session": session, "until": "specify", "seconds": 0})
        assert json.loads(started.content[0].text)["status"] == "running"
        assert json.loads(await call("step", session=session))["stage"] == "specify"

        at = {"session": session, "file": "query.c", "line": 47}
        assert "In the failing run: hit 1: 2" in await call("probe", **at, expression="in->size - in->pos")
        assert "On the wrong side" in await call("check", **at, condition="in->size - in->pos > 3")
        assert "1 fail and 1 pass" in await call("run", session=session, inputs=["a=%4", "a=%41"])
        broken = [{"file": "query.c", "find": CALL.decode(), "replace": "no such code"}]
        assert json.loads(await call("submit", session=session, edits=broken))["witness"]["gate"] == "build"
        weak = json.loads(await call("verify_patch", session=session, diff=guard(b"in->size - in->pos == 2").decode()))
        assert (weak["status"], weak["trigger"]["function"], "%" in weak["witness"]["input"]) == (
            "no-patch",
            "hex_byte",
            True,
        )

        engineer = Guest(Invitation.parse(await call("invite_engineer", session=session)), "gil")
        stay = asyncio.create_task(engineer.stay())
        await until(lambda: engineer.is_connected)
        await engineer.ask(Note(Stage.PATCH, "An escape takes three bytes.", Pin()))
        stay.cancel()
        assert "gil: An escape takes three bytes." in await call("read_evidence", session=session)

        await call("propose_spec", session=session, file="query.c", line=47, condition="in->size - in->pos >= 3")
        done = json.loads(await call("step", session=session))
        assert (done["status"], "in->size - in->pos < 3" in done["patch"]) == ("accepted", True)
        assert "hex_byte" in await call("trace", src="query", diff=done["patch"])
        assert "hex_byte" in await call("search_skills", words="heap-buffer-overflow in hex_byte")
