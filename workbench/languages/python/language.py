"""Python, as the stages see it."""

from workbench.code.dialects.python import Python
from workbench.languages.managed.language import Managed
from workbench.languages.managed.regression import Form
from workbench.languages.python.build import PythonBuilder

_TEST = """\
# Run this in the root of the tree, with its input beside it.
import re
import shutil
import subprocess
from pathlib import Path


def test_the_input_is_handled(tmp_path):
    copy = shutil.copy(Path(__file__).with_name($INPUT), tmp_path)
    run = subprocess.run(["timeout", str($SECONDS), "sh", "-c", $RUN, "sh", copy], capture_output=True)
    output = (run.stdout + run.stderr).decode(errors="replace")
    assert 0 <= run.returncode < 124, "It timed out, did not start or was killed."
    assert not re.search($MARKS, output, re.MULTILINE), output[-2000:]
"""
_TRIAL = (
    "if python3 -c 'import pytest'; then python3 -m pytest -p no:cacheprovider {0}; else python3 -c "
    "\"import runpy; runpy.run_path('{0}')['test_the_input_is_handled']('/tmp')\"; fi"
)

LANGUAGE = Managed(Python(), PythonBuilder, Form(_TEST, "python3 -m pytest {}", _TRIAL))
