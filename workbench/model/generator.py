"""Run the model's input generator, in the sandbox and with nothing but the reported input in sight."""

import base64
import re
import zlib
from contextlib import closing

from workbench.errors import BadInput
from workbench.experiment.lab import Lab
from workbench.runtime.sandbox import Mount
from workbench.runtime.scratch import Scratch

SECONDS = 10.0
INPUTS = 200
INPUT_BYTES = 4 << 20
ALL_BYTES = 16 << 20  # since a session keeps them
SAID_CHARACTERS = 400
# Inputs are packed, because the long ones repeat themselves and a command's output is limited.
_STARTER = """
import base64, runpy, zlib
def emit(data):
    data = data.encode() if isinstance(data, str) else bytes(data)
    print("\\ninput", base64.b64encode(zlib.compress(data)).decode(), "end")
runpy.run_path("generator.py", {"emit": emit, "reported": open("reported", "rb").read()}, "__main__")
"""


def generated(lab: Lab, program: str, reported: bytes) -> list[bytes]:
    """Raises BadInput if the program fails, or makes too much."""
    if not program.strip():
        return []
    if lab.job.sandbox == "none":
        raise BadInput("A generator is not run, because there is no sandbox.")
    with closing(Scratch()) as scratch:
        for name, data in {
            "start.py": _STARTER.encode(),
            "generator.py": program.encode(),
            "reported": reported,
        }.items():
            (scratch.folder / name).write_bytes(data)
        mount = Mount(scratch.folder, "/generator")
        seconds = min(SECONDS, lab.clock.real_seconds_left)
        finished = lab.sandbox.run("python3 start.py", [mount], lab.sandbox.where(mount), seconds=seconds)
    if finished.status != 0:
        said = re.sub(r"(?m)^input .*", "", finished.text).strip()[-SAID_CHARACTERS:]
        raise BadInput(f"The generator failed: {finished.limit or said}")
    return _unpacked(re.findall(r"(?m)^input (\S+) end$", finished.text)[:INPUTS])


def _unpacked(lines: list[str]) -> list[bytes]:
    inputs: list[bytes] = []
    for line in lines:
        try:
            inputs.append(zlib.decompressobj().decompress(base64.b64decode(line), INPUT_BYTES + 1))
        except (ValueError, zlib.error) as error:
            raise BadInput("The generator printed a line that is not an input.", "Use only emit().") from error
        if len(inputs[-1]) > INPUT_BYTES or sum(map(len, inputs)) > ALL_BYTES:
            raise BadInput(f"An input may have {INPUT_BYTES >> 20} MiB, and all of them {ALL_BYTES >> 20} MiB.")
    return inputs
