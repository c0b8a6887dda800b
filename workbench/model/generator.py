"""Run the model's input generator, in the sandbox and with nothing but the reported input in sight."""

import re
from contextlib import closing

from workbench.experiment.lab import Lab
from workbench.runtime.sandbox import Mount
from workbench.runtime.scratch import Scratch

SECONDS = 10.0


def generated(lab: Lab, program: str, reported: bytes) -> tuple[list[bytes], str]:
    """The inputs, and a sentence if something went wrong."""
    if not program.strip():
        return [], ""
    if lab.job.sandbox == "none":
        return [], "Its generator was not run, because there is no sandbox."
    with closing(Scratch()) as scratch:
        (scratch.folder / "generator.py").write_text(program, encoding="utf-8")
        (scratch.folder / "reported").write_bytes(reported)
        mount = Mount(scratch.folder, "/generator")
        seconds = min(SECONDS, lab.clock.real_seconds_left)
        finished = lab.sandbox.run("python3 generator.py", [mount], lab.sandbox.where(mount), seconds=seconds)
    inputs = [bytes.fromhex(line) for line in re.findall(r"(?m)^(?:[0-9a-fA-F]{2})+$", finished.text)]
    if finished.status == 0:
        return inputs, ""
    reason = finished.limit or finished.text.strip().rpartition("\n")[2][:120]
    return inputs, f"Its generator failed: {reason}."
