"""Repair every sample in tests/samples, or those that are named, and judge each result.

python -m scripts.samples [NAME...]
"""

import os
import sys
import tempfile

from tests.samples.judge import all_samples, load
from tests.samples.repairing import objection, repaired


def main(names: list[str]) -> int:
    wrong = 0
    for sample in [load(name) for name in names] or all_samples():
        with tempfile.TemporaryDirectory() as home:
            os.environ["WORKBENCH_HOME"] = home
            state = repaired(sample)
        reason = objection(sample, state)
        wrong += bool(reason)
        verdict = f"WRONG: {reason}" if reason else "as expected"
        print(f"{sample.folder.name}: {verdict} ({state.runs:,} runs, {state.seconds:.0f} s)", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
