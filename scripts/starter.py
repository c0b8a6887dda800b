"""Make the starter bank: repair each sample, and keep what acts without a model, if the samples' judge agrees."""

import os
import shutil
import tempfile

from tests.engine.driving import finished, job_of
from tests.samples.judge import all_samples
from tests.samples.repairing import objection
from workbench.skills.record import Skill
from workbench.skills.sharing import copy_skills
from workbench.skills.store import STARTER, list_skills


def acting(skills: list[Skill]) -> list[Skill]:
    """The best mutation skill for each family of input. A sample's own fix fits no other program, and is left out."""
    best: dict[str, Skill] = {}
    for skill in sorted(skills, key=lambda one: (-one.header.quality, one.name)):
        if skill.store == "mutations":
            family = skill.header.facts["family"].split()[0]  # as it is recalled: without a binary format's magic
            best.setdefault(family, skill)
    return list(best.values())


def main() -> None:
    shutil.rmtree(STARTER, ignore_errors=True)  # so that no old skill shapes a new one
    skills = []
    for sample in all_samples():
        with tempfile.TemporaryDirectory() as home:
            os.environ["WORKBENCH_HOME"] = home
            state = finished(job_of(sample, corpus=str(sample.folder / "good"), timeout=2, use_model=False))
            reason = objection(sample, state)
            if not reason:
                skills += list_skills().skills
        print(f"{sample.folder.name}: {reason or state.note}", flush=True)
    print(f"{copy_skills(acting(skills), STARTER)} skills are in {STARTER}.")


if __name__ == "__main__":
    main()
