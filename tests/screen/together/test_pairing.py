"""A real host and real guests, over loopback and a Unix socket."""

import asyncio
import os
import re
import signal
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from tests.screen.driving import until
from tests.screen.terminal import WORKBENCH, Tmux
from workbench.demos import list_demos
from workbench.errors import BadInput
from workbench.facts import corrections as told
from workbench.facts.stage import Stage
from workbench_sessions.controller import Controller
from workbench_sessions.export import Recording
from workbench_sessions.journal import Pin
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.host import Host
from workbench_sessions.pairing.link import GUEST_BYTES, HOST_BYTES, Invitation, Link
from workbench_sessions.pairing.messages import Act, Correct, Note, Read, Update
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session


@asynccontextmanager
async def hosting(session, address=0):
    controller, stays = Controller(session), []
    controller.host = host = Host(controller, lambda: None, "hana")
    await host.open(address)

    async def join(name, *, may_drive=True):
        seat = host.invite(may_drive=may_drive)
        guest = Guest(seat.invitation, name)
        await guest.catch_up()
        stays.append(asyncio.create_task(guest.stay()))
        await until(lambda: guest.is_connected)
        return guest, seat

    try:
        yield controller, join
    finally:
        for stay in stays:
            stay.cancel()
        controller.close()


def seen(guest):
    return len(guest.timeline.entries)


async def test_a_wrong_or_revoked_token_is_refused(staged, tmp_path_factory):
    async with hosting(staged, tmp_path_factory.mktemp("s") / "door") as (controller, join):
        guest, seat = await join("gil")
        assert guest.timeline.state == staged.state
        with pytest.raises(BadInput, match="invitation is wrong"):
            await Guest(Invitation("0" * 24, seat.invitation.address), "eve").catch_up()
        controller.host.revoke(seat)
        await until(lambda: "revoked" in guest.parting)
        with pytest.raises(BadInput, match="invitation is wrong"):
            await Guest(seat.invitation, "gil").catch_up()
    assert not seat.invitation.address.exists()


async def test_a_read_only_guest_can_do_nothing_but_read_sources(staged):
    source = staged.state.exploration.trigger.file
    async with hosting(staged) as (controller, join):
        guest, seat = await join("gil", may_drive=False)
        controller.host.hand_to(seat)
        before = len(staged.entries)
        for request in (
            Act("undo", before),
            Note(Stage.PATCH, "hello", Pin()),
            Correct(told.ChooseSpec(index=0), before),
        ):
            with pytest.raises(BadInput, match="read-only"):
                await guest.ask(request)
        assert len(staged.entries) == before
        assert b"read_name" in await guest.ask(Read(source))
        secret = staged.snapshot.root / ".env"
        secret.write_text("TOKEN=1")
        for file in (".env", str(secret), f"../table/{source}"):
            with pytest.raises(BadInput, match="not among the sources"):
                await guest.ask(Read(file))


async def test_a_driver_cannot_change_the_commands_and_none_drives_without_a_sandbox(staged):
    async with hosting(staged) as (controller, join):
        guest, seat = await join("gil")
        with pytest.raises(BadInput, match="hana has the controls"):
            await guest.ask(Act("undo", seen(guest)))
        controller.host.hand_to(seat)
        with pytest.raises(BadInput, match="Only the host"):
            await guest.ask(Correct(told.ChangeCommands(build="id", run="id"), seen(guest)))
        staged.record("step", Stage.LEARN, replace(staged.state, job=replace(staged.state.job, sandbox="none")))
        with pytest.raises(BadInput, match="no sandbox"):
            controller.host.invite(may_drive=True)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [((GUEST_BYTES + 1).to_bytes(4), "over the limit"), ((3).to_bytes(4) + b"\xc1ab", "cannot be read")],
)
async def test_an_oversized_or_broken_message_ends_only_that_connection(staged, data, complaint):
    async with hosting(staged) as (controller, join):
        other, _ = await join("gil")
        link = await Link.dial(controller.host.invite(may_drive=True).invitation, "eve")
        link._writer.write(data)
        with pytest.raises(BadInput, match=complaint):
            while await link.receive(Update, HOST_BYTES):
                pass
        link.close()
        await other.ask(Note(Stage.PATCH, "still here", Pin()))


