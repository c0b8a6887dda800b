import os
import subprocess
from pathlib import Path

import pytest


@pytest.mark.services
def test_the_example_workflow_passes_actionlint():
    line = [Path(os.environ["WORKBENCH_SERVICES"], "actionlint/bin/actionlint"), "docs/examples/repair.yml"]
    done = subprocess.run(line, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
