"""Correct one program's proposal, then meet the same kind of bug in another. There is no model."""

import pytest

from tests.engine.driving import finished, opened, run_to, run_until
from workbench.diffs import make_diff
from workbench.facts import corrections as told
from workbench.facts.failure import Place
from workbench.facts.job import Job
from workbench.facts.stage import Stage
from workbench.skills.record import Header, render
from workbench.skills.store import own_folder, write_skill

MAIN = """
int main(void)
{
    char line[64] = "";
    if (!fgets(line, sizeof line, stdin))
        return 1;
    return %s(line) < 0 ? 2 : 0;
}
"""
RATES = """
static int per_head(int total, int heads)
{
    if (total < 0)
        return -1;
    return total / heads;
}

static int share_bill(const char *line)
{
    int total, heads;
    if (sscanf(line, "%4d %4d", &total, &heads) != 2)
        return -1;
    printf("%d each\\n", per_head(total, heads));
    return 0;
}
"""
WHEEL = """
static long spoke_of(long turn, long spokes)
{
    if (turn > 90000)
        return -1;
    long spoke = turn % spokes;
    return spoke + 1;
}

static int spin(const char *line)
{
    long turn, spokes;
    if (sscanf(line, "%5ld/%3ld", &turn, &spokes) != 2)
        return -1;
    printf("spoke %ld\\n", spoke_of(turn, spokes));
    return 0;
}
"""
GREETING = """
static int greet(const char *name)
{
    char kept[8];
    if (name[0] == '#')
        return -1;
    strcpy(kept, name);
    printf("hello %s", kept);
    return 0;
}
"""
LABELS = """
static int label(const char *text)
{
    char shown[12];
    if (!text[0])
        return -2;
    strcpy(shown, text);
    fputs(shown, stdout);
    return 1;
}
"""


@pytest.fixture
def program(tmp_path):
    def job(source, entry, crash, **changes):
        (tree := tmp_path / entry).mkdir(exist_ok=True)
        (tree / "p.c").write_text(f"#include <stdio.h>\n#include <string.h>\n{source}{MAIN % entry}")
        return Job(src=str(tree), input=crash, build="$CC $CFLAGS -o p p.c $LDFLAGS", run="./p", **changes)

    return job


def place_of(session, text):
    return Place("p.c", session.lab.sources.file("p.c").partition(text)[0].count(b"\n") + 1)


def teach(job, correction):
    with opened(job) as session:
        run_to(session, Stage.VERIFY)
        return session.correct(correction(session))


def first_patch(job):
    state = finished(job, Stage.VERIFY)
    return state.patch, state.note


def test_a_place(program):
    wheel = program(WHEEL, "spin", b"17/0")
    cold = first_patch(wheel)[0].spec.place.function
    wanted, taught = {"spin": ("spoke_of", b"return total / heads"), "spoke_of": ("spin", b'printf("%d each')}[cold]
    bill = program(RATES, "share_bill", b"30 0")
    skill = teach(bill, lambda session: told.EditSpec(place=place_of(session, taught), condition="heads != 0")).learned[
        0
    ]
    patch, note = first_patch(wheel)
    assert patch.spec.place.function == wanted and skill.name in note


def test_a_condition(program):
    def stricter(session):
        return told.EditSpec(place=session.state.patch.spec.place, condition="heads >= 1")

    wheel = program(WHEEL, "spin", b"17/0")
    assert first_patch(wheel)[0].spec.condition != "spokes >= 1"
    teach(program(RATES, "share_bill", b"30 0"), stricter)
    patch, _ = first_patch(wheel)
    assert (patch.spec.condition, patch.proposer) == ("spokes >= 1", "skill")


def test_a_patch(program):
    def edit(session):
        old = session.lab.sources.file("p.c")
        new = b'if (snprintf(kept, sizeof kept, "%s", name) >= (int)sizeof kept)\n        return -1;'
        return told.EditPatch(diff=make_diff({"p.c": (old, old.replace(b"strcpy(kept, name);", new))}))

    wanted = b'if (snprintf(shown, sizeof shown, "%s", text) >= (int)sizeof shown)\n+        return -2;'
    with opened(program(GREETING, "greet", b"Bartholomew\n", max_runs=3000)) as session:
        run_to(session, Stage.SPECIFY)
        session.correct(edit(session))
        state = run_to(session)
    assert (state.named_cause.place.function, state.named_cause.shown_by) == ("greet", "patch")

    renamed = GREETING.replace("kept", "copy").replace("name", "who").replace("greet", "hail")
    again, note = first_patch(program(renamed, "hail", b"Bartholomew\n"))
    assert b'+    if (snprintf(copy, sizeof copy, "%s", who) >= (int)sizeof copy)' in again.diff
    assert "The skill fix-the-stack-buffer-overflow-as-in-greet" in note

    crash = b"This side up, please\n"
    patch, _ = first_patch(program(LABELS, "label", crash))
    assert wanted in patch.diff and patch.proposer == "skill"


def test_a_mutation_skill_spares_runs(program):
    facts = {"family": "text", "transformation": "truncate", "yields": {"set byte": [0, 500]}}
    header = Header(title="For text inputs, truncate", bug_class="division-by-zero", facts=facts)
    write_skill(own_folder(), "mutations", "futile", render(header, "Setting a byte never helped."))
    with opened(program(WHEEL, "spin", b"17/0")) as session:
        state = run_until(session, lambda state: state.contrast.batches)
    assert "Skills spared" in state.note
