"""Run foreign code with no network, no home folder and no inherited environment."""

import shutil

from workbench.errors import BadInput
from workbench.runtime.sandbox.base import Finished, Mount, Sandbox
from workbench.runtime.sandbox.bubblewrap import Bubblewrap
from workbench.runtime.sandbox.local import Local

__all__ = ["Finished", "Mount", "Sandbox", "open_sandbox"]


def open_sandbox(name: str, image: str = "") -> Sandbox:
    if name == "none":
        return Local()
    if name == "docker":
        from workbench.runtime.sandbox.container.sandbox import Container

        return Container(image)
    advice = "Run `workbench doctor`, or pass `--sandbox none` if you trust this code."
    if not shutil.which("bwrap"):
        raise BadInput("There is no sandbox: bubblewrap is not installed.", advice)
    sandbox = Bubblewrap()
    trial = sandbox.run("true", (), "/", seconds=10)
    if trial.status != 0:
        sandbox.close()
        raise BadInput("There is no sandbox: bubblewrap does not start here.", advice, trial.text)
    return sandbox
