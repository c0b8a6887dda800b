"""`clean`. Sessions, skills and config are never touched."""

from argparse import Namespace

from workbench.cache import size_of, trim_cache
from workbench.cli.output import say
from workbench.home import home
from workbench.runtime.scratch import swept_scratch


def clean(_: Namespace) -> int:
    before = size_of(home() / "scratch")
    with swept_scratch() as scratch:
        freed = max(before - size_of(scratch), 0) + trim_cache(0)
    say(f"Freed {freed / (1 << 20):,.1f} MiB.")
    say("Sessions and skills are kept; `workbench sessions remove NAME` deletes one.")
    return 0
