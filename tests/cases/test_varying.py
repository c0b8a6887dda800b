"""Scripts and command lines are varied piece by piece, and stay what they are."""

import ast
import random
import shlex
import subprocess
from itertools import islice

import pytest

from workbench.experiment.cases import minimised, varier_for
from workbench.facts.case import COMMAND_NAME, RUN_A_COMMAND, Expectation, form_of
from workbench.facts.job import Job

PYTHON = Job(src="", run="python3 @@", input_name="repro.py")
NODE = Job(src="", run="node @@", input_name="repro.js")
COMMAND = Job(src="", run=RUN_A_COMMAND, input_name=COMMAND_NAME)
SCRIPT = b'''"""Splits a bill."""
from bill import split

if True:
    people = ["ann", 'bo\\'s', r"c\\d"]
    split(90, people, tip=0.5)
print(split(30, []))
'''


def variants(job, data, count=300):
    varier = varier_for(job, data, random.Random(0))
    swept = [made for _, made in islice(varier.sweep(data), count)]
    return swept + [varier.mutate(data)[1] for _ in range(count)]


@pytest.mark.parametrize(
    ("run", "name", "form"),
    [
        ("python3 @@", "repro.py", "script"),
        ("PYTHONPATH=src .venv/bin/python -X dev @@", "repro.py", "script"),
        ("node --expose-gc @@", "a.mjs", "script"),
        ("python -m pytest -q @@", "test_a.py", "test"),
        ("node --test @@", "a.js", "test"),
        ("npx mocha @@", "a.js", "test"),
        ("python3 lint.py @@", "victim.py", "bytes"),
        ("python3 -m formatter @@", "victim.py", "bytes"),
        ("./interpreter @@", "a.js", "bytes"),
    ],
)
def test_an_input_is_code_only_where_the_command_runs_it(run, name, form):
    assert form_of(run, name) == form


@pytest.mark.filterwarnings("ignore:invalid escape sequence")
def test_a_python_script_keeps_its_imports_and_nearly_always_compiles():
    made = set(variants(PYTHON, SCRIPT))
    compiled = [one for one in made if compiles(one)]
    assert len(compiled) > 0.9 * len(made) > 200
    assert all(b"from bill import split" in one for one in made)
    assert SCRIPT.replace(b"30, []", b"30, [1]") in made
    assert SCRIPT.replace(b"90", b"91") in made


def compiles(source):
    try:
        return bool(ast.parse(source))
    except SyntaxError:
        return False


def test_a_node_script_is_varied_by_its_literals(tmp_path):
    script = b"const { split } = require('./bill');\nconsole.log(split(30, { names: ['a'] }));\n"
    made = variants(NODE, script, 20)
    (tmp_path / "all.js").write_bytes(b"".join(b"{%s}\n" % one for one in made))
    subprocess.run(["node", "--check", tmp_path / "all.js"], check=True)
    assert len(set(made)) > 20
    assert all(b"require('./bill')" in one for one in made)


def test_a_script_is_minimised_by_whole_statements_and_elements():
    def still_fail(inputs):
        return [b"split(30, [])" in one for one in inputs]

    small = minimised(PYTHON, SCRIPT, still_fail, 100)
    assert small == b'"""Splits a bill."""\nfrom bill import split\nprint(split(30, []))\n'


def test_a_changed_word_is_quoted_and_the_program_and_its_files_stay():
    line = b"MODE=fast ./pad --fill=x --width 40 data/in.txt"
    made = set(variants(COMMAND, line))
    assert line.replace(b"40", b"39") in made
    for one in made:
        lexer = shlex.shlex(one.decode(), posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        words = list(lexer)
        assert "./pad" in words[:3]
        assert words[-1] == "data/in.txt"


@pytest.mark.parametrize("line", [b"./pad 4 | ./count 7", b"./pad $(cat n) 4", b"go test -run Pad -count 1"])
def test_a_line_whose_words_are_not_the_programs_input_is_left_alone(line):
    assert set(variants(COMMAND, line, 5)) == {line}


@pytest.mark.parametrize(
    ("words", "status", "output", "shortfall"),
    [
        ("valid", 0, b"", ""),
        ("valid", 1, b"", "It should exit with 0, and exits with 1."),
        ("exit 2", 2, b"", ""),
        ("total 7", 1, b"total 7\n", ""),
        ("total 7", 0, b"total 6\n", "It should print 'total 7', and does not."),
    ],
)
def test_what_is_expected(words, status, output, shortfall):
    assert Expectation.stated(words, "bytes").unmet(status, output) == shortfall
