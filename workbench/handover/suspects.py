"""What `skills scan` found, as SARIF 2.1.0: a rule for each skill, and a warning for each place that it fits."""

import json
from collections.abc import Sequence
from pathlib import Path

from workbench.handover.sarif import SCHEMA, Json, location, message
from workbench.skills.record import Skill
from workbench.skills.scan import Suspect


def suspects_as_sarif(suspects: Sequence[Suspect], root: Path) -> bytes:
    rules = {one.skill.name: _rule(one.skill) for one in suspects}
    results = [
        {
            "ruleId": one.skill.name,
            "level": "warning",
            "message": message(in_words(one)),
            "locations": [location(one.place, root)],
        }
        for one in suspects
    ]
    run = {"tool": {"driver": {"name": "workbench", "rules": list(rules.values())}}, "results": results}
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2).encode() + b"\n"


def in_words(suspect: Suspect) -> str:
    skill = suspect.skill
    return f"Suspect: code like this had a {skill.header.bug_class or 'fault'} that the skill {skill.name} mends."


def _rule(skill: Skill) -> Json:
    advice = f"Nothing was run to confirm it. `workbench skills show {skill.name}` has the earlier fix."
    return {
        "id": skill.name,
        "shortDescription": message(skill.header.title),
        "fullDescription": message(f"Code that has the pattern of an earlier fix: {skill.header.title}."),
        "help": message(advice),
    }
