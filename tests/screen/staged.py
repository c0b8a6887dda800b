"""A finished session that is written out by hand, for tests of how things look. Nothing in it was run."""

from msgspec.structs import replace

from workbench.diffs import make_diff
from workbench.facts.contrast import Assignment, Contrast, Hit, Relation, Site, Spread, Variant
from workbench.facts.exploration import Exploration, Node
from workbench.facts.failure import Access, Failure, Frame, Place
from workbench.facts.gates import PATCH_GATES, Gate, Witness
from workbench.facts.job import Job
from workbench.facts.learned import Learned
from workbench.facts.repair import Boundary, Confidence, Counts, Patch, RepairSpec
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.facts.stage import Stage
from workbench.facts.state import State
from workbench.skills.record import Header, render
from workbench_sessions.journal import Entry, Journal, changes_between
from workbench_sessions.session import Session
from workbench_sessions.shelf import new_session_path

SOURCE = b"""#include "table.h"

/* A name runs up to the next '='. */
static int read_name(struct row *row, struct cursor *in)
{
    if (in->buf[in->pos] == '=')
        return 0;
    row->name = in->buf + in->pos;
    return skip_to(in, '=');
}

int read_table(struct cursor *in)
{
    struct row *row = NULL;

    do {
        row = new_row(row);
        in->pos++;
        if (!read_name(row, in))
            goto fail;
    } while (skip_to(in, ';'));
    return 1;
fail:
    free_rows(row);
    return 0;
}
"""
FIRES, CAUSE = Place("table.c", 6, "read_name"), Place("table.c", 19, "read_table")


def frame(function, line, file="table.c"):
    return Frame(function=function, file=file, line=line, in_tree=True)


def guard(condition, source=SOURCE):
    call = b"        if (!read_name("
    patched = source.replace(call, b"        if (%s)\n            goto fail;\n%s" % (condition, call))
    return make_diff({"table.c": (source, patched)})


def finished_state(tree, source=SOURCE):
    tree.mkdir(exist_ok=True)
    (tree / "table.c").write_bytes(source)
    library = Frame(function="__libc_start_main", module="libc.so.6"), Frame(function="_start", module="table")
    failure = Failure(
        kind="heap-buffer-overflow",
        frames=(frame("read_name", 6), frame("read_table", 19), frame("main", 12, "main.c"), *library),
        allocated_at=(Frame(function="malloc", module="libasan.so"), frame("main", 9, "main.c"), *library),
        access=Access(size=1, offset=4, object_size=4),
    )
    spec = RepairSpec(
        place=CAUSE,
        condition="in->pos < in->len",
        scope="function",
        counts=Counts(41, 41, 0, 212),
        boundary=(Boundary("in->len - in->pos", "0", "1"),),
        cause="read_table steps past the last ';' and calls read_name with nothing left to read.",
    )
    loose = replace(spec, condition="in->pos < 4", counts=Counts(30, 41, 90, 212), counterexamples=(2,))
    gates = tuple(
        Gate(name, "not run", "no test command was given") if name == "tests" else Gate(name, "passed", "no fault")
        for name in PATCH_GATES
    )
    witness = Witness(happened="heap-buffer-overflow in read_name", command="./table @@", input=b"b;")
    accepted = Patch(
        diff=guard(b"in->pos >= in->len", source),
        summary="Stop read_table at the end of its input",
        spec=spec,
        gates=gates,
        confidence=Confidence("medium", ("The condition parts all 253 variants.",), ("tests",)),
    )
    rejected = Patch(
        diff=guard(b"in->pos >= 4", source),
        summary="Refuse a position of 4 or more",
        spec=loose,
        gates=(*gates[:3], Gate(PATCH_GATES[3], "rejected", "1 variant still fails", witness)),
    )
    return State(
        job=Job(src=str(tree), input=b"a=1;", build="make", run="./table @@"),
        stage=Stage.DONE,
        note="The patch passed its gates.",
        reported=failure,
        reproduction=Reproduction(toolchain=Toolchain("gcc", "address"), failure=failure, input=b"a=1;"),
        exploration=_exploration(),
        contrast=_contrast(),
        specs=(spec, loose),
        patches=(accepted, rejected),
        learned=(
            Learned(
                "table-overflow",
                "experiences",
                render(Header(title="A read past the last separator"), "Guard the caller."),
            ),
        ),
        runs=1204,
        seconds=6.2,
    )


def _exploration():
    variables = ("in->pos", "in->len")
    nodes = (
        Node(
            place=FIRES, relation="crash", belief=0.9, reason="the read is here", variables=variables, status="visited"
        ),
        Node(
            place=CAUSE,
            relation="caller",
            parent="read_name",
            depth=-1,
            belief=0.8,
            reason="it moves in->pos",
            status="visited",
        ),
        Node(
            place=Place("table.c", 17, "new_row"),
            relation="callee",
            parent="read_table",
            reason="no variable reaches it",
            status="pruned",
        ),
        Node(
            place=Place("table.c", 21, "skip_to"),
            relation="callee",
            parent="read_table",
            belief=0.31,
            reason="it writes in->pos",
        ),
    )
    gates = (Gate("dataflow", "passed", "in->pos indexes in->buf"), Gate("guard", "warning", "no check protects it"))
    return Exploration(
        nodes=nodes, trigger=FIRES, statement="if (in->buf[in->pos] == '=')", variables=variables, gates=gates
    )


def _contrast():
    spreads = (
        Spread(((2, 11), (4, 30)), ((1, 90), (4, 122))),
        Spread(((0, 41),), tuple((value, 3) for value in range(1, 39))),
        Spread((), ()),
    )
    sites = tuple(
        Site(
            place=place,
            expressions=("in->pos", "in->len - in->pos", "row"),
            pointers=(False, False, True),
            crashing=(Hit(1, (1, 3, 0x6020)), Hit(2, (4, 0, 0x6040))),
            passing=(Hit(1, (1, 4, 0x7020)), Hit(2, (4, 1, 0x7040))),
            spreads=spreads,
            relation=Relation("in->pos", "in->len", 0, ((2, 2), (4, 4)), ((1, 2), (2, 4), (4, 5))),
            assignments=(Assignment("in->pos", 18, "in->pos++"),),
        )
        for place in (FIRES, CAUSE)
    )
    variants = (
        Variant(data=b"a=1;", outcome="fails", origin="reported"),
        Variant(data=b"a=1;b", outcome="passes", origin="append"),
        Variant(data=b"b;", outcome="fails", origin="delete"),
    )
    passing = (Place("table.c", 8), Place("table.c", 20))
    return Contrast(variants=variants, crashing=0, twin=1, sites=sites, parting=FIRES, only_passing=passing)


def session_of(state, commands=("make", "./table @@")):
    journal = Journal(new_session_path("table"), create=True)
    opened = State(job=state.job)
    journal.append(0, Entry(kind="open", stage=Stage.REPRODUCE, changes=changes_between(None, opened)))
    journal.append(1, Entry(kind="step", stage=Stage.REPRODUCE, note="Built and reproduced.", commands=commands))
    stage = min(state.stage, Stage.VERIFY, key=lambda stage: stage.position)
    journal.append(2, Entry(kind="step", stage=stage, note=state.note, changes=changes_between(opened, state)))
    return Session(journal)
