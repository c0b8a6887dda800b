"""Syntax and ways to start that are newer than the grammars and the agents."""

from tests.toolchains.trees import lay, opened
from workbench.facts.reproduction import Toolchain
from workbench.facts.stage import Stage
from workbench.runtime.wire import RunRequest


def notes_to(stage, root, **given):
    notes = []
    with opened(root, **given) as session:
        while not session.state.finished and session.state.stage.position <= stage.position:
            session.step()
            notes.append(session.state.note)
    return "\n".join(notes)


def test_a_statement_that_does_not_parse_is_named(tmp_path):
    source = """#include <stdio.h>
int main(void)
{
    int count = getchar() - '0';
    int step = 1 ?: ({ __label__ done; done: 2; }) + ({ void *at = &&out; goto *at; out: 1; });
    return 10 * step / count;
}
"""
    notes = notes_to(Stage.CONTRAST, lay(tmp_path, {"m.c": source}), build="$CC -o m m.c", max_runs=3000)
    assert "The code at m.c:5 does not parse" in notes


def test_a_main_that_is_not_public_is_served(tmp_path):
    """An older launcher refuses it, but the agent starts it as Java 25 does, in every run but the whole ones."""
    source = """class Main {
    void main() throws Exception {
        System.out.println(10 / (System.in.read() - '0'));
    }
}
"""
    given = {"build": "javac -d classes Main.java", "run": "java -cp classes Main"}
    with opened(lay(tmp_path, {"Main.java": source}), **given) as session:
        program = session.lab.builds(Toolchain("java")).unchanged
        assert [run.reply.stdout for run in program.run_all([RunRequest(b"2"), RunRequest(b"5")])] == [b"5\n", b"2\n"]
