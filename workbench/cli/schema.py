"""`schema`."""

import json
from argparse import Namespace

from workbench.cli.output import say
from workbench.handover import result


def schema(arguments: Namespace) -> int:
    say(json.dumps(result.schema(arguments.name), indent=2))
    return 0
