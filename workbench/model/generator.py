"""Run the model's input generator, in the sandbox and with nothing but the reported input in sight."""

import re
import tempfile
from pathlib import Path

from workbench.experiment.lab import Lab
from workbench.runtime.sandbox import Mount

SECONDS = 10.0


def generated(lab: Lab, program: str, reported: bytes) -> tuple[list[bytes], str]:
    """The inputs, and a sentence if something went wrong."""
    if not program.strip():
        return [], ""
    if not lab.confined:
        return [], "Its generator was not run, because there is no sandbox."
    folder = Path(tempfile.mkdtemp(dir=lab.workspace.root))
    (folder / "generator.py").write_text(program, encoding="utf-8")
    (folder / "reported").write_bytes(reported)
    mount = Mount(folder, "/generator")
    seconds = min(SECONDS, lab.seconds_left)
    finished = lab.sandbox.run("python3 generator.py", [mount], lab.sandbox.where(mount), seconds=seconds)
    lines = re.findall(r"(?m)^(?:[0-9a-fA-F]{2})+$", finished.text)
    reason = finished.limit or finished.text.strip().rpartition("\n")[2][:120]
    return [bytes.fromhex(line) for line in lines], f"Its generator failed: {reason}." * (finished.status != 0)
