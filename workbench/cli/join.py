"""`join`: become a guest in someone's session."""

import asyncio
import getpass
import re
import sys
from argparse import Namespace

from workbench.cli.terminal import before_app
from workbench.home import user_name
from workbench_sessions.pairing.guest import Guest
from workbench_sessions.pairing.link import Invitation


def join(arguments: Namespace) -> int:
    invitation = Invitation.parse(arguments.invitation or getpass.getpass("Invitation: "))
    login = user_name()
    guest = _caught_up(invitation, arguments.who or login)
    is_namesake = re.fullmatch(rf"{re.escape(login)} \d+", guest.name)
    if is_namesake and not arguments.who and sys.stdin.isatty():
        guest = _caught_up(invitation, _asked_name(login) or guest.name)
    before_app()
    from workbench_widgets.app import run_app
    from workbench_widgets.guest import GuestSteering

    return run_app(GuestSteering(guest))


def _caught_up(invitation: Invitation, name: str) -> Guest:
    guest = Guest(invitation, name)
    asyncio.run(guest.catch_up())
    return guest


def _asked_name(login: str) -> str:
    try:
        return input(f"Someone in this session is already called {login}. Your name: ").strip()
    except EOFError:
        return ""
