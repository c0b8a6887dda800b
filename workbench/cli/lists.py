"""`skills` and `schema`."""

import json
import sys
from argparse import Namespace

from workbench.cli.output import say
from workbench.home import home


def skills(arguments: Namespace) -> int:
    from workbench.skills.store import find_skill, list_skills, remove_skill

    if arguments.action == "show":
        say(find_skill(arguments.name).text)
    elif arguments.action == "remove":
        say(f"Removed {remove_skill(arguments.name)}.")
    else:
        found, broken = list_skills()
        width = max((len(skill.name) for skill in found), default=0)
        for skill in found:
            say(f"{skill.store:13}{skill.name:{width}}  {skill.header.title}")
        for sentence in broken:
            say(sentence, sys.stderr)
        say(f"\nThey are Markdown files in {home() / 'skills'}." if found else "Nothing has been learned yet.")
    return 0


def schema(arguments: Namespace) -> int:
    from workbench.handover import result

    say(json.dumps(result.schema(arguments.name), indent=2))
    return 0
