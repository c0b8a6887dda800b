"""The host's menu of a shared session, and anyone's note."""

import shlex
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

from workbench.stages.teaching.corrections import teaching_of
from workbench_sessions.controller import Controller
from workbench_sessions.journal import Pin
from workbench_sessions.pairing.host import Host, Seat
from workbench_sessions.pairing.link import Invitation
from workbench_sessions.steering import Steering
from workbench_widgets.base import BaseApp
from workbench_widgets.consequences import consequence
from workbench_widgets.dialogs.dialog import Page
from workbench_widgets.dialogs.form import Field, Form
from workbench_widgets.dialogs.menu import Choice, Menu
from workbench_widgets.panes.readings import Reading
from workbench_widgets.rows import Row, paragraph
from workbench_widgets.text import Span
from workbench_widgets.view_state import ViewState

Deed = Callable[[], Awaitable[None] | None]


class Sharing:
    def __init__(self, app: BaseApp, controller: Controller) -> None:
        self._app, self._controller = app, controller

    async def menu(self) -> None:
        deed = await self._app.push_screen_wait(Menu("Share", list(self._choices())))
        if deed and (work := deed()):
            await work
        self._controller.changed()

    async def invite(self, *, may_drive: bool, address: int | Path = 0, name: str = "") -> None:
        if not (host := self._controller.host):
            await (host := Host(self._controller, self._controller.changed, name)).open(address)
            self._controller.host = host
            self._controller.changed()
        self._show(host.invite(may_drive=may_drive))

    def _choices(self) -> Iterator[Choice[Deed]]:
        host = self._controller.host
        for number in host.suggestions if host else ():
            entry = self._controller.session.entries[number]
            yield Choice(partial(self.weigh, number), f"{entry.by} suggests: {entry.note}")
        if host and host.driver:
            yield Choice(partial(host.hand_to, None), f"Take the controls back from {host.driver.name}")
        for seat in host.seats if host else ():
            if host and seat.link and seat.may_drive and seat is not host.driver:
                yield Choice(partial(host.hand_to, seat), f"Hand the controls to {seat.name}")
        yield Choice(partial(self.invite, may_drive=True), "Invite someone who may drive", "and suggest, and pin notes")
        yield Choice(partial(self.invite, may_drive=False), "Invite someone to watch", "read-only")
        for seat in host.seats if host else ():
            whose = f"{seat.name}'s invitation" if seat.name else f"the invitation {seat.invitation.token[:4]}…"
            if host:
                yield Choice(partial(self._show, seat), f"Show {whose}")
                yield Choice(partial(host.revoke, seat), f"Revoke {whose}")
        if host:
            yield Choice(self._stop, "Stop sharing")

    def _show(self, seat: Seat) -> None:
        about = "They will see this session and the tree's sources" + ", and may drive if you let them" * seat.may_drive
        self._app.push_screen(invitation_page(seat.invitation, "workbench join", f"{about}."))

    async def weigh(self, number: int) -> None:
        host, entry = self._controller.host, self._controller.session.entries[number]
        correction = entry.pin and entry.pin.suggestion
        assert host and correction
        try:
            facts = teaching_of(self._controller.moment.state, correction).accepted
        except IndexError:
            facts = {}
        lines = [entry.note, correction.reason, *(f"{name}: {value}" for name, value in facts.items())]
        lines.append(consequence(self._controller.moment.state, type(correction)))
        choices = [Choice("take", "Make this correction"), Choice("dismiss", "Dismiss it, with a reason")]
        unjudged = [*choices, Choice("judge", "Judge it first", "changes nothing")]
        heading, about = f"{entry.by} suggests", "\n".join(filter(None, lines))
        answer = await self._app.push_screen_wait(Menu(heading, unjudged, about=about))
        if answer == "judge":
            await self._controller.settle()
            self._app.expect_dialog(False)
            about = f"{entry.note}\n{await host.judge(number)}"
            answer = await self._app.push_screen_wait(Menu(f"{heading}, and it is judged", choices, about=about))
        if answer == "take":
            await self._controller.settle()
            await host.take(number)
        elif answer:

            async def dismiss(values: list[str]) -> None:
                host.dismiss(number, values[0])

            await self._app.push_screen_wait(Form("Dismiss it", f"{entry.by} sees why.", [Field("Why")], dismiss))

    def _stop(self) -> None:
        if host := self._controller.host:
            host.close()
        self._controller.host = None


def invitation_page(invitation: Invitation, command: str, about: str) -> Page:
    tunnel, far = invitation.through_tunnel
    near_line, far_line = (f"{command} {shlex.quote(str(one))}" for one in (invitation, far))

    def rows(width: int) -> list[Row]:
        lines = [Span(about), Span(""), Span("On this machine:", "dim"), Span(near_line, "string"), Span("")]
        lines += [Span("On another, first a tunnel and then the same:", "dim"), Span(tunnel, "string")]
        lines += [Span(far_line, "string"), Span(""), Span("The copy key takes the line under the cursor.", "dim")]
        return [row for line in lines for row in paragraph([line], width)]

    return Page("Invitation", rows)


async def pin_note(app: BaseApp, steering: Steering, view_state: ViewState, pane: str, subject: object) -> None:
    """To the value or the line under the cursor, or else to the stage on show."""
    stage, site = view_state.moment.on_show, view_state.site_on_show
    if isinstance(subject, Reading) and site:
        pin, where = Pin(place=site.place, expression=subject.expression), f"{subject.expression} at {site.place}"
    elif pane in ("source", "chain") and view_state.place:
        pin, where = Pin(place=view_state.place), str(view_state.place)
    else:
        pin, where = Pin(), stage.title()
    about = f"It stays in the session, for everyone who joins or replays it. {app.keys['notes']} lists the notes, "
    about += "and puts one into the report."
    form = Form(f"Pin a note to {where}", about, [Field("Note")], lambda values: steering.pin(stage, values[0], pin))
    await app.push_screen_wait(form)
