"""From a report and little else to a Job: the tree, the input, the commands and the project's config."""

from workbench.project.config import save_config
from workbench.project.proposal import configured_job, propose_job

__all__ = ["configured_job", "propose_job", "save_config"]
