"""A finished session, built by hand so that every string in it can be a hostile one."""

import pytest

from workbench.diffs import make_diff
from workbench.facts.contrast import Contrast, Hit, Site, Spread, Variant
from workbench.facts.exploration import Exploration, Node
from workbench.facts.failure import Access, Failure, Frame, Place
from workbench.facts.gates import PATCH_GATES, Gate, Witness
from workbench.facts.job import Job
from workbench.facts.repair import Boundary, Confidence, Counts, Patch, RepairSpec
from workbench.facts.reproduction import Reproduction, Toolchain
from workbench.facts.stage import Stage
from workbench.facts.state import State

OLD = b"".join(b"\tstep(%d); /* caf\xe9 */\r\n" % number for number in range(20))
NEW = OLD.replace(b"\tstep(3);", b"\tif (at >= size)\r\n\t\treturn -1;\r\n\tstep(3);")


@pytest.fixture(scope="session")
def finished():
    def build(root, text="plain"):
        trigger, cause = Place(f"{text}.c", 9, text), Place("src/a.c", 4, "walk")
        frames = (Frame(function=text, file=trigger.file, line=9, in_tree=True),)
        access = Access(size=1, offset=4, object_size=4, object_name=text)
        spec = RepairSpec(
            place=cause,
            condition=text,
            cause=f"The cause is {text}.",
            counts=Counts(5, 5, 0, 9),
            boundary=(Boundary(text, "4", "3"),),
        )
        site = Site(
            place=cause,
            expressions=(text,),
            crashing=(Hit(1, (4,)),),
            passing=(Hit(1, (3,)),),
            spreads=(Spread(((4, 3), (9, 2)), ((0, 1), (3, 8))),),
        )
        variants = (Variant(data=b"abcd", outcome="fails"), Variant(data=text.encode(), outcome="passes"))
        wrong = Patch(
            diff=make_diff({"src/a.c": (OLD, OLD + text.encode())}),
            summary=text,
            gates=(
                Gate("build", "passed", text),
                Gate("reported input", "rejected", text, Witness(happened=text, command=text, input=b"\0")),
            ),
        )
        right = Patch(
            diff=make_diff({"src/a.c": (OLD, NEW)}),
            summary=f"Check {text}",
            spec=spec,
            runs=40,
            gates=tuple(Gate(name, "passed", text) for name in PATCH_GATES),
            siblings=(trigger,),
            confidence=Confidence("medium", (text,), (text,)),
        )
        return State(
            job=Job(src=str(root), input=b"abcd", input_name="crash.bin", run="./a @@"),
            stage=Stage.DONE,
            reproduction=Reproduction(
                toolchain=Toolchain("gcc", "address"),
                failure=Failure(kind="heap-buffer-overflow", frames=frames, access=access),
                input=b"abcd",
            ),
            exploration=Exploration(
                nodes=(Node(place=trigger, relation="crash", reason=text, variables=(text,)),),
                trigger=trigger,
                statement=text,
                chain=(trigger, cause),
            ),
            contrast=Contrast(variants=variants, crashing=0, twin=1, sites=(site,), parting=trigger),
            specs=(RepairSpec(place=Place("src/a.c", 2, "walk"), condition="other"), spec),
            patches=(wrong, right),
        )

    return build
