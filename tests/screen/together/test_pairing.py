"""A real host and real guests, over loopback and a Unix socket."""

import asyncio
import os
import re
import signal
from contextlib import asynccontextmanager, suppress

import pytest
from msgspec.structs import replace

from tests.screen.driving import User, until, using
from tests.screen.terminal import WORKBENCH, Tmux
from workbench.demos import list_demos
from workbench.errors import BadInput
from workbench.facts import corrections as told
from workbench.facts.stage import Stage
from workbench.handover.report import report
from workbench.handover.text import as_markdown
from workbench_sessions.controller import Controller
from workbench_sessions.export import Recording
from workbench_sessions.journal import Pin
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.host import Host
from workbench_sessions.pairing.link import GUEST_BYTES, HOST_BYTES, Invitation, Link
from workbench_sessions.pairing.messages import Act, Correct, Note, Read, Update
from workbench_sessions.session import Session
from workbench_sessions.shelf import find_session
from workbench_widgets.app import WorkbenchApp
from workbench_widgets.guest import GuestSteering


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


class Tunnel:
    """Between a guest and the host, as ssh is. It can lose the host's answers, and then go down."""

    def __init__(self, port):
        self._port, self._ends = port, []
        self.is_up, self.loses_answers, self.drops = True, False, 0

    async def open(self):
        self.server = await asyncio.start_server(self._connect, "127.0.0.1", 0)
        return self.server.sockets[0].getsockname()[1]

    def go_down(self):
        self.is_up, self.loses_answers, self.drops = False, False, self.drops + 1
        while self._ends:
            self._ends.pop().transport.abort()

    async def _connect(self, from_guest, to_guest):
        if self.is_up:
            from_host, to_host = await asyncio.open_connection("127.0.0.1", self._port)
            self._ends += [to_guest, to_host]
            await asyncio.gather(self._copy(from_guest, to_host, False), self._copy(from_host, to_guest, True))
        to_guest.close()

    async def _copy(self, reader, writer, is_answer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                if not (is_answer and self.loses_answers):
                    writer.write(data)
        writer.close()


async def test_nothing_is_lost_or_done_twice_when_the_connection_drops_twice(staged):
    async with using(staged) as hana:
        controller = hana.app.repair.controller
        controller.host = host = Host(controller, controller.changed, "hana")
        await host.open()
        seat = host.invite(may_drive=True)
        tunnel = Tunnel(seat.invitation.address)
        guest = Guest(Invitation(seat.invitation.token, await tunnel.open()), "gil")
        await guest.catch_up()
        app = WorkbenchApp(GuestSteering(guest))
        async with app.run_test(size=(80, 24), notifications=True) as pilot:
            gil = User(app, pilot)
            await gil.until(lambda: guest.is_connected)
            await gil.press("2", "t")
            await gil.fill("is pos checked?")
            tunnel.loses_answers = True  # the note arrives, and the word that it did does not
            await gil.press("enter")
            await hana.sees("✉ gil at table.c:19: is pos checked?")
            tunnel.go_down()
            await gil.until(lambda: not guest.is_connected)
            tunnel.is_up = True
            await gil.until(lambda: not app.screen.is_modal)

            tunnel.go_down()
            await gil.sees("Trying to reach the host")
            await gil.press("4", "e")
            await gil.fill("in->pos < 9")
            await gil.press("enter")
            await controller.pin(Stage.PATCH, "while you were away", Pin())
            tunnel.is_up = True
            await gil.sees("✉ hana: while you were away")
            await hana.sees("✉ gil suggests: Require in->pos < 9")

            await hana.press("M")
            await hana.choose("gil suggests")
            await hana.sees("It discards the accepted patch")
            await hana.choose("Dismiss it")
            await hana.fill("9 is arbitrary")
            await hana.press("enter")
            await gil.until(lambda: "9 is arbitrary" in app.repair.controller.moment.remark)
            await gil.sees("Dismissed gil's")
            await hana.press("M")
            await hana.choose("is pos checked")
            await hana.choose("Put it into the report")
            await gil.until(lambda: guest.timeline.state.notes)
            assert (tunnel.drops, guest.timeline.entries) == (2, staged.entries)
        tunnel.server.close()
    assert [entry.by for entry in staged.view.notes] == ["gil", "hana", "gil", "hana"]
    assert "- `table.c:19`: is pos checked? (gil)" in as_markdown(report(staged.state, None))


async def test_a_suggestion_is_judged_without_changing_the_session(repaired, workbench_home):
    async with hosting(repaired) as (controller, join):
        guest, _ = await join("gil")
        before, skills = repaired.state, set(workbench_home.glob("skills/*/*.md"))
        too_weak = before.accepted.diff.replace(b"+ 3 >", b"+ 2 >")
        assert too_weak != before.accepted.diff
        await guest.ask(Correct(told.EditPatch(diff=too_weak), seen(guest)))
        assert "Reported input: rejected" in await controller.host.judge(*controller.host.suggestions)
        await until(lambda: "Judged gil's" in guest.timeline.entries[-1].note)
        assert (repaired.state, set(workbench_home.glob("skills/*/*.md"))) == (before, skills)
        assert controller.host.suggestions


async def test_a_namesake_can_take_another_name_until_the_journal_has_it(staged):
    async with hosting(staged) as (controller, _):
        invitation = controller.host.invite(may_drive=True).invitation
        for asked, given in (("hana", "hana 2"), ("gil", "gil")):
            await (guest := Guest(invitation, asked)).catch_up()
            assert guest.name == given
        staged.note("gil", Stage.PATCH, "hello", Pin())
        await (guest := Guest(invitation, "ada")).catch_up()
        assert guest.name == "gil"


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
