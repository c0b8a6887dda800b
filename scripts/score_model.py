"""Repair each sample with the model asked first, and judge the patch: python -m scripts.score_model [SAMPLE...]"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.engine.driving import finished, job_of
from tests.samples.judge import all_samples, judge, load
from workbench.facts.model import spending
from workbench.settings import read_settings


def main(names: list[str]) -> None:
    if not read_settings().model.name:
        sys.exit("Set WORKBENCH_MODEL.")
    verdicts = Counter[str]()
    for sample in map(load, names) if names else all_samples():
        state, verdict = finished(job_of(sample, model_first=True, use_skills=False)), "no patch"
        if state.accepted:
            with tempfile.TemporaryDirectory() as folder:
                (patch := Path(folder, "fix.patch")).write_bytes(state.accepted.diff)
                verdict = f"{'wrong' if judge(sample, patch) else 'right'}, by the {state.accepted.proposer}"
        verdicts[verdict] += 1
        print(f"{sample.folder.name}: {verdict}; {spending(state.exchanges)}, {state.seconds:.0f} s", flush=True)
    print("; ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))


if __name__ == "__main__":
    main(sys.argv[1:])
