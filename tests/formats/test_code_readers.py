"""Properties of the readers of source text: scripts, tokens, string templates and usage texts."""

import ast
import shlex
import string

from hypothesis import given
from hypothesis import strategies as st

from tests.formats.test_parsers import NAMES, made_of
from tests.toolchains.trees import lay
from workbench.code.dialects import dialect_named, source_of
from workbench.code.templates import templates
from workbench.code.tokens import tokens_of
from workbench.experiment.cases.script import Script
from workbench.facts.job import Job
from workbench.project.clues import Clues
from workbench.project.native.usage import argument_lists

SCRIPT = Script(dialect_named("python"))
CODE = made_of("f(", ")", "[", "]", "1", "'a'", '"', ",", " ", "\n", "x = ", "{", "}", ";", "/*", "*/", "#", "->", "é")
TEXTS = st.text(string.ascii_letters + " <>=/", max_size=6)


@given(st.text(string.ascii_letters + " '\"\n\r{}é"), st.sampled_from(["'a'", '"a"', "'''a'''"]))
def test_a_respelled_string_has_the_new_text(text, old):
    assert ast.literal_eval(SCRIPT.respelled(old.encode(), text.encode()).decode()) == text


@given(st.lists(st.integers(0, 999), min_size=2, max_size=5))
def test_a_script_gives_each_number_and_parses_without_any_removable_piece(numbers):
    data = f"import tool\ntool.add({', '.join(map(str, numbers))})\n".encode()
    pieces = SCRIPT.of(data)
    assert [int(data[one.start : one.end]) for one in pieces if one.kind == "number"] == numbers
    for one in pieces:
        if one.kind == "removable":
            assert isinstance(ast.parse(data[: one.start] + data[one.end :]).body[0], ast.Import)


@given(CODE)
def test_the_pieces_of_any_script_lie_inside_it(text):
    data = text.encode()
    assert all(0 <= one.start <= one.end <= len(data) for one in SCRIPT.of(data))


@given(CODE, st.sampled_from(["a.c", "a.py", "a.js", "a.go", "A.java"]))
def test_tokens_hold_every_visible_byte_once_and_know_their_lines(text, file):
    data = text.encode()
    tokens = tokens_of(source_of(file, data))
    assert b"".join(b"".join(data[one.start : one.end] for one in tokens).split()) == b"".join(data.split())
    assert all(one.line == data.count(b"\n", 0, one.start) + 1 for one in tokens)


@given(
    TEXTS, TEXTS, st.sampled_from(['f"A{{value}}B"', '"A%sB" % value', '"A{{}}B".format(value)', '"A" + value + "B"'])
)
def test_a_template_is_the_same_however_it_is_spelled(before, after, form):
    spelled = form.replace("A", "{0}").replace("B", "{1}").format(before, after)
    module = source_of("a.py", f"def page(value):\n    return {spelled}\n".encode())
    assert [one.skeleton for one in templates(module.function_at(2))] == [f"{before}\0{after}"]


@given(NAMES, made_of("tool ", "-x ", "--mode=", "FILE", " in.txt", "\n", '"', "$(a)", ";", "`", "  "))
def test_a_usage_text_gives_its_input_option_and_only_quoted_words(tmp_path, name, noise):
    usage = f'puts("  --{name} <path>  read the input file");\n'
    lay(tmp_path, {"tool.c": usage + noise, "README": noise})
    lists = argument_lists(Clues(Job(src=str(tmp_path))), "tool", "tool.c")
    assert f"--{name} @@" in lists
    assert all(shlex.join(shlex.split(line)) == line for line in lists)
