"""`skills` and `schema`."""

import json
from argparse import Namespace

from workbench.cli.output import say
from workbench.errors import BadInput
from workbench.home import home


def skills(arguments: Namespace) -> int:
    from workbench.skills.store import list_skills

    found = list_skills()
    if arguments.name:
        skill = next((skill for skill in found if skill.name.startswith(arguments.name)), None)
        if not skill:
            raise BadInput(f"No skill is named {arguments.name}.", "`workbench skills` lists them.")
        say(skill.text)
        return 0
    for skill in found:
        say(f"{skill.store:13}{skill.name}")
    say(f"\nSkills are Markdown files in {home() / 'skills'}.")
    return 0


def schema(arguments: Namespace) -> int:
    from workbench.handover import result

    say(json.dumps(result.schema(arguments.name), indent=2))
    return 0
