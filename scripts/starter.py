"""Make the starter bank: repair each sample, and keep what was learned if the samples' judge agrees."""

import os
import shutil
import tempfile
from pathlib import Path

from tests.engine.driving import finished, job_of
from tests.samples.judge import all_samples, judge
from workbench.skills.sharing import copy_skills
from workbench.skills.store import STARTER, list_skills


def main() -> None:
    shutil.rmtree(STARTER, ignore_errors=True)  # so that no old skill shapes a new one
    skills = []
    for sample in all_samples():
        with tempfile.TemporaryDirectory() as home:
            os.environ["WORKBENCH_HOME"] = home
            state = finished(job_of(sample, corpus=str(sample.folder / "good"), timeout=2, use_model=False))
            (patch := Path(home, "fix.patch")).write_bytes(state.accepted.diff if state.accepted else b"")
            objection = judge(sample, patch) if state.accepted else "no patch"
            skills += [] if objection else list_skills().skills
        print(f"{sample.folder.name}: {objection or state.note}", flush=True)
    print(f"{copy_skills(skills, STARTER)} skills are in {STARTER}.")


if __name__ == "__main__":
    main()