async def test_of_two_actions_at_once_the_stale_one_is_refused():
    async with hosting(session := Session.create(list_demos()[0].job())) as (controller, join):
        guest, seat = await join("gil")
        controller.host.hand_to(seat)
        late = Act("step", seen(guest))
        controller.drive("step")
        with pytest.raises(BadInput, match="hana got in first with a step"):
            await guest.ask(late)
        await until(lambda: seen(guest) == 2)
        await guest.ask(Act("step", seen(guest)))
        await until(lambda: seen(guest) == 3)
        assert [entry.by for entry in session.entries] == ["", "hana", "gil"]


async def test_a_dropped_guest_catches_up_and_a_suggestion_keeps_its_author(staged):
    async with hosting(staged) as (controller, join):
        guest, seat = await join("hana")
        assert guest.name == "hana 2"
        seat.link.close()
        await controller.pin(Stage.PATCH, "while you were away", Pin())
        await until(lambda: guest.timeline.view.notes)
        assert guest.timeline.entries == staged.entries
        await guest.ask(Correct(told.SteerNode(function="read_table", action="boost", by="hana"), seen(guest)))
        assert not any(one.by for one in staged.state.corrections)
        controller.pauses = set(Stage)
        await controller.host.take(*controller.host.suggestions)
        [entry] = [one for one in staged.entries if one.kind == "correct" and one.by]
        assert (entry.by, staged.state.corrections[-1].by) == ("hana", "hana 2")
        assert 'by = "hana 2"' in staged.state.learned[-1].text


@pytest.mark.parametrize("text", ["", "abc", "abc@10.0.0.1:22", "abc@127.0.0.1:99999"])
def test_an_invitation_leads_nowhere_but_this_machine(text):
    with pytest.raises(BadInput):
        Invitation.parse(text)


def test_two_terminals_share_a_session(tmux, repaired, tmp_path_factory, workbench_home):
    repaired.close()
    tmux.start(f"{WORKBENCH} share --name hana")
    invitation = re.search(r"workbench join (\S+)", tmux.press(then="ssh -N -L"))[1]
    tmux.press("q", then="A apply")
    join = f"WORKBENCH_HOME={tmp_path_factory.mktemp('guest')} {WORKBENCH} join {invitation} --name gil"
    guest, back = (Tmux(tmp_path_factory.mktemp("tmux") / "socket") for _ in range(2))
    try:
        guest.start(f"exec env {join}")
        guest.press(then="hana drives")
        tmux.press("4", then="[4 RepairSpec]")
        guest.press(then="[4 RepairSpec]")
        guest.press("z", then="hana has the controls")
        guest.press("2", "t", then="Pin a note")
        guest.press("[odd] here", "Enter", then="✉")
        tmux.press("P", then="Hand the controls to gil")
        tmux.press("1", then="gil drives")
        guest.press(then="You drive")
        guest.press("4", "e", then="Edit the RepairSpec")
        guest.press("C-u", "in->pos < in->size", "Enter", then="✎ gil: Your condition lets")
        tmux.press(then="✎ gil: Your condition lets")
        os.kill(int(guest("display", "-p", "#{pane_pid}")), signal.SIGKILL)
        tmux.press("7", "t", then="Pin a note")
        tmux.press("said meanwhile", "Enter", then="hana: said meanwhile")
        back.start(join)
        back.press(then="You drive")
        back.press("7", "+", "/", then="")
        back.press("meanwhile", "Enter", then="hana: said meanwhile")
        back.press("/", "odd", "Enter", then="[odd] here")
        tmux.press("q", then="workbench resume")
        back.press(then="The host has stopped sharing")
    finally:
        for terminal in (guest, back):
            terminal.stop()
    entries = Recording.read(find_session()).timeline.entries
    assert [(one.kind, one.by) for one in entries if one.kind in ("note", "correct")] == [
        ("note", "gil"),
        ("correct", "gil"),
        ("note", "hana"),
    ]
    assert any('by = "gil"' in path.read_text() for path in workbench_home.glob("skills/*/*.md"))
