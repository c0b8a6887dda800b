"""`keys`: every action of the app, in the form of keys.toml."""

import json
from argparse import Namespace

from workbench.cli.output import say
from workbench_widgets.keys import GROUPS, load_keymap


def keys(_: Namespace) -> int:
    changed = load_keymap().changed
    listed: set[str] = set()
    for title, group in GROUPS.items():
        say(f"\n# {title}" if listed else f"# {title}")
        for key in group:
            if key.name not in listed:  # some belong to several screens
                setting = f"{key.name} = {json.dumps(changed.get(key.name, key.default))}"
                say(f"{setting:36}# {key.meaning}")
            listed.add(key.name)
    return 0
